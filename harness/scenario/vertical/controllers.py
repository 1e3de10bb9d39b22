"""The recommender and the updater under test."""

import contextlib
import threading
from collections.abc import Sequence

from ...metrics.feed import Feed
from ...model.component import UPDATER, Component
from ...model.errors import SubjectError
from ...subjects import vpa
from ...timeline.gate import LoopGate
from ..looping import Looping
from ..stage import Stage

__tracebackhide__ = True

_SCRAPE_PAUSE = 0.01


class Recommender(Looping):
    """Its loops are counted, and held, at its reads of the metrics API."""

    def __init__(self, stage: Stage, component: Component, feed: Feed, flags: Sequence[str]) -> None:
        gate = stage.new_gate()
        feed.serve(gate)
        self._feed = feed
        stage.await_rest()
        super().__init__(stage, stage.launch(component, case=flags, tuning=vpa.RECOMMENDER_TUNING), gate)
        stage.cleanups.callback(gate.open)

    def _unfinished_work(self) -> str | None:
        return "it has not read all the usage" if self._feed.has_unread else None


class Updater(Looping):
    """Its loops are counted on its `/metrics` page. Nothing can hold them, so it also acts between a case's steps."""

    def __init__(self, stage: Stage, flags: Sequence[str]) -> None:
        stage.await_rest()
        subject = stage.launch(UPDATER, case=flags, tuning=vpa.UPDATER_TUNING)
        gate = stage.new_gate()
        super().__init__(stage, subject, gate)
        self._ended = threading.Event()
        threading.Thread(target=self._count_loops, args=[gate], name="updater loops", daemon=True).start()
        stage.cleanups.callback(self._ended.set)

    def kill(self) -> None:
        self._ended.set()
        super().kill()

    def _count_loops(self, gate: LoopGate) -> None:
        """Passes the gate once for each scrape that shows progress, so no loop is counted before it has happened."""
        seen = 0.0
        while not self._ended.wait(_SCRAPE_PAUSE):
            # It may not listen yet. If it has died, or never listens, the case's own wait says so.
            with contextlib.suppress(SubjectError):
                if (loops := self._subject.metric(vpa.UPDATER_LOOPS, step="total") or 0) > seen:
                    seen = loops
                    gate.admit()
