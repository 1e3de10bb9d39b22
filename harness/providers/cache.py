"""What an autoscaler remembers of the cloud, so that the harness knows when its clock has to be moved."""

import math
from collections.abc import Callable

_MARGIN = 0.001  # Seconds. A cache that is exactly as old as its lifetime may still count as fresh.


class Cache:
    """One cache of one autoscaler, which reads the cloud again only once `lifetime` seconds have passed.

    `view` returns what a read would tell the autoscaler now, as a value that can be compared. It should leave out
    whatever the autoscaler learns without a read, such as a size that it has set itself.
    """

    def __init__(self, lifetime: float, view: Callable[[], object]) -> None:
        self._lifetime, self._view = lifetime, view
        self._seen: object = None
        self._age: float | None = None

    def note_read(self) -> None:
        """The provider calls this just before it answers the request that fills the cache."""
        self._seen, self._age = self._view(), 0

    def note_expiry(self) -> None:
        """The autoscaler will read again in its next loop of its own accord."""
        self._age = math.inf

    def note_move(self, seconds: float) -> None:
        """Real time is not counted, so that the length of a move does not depend on the machine's speed."""
        if self._age is not None:
            self._age += seconds

    @property
    def stale_for(self) -> float:
        """For how many more seconds the autoscaler would go on acting on something that is no longer true."""
        if self._age is None or self._age > self._lifetime or self._view() == self._seen:
            return 0
        return self._lifetime - self._age + _MARGIN
