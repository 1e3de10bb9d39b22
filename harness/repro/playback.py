"""Plays a scenario on the autoscaler's own timers: one loop in each scan interval, less those that can change nothing.

The autoscaler's clock also runs in real time. Each move leaves that much out, so that slow loops do not add up.
"""

import math
import time
from collections import Counter
from collections.abc import Callable

from ..environment.case import CaseEnvironment
from ..environment.loops import LoopDriver
from ..model.component import AUTOSCALER
from ..pacing.gate import HeldAt
from .ageing import Ageing
from .deletions import SlowDeletions
from .ledger import Ledger
from .reasons import REFUSAL_EVENT
from .schedule import Schedule, Situation
from .script import Script

__tracebackhide__ = True

_DRAIN_STEP = 5  # Seconds. By default a drain starts this long after the taint, and looks for its pods this often.
_REFUSALS_TOLD = 2
_WRITES_BETWEEN_SWEEPS = 5000


class Playback:
    """One run through time. The autoscaler has been started, and has not looped yet."""

    def __init__(
        self,
        environment: CaseEnvironment,
        *,
        ledger: Ledger,
        schedule: Schedule,
        script: Script,
        ageing: Ageing,
        deletions: SlowDeletions,
    ) -> None:
        self.loops = 0
        self._environment, self._ledger, self._schedule = environment, ledger, schedule
        self._script, self._ageing, self._deletions = script, ageing, deletions
        self._clock = environment.clock
        self._start = self._clock.time.moved
        self._origin: float | None = None
        """The real time at which the autoscaler's clock would have shown 0, if it had never been moved."""
        self._seen = self._ended_with = -1
        """The ledger's count of changes when the last loop began, and when the last step ended."""
        self._saw_idle = False
        self._swept_at = environment.plane.mirror.revision

    def run(self, end: float, *, until: float, every_loop: bool, is_over: Callable[[], bool]) -> bool:
        """Plays until `end` or, if that is infinite, until nothing is left to wait for. Returns whether that is so.

        It never plays beyond `until`, and it asks `is_over` after each loop.
        """
        ledger, schedule = self._ledger, self._schedule
        last = min(end, until) if min(end, until) == math.inf else schedule.tick_of(min(end, until))
        while True:
            situation = self._step(counts_repeats=end < math.inf, may_skip=not every_loop and ledger.now < last)
            fake = (self._clock.time.moved - self._start + self._clock.time.until_next_timer) / self._schedule.pace
            coming = min(self._script.next_second, fake)
            due = schedule.next_loop(ledger.now, situation, coming if coming == math.inf else schedule.tick_of(coming))
            if is_over() or ledger.now >= last or min(due, end) == math.inf:
                return due == math.inf
            soonest = ledger.now + schedule.interval
            self._move_to(soonest if every_loop else int(max(min(due, last), soonest)))

    @property
    def _driver(self) -> LoopDriver:
        return next(
            each for each in reversed(self._environment.drivers) if each.subject.program.component == AUTOSCALER
        )

    def _step(self, *, counts_repeats: bool, may_skip: bool) -> Situation:
        ledger, calls = self._ledger, self._environment.cloud.calls
        has_input = self._script.play(ledger.now)
        ledger.count_machines(by_autoscaler=False)
        has_input |= ledger.changes != self._ended_with
        self._deletions.pending_before = ledger.pending
        changes, first_call = ledger.changes, len(calls)
        # The autoscaler must see the cluster become idle, so that it drops its timers. After that it has nothing to do.
        if not (may_skip and self._saw_idle and self._is_idle()):
            self._saw_idle = self._is_idle()
            self._loop()
        self._origin = self._origin or time.monotonic()
        clock = time.monotonic() - self._origin
        self._finish_removals()
        ledger.record()
        self._forget_old_events()
        new, is_stuck = calls[first_call:], bool(self._driver.hooks.unfinished_work())
        if not counts_repeats and new:
            # A group that refuses again and again is no news, or the replay would never end.
            refusals = Counter(call.group for call in calls if call.outcome == "refused")
            new = [call for call in new if call.outcome != "refused" or refusals[call.group] <= _REFUSALS_TOLD]
        has_acted = bool(new) or is_stuck or ledger.changes != changes
        self._saw_idle &= not has_acted
        # A loop that is held at its end may have been decided before the change, and a first one may only look around.
        needs_second_look = has_input and (
            self._driver.gate.held_at is not HeldAt.CALL or self._driver.gate.started < 2
        )
        removable = ledger.removable(self._schedule.threshold)
        # Once every node that could go is marked as unneeded, only a timer can lead to more.
        has_only_marked = not (new or is_stuck or ledger.is_growing()) and all(removable.values())
        self._ended_with = ledger.changes
        return Situation(
            clock=clock,
            has_changed=has_input or has_acted,
            has_acted=has_acted,
            may_go_on=needs_second_look or (has_acted and not has_only_marked),
            calls=[(call.action, call.group) for call in new],
            is_growing=ledger.is_growing(),
            is_in_trouble=is_stuck,
            removable=removable,
        )

    def _is_idle(self) -> bool:
        """Whether no node is wanted or on its way, and none could be removed."""
        ledger, groups = self._ledger, self._environment.cloud.managed_groups
        return not (
            self._schedule.is_in_trouble
            or self._schedule.acts_without_pods
            or ledger.is_growing()
            or ledger.removable(self._schedule.threshold)
            or any(node.is_unneeded for node in ledger.present.values())
            or any(group.target < group.spec.min for group in groups)
        )

    def _loop(self) -> None:
        self._ageing.catch_up()
        if self.loops and self._ledger.changes != self._seen:
            self._clock.await_idle()  # The autoscaler's caches must have the change, or it would act on half of it.
        self._seen = self._ledger.changes
        self._driver.loop(1)
        self.loops += 1

    def _finish_removals(self) -> None:
        """Removals go on between loops. They get two steps of time, so that each takes as long on any machine."""
        self._await_removals()
        for _ in range(2):
            if self._driver.hooks.unfinished_work():
                self._advance(min(_DRAIN_STEP, self._schedule.interval / 2) * self._schedule.pace)
                self._await_removals(has_moved=True)

    def _await_removals(self, *, has_moved: bool = False) -> None:
        rest, seen = self._environment.rest, None
        # Evictions, their replacements and the call to the cloud follow one another without a timer.
        while has_moved and self._driver.hooks.unfinished_work() and seen != (seen := rest.activity()):
            self._clock.await_reaction()
            rest.wait()
        self._deletions.let_go()
        while self._deletions.are_held:
            self._loop()
            self._deletions.let_go()

    def _move_to(self, second: int) -> None:
        assert self._origin is not None
        self._ledger.now, time_of_fakes = second, self._clock.time
        # The fakes' time knows nothing of real time, so it moves the whole way.
        whole = self._start + second * self._schedule.pace - time_of_fakes.moved
        own = min(second * self._schedule.pace - (time.monotonic() - self._origin), whole)
        if own > 0:
            self._advance(own)
        time_of_fakes.move(max(whole - max(own, 0), 0))
        self._environment.rest.wait()
        if self._driver.hooks.unfinished_work() or self._deletions.are_held:
            self._await_removals(has_moved=True)

    def _advance(self, length: float) -> None:
        assert self._origin is not None
        self._clock.advance(length)
        self._origin -= length

    def _forget_old_events(self) -> None:
        """The API server would expire them in an hour. Left there, they would make each move slower than the last."""
        plane = self._environment.plane
        if plane.mirror.revision - self._swept_at > _WRITES_BETWEEN_SWEEPS:
            self._swept_at = plane.mirror.revision
            plane.etcd_writer.erase(
                [each for each in plane.mirror.list("Event") if each.get("reason") != REFUSAL_EVENT]
            )
