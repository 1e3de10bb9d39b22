"""The one wake-up signal behind every wait, so that nothing polls."""

import threading
import time
from collections.abc import Callable


class Pulse:
    """Beats whenever an object, the cloud or a process changes."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._beats = 0

    def beat(self) -> None:
        with self._changed:
            self._beats += 1
            self._changed.notify_all()

    def wait(self, holds: Callable[[], object], timeout: float) -> bool:
        """Whether `holds` came true in time. It runs outside the lock, and its exceptions end the wait."""
        deadline = time.monotonic() + timeout
        while True:
            seen = self._beats
            if holds():
                return True
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                return False
            with self._changed:
                if self._beats == seen:
                    self._changed.wait(min(remaining, threading.TIMEOUT_MAX))
