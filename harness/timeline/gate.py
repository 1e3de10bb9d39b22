"""Counts and paces a subject's loops at the one call that it makes in each."""

import math
import threading
from typing import Protocol

from ..model.pulse import Pulse
from .record import Timeline

_LONGEST_HOLD = 2.0  # Seconds. Old releases give up on a call after 5.


class Gate(Protocol):
    """How many loops have come up, been let in and ended, and a way to let more in."""

    arrived: int

    @property
    def started(self) -> int: ...
    @property
    def finished(self) -> int: ...
    def open(self, loops: float = math.inf) -> None: ...
    def close(self) -> None: ...


class LoopGate:
    """Lets loops through only while a case waits on the subject, so that it never sees a half-built scene.

    A loop that began before the gate opened is turned away, never let in: it may have read the cluster
    before the case changed it.
    """

    def __init__(self, pulse: Pulse, timeline: Timeline) -> None:
        self.arrived = 0
        self.started = 0
        self.finished = 0
        self._allowance: float = 0
        self._openings = 0
        self._held = 0
        self._next_is_stale = False
        self._pulse = pulse
        self._timeline = timeline
        self._opened = threading.Condition()

    def admit(self) -> bool:
        """Called as a loop begins, which shows that the one before has ended. False means: fail this loop."""
        with self._opened:
            self.arrived += 1
            self.finished = self.started
            admitted = self._allowance > 0 and not self._next_is_stale
            self._next_is_stale = False
            if admitted:
                self._allowance -= 1
                self.started += 1
                self._timeline.begin_loop()
            self._pulse.beat()
            if not admitted:
                self._hold()
            return admitted

    def _hold(self) -> None:
        self._held += 1
        openings = self._openings
        self._opened.wait_for(lambda: self._allowance > 0 or self._openings != openings, _LONGEST_HOLD)
        self._held -= 1

    def open(self, loops: float = math.inf) -> None:
        with self._opened:
            self._allowance = loops
            self._next_is_stale = not self._held
            self._openings += 1
            self._opened.notify_all()

    def close(self) -> None:
        with self._opened:
            self._allowance = 0
