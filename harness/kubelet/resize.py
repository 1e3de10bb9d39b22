"""How a kubelet answers when the resources of a running pod are changed."""

from ..kube.objects import Object, condition
from ..model.units import timestamp

RESIZE_ANNOTATION = "scalecheck.invalid/resize"
"""Names the outcome of the pod's resizes. Without it they are done at once."""

DONE = "done"
OBSTACLES = {
    "deferred": {"type": "PodResizePending", "reason": "Deferred", "message": "The node has no room just now"},
    "infeasible": {"type": "PodResizePending", "reason": "Infeasible", "message": "The node is too small"},
    "in-progress": {"type": "PodResizeInProgress"},
    "error": {"type": "PodResizeInProgress", "reason": "Error", "message": "The runtime refused"},
}
_CONDITIONS = {obstacle["type"] for obstacle in OBSTACLES.values()}


def resize_status(pod: Object) -> Object | None:
    """A merge patch for the status of a running pod, or None if the kubelet has nothing to add."""
    status, wanted = pod["status"], {each["name"]: each.get("resources", {}) for each in pod["spec"]["containers"]}
    containers = status.get("containerStatuses", ())
    others = [each for each in status.get("conditions", ()) if each["type"] not in _CONDITIONS]
    is_resizing = any(each.get("resources", wanted[each["name"]]) != wanted[each["name"]] for each in containers)
    obstacle = OBSTACLES.get(pod["metadata"].get("annotations", {}).get(RESIZE_ANNOTATION, DONE))
    if is_resizing and obstacle:
        if obstacle.items() <= condition(pod, obstacle["type"]).items():
            return None
        return {"conditions": [*others, {**obstacle, "status": "True", "lastTransitionTime": timestamp()}]}
    if is_resizing or len(others) < len(status.get("conditions", ())):
        resized = [each | {"resources": wanted[each["name"]]} for each in containers]
        return {"conditions": others, "containerStatuses": resized}
    return None
