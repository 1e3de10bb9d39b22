"""A case's handle on a controller and its pods, or on one bare pod."""

from http import HTTPStatus

from ..environment.case import CaseEnvironment
from ..kube.audit import Request
from ..kube.objects import Object, has_labels, is_live, is_terminating, name_of, namespace_of
from ..kubelet.pods import LINGER_ANNOTATION, succeeded_status
from ..model.errors import SubjectError
from ..model.units import seconds
from .groups import Node
from .manifests import WORKLOAD_LABEL

__tracebackhide__ = True


class Workload:
    """Its pods are those that have its label."""

    def __init__(self, environment: CaseEnvironment, created: Object) -> None:
        self.object = created
        """The object as it was created."""
        self.name = name_of(created)
        self.namespace = namespace_of(created)
        self.selector = {WORKLOAD_LABEL: self.name}
        self._environment = environment

    def __repr__(self) -> str:
        return f"<{self.object['kind']} {self.name}: {self.running} running, {self.pending} pending>"

    @property
    def pods(self) -> list[Object]:
        """The pods that are neither terminating nor finished."""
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
        """The node of each bound pod."""
        return sorted(pod["spec"]["nodeName"] for pod in self.pods if "nodeName" in pod["spec"])

    @property
    def evicted(self) -> list[str]:
        """The names of the pods that a subject evicted."""
        return list(dict.fromkeys(each.name for each in self._evictions() if each.status < HTTPStatus.BAD_REQUEST))

    @property
    def eviction_attempts(self) -> int:
        return len(self._evictions())

    @property
    def refused_evictions(self) -> int:
        return sum(each.status == HTTPStatus.TOO_MANY_REQUESTS for each in self._evictions())

    def events(self, reason: str | None = None) -> list[Object]:
        """The events on its pods, past and present."""
        return [
            event
            for event in self._environment.plane.mirror.list("Event", self.namespace)
            if reason in (None, event.get("reason")) and self._ever_had(event["involvedObject"].get("name"))
        ]

    def wait_running(self, count: int | None = None) -> None:
        """Waits until this many of its pods run, or all of them."""
        self._environment.rest.wait()
        wanted = len(self.pods) if count is None else count
        if not self._environment.waits.poll(lambda: self.running == wanted, share=1 / 2):
            raise SubjectError(f"{wanted} pods of {self.name} should run, but {self.running} do")

    def scale(self, replicas: int) -> None:
        self._environment.timeline.add("case", f"scales {self.name} to {replicas}")
        self._environment.plane.api.patch(self.object, {"spec": {"replicas": replicas}})
        self._environment.rest.wait()

    def delete(self) -> None:
        self._environment.timeline.add("case", f"deletes {self.name}")
        self._environment.plane.api.delete(self.object)
        self._environment.plane.wait(lambda: not self.pods, f"the pods of {self.name} to go")
        self._environment.rest.wait()

    def age(self, duration: str) -> None:
        """Makes its pods older."""
        self._environment.timeline.add("case", f"ages the pods of {self.name} by {duration}")
        for pod in self._all_pods():
            self._environment.plane.etcd_writer.age(pod, seconds(duration))
        self._environment.rest.wait()

    def finish(self) -> None:
        """Has its pods run to completion."""
        for pod in self._all_pods():
            self._environment.plane.api.patch(pod, {"status": succeeded_status(pod)}, "status")
        self._environment.rest.wait()

    def release(self) -> None:
        """Lets its lingering pods go."""
        self._patch_pods({"metadata": {"annotations": {LINGER_ANNOTATION: None}}})

    def mark_unschedulable(self) -> None:
        """Finds no place for one pod, as the scheduler that its `schedulerName` names would."""
        verdict = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no node fits"}
        self._environment.plane.api.patch(self._unbound_pod(), {"status": {"conditions": [verdict]}}, "status")
        self._environment.rest.wait()

    def bind(self, node: Node) -> None:
        """Puts one pod on the node, as the scheduler that its `schedulerName` names would."""
        api, pod = self._environment.plane.api, self._unbound_pod()
        api.request(
            "POST", api.path(pod, "binding"), {"metadata": {"name": name_of(pod)}, "target": {"name": node.name}}
        )
        self._environment.rest.wait()

    def ungate(self) -> None:
        """Takes the scheduling gates off one pod."""
        pod = next(pod for pod in self.pods if pod["spec"].get("schedulingGates"))
        self._environment.plane.api.patch(pod, {"spec": {"schedulingGates": None}})
        self._environment.rest.wait()

    def _unbound_pod(self) -> Object:
        return next(pod for pod in self.pods if "nodeName" not in pod["spec"])

    def _patch_pods(self, change: Object, subresource: str = "") -> None:
        for pod in self._all_pods():
            self._environment.plane.api.patch(pod, change, subresource)
        self._environment.rest.wait()

    def _all_pods(self) -> list[Object]:
        return [
            pod for pod in self._environment.plane.mirror.list("Pod", self.namespace) if has_labels(pod, self.selector)
        ]

    def _ever_had(self, pod_name: str) -> bool:
        pod = self._environment.recorder.pods_seen.get((self.namespace, pod_name))
        return pod is not None and has_labels(pod, self.selector)

    def _evictions(self) -> list[Request]:
        return [
            request
            for request in self._environment.audit.requests()
            if (request.resource, request.namespace) == ("pods/eviction", self.namespace)
            and self._ever_had(request.name)
        ]
