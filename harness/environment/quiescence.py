"""Tells whether Kubernetes still has work to do on a case's objects, so that nobody has to sleep on it."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator

from ..kube import objects
from ..kube.mirror import Mirror
from ..kube.objects import Object, condition, is_live, is_ready, name_of, namespace_of
from ..kubelet.pods import lingers

_TAINTED_CONDITIONS = {
    "Ready": ("False", "not-ready"),
    "DiskPressure": ("True", "disk-pressure"),
    "NetworkUnavailable": ("True", "network-unavailable"),
}
_OBSERVED_KINDS = (
    "DaemonSet",
    "Deployment",
    "PodDisruptionBudget",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
)
# The DaemonSet controller adds these to every pod that it makes.
_TOLERATED_BY_DAEMONS = [
    {"key": f"node.kubernetes.io/{key}", "operator": "Exists"}
    for key in ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable")
]


def reasons(mirror: Mirror, is_due_to_age: Callable[[Object], bool]) -> Iterator[str]:
    nodes = {name_of(node): node for node in mirror.list("Node")}
    for name, node in nodes.items():
        for kind, (status, taint) in _TAINTED_CONDITIONS.items():
            if (condition(node, kind).get("status") == status) != objects.has_taint(
                node, f"node.kubernetes.io/{taint}"
            ):
                yield f"the taints of node {name} do not match its condition {kind} yet"
    pods = mirror.list("Pod")
    stuck = {pod["spec"].get("nodeName") for pod in pods if objects.is_terminating(pod) and lingers(pod)}
    owned: defaultdict[str | None, list[Object]] = defaultdict(list)
    for pod in pods:
        owned[objects.controller_uid(pod)].append(pod)
        if doing := "is about to be aged" if is_due_to_age(pod) else _pod_activity(pod, nodes, stuck):
            yield f"pod {name_of(pod)} {doing}"
    yield from _controller_reasons(mirror, nodes, owned)
    if claims := mirror.list("ResourceClaim"):
        unfinished = {pod["metadata"]["uid"] for pod in pods if not objects.is_finished(pod)}
        for claim in claims:
            if any(each["uid"] not in unfinished for each in claim.get("status", {}).get("reservedFor", ())):
                yield f"ResourceClaim {name_of(claim)} is reserved for a pod that has ended"


def _controller_reasons(
    mirror: Mirror, nodes: dict[str, Object], owned: defaultdict[str | None, list[Object]]
) -> Iterator[str]:
    for kind in _OBSERVED_KINDS:
        for item in mirror.list(kind):
            is_behind = item.get("status", {}).get("observedGeneration", 0) < item["metadata"].get("generation", 0)
            if is_behind and condition(item, "DisruptionAllowed").get("reason") != "SyncFailed":
                yield f"{kind} {name_of(item)} has not been seen by its controller"
    for kind in ("ReplicaSet", "ReplicationController", "StatefulSet", "Job", "DaemonSet"):
        for owner in mirror.list(kind):
            pods = owned[owner["metadata"]["uid"]]
            if not (_has_its_daemons(owner, pods, nodes) if kind == "DaemonSet" else _has_its_replicas(owner, pods)):
                yield f"{kind} {name_of(owner)} does not have its pods yet"
    pods_in = functools.cache(functools.partial(mirror.list, "Pod"))
    for budget in mirror.list("PodDisruptionBudget"):
        if not _has_counted(budget, pods_in(namespace_of(budget))):
            yield f"PodDisruptionBudget {name_of(budget)} has not counted its pods yet"


def _pod_activity(pod: Object, nodes: dict[str, Object], nodes_with_lingering_pods: set[str]) -> str | None:
    node_name = pod["spec"].get("nodeName")
    if node_name is None:
        if pod["status"].get("nominatedNodeName") not in {None, *nodes_with_lingering_pods}:
            return "is preempting"
        verdict = condition(pod, "PodScheduled")
        is_judged = verdict.get("reason") in ("Unschedulable", "SchedulingGated") and verdict.get("message")
        return None if is_judged or objects.has_own_scheduler(pod) or not is_live(pod) else "waits for the scheduler"
    if objects.is_terminating(pod) and pod["metadata"].get("finalizers") and lingers(pod):
        return None
    if node_name not in nodes:
        return "is on a node that has gone"
    if objects.is_terminating(pod):
        return None if lingers(pod) else "is terminating"
    return "is starting" if pod["status"].get("phase") == "Pending" else None


def _has_its_replicas(owner: Object, pods: list[Object]) -> bool:
    live = [pod for pod in pods if is_live(pod)]
    if owner["kind"] == "Job":
        has_ended_pods = {"succeeded", "failed", "uncountedTerminatedPods"} & {
            k for k, v in owner["status"].items() if v
        }
        is_over = owner["spec"].get("suspend") or has_ended_pods or any(map(objects.is_finished, pods))
        return bool(is_over or len(live) >= min(owner["spec"]["parallelism"], owner["spec"].get("completions", 2**31)))
    if condition(owner, "ReplicaFailure"):
        return True
    is_ordered = owner["spec"].get("podManagementPolicy") == "OrderedReady"
    return len(live) == owner["spec"]["replicas"] or (is_ordered and not all(map(is_ready, pods)))


def _has_its_daemons(daemon_set: Object, pods: list[Object], nodes: dict[str, Object]) -> bool:
    """The controller's own count lags behind new nodes, so it is used only where affinity decides."""
    spec = daemon_set["spec"]["template"]["spec"]
    if "affinity" in spec:
        return bool(len(pods) >= daemon_set["status"].get("desiredNumberScheduled", 0))
    tolerations = [*spec.get("tolerations", ()), *_TOLERATED_BY_DAEMONS]
    served = {_daemon_home(pod) for pod in pods}
    return all(
        name in served
        for name, node in nodes.items()
        if objects.has_labels(node, spec.get("nodeSelector", {}))
        and all(_is_tolerated(taint, tolerations) for taint in node["spec"].get("taints", ()))
    )


def _daemon_home(pod: Object) -> str:
    required = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    return str(required["nodeSelectorTerms"][0]["matchFields"][0]["values"][0])


def _is_tolerated(taint: Object, tolerations: list[Object]) -> bool:
    return taint["effect"] == "PreferNoSchedule" or any(
        toleration.get("key", taint["key"]) == taint["key"]
        and toleration.get("effect", taint["effect"]) == taint["effect"]
        and (toleration.get("operator") == "Exists" or toleration.get("value") == taint.get("value"))
        for toleration in tolerations
    )


def _has_counted(budget: Object, pods: list[Object]) -> bool:
    selector, status = budget["spec"].get("selector"), budget["status"]
    # With an eviction under way the controller counts differently, and the case waits for the subject anyway.
    if not selector or "matchExpressions" in selector or status.get("disruptedPods"):
        return True
    if condition(budget, "DisruptionAllowed").get("reason") == "SyncFailed":
        return True
    selected = [pod for pod in pods if objects.has_labels(pod, selector.get("matchLabels", {}))]
    return bool(status["currentHealthy"] == sum(is_ready(pod) and not objects.is_terminating(pod) for pod in selected))
