"""What a kubelet reports about its pods."""

from ..kube.objects import Object
from ..model.units import FOREVER, Quantity, seconds, timestamp

LINGER_ANNOTATION = "scalecheck.invalid/linger"
"""A pod that has it ignores SIGTERM: once deleted, it stays Terminating until its grace period is over."""
RUN_TIME_ANNOTATION = "scalecheck.invalid/runs-for"
"""A pod that has it completes after running for this duration."""
IMAGE = "scalecheck.invalid/never-pulled"

_WHILE_RUNNING = "PodReadyToStartContainers", "ContainersReady", "Ready"


def lingers(pod: Object) -> bool:
    return LINGER_ANNOTATION in pod["metadata"].get("annotations", {})


def run_time(pod: Object) -> float:
    return seconds(pod["metadata"].get("annotations", {}).get(RUN_TIME_ANNOTATION, FOREVER))


def mirror_pod(name: str, node: str, cpu: Quantity, memory: Quantity | None = None) -> Object:
    """How a kubelet shows one of its static pods in the API."""
    requests = {"cpu": str(cpu)} | ({"memory": str(memory)} if memory else {})
    marks = {"kubernetes.io/config.mirror": name, "kubernetes.io/config.source": "file"}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": f"{name}-{node}", "namespace": "kube-system", "annotations": marks},
        "spec": {
            "nodeName": node,
            "priorityClassName": "system-node-critical",
            "tolerations": [{"operator": "Exists", "effect": "NoExecute"}],
            "containers": [{"name": name, "image": IMAGE, "resources": {"requests": requests}}],
        },
    }


def running_status(pod: Object) -> Object:
    now = timestamp()
    running = {"ready": True, "started": True, "state": {"running": {"startedAt": now}}}
    completed = _completed(now) | {"ready": True}
    conditions = "PodScheduled", "Initialized", *_WHILE_RUNNING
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


def ended_status(pod: Object, phase: str) -> Object:
    """A merge patch for a pod whose containers have all stopped for good."""
    lost = {"status": "False", "lastTransitionTime": timestamp()}
    conditions = pod["status"].get("conditions", ())
    return {
        "phase": phase,
        "conditions": [each | lost if each["type"] in _WHILE_RUNNING else each for each in conditions],
    }


def succeeded_status(pod: Object) -> Object:
    containers = [each | _completed(timestamp()) for each in pod["status"].get("containerStatuses", ())]
    return ended_status(pod, "Succeeded") | {"containerStatuses": containers}


def _completed(at: str) -> Object:
    ended = {"exitCode": 0, "reason": "Completed", "startedAt": at, "finishedAt": at}
    return {"ready": False, "started": False, "state": {"terminated": ended}}


def _container_status(container: Object) -> Object:
    identity = {"name": container["name"], "image": container["image"], "imageID": container["image"]}
    # The API server refuses to resize a container whose kubelet does not report its resources.
    return identity | {"restartCount": 0, "resources": container.get("resources", {})}
