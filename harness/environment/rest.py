"""The one definition of a cluster at rest, for the steps of a case, for each loop and for replays.

At rest, the fakes have nothing queued, the controllers have done all that they will, the scheduler has judged every
pending pod against the present nodes, and the API server's caches hold all of that.
"""

from collections.abc import Callable, Sequence

from ..backends.plane import ControlPlane
from ..kube.objects import Object
from ..model.case_time import CaseTime
from ..model.errors import HarnessError
from ..process.worker import Worker
from . import quiescence
from .pod_ageing import PodAgeing
from .scheduler_verdicts import SchedulerVerdicts
from .waits import Condition, Waits

__tracebackhide__ = True

_REPORTS = {"ConfigMap", "Event", "Lease", "VerticalPodAutoscaler", "VerticalPodAutoscalerCheckpoint"}
"""Subjects write these kinds in every loop, and no controller acts on them."""
_MOST_FRUITLESS_ROUNDS = 500


class Rest:
    """Listens to the mirror."""

    def __init__(
        self,
        plane: ControlPlane,
        waits: Waits,
        *,
        time: CaseTime,
        workers: Sequence[Worker],
        ageing: PodAgeing,
        activity: Callable[[], int],
    ) -> None:
        self.activity = activity
        """Rises whenever a node or a pod changes, the cloud is asked to change one, or the clock moves."""
        self._plane, self._waits, self._time, self._workers, self._ageing = plane, waits, time, workers, ageing
        self._verdicts = SchedulerVerdicts(plane.mirror, plane.etcd_writer)
        self._changes = 0
        self._judged_at = -1
        self._reason: tuple[int, str | None] = (-1, None)

    def observe(self, before: Object | None, after: Object | None) -> None:
        if (after or before or {})["kind"] not in _REPORTS:
            self._verdicts.observe(before, after)
            self._changes += 1

    def work_left(self, *, with_timers: bool = True) -> str | None:
        """What Kubernetes or the fakes are still working on, if anything."""
        # In this order, because a machine that boots leaves work for its kubelet, and that for the controllers.
        if with_timers and self._time.has_short_timers:
            return "a machine's delay has not passed"
        if not all(worker.is_idle for worker in self._workers):
            return "the fake kubelet has work queued"
        if self._reason[0] != (changes := self._changes):
            self._reason = changes, next(quiescence.reasons(self._plane.mirror, self._ageing.is_due), None)
        return self._reason[1]

    def wait(self, *, with_timers: bool = True, unless: Condition | None = None) -> None:
        """Returns once the cluster is at rest. A large scene may take any time, as long as something changes."""

        def work_left() -> str | None:
            return self.work_left(with_timers=with_timers)

        def is_over() -> object:
            return not work_left() or (unless and unless())

        rounds = 0
        while True:
            # Publishing brings the mirror up to date too, so a cluster that seems at rest needs no more than that.
            if unless or work_left():
                self._plane.mirror.sync()
            if unless and unless():
                return
            if not work_left():
                self._plane.publish()
                changes = self._changes
                if work_left():
                    continue
                # One pod shows whether its like fit. While they do, twice as many go in each round.
                if self._judged_at == changes or not self._verdicts.resubmit_outdated(2 ** min(rounds, 20)):
                    self._judged_at = changes
                    return
                if (rounds := rounds + 1) > _MOST_FRUITLESS_ROUNDS:
                    raise HarnessError("the scheduler's verdicts do not match the cluster's nodes")
            elif not self._waits.holds_eventually(is_over, progress=self.activity):
                raise HarnessError(f"the cluster does not come to rest: {work_left()}")
