"""The one place where a subject's loops are counted and held."""

import math
import threading
from collections.abc import Callable
from enum import Enum

from ..model.change_signal import ChangeSignal


class HeldAt(Enum):
    """Where a subject meets the gate."""

    CALL = "a call near the start of each loop. It can be failed, which ends that loop"
    WRITE = "a write at the end of each loop. It can only be delayed"
    METRIC = "nowhere. A metric shows that loops have ended, and nothing can hold them"


# Seconds. Old releases give up on a call after 5, and the API server gives up on a webhook after 30.
_LONGEST_HOLD = {HeldAt.CALL: 2.0, HeldAt.WRITE: 25.0}


class Gate:
    """The subject's side calls `arrive` or `observe` in a thread of its own. The case's side calls the rest."""

    def __init__(self, held_at: HeldAt, changes: ChangeSignal) -> None:
        self.held_at = held_at
        self.arrived = 0
        """How often the subject has come, counting the loops that were turned away."""
        self.started = 0
        self.finished = 0
        self.on_arrival: list[Callable[[], None]] = []
        self.on_admission: list[Callable[[], None]] = []
        self._waiting: int | None = None
        self._allowance: float = 0
        self._is_ended = False
        self._changes = changes
        self._decided = threading.Condition()

    @property
    def is_holding(self) -> bool:
        return self._waiting is not None and not self._allowance

    def arrive(self, held_at: HeldAt | None = None) -> bool:
        """Blocks while the subject is held, and returns whether the loop may run. The loop before has ended."""
        with self._decided:
            self.held_at = held_at or self.held_at
            self._count_arrival()
            # A subject that gave up on a held call comes again, and its new call takes the place of the old one.
            self._waiting = turn = self.arrived
            self._decided.notify_all()
            self._changes.notify()
            self._decided.wait_for(
                lambda: self._waiting != turn or self._allowance > 0 or self._is_ended, _LONGEST_HOLD[self.held_at]
            )
            if self._waiting != turn:
                return False
            self._waiting = None
            is_admitted = not self._is_ended and (self._allowance > 0 or self.held_at is HeldAt.WRITE)
            if is_admitted:
                self._admit()
            self._changes.notify()
            return is_admitted

    def observe(self) -> None:
        """Counts a loop of a subject that cannot be held. One has ended, and the next may have begun."""
        with self._decided:
            self.held_at = HeldAt.METRIC
            self.started = max(self.started, self.finished + 1)
            self._count_arrival()
            self._admit()
        self._changes.notify()

    def allow(self, loops: float = math.inf) -> None:
        """Admits the next so many loops, beginning with the one that is held."""
        with self._decided:
            self._allowance = loops
            self._decided.notify_all()

    def turn_away(self) -> None:
        """Fails the call that is held, because its loop may have read the cluster before the last change."""
        with self._decided:
            self._waiting = None
            self._decided.notify_all()

    def end(self) -> None:
        """Holds nothing from now on."""
        with self._decided:
            self._is_ended = True
            self._decided.notify_all()

    def _count_arrival(self) -> None:
        self.arrived += 1
        self.finished = self.started
        for listener in self.on_arrival:
            listener()

    def _admit(self) -> None:
        self._allowance = max(self._allowance - 1, 0)
        self.started += 1
        for listener in self.on_admission:
            listener()
