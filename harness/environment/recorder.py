"""Puts changes of nodes and pods, and the subjects' events, into the timeline."""

from collections.abc import Iterator

from ..backends.scheduler_probe import is_probe
from ..kube.objects import Object, condition, is_ready, is_terminating, is_unschedulable, name_of, namespace_of
from ..model.shape import GPU_RESOURCE
from ..timeline.record import Timeline

# What these say, the timeline already shows.
_KUBERNETES_SOURCES = ("-controller", "-scheduler", "controllermanager")


class ChangeRecorder:
    """Listens to the mirror."""

    def __init__(self, timeline: Timeline) -> None:
        self.changes = 0
        """How often a node or a pod has changed."""
        self.news = 0
        """How many of those changes were worth telling. A move of the clock changes objects, but is no news."""
        self.pods_seen: dict[tuple[str, str], Object] = {}
        """The last state of every pod that the case ever had, by namespace and name."""
        self._timeline = timeline
        self._told: dict[str, list[str]] = {}

    def observe(self, before: Object | None, after: Object | None) -> None:
        item = after or before
        assert item
        if item["kind"] == "Event" and not before:
            self._tell_event(item)
        if item["kind"] not in ("Node", "Pod") or is_probe(item):
            return
        self.changes += 1
        if item["kind"] == "Pod":
            self.pods_seen[namespace_of(item), name_of(item)] = item
        describe, uid = _pod_facts if item["kind"] == "Pod" else _node_facts, item["metadata"]["uid"]
        old = self._told.get(uid, [])
        new = self._told[uid] = (list(describe(after)) or old) if after else []
        if item["kind"] == "Node" and not before and "managedFields" not in item["metadata"]:
            return  # The group's own entry covers its first nodes.
        news = [fact for fact in new if fact not in old]
        news += [f"no longer {fact}" for fact in old if fact not in new and fact.startswith("tainted")]
        if news or not after:
            self.news += 1
            self._timeline.add(item["kind"].lower(), f"{name_of(item)}: {', '.join(news) if after else 'gone'}")

    def _tell_event(self, event: Object) -> None:
        source = event.get("source", {}).get("component") or event.get("reportingComponent", "")
        if not source.endswith(_KUBERNETES_SOURCES):
            about = event["involvedObject"].get("name")
            self._timeline.add("event", f"{event.get('reason')} on {about}: {event.get('message')}")


def _pod_facts(pod: Object) -> Iterator[str]:
    if is_terminating(pod):
        yield f"terminating ({condition(pod, 'DisruptionTarget').get('reason', 'deleted')})"
    elif is_unschedulable(pod):
        # The message is blank while the scheduler judges the pod again.
        if message := condition(pod, "PodScheduled").get("message"):
            yield f"unschedulable ({message.partition('. ')[0]})"
    elif (phase := pod["status"].get("phase", "Pending")) != "Pending":
        yield f"{phase.lower()} on {pod['spec'].get('nodeName')}"


def _node_facts(node: Object) -> Iterator[str]:
    yield "ready" if is_ready(node) else "not ready"
    if node["spec"].get("unschedulable"):
        yield "cordoned"
    if gpus := node["status"].get("allocatable", {}).get(GPU_RESOURCE):
        yield f"{gpus} GPU"
    for taint in node["spec"].get("taints", ()):
        if not taint["key"].startswith("node.kubernetes.io/"):
            yield f"tainted {taint['key']}"
