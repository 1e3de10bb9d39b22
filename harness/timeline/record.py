"""The story of a case: who did what, in which of the subject's loops."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from ..model.redaction import redact_text
from ..model.units import duration_text
from .story import Demand, Entry, Estimate, Level, Story

_SHOWN_AT_EACH_END = 60
_POINTS_OF_USAGE = 240
_RESOURCES = ("cpu", "memory")


class Timeline:
    """Any thread may add to it. Times are those of the case's clock, so they include its moves."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self.entries: list[Entry] = []
        self.loop = 0
        self.gauge: Callable[[], Mapping[str, int]] = dict
        """Gives the levels to record as each loop begins. It must not wait."""
        self._levels: dict[str, list[tuple[int, int]]] = {}
        self._usage: defaultdict[str, list[tuple[int, int, int]]] = defaultdict(list)
        self._estimates: defaultdict[tuple[str, str], dict[int, Estimate]] = defaultdict(dict)
        self._now, self._start = now, now()

    def add(self, source: str, text: str) -> None:
        self.entries.append(Entry(round(self._now() - self._start, 3), self.loop, source, text))

    def begin_loop(self) -> None:
        self.loop += 1
        self._measure(self._levels, self.loop)

    def add_usage(self, container: str, samples: Sequence[tuple[int, int, int]]) -> None:
        """Each sample is a second, millicores and bytes. They follow on from the container's earlier ones."""
        self._usage[container] += samples

    def add_estimate(self, container: str, resource: str, lower: int, target: int, upper: int) -> None:
        """Records a recommendation. Of several for the same usage, the last counts."""
        if samples := self._usage.get(container):
            second = samples[-1][0] - samples[0][0]
            self._estimates[container, resource][second] = Estimate(second, lower, target, upper)

    def render(self) -> str:
        lines = [
            f"{duration_text(e.seconds):>11}  loop {e.loop:<3}  {e.source:<9}  {e.text}" for e in list(self.entries)
        ]
        left_out = len(lines) - 2 * _SHOWN_AT_EACH_END
        if left_out > 1:
            lines[_SHOWN_AT_EACH_END:-_SHOWN_AT_EACH_END] = [f"... {left_out} more entries ..."]
        return redact_text("\n".join(lines))

    def story(self) -> Story:
        """All that has happened so far. Call it while the cluster still stands."""
        entries, loops = list(self.entries), self.loop
        levels = {name: list(steps) for name, steps in self._levels.copy().items()}
        self._measure(levels, loops + 1)
        kept = _ends_of_each_source(entries)
        demands = [
            Demand(container, resource, usage, list(self._estimates[container, resource].values()))
            for container, samples in self._usage.items()
            for column, resource in enumerate(_RESOURCES, 1)
            for usage in [_peaks(samples, column)]
            if any(peak for _, peak in usage)
        ]
        return Story(loops, kept, len(entries) - len(kept), [Level(*level) for level in levels.items()], demands)

    def _measure(self, levels: dict[str, list[tuple[int, int]]], loop: int) -> None:
        for name, value in self.gauge().items():
            steps = levels.setdefault(name, [])
            if not steps or steps[-1][1] != value:
                steps.append((loop, value))


def _ends_of_each_source(entries: Sequence[Entry]) -> list[Entry]:
    """A thousand pods must not crowd out the one call to the cloud."""
    places: defaultdict[str, list[int]] = defaultdict(list)
    for place, entry in enumerate(entries):
        places[entry.source].append(place)
    kept = {place for own in places.values() for place in own[:_SHOWN_AT_EACH_END] + own[-_SHOWN_AT_EACH_END:]}
    return [entries[place] for place in sorted(kept)]


def _peaks(samples: Sequence[tuple[int, int, int]], column: int) -> list[tuple[int, int]]:
    stride = math.ceil(len(samples) / _POINTS_OF_USAGE) or 1
    return [
        (samples[start][0] - samples[0][0], max(sample[column] for sample in samples[start : start + stride]))
        for start in range(0, len(samples), stride)
    ]
