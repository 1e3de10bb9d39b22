"""One pod on kind's real kubelet and its twin on the fake one, put through the same steps to be compared."""

import contextlib
from collections.abc import Callable
from typing import Unpack

from ..environment.case import CaseEnvironment
from ..kube.api import ApiError
from ..kube.objects import Object, is_finished, is_ready, is_terminating, name_of
from ..kubelet import incidents
from ..kubelet.pods import LINGER_ANNOTATION
from ..model.errors import HarnessError
from ..model.units import timestamp
from ..subjects.images import python_subjects
from . import manifests
from .cluster import Cluster
from .manifests import PodOptions

__tracebackhide__ = True

# Signals are its script. As a container's first process it ignores all others, SIGTERM included.
_PROGRAM = """
import signal, sys
if sys.argv[1] != "lingers":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
signal.signal(signal.SIGHUP, lambda *_: sys.exit())
signal.signal(signal.SIGUSR1, lambda *_: b"x" * 2**31)
print("listening", flush=True)
while True:
    signal.pause()
"""
_EXIT, _EXCEED_MEMORY = "HUP", "USR1"
_MEMORY_LIMIT = "64Mi"


class KubeletComparison:
    """After each step, `real` and `fake` are what the two kubelets report, or None once the pod has gone."""

    def __init__(self, environment: CaseEnvironment, cluster: Cluster, **options: Unpack[PodOptions]) -> None:
        if environment.plane.access.node is None:
            raise HarnessError("only --backend kind has a real kubelet")
        self._environment, self._node = environment, environment.plane.access.node
        image = python_subjects().name
        self._node.load_image(image)
        script = ["python3", "-c", _PROGRAM, "lingers" if options.get("lingers") else "obeys"]
        resources = {"requests": {"cpu": "10m"}, "limits": {"memory": _MEMORY_LIMIT}}
        options["container"] = {"image": image, "imagePullPolicy": "Never", "command": script, "resources": resources}
        spec: Object = options.get("spec", {}) | {"hostNetwork": True}
        spec["initContainers"] = [each | {"image": image} for each in spec.get("initContainers", ())]
        options["spec"] = spec
        self._name = self._node.unique_name()
        real = manifests.workload("Pod", self._name, 1, manifests.pod_template("real", **options))
        real["spec"]["nodeName"] = self._node.name
        environment.scope.callback(self._remove, environment.create(real))
        cluster.node_group("twins", cpu=1, memory="1Gi", size=1)
        self._fake = cluster.pod("fake", **options)
        self._await_real(lambda pod: pod and is_ready(pod), "start")

    @property
    def real(self) -> Object | None:
        return _report(self._real_pod())

    @property
    def fake(self) -> Object | None:
        return _report(self._fake_pod())

    def finish(self) -> None:
        """The program exits with success."""
        self._signal(_EXIT)
        self._fake.finish()
        self._await_real(lambda pod: pod and is_finished(pod), "finish")

    def evict(self) -> None:
        lingers = LINGER_ANNOTATION in self._fake.object["metadata"].get("annotations", {})
        self._await_handlers()
        for pod in filter(None, [self._real_pod(), self._fake_pod()]):
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}}
            self._environment.plane.api.request("POST", self._environment.plane.api.path(pod, "eviction"), eviction)
        self._await_real(lambda pod: pod is None or (lingers and is_terminating(pod)), "be evicted")

    def release(self) -> None:
        """A lingering program exits at last."""
        self._signal(_EXIT)
        self._fake.release()
        self._await_real(lambda pod: pod is None, "go")

    def exceed_memory(self) -> None:
        self._signal(_EXCEED_MEMORY)
        for pod in self._fake.pods:
            for status in incidents.death(pod, "main", incidents.OOM_KILLED, at=timestamp(), lived=1, seen_dead=True):
                self._environment.plane.api.patch(pod, {"status": status}, "status")

        def is_over(pod: Object | None) -> object:
            return pod and (
                is_finished(pod) or (is_ready(pod) and pod["status"]["containerStatuses"][0]["restartCount"])
            )

        self._await_real(is_over, "be killed")

    def _real_pod(self) -> Object | None:
        return self._environment.plane.mirror.real_pods.get(self._name)

    def _fake_pod(self) -> Object | None:
        return self._environment.plane.mirror.get("Pod", self._fake.name, self._fake.namespace)

    def _await_real(self, holds: Callable[[Object | None], object], what: str) -> None:
        self._environment.plane.mirror.sync()
        self._environment.plane.wait(lambda: holds(self._real_pod()), f"the real pod to {what}")
        self._environment.rest.wait()

    def _await_handlers(self) -> Object:
        """A signal sent before the program listens would be lost."""
        pod = self._real_pod()
        assert pod
        self._node.await_output(pod["metadata"]["namespace"], self._name, pod["metadata"]["uid"], "main")
        return pod

    def _signal(self, name: str) -> None:
        self._node.signal(self._await_handlers()["status"]["containerStatuses"][0]["containerID"], name)

    def _remove(self, pod: Object) -> None:
        with contextlib.suppress(ApiError):
            self._environment.plane.api.delete(pod, at_once=True)


def _report(pod: Object | None) -> Object | None:
    """All that a kubelet says about a pod's state, less times, messages and identifiers."""
    if pod is None:
        return None
    status = pod["status"]
    return {
        "phase": status["phase"],
        "terminating": is_terminating(pod),
        "conditions": {each["type"]: each["status"] for each in status["conditions"]},
        "containers": {
            each["name"]: _container_report(each)
            for each in (*status.get("initContainerStatuses", ()), *status["containerStatuses"])
        },
    }


def _container_report(status: Object) -> Object:
    def told(state: Object) -> Object:
        return {kind: (facts.get("reason"), facts.get("exitCode")) for kind, facts in state.items()}

    flags = {key: status.get(key) for key in ("ready", "started", "restartCount")}
    return flags | {"state": told(status["state"]), "lastState": told(status.get("lastState", {}))}
