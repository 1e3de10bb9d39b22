"""Counts and paces the loops of a Cluster Autoscaler that makes no call to the cloud in them."""

import math
import re
import threading
from collections.abc import Callable

from ..model.errors import MissingFeatureError
from ..model.pulse import Pulse
from .record import Timeline

_FINISHED = re.compile(rb'\ncluster_autoscaler_function_duration_seconds_count\{function="main"\} (\S+)')
_HAS_BEGUN = b'\ncluster_autoscaler_last_activity{activity="main"}'
_LONGEST_HOLD = 25.0  # Seconds. The API server gives up on a webhook after 30.
_POLL, _POLL_WHILE_FREE = 0.2, 0.02


class MeteredGate:
    """A `Gate` that takes the count from `/metrics`, and holds the subject at its status report.

    A subject reports before its first loop and at the end of each. Its watches go on while it is held, so the
    next loop sees the whole scene. One that makes no reports runs free: its loops are counted, but not stepped.
    """

    def __init__(
        self, pulse: Pulse, timeline: Timeline, metrics_page: Callable[[], bytes], before_loop: Callable[[], None]
    ) -> None:
        self.arrived = 0
        self.holding = 0
        self.failure: Exception | None = None
        self._started = 0
        self._finished = 0
        self._rehearsed = 0
        self._limit: float = 0
        self._runs_free = False
        self._has_ended = False
        self._pulse = pulse
        self._timeline = timeline
        self._metrics_page = metrics_page
        self._before_loop = before_loop
        self._changed = threading.Condition()
        self._poller = threading.Thread(target=self._keep_polling, name="loop counter", daemon=True)
        self._poller.start()

    @property
    def started(self) -> int:
        if self._runs_free:
            self._poll()
        return self._started - self._rehearsed

    @property
    def finished(self) -> int:
        return self._finished - self._rehearsed

    def count_afresh(self) -> None:
        """Leaves the loops so far out of `started` and `finished`."""
        self._rehearsed = self._finished

    def report(self) -> None:
        """Called while the subject writes its status, and returns when it may go on to another loop."""
        page = self._metrics_page()
        done = _finished(page) + (_HAS_BEGUN in page)
        with self._changed:
            self._runs_free = False
            self._count(finished=done, started=done)
            self.holding += 1
            self._changed.wait_for(lambda: self._limit > done or self._has_ended, _LONGEST_HOLD)
            self.holding -= 1
            if self._has_ended:
                return
            self._count(finished=done, started=done + 1)
        self._before_loop()

    def open(self, loops: float = math.inf) -> None:
        with self._changed:
            self._limit = self._started + loops
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            was_stepping, self._limit = math.isfinite(self._limit), self._started
        if was_stepping and self._runs_free:
            raise MissingFeatureError("only an autoscaler that writes its status in each loop can be stepped")

    def end(self) -> None:
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def _count(self, *, finished: int, started: int) -> None:
        while self._started < started:
            self._started += 1
            self._timeline.begin_loop()
        self._finished = max(self._finished, finished)
        self.arrived = self._finished + 1
        self._pulse.beat()

    def _poll(self) -> None:
        finished = _finished(self._metrics_page())
        with self._changed:
            if finished > self._finished:
                self._runs_free = True
                self._count(finished=finished, started=finished + 1)

    def _keep_polling(self) -> None:
        try:
            while self._await_silence():
                self._poll()
                if self._runs_free:
                    self._before_loop()
        except Exception as error:  # noqa: BLE001 - raised again in the thread that waits
            self.failure = error
            self._pulse.beat()

    def _await_silence(self) -> bool:
        """Returns True once the subject has gone a while without a report, and False if the gate has ended."""
        with self._changed:
            while True:
                seen = self._finished
                if self._changed.wait_for(lambda: self._has_ended, _POLL_WHILE_FREE if self._runs_free else _POLL):
                    return False
                if self._runs_free or (self._finished == seen and not self.holding):
                    return True


def _finished(metrics_page: bytes) -> int:
    count = _FINISHED.search(metrics_page)
    return int(float(count[1])) if count else 0
