"""A finished timeline, cut down to a size worth storing. It is part of the JSON report's format."""

from typing import NamedTuple

import msgspec


class Entry(msgspec.Struct, frozen=True):
    """One thing that happened, with its time and its loop."""

    seconds: float
    loop: int
    source: str
    text: str


class Level(msgspec.Struct, frozen=True):
    """A count over the loops, such as a group's size."""

    name: str
    steps: list[tuple[int, int]]
    """Each loop that found a new value, with that value. The loop after the last stands for the case's end."""


class Estimate(NamedTuple):
    """A recommendation at one moment, with its bounds."""

    second: int
    """How far the usage had been played when this was recommended."""
    lower: int
    target: int
    upper: int


class Demand(msgspec.Struct, frozen=True):
    """One container's use of one resource, and what was recommended for it. In millicores or bytes."""

    container: str
    resource: str
    usage: list[tuple[int, int]]
    """Seconds from the first sample, and the peak since then until the next point."""
    estimates: list[Estimate]


class Story(msgspec.Struct, frozen=True):
    """The timeline of one case, as a report stores it."""

    loops: int
    entries: list[Entry]
    entries_left_out: int = 0
    levels: list[Level] = []
    demands: list[Demand] = []


PENDING_PODS = "pending pods"
"""The name of that level. The others are named after node groups, which have no space in their names."""
