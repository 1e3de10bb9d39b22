"""How many of a controller's pods may be disturbed at once, and whether a pod is resized, evicted or left alone."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto

from ...runtime.objects import seconds
from ..pods import Pod, PodCondition, Size
from ..vpa import IN_PLACE, IN_PLACE_OR_RECREATE, Vpa
from .options import Options

DEFERRED_PATIENCE = 5 * 60
IN_PROGRESS_PATIENCE = 60 * 60


class Action(Enum):
    WAIT = auto()
    RESIZE = auto()
    EVICT = auto()


class Budget:
    """One controller's allowance for one loop. `replicas` is the number that it wants, or None for a Job."""

    def __init__(self, vpa: Vpa, pods: Sequence[Pod], replicas: int | None, options: Options) -> None:
        self._in_place, self._evicts = vpa.mode in (IN_PLACE_OR_RECREATE, IN_PLACE), vpa.mode != IN_PLACE
        self._resizes_are_free = self._in_place and options.in_place_skip_disruption_budget
        self._wanted = len(pods) if replicas is None else replicas
        self._enough = self._wanted > 0 and len(pods) >= (vpa.update_policy.min_replicas or options.min_replicas)
        self._running = sum(pod.status.phase != "Pending" for pod in pods)
        # However small the controller, one pod may go when all are running, or it could never be updated.
        self._tolerated = max(int(self._wanted * options.eviction_tolerance), self._running == self._wanted)

    def action_for(self, pod: Pod, now: float) -> Action:
        if resize := _resize_under_way(pod):
            if not self._evicts:
                # The pod is disturbed already, and another size may be what gets it out.
                return Action.RESIZE
            return Action.EVICT if _is_stuck(resize, now) and self.may_evict(pod) else Action.WAIT
        if not self._in_place:
            return Action.EVICT if self.may_evict(pod) else Action.WAIT
        if pod.status.phase == "Pending":
            return Action.WAIT
        is_free = self._resizes_are_free and not restarts_on_resize(pod)
        return Action.RESIZE if is_free or self._may_disturb(pod) else Action.WAIT

    def may_evict(self, pod: Pod) -> bool:
        return self._evicts and self._may_disturb(pod)

    def may_end_boost(self, pod: Pod) -> bool:
        """Even a lone pod gives its boost back. Only restarts are rationed."""
        return not _resize_under_way(pod) and (not restarts_on_resize(pod) or self._has_room)

    def spend(self, pod: Pod) -> None:
        self._running -= pod.status.phase != "Pending"

    @property
    def _has_room(self) -> bool:
        return self._running > self._wanted - self._tolerated

    def _may_disturb(self, pod: Pod) -> bool:
        return self._enough and (pod.status.phase == "Pending" or self._has_room)


def worth_asking(pod: Pod, sizes: Mapping[str, Size]) -> dict[str, Size]:
    """The sizes that would change the pod's spec. After an infeasible resize, some request must be lower this time."""
    asked = pod.asked
    changes = {name: size for name, size in sizes.items() if asked[name].overlaid(size) != asked[name]}
    shrinks = any(
        amount < asked[name].requests.get(resource, 0)
        for name, size in changes.items()
        for resource, amount in size.requests.items()
    )
    resize = _resize_under_way(pod)
    return {} if resize and resize.reason == "Infeasible" and not shrinks else changes


def _resize_under_way(pod: Pod) -> PodCondition | None:
    active = {condition.type: condition for condition in pod.status.conditions if condition.status == "True"}
    return active.get("PodResizePending") or active.get("PodResizeInProgress")


def _is_stuck(resize: PodCondition, now: float) -> bool:
    """Timed from the condition itself, so that restarting the updater does not restart the wait."""
    patience = {"Deferred": DEFERRED_PATIENCE, "": IN_PROGRESS_PATIENCE}.get(resize.reason)
    return patience is None or now - (seconds(resize.last_transition_time) or now) > patience


def restarts_on_resize(pod: Pod) -> bool:
    return any(policy.restart_policy == "RestartContainer" for c in pod.spec.containers for policy in c.resize_policy)
