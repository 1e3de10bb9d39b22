"""Drives a subject loop by loop. Each loop starts on a cluster at rest, and "nothing happens" is shown by counting."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..kube.mirror import Mirror
from ..model.errors import CaseError, SubjectError
from ..pacing.gate import Gate, HeldAt
from ..process.patience import Patience
from ..subjects.launcher import Subject
from .rest import Rest
from .waits import Condition, Waits

__tracebackhide__ = True

QUIET_LOOPS = 4
"""The subject's caches may lag in the first. Deciding to remove a node takes two. One is spare."""

_LEAST_LOOPS = 50
"""A subject gets this many loops to bring something about, however long they take on this machine."""
_MOST_TURNED_AWAY = 3
_PAUSE_STEP, _LONGEST_PAUSE = 0.002, 0.1  # Seconds.
_SKIP_STEP, _LONGEST_SKIP = 0.25, 1.0  # Seconds.
_REAL_SHARE = 0.1


def _never() -> bool:
    return False


@dataclass
class LoopHooks:
    """What is particular to one kind of subject."""

    before_first: Callable[[], None] = lambda: None
    """Runs while the subject is first held."""
    before_driving: Callable[[], None] = lambda: None
    """Runs each time that the case hands over to the subject."""
    before_each: Callable[[], None] = lambda: None
    """Runs while the subject is held."""
    before_any: Callable[[], None] = lambda: None
    """Runs last before each loop, even of a subject that cannot be held."""
    after_each: Callable[[], None] = lambda: None
    unfinished_work: Callable[[], str | None] = lambda: None
    """Says what the subject has begun and carries on outside its loops."""
    skip_sleep: Callable[[float], bool] = lambda _: False
    """Moves the held subject's clock by so many seconds, if it can."""


class LoopDriver:
    """The subject loops only while one of these methods runs, unless nothing can hold it."""

    def __init__(self, subject: Subject, gate: Gate, waits: Waits, rest: Rest, mirror: Mirror) -> None:
        self.subject, self.gate = subject, gate
        self.hooks = LoopHooks()
        self.has_own_interval = False
        """Whether its loops are seconds or minutes apart, so that they come only when the clock is moved."""
        self.is_standing_by = False
        self.was_observed = False
        """Whether the case has let it loop, or has watched it do something else instead."""
        self._waits, self._rest, self._mirror = waits, rest, mirror
        self._is_prepared = False
        self._fresh: tuple[int, int] | None = None
        self._skipped = self._may_skip = 0.0
        """Seconds of the subject's clock, in the present wait."""

    @property
    def can_be_held(self) -> bool:
        return self.gate.held_at is not HeldAt.METRIC

    def loop(self, times: int, extra_seconds: float = 0) -> None:
        with self._driving():
            # The loop that a subject without a gate is in may have begun before this call.
            for _ in range(times + (not self.can_be_held)):
                self._step(extra_seconds=extra_seconds)

    def until(self, holds: Condition, what: str, extra_seconds: float = 0) -> None:
        has_happened = False

        def happened() -> bool:
            nonlocal has_happened
            has_happened = has_happened or bool(holds())
            return has_happened

        with self._driving():
            if not self.gate.finished:
                self._step(extra_seconds=extra_seconds)
            is_overdue, quiet, activity = self._deadline(extra_seconds), 0, self._rest.activity()
            while not happened():
                if is_overdue():
                    raise self._waits.timeout(what, extra_seconds)
                quiet = quiet + 1 if activity == (activity := self._rest.activity()) else 1
                self._let_time_pass(quiet, happened)
                self._step(happened, extra_seconds)

    def settle(self, *, enough: Condition | None = None) -> bool:
        """Runs until several loops in a row change nothing, and returns True.

        A subject that never gets there fails the case, unless the caller says between loops when it is `enough`.
        """
        with self._driving():
            # Growing or shrinking one node at a time takes a few busy loops for each node or pod.
            busy_loops = 100 + 3 * (len(self._mirror.list("Node")) + len(self._mirror.list("Pod")))
            deadline, is_stuck = time.monotonic() + self._waits.patience, self._deadline()
            quiet = waiting = 0
            while quiet < QUIET_LOOPS + (not self.can_be_held):
                activity = self._rest.activity()
                self._step()
                if enough and enough():
                    return False
                if self._rest.activity() != activity:
                    quiet, waiting, is_stuck, busy_loops = 0, 0, self._deadline(), busy_loops - 1
                    if busy_loops < 0 and time.monotonic() > deadline and not enough:
                        raise SubjectError(f"{self.subject.title} keeps changing the cluster, and does not settle")
                elif work := self.hooks.unfinished_work():
                    if is_stuck() and not enough:
                        raise SubjectError(f"{self.subject.title} does not finish its work: {work}")
                    quiet, waiting = 0, waiting + 1
                    self._let_time_pass(waiting, lambda: not self.hooks.unfinished_work())
                elif self._rest.work_left():
                    quiet = 0
                    self._rest.wait()
                else:
                    quiet += 1
        return True

    def await_hold(self) -> None:
        """Returns once the subject is between two loops, where it stays."""
        self._await(lambda: self.gate.is_holding or not self.can_be_held)

    def _let_time_pass(self, quiet_loops: int, is_over: Condition) -> None:
        """After a few quiet loops the subject is waiting for something else, most often for a timer of its own.

        Its clock skips no more than the patience, so that no case sees what waiting would not have shown.
        """
        if (steps := quiet_loops - QUIET_LOOPS) <= 0:
            return
        activity, skip = self._rest.activity(), min(steps * _SKIP_STEP, _LONGEST_SKIP, self._may_skip - self._skipped)
        if skip > 0 and self.gate.is_holding and not self._rest.work_left() and self.hooks.skip_sleep(skip):
            self._skipped += skip
            return
        pause = min(steps * _PAUSE_STEP, _LONGEST_PAUSE)
        self._waits.holds_within(lambda: is_over() or self._rest.activity() != activity, pause)

    def _deadline(self, extra_seconds: float = 0) -> Condition:
        """It passes only when both the patience and a fair number of loops are used up.

        The patience may pass on the subject's clock. A little of it is still real, for whatever runs on another clock.
        """
        self._skipped, self._may_skip = 0, self._waits.patience + extra_seconds
        end, loops = time.monotonic() + self._may_skip, self.gate.finished + _LEAST_LOOPS
        real = Patience(self._waits.patience * _REAL_SHARE + extra_seconds)

        def is_overdue() -> bool:
            is_spent = (real.is_spent and self._skipped >= self._may_skip) or time.monotonic() > end
            return is_spent and self.gate.finished >= loops

        return is_overdue

    @contextlib.contextmanager
    def _driving(self) -> Iterator[None]:
        if self.has_own_interval:
            raise CaseError("with its default interval, a subject loops only in run_for and run_until")
        self._rest.wait()
        self.hooks.before_driving()
        self.gate.allow(0)
        self._fresh = None  # The case may have changed anything since the last call.
        try:
            yield
        finally:
            self.gate.allow(0)
        self._mirror.sync()

    def _step(self, until: Condition = _never, extra_seconds: float = 0) -> None:
        """Runs one loop, or returns sooner if `until` holds."""
        gate = self.gate
        for turned_away in range(_MOST_TURNED_AWAY + 1):
            self._await(lambda: gate.is_holding or not self.can_be_held or until(), extra_seconds)
            if not self._is_prepared:
                self._is_prepared = True
                self.hooks.before_first()
            if not self.can_be_held:
                break
            self._rest.wait(with_timers=False, unless=until)
            if until():
                return
            self.hooks.before_each()
            # A loop that is held at a call has read the cluster already, some time after the loop before it ended.
            now = gate.arrived, self._rest.activity()
            is_fresh, self._fresh = self._fresh == now, (now[0] + 1, now[1])
            if is_fresh or gate.held_at is HeldAt.WRITE or turned_away == _MOST_TURNED_AWAY:
                break
            gate.turn_away()
        self.hooks.before_any()
        goal = gate.finished + 1
        gate.allow(1)
        self.was_observed = True
        self._await(lambda: gate.finished >= goal or until(), extra_seconds)
        if gate.finished:
            self.subject.program.has_looped, self.is_standing_by = True, False
            self._mirror.sync()
            self.hooks.after_each()

    def _await(self, holds: Condition, extra_seconds: float = 0) -> None:
        if self._waits.holds_eventually(holds, extra_seconds=extra_seconds, progress=self._rest.activity):
            return
        if self.gate.finished:
            raise self._waits.timeout(f"{self.subject.title} to finish a loop", extra_seconds)
        self.subject.program.hung_starts += 1
        waited = self._waits.patience + extra_seconds
        raise SubjectError(f"{self.subject.title} hangs: it had not finished its first loop after {waited:g} s")
