"""Whether a node's pods may be evicted, and in what order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..model.pods import Pod
from ..model.shapes import Shape
from ..model.snapshot import Snapshot
from ..options import Options
from .attachments import unsimulated_storage

_REPLICATING = ("ReplicaSet", "ReplicationController", "StatefulSet", "Job")


class Drain(NamedTuple):
    """What removing a node would mean for its pods."""

    moving: Sequence[Pod] = ()
    blocker: str | None = None
    awaits_completion: bool = False
    """A pod there is to be left to finish."""
    is_doubt: bool = False
    """The blocker is a limit of this autoscaler, and no rule that the pod's owner would know of."""


class EvictionRules:
    """The rules for one snapshot. Disruption budgets are used up by `spend`."""

    def __init__(self, snapshot: Snapshot, options: Options, wall: float) -> None:
        self._snapshot, self._options, self._wall = snapshot, options, wall
        self._allowed = [budget.status.disruptions_allowed for budget in snapshot.budgets]
        self._in_namespace: defaultdict[str, list[int]] = defaultdict(list)
        for index, budget in enumerate(snapshot.budgets):
            self._in_namespace[budget.metadata.namespace].append(index)
        self._covering: dict[Shape, list[int]] = {}

    def drain(self, pods: Iterable[Pod]) -> Drain:
        moving, awaits_completion = [], False
        for pod in pods:
            if pod.unreadable:
                return Drain(blocker=f"pod {pod.key} cannot be read: {pod.unreadable}", is_doubt=True)
            if pod.mirror or pod.long_terminating(self._wall):
                continue
            consent = pod.settings.get("safe-to-evict")
            reason = self._controller_objection(pod)
            if not reason and not pod.daemon and consent not in ("true", "on-completion"):
                reason = self._objection(pod)
            if reason:
                return Drain(blocker=f"pod {pod.key} {reason}")
            if pod.daemon:
                continue
            if consent == "on-completion":
                awaits_completion = True
            elif unknown := pod.shape.unsimulated or unsimulated_storage(pod.shape, self._snapshot.storage):
                return Drain(blocker=f"pod {pod.key}: this autoscaler cannot simulate {unknown}", is_doubt=True)
            else:
                moving.append(pod)
        return Drain(moving, None, awaits_completion)

    def spend(self, pods: Iterable[Pod]) -> None:
        for pod in pods:
            for index in self._budgets(pod.shape):
                self._allowed[index] -= 1

    def _controller_objection(self, pod: Pod) -> str | None:
        controller = pod.controller
        if controller is None or controller.kind not in (*_REPLICATING, "DaemonSet"):
            return None
        if controller not in self._snapshot.replicas:
            return f"belongs to a {controller.kind} that does not exist"
        replicas = self._snapshot.replicas[controller]
        if controller.kind in _REPLICATING[:2] and replicas is not None and replicas < self._options.min_replica_count:
            return f"belongs to a {controller.kind} with too few replicas"
        return None

    def _objection(self, pod: Pod) -> str | None:
        options, budgets = self._options, self._budgets(pod.shape)
        if pod.controller is None:
            return "is not replicated"
        if options.skip_nodes_with_custom_controller_pods and pod.controller.kind.split(".")[0] not in _REPLICATING:
            return "has a custom controller"
        if (
            options.skip_nodes_with_system_pods
            and pod.shape.namespace == "kube-system"
            and not budgets
            and self._wall <= pod.created + options.blocking_system_pod_distruption_timeout
        ):
            return "is a kube-system pod without a disruption budget"
        if pod.settings.get("safe-to-evict") == "false":
            return "is annotated as not safe to evict"
        if options.skip_nodes_with_local_storage and pod.uses_local_storage:
            return "has local storage"
        if any(self._allowed[index] < 1 for index in budgets):
            return "has a disruption budget that allows no eviction"
        return None

    def _budgets(self, shape: Shape) -> list[int]:
        if shape not in self._covering:
            selectors = ((i, self._snapshot.budgets[i].spec.selector) for i in self._in_namespace[shape.namespace])
            self._covering[shape] = [i for i, selector in selectors if selector and selector.matches(shape.labels)]
        return self._covering[shape]


class Stage(NamedTuple):
    """Pods that are evicted together."""

    longest_grace: int
    awaited: Sequence[Pod]
    """These must be gone before the next stage, or the removal fails."""
    courtesy: Sequence[Pod]
    """DaemonSet pods, which are asked once and not waited for."""


def eviction_stages(pods: Iterable[Pod], options: Options, wall: float) -> list[Stage]:
    """Lowest priority first."""
    pods = [pod for pod in pods if not pod.mirror and not pod.long_terminating(wall)]
    occupied = any(not pod.daemon for pod in pods)
    default = options.daemonset_eviction_for_occupied_nodes if occupied else options.daemonset_eviction_for_empty_nodes
    levels = sorted(options.drain_priority_config) or [(0, options.max_graceful_termination_sec)]
    awaited: list[list[Pod]] = [[] for _ in levels]
    courtesy: list[list[Pod]] = [[] for _ in levels]
    for pod in pods:
        if pod.daemon and pod.settings.get("enable-ds-eviction", str(default).lower()) != "true":
            continue
        level = max((i for i, (priority, _) in enumerate(levels) if priority <= pod.priority), default=0)
        waited_for = not pod.daemon or (occupied and options.drain_priority_config)
        (awaited if waited_for else courtesy)[level].append(pod)
    return [Stage(grace, awaited[i], courtesy[i]) for i, (_, grace) in enumerate(levels) if awaited[i] or courtesy[i]]
