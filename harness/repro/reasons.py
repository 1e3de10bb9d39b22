"""Why pods stay pending, and why nodes stay. Where the autoscaler gives a reason, it is quoted."""

import re
from collections import defaultdict
from decimal import Decimal

from ..cloud.group import Group
from ..environment.case import CaseEnvironment
from ..kube.objects import Object, condition, has_taint, is_live, name_of, namespace_of
from ..model.shape import GPU_RESOURCE
from ..model.units import amount
from ..scenario import SOFT_TAINT
from . import flags
from .loader import ScenarioLoader
from .outcome import Kept, Pending
from .readers.templates import MIRROR_ANNOTATION
from .requests import is_daemon, requested

REFUSAL_EVENT = "NotTriggerScaleUp"
_EVENT_WAIT = 1.0  # Seconds. Events come a moment after their loop, and never for some pods.
_LOGGED = re.compile(
    r"\] (?:[Nn]ode (\S+) (?:cannot be removed|is not suitable for removal):|Skipping (\S+) -) (.{1,400})"
)
_DISABLED = "cluster-autoscaler.kubernetes.io/scale-down-disabled"


def pending_pods(environment: CaseEnvironment) -> list[Object]:
    return [pod for pod in environment.plane.mirror.list("Pod") if "nodeName" not in pod["spec"] and is_live(pod)]


def pending(environment: CaseEnvironment, loaded: ScenarioLoader) -> list[Pending]:
    waiting: defaultdict[str, list[Object]] = defaultdict(list)
    for pod in pending_pods(environment):
        workload = loaded.workload_of(pod)
        waiting[workload.title if workload else f"Pod {namespace_of(pod)}/{name_of(pod)}"].append(pod)

    def verdicts() -> dict[str, str]:
        said = {
            event["involvedObject"].get("uid"): event.get("message", "")
            for event in environment.plane.mirror.list("Event")
            if event.get("reason") == REFUSAL_EVENT
        }
        return {
            title: said[uid]
            for title, pods in waiting.items()
            for pod in pods
            if (uid := pod["metadata"]["uid"]) in said
        }

    environment.waits.holds_within(lambda: len(verdicts()) == len(waiting), _EVENT_WAIT)
    found = verdicts()
    return [
        Pending(title, len(pods), _scheduler_verdict(pods[0]), found.get(title, "gives no reason"))
        for title, pods in sorted(waiting.items())
    ]


def _scheduler_verdict(pod: Object) -> str:
    message: str = condition(pod, "PodScheduled").get("message", "has not tried yet")
    return re.split(r"\. (?:no new claims|preemption:)", message)[0]


def kept(environment: CaseEnvironment, given: list[str], log: str) -> list[Kept]:
    """`log` is that of the last loops, in which nothing changed."""
    logged = {first or second: reason for first, second, reason in _LOGGED.findall(log)}
    hosted: defaultdict[str, list[Object]] = defaultdict(list)
    for pod in filter(is_live, environment.plane.mirror.list("Pod")):
        hosted[pod["spec"].get("nodeName")].append(pod)
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for group in environment.cloud.groups.values():
        for instance in group.state.instances.values():
            if node := environment.plane.mirror.get("Node", name := instance.machine.name):
                reason = (
                    _plain_reason(node, group, given) or logged.get(name) or _load(node, hosted[name], group, given)
                )
                by_reason[reason].append(name)
    return [Kept(reason, nodes) for reason, nodes in by_reason.items()]


def _plain_reason(node: Object, group: Group, given: list[str]) -> str | None:
    if not group.spec.managed:
        return "its group is not autoscaled"
    if not flags.is_on("scale-down-enabled", given, default=True):
        return "scale-down is turned off"
    if node["metadata"].get("annotations", {}).get(_DISABLED) == "true":
        return "it is annotated scale-down-disabled"
    return f"{group.spec.name} is at its minimum size" if group.target <= group.spec.min else None


def _load(node: Object, pods: list[Object], group: Group, given: list[str]) -> str:
    """Worked out here, because not every autoscaler logs it."""
    if has_taint(node, SOFT_TAINT):
        return "it is marked as unneeded, but not removed yet"
    has_gpus, options = bool(group.spec.gpus), group.spec.options
    name = "scale-down-gpu-utilization-threshold" if has_gpus else "scale-down-utilization-threshold"
    own = options and getattr(options, name.replace("-", "_"))
    threshold = Decimal(flags.value_of(name, given, "0.5") if own is None else str(own))
    ignores_daemons = flags.is_on("ignore-daemonsets-utilization", given) or (
        options and options.ignore_daemon_sets_utilization
    )
    ignores_mirrors = flags.is_on("ignore-mirror-pods-utilization", given)
    ignored = [
        pod
        for pod in pods
        if (ignores_daemons and is_daemon(pod))
        or (ignores_mirrors and MIRROR_ANNOTATION in pod["metadata"].get("annotations", {}))
    ]
    shares = {}
    for resource in [GPU_RESOURCE] if has_gpus else ["cpu", "memory"]:
        left_out = requested((pod["spec"] for pod in ignored), resource)
        room = amount(node["status"]["allocatable"].get(resource, 0)) - left_out
        shares[resource] = (
            (requested((pod["spec"] for pod in pods), resource) - left_out) / room if room > 0 else Decimal(0)
        )
    fullest = max(shares, key=shares.__getitem__)
    if shares[fullest] < threshold:
        return "the autoscaler gives no reason"
    relation = "exactly at" if shares[fullest] == threshold else "above"
    return f"its {fullest} requests are {relation} the utilisation threshold of {float(threshold):.0%}"
