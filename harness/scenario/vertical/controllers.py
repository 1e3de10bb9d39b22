"""The recommender and the updater under test."""

import contextlib
from collections.abc import Sequence

from ...environment.case import CaseEnvironment
from ...metrics.feed import Feed
from ...model.component import UPDATER, Component
from ...model.errors import SubjectError
from ...pacing.gate import Gate, HeldAt
from ...pacing.metric import MetricWatch
from ...subjects import vpa
from ..looping import Looping

__tracebackhide__ = True


class Recommender(Looping):
    """Its loops are counted, and held, at its reads of the metrics API."""

    def __init__(
        self,
        environment: CaseEnvironment,
        component: Component,
        feed: Feed,
        flags: Sequence[str],
        *,
        default_interval: bool = False,
    ) -> None:
        gate = Gate(HeldAt.CALL, environment.plane.changes)
        environment.scope.callback(gate.end)
        feed.serve(gate)
        environment.rest.wait()
        tuning = [*vpa.TUNING, *(() if default_interval else [vpa.RECOMMENDER_INTERVAL])]
        subject = environment.subjects.launch(component, case=flags, tuning=tuning)
        environment.timeline.add("case", " ".join(["starts", subject.title, *flags]))
        driver = environment.drive(subject, gate)
        driver.has_own_interval = default_interval
        driver.hooks.unfinished_work = lambda: "it has not read all the usage" if feed.has_unread else None
        super().__init__(environment, driver)


class Updater(Looping):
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
        self._watch = environment.scope.enter_context(
            contextlib.closing(MetricWatch(driver.gate, self._finished_loops))
        )
        environment.scope.watch(self._watch.check)

    def kill(self) -> None:
        self._watch.close()
        super().kill()

    def _finished_loops(self) -> float:
        # It may not listen yet. If it has died, or never listens, the case's own wait says so.
        with contextlib.suppress(SubjectError):
            return self._subject.metric(vpa.UPDATER_LOOPS, step="total") or 0
        return 0
