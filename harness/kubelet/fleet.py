"""The kubelets of all fake machines. They never touch a node that they did not register, nor its pods."""

from collections.abc import Callable, Sequence
from http import HTTPStatus

from ..kube.api import Api, ApiError
from ..kube.backdoor import Backdoor
from ..kube.mirror import Mirror
from ..kube.objects import Object, is_terminating, name_of, namespace_of
from ..model.machine import PROVIDER_PREFIX, Machine, node_condition
from ..model.pulse import Pulse
from ..model.shape import GPU_RESOURCE, Faults, parse_taint
from ..model.units import seconds
from ..process.worker import Worker
from . import pods, resize

_ESTABLISHED_AGE = 3600  # Seconds; past every allowance that autoscalers make for new nodes.


class Kubelets:
    """Apart from `establish`, methods only queue their work, so any thread may call them."""

    def __init__(self, api: Api, mirror: Mirror, backdoor: Backdoor, pulse: Pulse) -> None:
        self.worker = Worker("the fake kubelet", pulse)
        self._api = api
        self._mirror = mirror
        self._backdoor = backdoor
        mirror.listeners.append(self._observe)

    def establish(self, machines: Sequence[Machine]) -> None:
        """Adds nodes that have been running for an hour."""
        self._backdoor.plant([machine.node() for machine in machines], age=_ESTABLISHED_AGE)

    def register(self, machine: Machine, faults: Faults) -> None:
        node = machine.node()
        node["spec"]["taints"] += [parse_taint(taint) for taint in faults.startup_taints]
        node["status"]["conditions"] = [node_condition("Ready", holds=not faults.boot_unready)]
        if seconds(faults.gpu_delay):
            node["status"]["capacity"].pop(GPU_RESOURCE, None)
            node["status"]["allocatable"].pop(GPU_RESOURCE, None)
        self.worker.submit(lambda: self._api.create(node))

    def advertise_gpus(self, machine: Machine) -> None:
        node = machine.node()
        status = {part: node["status"][part] for part in ("capacity", "allocatable")}
        self.queue(lambda: self._api.patch(node, {"status": status}, "status"))

    def report(self, name: str, condition: str, *, holds: bool) -> None:
        change = {"status": {"conditions": [node_condition(condition, holds=holds)]}}
        self.queue(lambda: self._api.patch(_node(name), change, "status", strategic=True))

    def remove_taints(self, name: str, taints: Sequence[str]) -> None:
        keys = {parse_taint(taint)["key"] for taint in taints}
        self.queue(lambda: self._remove_taints(name, keys))

    def shut_down(self, name: str) -> None:
        self.queue(lambda: self._api.delete(_node(name)))

    def queue(self, job: Callable[[], object]) -> None:
        """If the job's object has gone or changed, the event that says so will bring any work that is still due."""

        def attempt() -> None:
            try:
                job()
            except ApiError as error:
                if not error.is_outdated:
                    raise

        self.worker.submit(attempt)

    def close(self) -> None:
        self._mirror.listeners.remove(self._observe)
        self.worker.close()

    def _remove_taints(self, name: str, keys: set[str]) -> None:
        while True:
            node = self._api.get(_node(name))
            kept = [taint for taint in node["spec"].get("taints", ()) if taint["key"] not in keys]
            try:
                self._api.patch(node, {"metadata": _same_version(node), "spec": {"taints": kept}})
                return
            except ApiError as error:
                if error.status != HTTPStatus.CONFLICT:
                    raise

    def _observe(self, before: Object | None, after: Object | None) -> None:
        if after and after["kind"] == "Pod" and "nodeName" in after["spec"]:
            self._queue_pod(after)
        elif before and not after and before["kind"] == "Node":
            for pod in self._mirror.list("Pod"):
                if pod["spec"].get("nodeName") == name_of(before):
                    self._queue_pod(pod)

    def _queue_pod(self, pod: Object) -> None:
        self.queue(lambda: self._tend(name_of(pod), namespace_of(pod)))

    def _tend(self, name: str, namespace: str) -> None:
        pod = self._mirror.get("Pod", name, namespace)
        if pod is None or "nodeName" not in pod["spec"]:
            return
        node = self._mirror.get("Node", pod["spec"]["nodeName"])
        if node and not node["spec"].get("providerID", "").startswith(PROVIDER_PREFIX):
            return
        # Kubernetes collects the pods of a vanished node too, but only after a minute.
        if node is None or (is_terminating(pod) and not pods.lingers(pod)):
            self._api.delete(pod, at_once=True)
        elif pod["status"].get("phase") == "Pending":
            change = {"metadata": _same_version(pod), "status": pods.running_status(pod)}
            self._api.patch(pod, change, "status", strategic=True)
        elif status := resize.resize_status(pod):
            self._api.patch(pod, {"metadata": _same_version(pod), "status": status}, "status")


def _node(name: str) -> Object:
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}


def _same_version(item: Object) -> Object:
    return {"resourceVersion": item["metadata"]["resourceVersion"]}
