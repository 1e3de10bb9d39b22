"""Counts over time, such as each group's size, which figures, plots and comparisons are all made from."""

import bisect
import itertools
from collections.abc import Mapping

import msgspec

PENDING, DRAINING, UNNEEDED, NODES = "pending pods", "nodes being removed", "nodes marked as unneeded", "nodes"
OSCILLATION = "oscillation"
"""Only a replay with shortened timers has it. Its course has no times, and holds just how it ended."""
# The names of the other levels are one of these, a space, and a group or a resource.
SIZE, MACHINES, REFUSALS = "size of", "machines of", "refused requests to"
DEMAND, PLACED, CAPACITY = "demand for", "placed", "capacity of"
UNITS = {"cpu": 1000, "memory": 1024}
"""Levels count millicores and MiB. So many make a core or a GiB."""


class Course(msgspec.Struct):
    """How a replay went. Each value holds until the next."""

    seconds: int = 0
    """How long it was played."""
    levels: dict[str, list[tuple[int, int]]] = {}
    """For each name, the seconds at which it changed, with the new values."""

    def record(self, second: int, values: Mapping[str, int]) -> None:
        self.seconds = second
        for name, value in values.items():
            steps = self.levels.setdefault(name, [])
            if steps and steps[-1][0] == second:
                steps.pop()
            if not steps or steps[-1][1] != value:
                steps.append((second, value))

    def at(self, name: str, second: float) -> int:
        return self.between(name, second, second)[0]

    def between(self, name: str, start: float, end: float) -> list[int]:
        """Every value that the level has from one moment to another."""
        steps = self.levels[name]
        first, last = (bisect.bisect_right(steps, moment, key=lambda step: step[0]) for moment in (start, end))
        return [value for _, value in steps[max(first - 1, 0) : max(last, 1)]]

    def hours(self, name: str, until: int) -> float:
        """The area under the level, such as node-hours."""
        steps = [*(step for step in self.levels[name] if step[0] < until), (until, 0)]
        return sum(value * (end - start) for (start, value), (end, _) in itertools.pairwise(steps)) / 3600
