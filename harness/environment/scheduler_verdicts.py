"""Tells which pending pods the scheduler has not judged against the cluster as it is now, and has them judged.

A pod keeps saying "unschedulable" while it waits out the scheduler's backoff, even if it would fit by now.
"""

import re
from collections import defaultdict

import msgspec

from ..kube.etcd_writer import EtcdWriter
from ..kube.mirror import Mirror
from ..kube.objects import Object, condition, has_own_scheduler, is_live, is_unschedulable, namespace_of

_KINDS_THAT_BEAR_ON_SCHEDULING = {
    *("CSIDriver", "CSINode", "CSIStorageCapacity", "PersistentVolume", "PersistentVolumeClaim", "StorageClass"),
    *("VolumeAttachment", "DeviceClass", "ResourceClaim", "ResourceSlice", "Namespace"),
}
_NODES_TRIED = re.compile(r"0/(\d+) nodes|no nodes available")
_TAINT_NAMED = re.compile(r"taint \{([^:}]+):")


class SchedulerVerdicts:
    """Listens to the mirror. Of pods that are alike, one up-to-date verdict speaks for all."""

    def __init__(self, mirror: Mirror, etcd_writer: EtcdWriter) -> None:
        self._mirror, self._etcd_writer = mirror, etcd_writer
        self._events = 0
        # Each of these is the number of an event.
        self._room_changed = 0
        self._pod_placed = 0
        self._submitted: dict[str, int] = {}

    def observe(self, before: Object | None, after: Object | None) -> None:
        item = after or before
        assert item
        self._events += 1
        if item["kind"] == "Node":
            if _room_of_node(before) != _room_of_node(after):
                self._room_changed = self._events
        elif item["kind"] == "Pod":
            self._observe_pod(before, after)
        elif item["kind"] in _KINDS_THAT_BEAR_ON_SCHEDULING:
            self._room_changed = self._events

    def outdated(self) -> list[list[Object]]:
        """Each set of alike pods that has no up-to-date verdict."""
        pending = [
            pod
            for pod in self._mirror.list("Pod")
            if is_unschedulable(pod) and is_live(pod) and not has_own_scheduler(pod)
        ]
        if not pending:
            return []
        alike: defaultdict[bytes, list[Object]] = defaultdict(list)
        for pod in pending:
            alike[msgspec.json.encode([namespace_of(pod), pod["metadata"].get("labels"), pod["spec"]])].append(pod)
        nodes = self._mirror.list("Node")
        taints = {taint["key"] for node in nodes for taint in node["spec"].get("taints", ())}
        return [
            pods for pods in alike.values() if not any(self._is_up_to_date(pod, len(nodes), taints) for pod in pods)
        ]

    def resubmit_outdated(self, at_most: int) -> bool:
        """Resubmits so many pods of each outdated set, and returns whether there was any."""
        outdated = self.outdated()
        for pods in outdated:
            for pod in pods[:at_most]:
                self._etcd_writer.resubmit(pod)
        return bool(outdated)

    def _observe_pod(self, before: Object | None, after: Object | None) -> None:
        old, new = _room_taken_by(before), _room_taken_by(after)
        if old and old != new:
            self._room_changed = self._events
        elif new and not old:
            self._pod_placed = self._events
        elif after and not new and (not before or before["spec"] != after["spec"]):
            self._submitted[after["metadata"]["uid"]] = self._events

    def _is_up_to_date(self, pod: Object, nodes: int, taints: set[str]) -> bool:
        spec = pod["spec"]
        waits_for_pods = "podAffinity" in spec.get("affinity", {}) or "topologySpreadConstraints" in spec
        if self._submitted.get(pod["metadata"]["uid"], 0) < max(self._room_changed, waits_for_pods * self._pod_placed):
            return False
        # The scheduler hears of nodes by another watch than of pods. Its message shows whether that one lagged.
        message = condition(pod, "PodScheduled").get("message", "")
        tried = _NODES_TRIED.match(message)
        return (not tried or int(tried[1] or 0) == nodes) and taints.issuperset(_TAINT_NAMED.findall(message))


def _room_of_node(node: Object | None) -> object:
    if node is None:
        return None
    spec = node["spec"]
    taints = [(t["key"], t["effect"]) for t in spec.get("taints", ()) if t["effect"] != "PreferNoSchedule"]
    return node["metadata"].get("labels"), node["status"].get("allocatable"), spec.get("unschedulable", False), taints


def _room_taken_by(pod: Object | None) -> object:
    if pod is None or "nodeName" not in pod["spec"]:
        return None
    return is_live(pod), pod["metadata"].get("labels"), [each.get("resources") for each in pod["spec"]["containers"]]
