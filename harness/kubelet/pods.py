"""What a kubelet reports about its pods."""

from ..kube.objects import Object
from ..model.units import timestamp

LINGER_ANNOTATION = "scalecheck.invalid/linger"
"""A pod that has it ignores SIGTERM: once deleted, it stays Terminating."""


def lingers(pod: Object) -> bool:
    return LINGER_ANNOTATION in pod["metadata"].get("annotations", {})


def running_status(pod: Object) -> Object:
    now = timestamp()
    running = {"ready": True, "started": True, "state": {"running": {"startedAt": now}}}
    completed = {
        "ready": True,
        "started": False,
        "state": {"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": now, "finishedAt": now}},
    }
    conditions = "PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready"
    return {
        "phase": "Running",
        "startTime": now,
        "conditions": [{"type": kind, "status": "True", "lastTransitionTime": now} for kind in conditions],
        "containerStatuses": [_container_status(container) | running for container in pod["spec"]["containers"]],
        "initContainerStatuses": [
            _container_status(container) | (running if container.get("restartPolicy") == "Always" else completed)
            for container in pod["spec"].get("initContainers", ())
        ],
    }


def _container_status(container: Object) -> Object:
    identity = {"name": container["name"], "image": container["image"], "imageID": container["image"]}
    # The API server refuses to resize a container whose kubelet does not report its resources.
    return identity | {"restartCount": 0, "resources": container.get("resources", {})}
