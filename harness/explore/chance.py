"""The random choices that a theme makes."""

from collections.abc import Sequence
from typing import TypeVar

from hypothesis import strategies

Option = TypeVar("Option")


class Chance:
    """Draws from hypothesis. The first option is the plainest."""

    def __init__(self, data: strategies.DataObject, visit: int) -> None:
        self._draw, self._visit = data.draw, visit

    def in_turn(self, *options: Option) -> Option:
        """Each time that a theme comes round it gets the next one, so that a short search misses none by bad luck."""
        return options[self._visit % len(options)]

    def of(self, *options: Option) -> Option:
        return options[self.between(0, len(options) - 1)]

    def between(self, least: int, most: int) -> int:
        return self._draw(strategies.sampled_from(range(least, most + 1)))

    def one_in(self, count: int) -> bool:
        return self.between(1, count) == count

    def order(self, options: Sequence[Option]) -> list[Option]:
        return self._draw(strategies.permutations(options))
