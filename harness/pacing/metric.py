"""Feeds a gate from a subject's own count of its loops."""

import threading
from collections.abc import Callable

from ..model.errors import HarnessError
from .gate import Gate, HeldAt

_SCRAPE_PAUSE = 0.01  # Seconds.
_SILENCE = 0.2


class MetricWatch:
    """Counts one loop for each scrape that shows progress, so that no loop is counted before it has happened.

    If the subject is expected at a write, it is scraped only while it stays away from there.
    """

    def __init__(
        self, gate: Gate, finished_loops: Callable[[], float], on_loop: Callable[[], None] = lambda: None
    ) -> None:
        self._failure: Exception | None = None
        self._gate, self._finished_loops, self._on_loop = gate, finished_loops, on_loop
        self._seen: float = 0
        self._is_first_write = True
        self._lock = threading.Lock()
        self._ended = threading.Event()
        threading.Thread(target=self._keep_scraping, name="loop counter", daemon=True).start()

    def note_write(self, loops: float) -> None:
        """Holds the subject at a write that ends its `loops`th loop. Further writes in the same loop pass."""
        with self._lock:
            is_new = loops > self._seen or self._is_first_write
            self._seen, self._is_first_write = max(loops, self._seen), False
        if is_new:
            self._gate.arrive(HeldAt.WRITE)

    def check(self) -> None:
        if self._failure:
            raise HarnessError(f"counting a subject's loops failed: {self._failure!r}") from self._failure

    def close(self) -> None:
        self._ended.set()

    def _keep_scraping(self) -> None:
        gate = self._gate
        try:
            arrived = gate.arrived
            while not self._ended.wait(_SCRAPE_PAUSE if gate.held_at is HeldAt.METRIC else _SILENCE):
                if gate.held_at is HeldAt.METRIC or (gate.arrived == arrived and not gate.is_holding):
                    self._scrape()
                arrived = gate.arrived
        except Exception as error:  # noqa: BLE001 - raised again in the thread that waits
            self._failure = error

    def _scrape(self) -> None:
        loops = self._finished_loops()
        with self._lock:
            has_progressed, self._seen = loops > self._seen, max(loops, self._seen)
        if has_progressed:
            self._on_loop()
            self._gate.observe()
