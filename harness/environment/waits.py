"""Waits that end at once when the harness or a subject breaks, and that a slow machine cannot make run out."""

from collections.abc import Callable, Sequence

from ..model.change_signal import ChangeSignal
from ..model.errors import SubjectError
from ..process.patience import TICK, Patience

__tracebackhide__ = True

Condition = Callable[[], object]

_FIRST_POLL, _LAST_POLL = 0.003, 0.1  # Seconds.


class Waits:
    """`checks` run before each look at a condition, and their errors end the wait."""

    def __init__(self, changes: ChangeSignal, patience: float, checks: Sequence[Callable[[], None]]) -> None:
        self.patience = patience
        self._changes, self._checks = changes, checks

    def check(self) -> None:
        for check in self._checks:
            check()

    def holds_within(self, holds: Condition, seconds: float) -> bool:
        """Whether it holds within this much real time. No verdict may depend on the answer being no."""

        def holds_or_broke() -> object:
            self.check()
            return holds()

        return self._changes.wait(holds_or_broke, seconds)

    def holds_eventually(
        self, holds: Condition, *, extra_seconds: float = 0, progress: Callable[[], object] = lambda: None
    ) -> bool:
        """Whether it holds before the patience runs out. Whenever `progress` changes, the patience starts afresh."""
        patience, seen = Patience(self.patience + extra_seconds), progress()
        while not self.holds_within(holds, TICK):
            if seen != (seen := progress()):
                patience.renew()
            elif patience.is_spent:
                return False
        return True

    def poll(self, holds: Condition, *, share: float = 1) -> bool:
        """Polls for what no watch reports, such as a port or the audit log. It waits `share` of the usual patience."""
        patience, pause = Patience(self.patience * share), _FIRST_POLL
        while not holds():
            if patience.is_spent:
                return False
            # Polls get rarer, so that on a busy machine they do not starve what is being waited for.
            self.holds_within(lambda: False, pause)
            pause = min(pause * 1.1, _LAST_POLL)
        return True

    def until(self, holds: Condition, what: str, *, extra_seconds: float = 0) -> None:
        """Waits for something that the subject should bring about."""
        if not self.holds_eventually(holds, extra_seconds=extra_seconds):
            raise self.timeout(what, extra_seconds)

    def timeout(self, what: str, extra_seconds: float = 0) -> SubjectError:
        return SubjectError(f"waited {self.patience + extra_seconds:g} s for {what}")
