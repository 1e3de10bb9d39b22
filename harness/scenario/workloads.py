"""A case's handle on a controller and its pods, or on one bare pod."""

from http import HTTPStatus

from ..kube.audit import Request
from ..kube.objects import Object, has_labels, is_live, is_terminating, is_unschedulable, name_of, namespace_of
from ..kubelet.pods import LINGER_ANNOTATION, succeeded_status
from ..model.errors import SubjectError
from ..model.units import seconds
from .manifests import WORKLOAD_LABEL
from .stage import Stage

__tracebackhide__ = True


class Workload:
    def __init__(self, stage: Stage, created: Object) -> None:
        self.object = created
        """As it was created."""
        self.name = name_of(created)
        self.namespace = namespace_of(created)
        self.selector = {WORKLOAD_LABEL: self.name}
        self._stage = stage

    def __repr__(self) -> str:
        return f"<{self.object['kind']} {self.name}: {self.running} running, {self.pending} pending>"

    @property
    def pods(self) -> list[Object]:
        """Those that are neither terminating nor finished."""
        return [pod for pod in self._all_pods() if is_live(pod)]

    @property
    def terminating(self) -> list[Object]:
        return [pod for pod in self._all_pods() if is_terminating(pod)]

    @property
    def running(self) -> int:
        return sum(pod["status"].get("phase") == "Running" for pod in self.pods)

    @property
    def pending(self) -> int:
        return sum("nodeName" not in pod["spec"] for pod in self.pods)

    @property
    def node_names(self) -> list[str]:
        """One for each bound pod."""
        return sorted(pod["spec"]["nodeName"] for pod in self.pods if "nodeName" in pod["spec"])

    @property
    def evicted(self) -> list[str]:
        """The names of the pods that a subject evicted."""
        return list(dict.fromkeys(each.name for each in self._evictions() if each.status < HTTPStatus.BAD_REQUEST))

    @property
    def refused_evictions(self) -> int:
        return sum(each.status == HTTPStatus.TOO_MANY_REQUESTS for each in self._evictions())

    def events(self, reason: str | None = None) -> list[Object]:
        """On its pods, past and present."""
        return [
            event
            for event in self._stage.mirror.list("Event", self.namespace)
            if reason in (None, event.get("reason")) and self._ever_had(event["involvedObject"].get("name"))
        ]

    def wait_running(self, count: int | None = None) -> None:
        """Waits for the real scheduler to bind this many of its pods, or all of them."""
        stage = self._stage
        stage.await_rest()
        wanted = len(self.pods) if count is None else count
        if self.running < wanted:
            for pod in filter(is_unschedulable, self.pods):
                stage.plane.backdoor.resubmit(pod)
        if not stage.holds_within(lambda: self.running == wanted, stage.settings.patience / 2):
            raise SubjectError(f"{wanted} pods of {self.name} should run, but {self.running} do")

    def scale(self, replicas: int) -> None:
        self._stage.timeline.add("case", f"scales {self.name} to {replicas}")
        self._stage.api.patch(self.object, {"spec": {"replicas": replicas}})
        self._stage.await_rest()

    def delete(self) -> None:
        self._stage.timeline.add("case", f"deletes {self.name}")
        self._stage.api.delete(self.object)
        self._stage.plane.wait(lambda: not self.pods, f"the pods of {self.name} to go")
        self._stage.await_rest()

    def age(self, duration: str) -> None:
        """Makes its pods older."""
        self._stage.timeline.add("case", f"ages the pods of {self.name} by {duration}")
        for pod in self._all_pods():
            self._stage.plane.backdoor.age(pod, seconds(duration))
        self._stage.await_rest()

    def finish(self) -> None:
        """Has its pods run to completion."""
        for pod in self._all_pods():
            self._stage.api.patch(pod, {"status": succeeded_status(pod)}, "status")
        self._stage.await_rest()

    def release(self) -> None:
        """Lets its lingering pods go."""
        self._patch_pods({"metadata": {"annotations": {LINGER_ANNOTATION: None}}})

    def _patch_pods(self, change: Object, subresource: str = "") -> None:
        for pod in self._all_pods():
            self._stage.api.patch(pod, change, subresource)
        self._stage.await_rest()

    def _all_pods(self) -> list[Object]:
        return [pod for pod in self._stage.mirror.list("Pod", self.namespace) if has_labels(pod, self.selector)]

    def _ever_had(self, pod_name: str) -> bool:
        pod = self._stage.narrator.pods_seen.get((self.namespace, pod_name))
        return pod is not None and has_labels(pod, self.selector)

    def _evictions(self) -> list[Request]:
        return [
            request
            for request in self._stage.audit.requests()
            if (request.resource, request.namespace) == ("pods/eviction", self.namespace)
            and self._ever_had(request.name)
        ]
