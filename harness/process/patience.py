"""A time limit that a slow or busy machine stretches, so that only a real hang exceeds it."""

import os
import time

from . import threads

TICK = 0.25
"""Seconds. `is_spent` should be asked about this often."""

_LONGEST_TICK = 2.0  # A longer one means that the whole machine stood still.
_SLOWEST_RATE = 0.1


class Patience:
    """Counts down while our processes are idle.

    Time in which one of them queues for a processor hardly counts, and time in which one computes counts half.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = self._left = seconds
        self._asked_at = time.monotonic()
        self._usage: dict[int, tuple[float, float]] = {}

    def renew(self) -> None:
        self._left, self._asked_at, self._usage = self._seconds, time.monotonic(), {}

    @property
    def is_spent(self) -> bool:
        now = time.monotonic()
        if (elapsed := now - self._asked_at) >= TICK:
            earlier, self._usage = self._usage, threads.seconds_run_and_waited(threads.family(os.getpid()))
            excused = max(
                (
                    (run - earlier[thread][0]) / 2 + waited - earlier[thread][1]
                    for thread, (run, waited) in self._usage.items()
                    if thread in earlier
                ),
                default=0,
            )
            self._left -= min(elapsed, _LONGEST_TICK) * max(1 - excused / elapsed, _SLOWEST_RATE)
            self._asked_at = now
        return self._left <= 0
