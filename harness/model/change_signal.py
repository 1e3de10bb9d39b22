"""The one wake-up signal behind every wait, so that nothing polls."""

import threading
import time
from collections.abc import Callable


class ChangeSignal:
    """Is notified whenever an object, the cloud or a process changes."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._count = 0

    def notify(self) -> None:
        with self._changed:
            self._count += 1
            self._changed.notify_all()

    def wait(self, holds: Callable[[], object], timeout: float) -> bool:
        """Whether `holds` came true in time. It runs outside the lock, and its exceptions end the wait."""
        deadline = time.monotonic() + timeout
        while True:
            seen = self._count
            if holds():
                return True
            remaining = deadline - time.monotonic()
            if remaining <= 0:
                return False
            with self._changed:
                if self._count == seen:
                    self._changed.wait(min(remaining, threading.TIMEOUT_MAX))
