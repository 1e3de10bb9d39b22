"""The time of one case, and the timers that the fakes run on it."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from .change_signal import ChangeSignal

SHORT_DELAY = 20.0
"""Seconds. A shorter delay also passes in real time, and a case's steps wait for it."""


@dataclass(eq=False)
class Timer:
    """A step that a fake takes once a delay is over."""

    step: Callable[[], None]
    due: float
    """How far the clock must have been moved, in seconds, for the step to run."""
    in_real_time: threading.Timer | None = None
    has_fired: bool = False


class CaseTime:
    """Real time, plus all that the case has moved it by.

    A long timer fires only when the clock is moved, so that it does not depend on the machine's speed.
    """

    def __init__(self, changes: ChangeSignal) -> None:
        self.moved = 0.0
        self.short_delay = SHORT_DELAY
        self._changes = changes
        self._timers: dict[Timer, None] = {}
        self._lock = threading.Lock()

    def now(self) -> float:
        """Seconds on the monotonic clock, with the moves added."""
        return time.monotonic() + self.moved

    @property
    def has_short_timers(self) -> bool:
        return any(timer.in_real_time for timer in self._timers.copy())

    @property
    def until_next_timer(self) -> float:
        return min((timer.due for timer in self._timers.copy()), default=math.inf) - self.moved

    def after(self, delay: float, step: Callable[[], None], *, only_when_moved: bool = False) -> Timer:
        timer = Timer(step, self.moved + delay)
        if delay < self.short_delay and not only_when_moved:
            timer.in_real_time = threading.Timer(delay, self._fire, [timer])
            timer.in_real_time.daemon = True
        self._timers[timer] = None
        if timer.in_real_time:
            timer.in_real_time.start()
        return timer

    def cancel(self, timer: Timer) -> None:
        self._timers.pop(timer, None)
        if timer.in_real_time:
            timer.in_real_time.cancel()

    def move(self, seconds: float) -> None:
        self.moved += seconds
        for timer in sorted(self._timers.copy(), key=lambda timer: timer.due):
            if timer.due <= self.moved or math.isclose(timer.due, self.moved):
                self._fire(timer)

    def close(self) -> None:
        for timer in self._timers.copy():
            self.cancel(timer)

    def _fire(self, timer: Timer) -> None:
        with self._lock:
            if timer.has_fired or timer not in self._timers:
                return
            timer.has_fired = True
        # It stays listed until its step has run, or the cluster would seem to be at rest in between.
        timer.step()
        self.cancel(timer)
        self._changes.notify()
