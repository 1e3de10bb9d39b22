"""One subject's loops, and the figures that set two subjects side by side."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from .figures import Figure, Unit
from .rig import OURS, UPSTREAM, Lap


@dataclass
class Tally:
    laps: list[Lap] = field(default_factory=list)
    memory: list[float] = field(default_factory=list)
    counts: list[float] = field(default_factory=list)
    """Of what the loops achieved, which shows whether two subjects did the same work."""


def compare(
    name: str, unit: Unit, tallies: Mapping[str, Tally], read: Callable[[Tally], list[float]], target: float | None
) -> Figure:
    ours, theirs = read(tallies[OURS]), read(tallies.get(UPSTREAM, Tally()))
    return Figure(name=name, unit=unit, ours=ours, baseline=theirs, against=UPSTREAM, target=target)


def loop_figures(name: str, tallies: Mapping[str, Tally]) -> Iterator[Figure]:
    yield compare(name, "s", tallies, lambda tally: [lap.seconds for lap in tally.laps], 2)
    if any(lap.in_fakes for lap in tallies[OURS].laps):
        own = f"{name}: less the fakes"
        yield compare(own, "s", tallies, lambda tally: [lap.seconds - lap.in_fakes for lap in tally.laps], 2)
    yield compare(f"{name}: memory", "MiB", tallies, lambda tally: tally.memory, 1)
