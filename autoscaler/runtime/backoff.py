"""How long to leave a struggling API server alone. The figures are client-go's."""

import random

_FIRST, _LONGEST, _FORGOTTEN_AFTER = 0.8, 30.0, 120.0


class Backoff:
    def __init__(self) -> None:
        self._step, self._failed_at = _FIRST, -float("inf")

    def is_fresh(self, now: float) -> bool:
        """Whether nothing has failed lately."""
        return now - self._failed_at > _FORGOTTEN_AFTER

    def failed(self, now: float) -> float:
        """Returns the delay. It is up to twice the step, so that clients which failed together come back apart."""
        step = _FIRST if self.is_fresh(now) else self._step
        self._step, self._failed_at = min(2 * step, _LONGEST), now
        return step * random.uniform(1, 2)
