"""How many of a controller's pods may be disturbed at once, and whether a pod is resized, evicted or left alone."""

from collections.abc import Sequence
from enum import Enum, auto

from ...runtime.objects import seconds
from ..pods import Pod, PodCondition
from ..vpa import IN_PLACE_OR_RECREATE, Vpa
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
        self._in_place = vpa.mode == IN_PLACE_OR_RECREATE
        self._resizes_are_free = self._in_place and options.in_place_skip_disruption_budget
        self._wanted = len(pods) if replicas is None else replicas
        self._enough = self._wanted > 0 and len(pods) >= (vpa.update_policy.min_replicas or options.min_replicas)
        self._running = sum(pod.status.phase != "Pending" for pod in pods)
        # However small the controller, one pod may go when all are running, or it could never be updated.
        self._tolerated = max(int(self._wanted * options.eviction_tolerance), self._running == self._wanted)

    def action_for(self, pod: Pod, now: float) -> Action:
        if resize := _resize_under_way(pod):
            return Action.EVICT if _is_stuck(resize, now) and self.may_evict(pod) else Action.WAIT
        if not self._in_place:
            return Action.EVICT if self.may_evict(pod) else Action.WAIT
        if pod.status.phase == "Pending":
            return Action.WAIT
        is_free = self._resizes_are_free and not _restarts_on_resize(pod)
        return Action.RESIZE if is_free or self.may_evict(pod) else Action.WAIT

    def may_evict(self, pod: Pod) -> bool:
        return self._enough and (pod.status.phase == "Pending" or self._running > self._wanted - self._tolerated)

    def spend(self, pod: Pod) -> None:
        self._running -= pod.status.phase != "Pending"


def _resize_under_way(pod: Pod) -> PodCondition | None:
    active = {condition.type: condition for condition in pod.status.conditions if condition.status == "True"}
    return active.get("PodResizePending") or active.get("PodResizeInProgress")


def _is_stuck(resize: PodCondition, now: float) -> bool:
    """Timed from the condition itself, so that restarting the updater does not restart the wait."""
    patience = {"Deferred": DEFERRED_PATIENCE, "": IN_PROGRESS_PATIENCE}.get(resize.reason)
    return patience is None or now - (seconds(resize.last_transition_time) or now) > patience


def _restarts_on_resize(pod: Pod) -> bool:
    return any(policy.restart_policy == "RestartContainer" for c in pod.spec.containers for policy in c.resize_policy)
