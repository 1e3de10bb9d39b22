"""A thread that runs queued jobs in order, for listeners that must not wait themselves."""

import queue
import threading
from collections.abc import Callable

from ..model.change_signal import ChangeSignal
from ..model.errors import HarnessError


class Worker:
    """Runs jobs one after another, in a thread of its own."""

    def __init__(self, name: str, changes: ChangeSignal) -> None:
        self._name = name
        self._changes = changes
        self._jobs: queue.Queue[Callable[[], object] | None] = queue.Queue()
        self._failure: Exception | None = None
        self._closing = False
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._thread.start()

    @property
    def is_idle(self) -> bool:
        return not self._jobs.unfinished_tasks

    def submit(self, job: Callable[[], object]) -> None:
        self._jobs.put(job)

    def check(self) -> None:
        if self._failure:
            raise HarnessError(f"{self._name} failed: {self._failure}") from self._failure

    def close(self) -> None:
        """Drops the jobs that have not begun."""
        self._closing = True
        self._jobs.put(None)
        self._thread.join()

    def _work(self) -> None:
        while (job := self._jobs.get()) and not self._closing:
            try:
                job()
            except Exception as error:  # noqa: BLE001 - raised again in the thread that waits
                self._failure = self._failure or error
            self._jobs.task_done()
            if self.is_idle or self._failure:
                self._changes.notify()
