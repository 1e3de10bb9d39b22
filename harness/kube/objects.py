"""Reading Kubernetes objects, which the harness keeps as plain JSON: typed models cost five times as much."""

from typing import Any

Object = dict[str, Any]


def name_of(item: Object) -> str:
    name: str = item["metadata"]["name"]
    return name


def namespace_of(item: Object) -> str:
    namespace: str = item["metadata"].get("namespace", "")
    return namespace


def condition(item: Object, kind: str) -> Object:
    """The status condition of this type, or an empty one."""
    return next((found for found in item.get("status", {}).get("conditions") or () if found["type"] == kind), {})


def controller_uid(item: Object) -> str | None:
    return next(
        (owner["uid"] for owner in item["metadata"].get("ownerReferences", ()) if owner.get("controller")), None
    )


def has_taint(node: Object, key: str) -> bool:
    return any(taint["key"] == key for taint in node["spec"].get("taints", ()))


def is_ready(item: Object) -> bool:
    return condition(item, "Ready").get("status") == "True"


def is_terminating(item: Object) -> bool:
    return "deletionTimestamp" in item["metadata"]


def is_finished(pod: Object) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def is_live(pod: Object) -> bool:
    return not is_terminating(pod) and not is_finished(pod)


def is_unschedulable(pod: Object) -> bool:
    return "nodeName" not in pod["spec"] and condition(pod, "PodScheduled").get("reason") == "Unschedulable"


def has_own_scheduler(pod: Object) -> bool:
    return bool(pod["spec"].get("schedulerName", "default-scheduler") != "default-scheduler")


def has_labels(item: Object, labels: dict[str, str]) -> bool:
    return bool(labels.items() <= item["metadata"].get("labels", {}).items())
