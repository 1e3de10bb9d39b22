"""What a kubelet reports when a container dies, a probe fails or a pod is pushed off its node."""

from collections.abc import Iterator, Mapping

from ..kube.objects import Object, name_of, namespace_of
from ..model.units import earlier, timestamp
from .pods import ended_status

OOM_KILLED = "OOMKilled"
_EXIT_CODES = {OOM_KILLED: 137}


def death(pod: Object, container: str, reason: str, *, at: str, lived: float, seen_dead: bool) -> Iterator[Object]:
    """The pod's successive statuses, as merge patches. A kubelet often restarts a container before it reports."""
    statuses = pod["status"]["containerStatuses"]
    if container not in [status["name"] for status in statuses]:
        raise ValueError(f"pod {name_of(pod)} has no container {container}")
    ended = {
        "exitCode": _EXIT_CODES.get(reason, 1),
        "reason": reason,
        "startedAt": earlier(at, lived),
        "finishedAt": at,
    }
    dead = {"state": {"terminated": ended}, "ready": False, "started": False}

    def with_container(change: Object, restarts: int = 0) -> Object:
        return {
            "containerStatuses": [
                each | change | {"restartCount": each["restartCount"] + restarts} if each["name"] == container else each
                for each in statuses
            ]
        }

    if pod["spec"]["restartPolicy"] == "Never":
        yield with_container(dead) | (ended_status(pod, "Failed") if len(statuses) == 1 else {})
        return
    if seen_dead:
        yield with_container(dead)
    yield with_container({"state": {"running": {"startedAt": at}}, "lastState": {"terminated": ended}}, restarts=1)


def readiness(pod: Object, ready: bool) -> Object:
    """A merge patch for the status of a running pod."""
    change, status = {"status": str(ready), "lastTransitionTime": timestamp()}, pod["status"]
    probed = "ContainersReady", "Ready"
    return {
        "conditions": [each | change if each["type"] in probed else each for each in status["conditions"]],
        "containerStatuses": [each | {"ready": ready} for each in status["containerStatuses"]],
    }


def pressure_eviction(pod: Object, resource: str, usage: Mapping[str, str]) -> tuple[Object, Object]:
    """The event that blames these containers for a shortage, and the pod's last status."""
    message = f"The node was low on resource: {resource}."
    about = {"namespace": namespace_of(pod), "name": name_of(pod), "uid": pod["metadata"]["uid"]}
    blame = {
        "offending_containers": ",".join(usage),
        "offending_containers_usage": ",".join(usage.values()),
        "starved_resource": ",".join([resource] * len(usage)),
    }
    event = {
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": f"{name_of(pod)}.evicted", "namespace": namespace_of(pod), "annotations": blame},
        "involvedObject": {"apiVersion": "v1", "kind": "Pod", **about},
        "type": "Warning",
        "reason": "Evicted",
        "message": message,
        "source": {"component": "kubelet", "host": pod["spec"]["nodeName"]},
    }
    return event, {"phase": "Failed", "reason": "Evicted", "message": message}
