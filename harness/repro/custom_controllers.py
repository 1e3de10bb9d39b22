"""Stands in for the operators that own pods. Autoscalers treat such pods apart, so a ReplicaSet would not do."""

from ..environment.case import CaseEnvironment
from ..kube.objects import Object, controller_uid, is_live, name_of, namespace_of
from .format import Workload


def herd(workload: Workload) -> Object:
    """Our own custom resource, which has a scale for disruption budgets to go by."""
    return {
        "apiVersion": "scalecheck.invalid/v1",
        "kind": "Herd",
        "metadata": {"name": workload.name, "namespace": workload.namespace},
        "spec": {"replicas": workload.replicas},
    }


class CustomControllers:
    """Makes a new pod for each one that a running Herd loses."""

    def __init__(self, environment: CaseEnvironment) -> None:
        self._environment = environment
        self._next_pods: dict[str | None, Object] = {}
        """By the uid of their owners."""

    def run(self, owner: Object, template: Object) -> None:
        if not self._next_pods:
            self._environment.scope.enter_context(self._environment.plane.mirror.listening(self._observe))
        uid = owner["metadata"]["uid"]
        reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name_of(owner), "uid": uid}
        metadata = template["metadata"] | {
            "generateName": f"{name_of(owner)[:57]}-",
            "namespace": namespace_of(owner),
            "ownerReferences": [reference | {"controller": True}],
        }
        self._next_pods[uid] = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}

    def _observe(self, before: Object | None, after: Object | None) -> None:
        if not (before and before["kind"] == "Pod" and is_live(before)) or (after and is_live(after)):
            return
        # A pending pod also vanishes for a moment when it is resubmitted to the scheduler.
        if (after or "nodeName" in before["spec"]) and (pod := self._next_pods.get(controller_uid(before))):
            self._environment.kubelets.queue(lambda: self._replace(pod))

    def _replace(self, pod: Object) -> None:
        plane = self._environment.plane
        if plane.mirror.get("Herd", pod["metadata"]["ownerReferences"][0]["name"], namespace_of(pod)):
            plane.api.create(pod)
            plane.mirror.sync()
