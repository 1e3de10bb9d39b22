"""The kubelets of all fake machines. They never touch a node that they did not register, nor its pods."""

import functools
import math
from collections.abc import Callable, Sequence
from http import HTTPStatus

from ..kube.api import Api, ApiError
from ..kube.etcd_writer import EtcdWriter
from ..kube.mirror import Mirror
from ..kube.objects import Object, is_live, is_terminating, name_of, namespace_of
from ..model.case_time import CaseTime
from ..model.change_signal import ChangeSignal
from ..model.machine import Machine, node_condition
from ..model.shape import GPU_RESOURCE, Faults, parse_taint
from ..model.units import seconds
from ..process.worker import Worker
from . import dra, pods, resize
from .csi import CsiDriver

_ESTABLISHED_AGE = 3600  # Seconds; past every allowance that autoscalers make for new nodes.


class Kubelets:
    """Apart from `establish`, methods only queue their work, so any thread may call them."""

    def __init__(
        self, api: Api, mirror: Mirror, etcd_writer: EtcdWriter, changes: ChangeSignal, time: CaseTime
    ) -> None:
        self.worker = Worker("the fake kubelet", changes)
        self._api = api
        self._mirror = mirror
        self._etcd_writer = etcd_writer
        self._time = time
        self.csi = CsiDriver(api, mirror, self.queue)
        self._registered: set[str] = set()
        self._slices: dict[str, list[Object]] = {}
        self._timed: set[tuple[str, str]] = set()

    def establish(self, machines: Sequence[Machine]) -> None:
        """Adds nodes that have been running for an hour."""
        self._registered |= {machine.name for machine in machines}
        for machine in machines:
            self._publish_devices(machine)
        self._etcd_writer.plant([machine.node() for machine in machines], age=_ESTABLISHED_AGE)

    def register(self, machine: Machine, faults: Faults) -> None:
        node = machine.node()
        node["spec"]["taints"] += [parse_taint(taint) for taint in faults.startup_taints]
        node["status"]["conditions"] = [node_condition("Ready", holds=not faults.boot_unready)]
        if seconds(faults.gpu_delay):
            node["status"]["capacity"].pop(GPU_RESOURCE, None)
            node["status"]["allocatable"].pop(GPU_RESOURCE, None)
        self._registered.add(machine.name)

        def create() -> None:
            # Static pods come first, as on a real node, so that the scheduler never gives their room away.
            for name, cpu in machine.static_pods.items():
                self._api.create(pods.mirror_pod(name, machine.name, cpu, machine.group.static_pod_memory.get(name)))
            if seconds(faults.driver_delay):
                self.csi.hold_back(machine.name)
            else:
                self.csi.add_node(machine.name)
                self._publish_devices(machine)
            self._api.create(node)
            if machine.static_pods:
                self._mirror.sync()

        self.worker.submit(create)

    def advertise_gpus(self, machine: Machine) -> None:
        node = machine.node()
        status = {part: node["status"][part] for part in ("capacity", "allocatable")}
        self.queue(lambda: self._api.patch(node, {"status": status}, "status"))

    def start_drivers(self, machine: Machine) -> None:
        def start() -> None:
            self._api.get(_node(machine.name))  # This ends the job if the machine has gone meanwhile.
            self.csi.start_on(machine.name)
            self._publish_devices(machine)

        self.queue(start)

    def report(self, name: str, condition: str, *, holds: bool) -> None:
        change = {"status": {"conditions": [node_condition(condition, holds=holds)]}}
        self.queue(lambda: self._api.patch(_node(name), change, "status", strategic=True))

    def remove_taints(self, name: str, taints: Sequence[str]) -> None:
        keys = {parse_taint(taint)["key"] for taint in taints}
        self.queue(lambda: self._remove_taints(name, keys))

    def shut_down(self, name: str) -> None:
        self.queue(lambda: self._api.delete(_node(name)))
        self.queue(lambda: self._withdraw_devices(name))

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
        self.worker.close()

    def _publish_devices(self, machine: Machine) -> None:
        if machine.group.devices:
            self._slices[machine.name] = [self._api.create(each) for each in dra.slices_of(machine)]

    def _withdraw_devices(self, name: str) -> None:
        for each in self._slices.pop(name, ()):
            self._api.delete(each)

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

    def observe(self, before: Object | None, after: Object | None) -> None:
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
        if node and name_of(node) not in self._registered:
            return
        # Kubernetes collects the pods of a vanished node too, but only after a minute.
        if node is None or (is_terminating(pod) and not pods.lingers(pod)):
            self._api.delete(pod, at_once=True)
            return
        self._start_timers(pod)
        if pod["status"].get("phase") == "Pending":
            change = {"metadata": _same_version(pod), "status": pods.running_status(pod)}
            self._api.patch(pod, change, "status", strategic=True)
        elif status := resize.resize_status(pod):
            self._api.patch(pod, {"metadata": _same_version(pod), "status": status}, "status")

    def _start_timers(self, pod: Object) -> None:
        uid, run_time = pod["metadata"]["uid"], pods.run_time(pod)
        if is_terminating(pod) and (uid, "grace") not in self._timed:
            self._timed.add((uid, "grace"))
            grace = pod["metadata"].get("deletionGracePeriodSeconds", 0)
            kill = functools.partial(self._api.delete, pod, at_once=True)
            self._time.after(grace, lambda: self.queue(kill), only_when_moved=True)
        if run_time < math.inf and pod["status"].get("phase") == "Running" and (uid, "run") not in self._timed:
            self._timed.add((uid, "run"))
            self._time.after(run_time, lambda: self.queue(lambda: self._finish(pod)))

    def _finish(self, pod: Object) -> None:
        current = self._api.get(pod)
        if current["metadata"]["uid"] == pod["metadata"]["uid"] and is_live(current):
            self._api.patch(current, {"status": pods.succeeded_status(current)}, "status")


def _node(name: str) -> Object:
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}


def _same_version(item: Object) -> Object:
    return {"resourceVersion": item["metadata"]["resourceVersion"]}
