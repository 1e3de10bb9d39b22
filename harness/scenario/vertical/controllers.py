"""The recommender and the updater under test."""

import contextlib
from collections.abc import Callable, Sequence

from ...environment.case import CaseEnvironment
from ...metrics.feed import Feed
from ...model.component import UPDATER, Component
from ...model.errors import SubjectError
from ...pacing.gate import Gate, HeldAt
from ...pacing.metric import MetricWatch
from ...subjects import vpa
from ..looping import Looping

__tracebackhide__ = True

_RECOMMENDER_LOOPS = "vpa_recommender_execution_latency_seconds_count"
_EXTERNAL_INTERVAL = "--recommender-interval=15ms"  # Nothing holds these loops, so they must leave the processor free.


class _Controller(Looping):
    """What the two have in common."""

    _watch: MetricWatch | None = None

    def kill(self) -> None:
        if self._watch:
            self._watch.close()
        super().kill()

    def exits_after(self, cause: Callable[[], object]) -> int:
        """Lets it run until it ends by itself, once `cause` has been called. Returns the exit status."""
        self._environment.waits.check()
        self._subject.may_exit = True
        self.release()
        cause()
        self._environment.waits.until(lambda: not self._subject.is_running, f"{self._subject.title} to exit")
        return self._subject.process.status or 0

    def _count_loops_by(self, metric: str) -> None:
        def finished_loops() -> float:
            # It may not listen yet. If it has died, or never listens, the case's own wait says so.
            with contextlib.suppress(SubjectError):
                return self._subject.metric(metric, step="total") or 0
            return 0

        scope = self._environment.scope
        self._watch = scope.enter_context(contextlib.closing(MetricWatch(self._gate, finished_loops)))
        scope.watch(self._watch.check)


class Recommender(_Controller):
    """Its loops are counted, and held, at its reads of `metrics.k8s.io`. With external metrics nothing holds them."""

    def __init__(
        self,
        environment: CaseEnvironment,
        component: Component,
        feed: Feed,
        flags: Sequence[str],
        *,
        default_interval: bool = False,
    ) -> None:
        gate = Gate(HeldAt.METRIC if feed.adapter else HeldAt.CALL, environment.plane.changes)
        environment.scope.callback(gate.end)
        if not feed.adapter:
            feed.serve(gate)
        environment.rest.wait()
        interval = _EXTERNAL_INTERVAL if feed.adapter else vpa.RECOMMENDER_INTERVAL
        tuning = [*vpa.TUNING, *(() if default_interval else [interval])]
        subject = environment.subjects.launch(component, case=flags, tuning=tuning)
        environment.timeline.add("case", " ".join(["starts", subject.title, *flags]))
        driver = environment.drive(subject, gate)
        driver.has_own_interval = default_interval
        super().__init__(environment, driver)
        if feed.adapter:
            self._count_loops_by(_RECOMMENDER_LOOPS)
        else:
            driver.hooks.unfinished_work = lambda: "it has not read all the usage" if feed.has_unread else None


class Updater(_Controller):
    """Its loops are counted on its `/metrics` page. Nothing can hold them, so it also acts between a case's steps."""

    def __init__(
        self, environment: CaseEnvironment, flags: Sequence[str], *, needs: Sequence[str], default_interval: bool
    ) -> None:
        environment.rest.wait()
        tuning = [*vpa.TUNING, *(() if default_interval else [vpa.UPDATER_INTERVAL])]
        subject = environment.subjects.launch(UPDATER, case=flags, tuning=tuning, needs=needs)
        environment.timeline.add("case", " ".join(["starts", subject.title, *flags]))
        driver = environment.drive(subject, Gate(HeldAt.METRIC, environment.plane.changes))
        driver.has_own_interval = default_interval
        super().__init__(environment, driver)
        self._count_loops_by(vpa.UPDATER_LOOPS)
