"""Scripts of what a container uses over time. `+` plays one after another."""

import csv
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ..model.errors import InputError
from ..model.files import read_text
from ..model.units import Quantity, amount, seconds

MAX_SAMPLES = 200_000
MAX_TRACE_BYTES = 16 * 2**20
_COLUMNS = ("time", "cpu", "memory")
_DAY = 86400
_LONGEST_TRACE = 3650 * _DAY


class Sample(NamedTuple):
    """What a container uses at one moment."""

    second: int
    millicores: int
    memory: int


@dataclass(frozen=True)
class Usage:
    """A container's samples over a span of time."""

    samples: tuple[Sample, ...]
    """The samples in order of time, which starts at 0."""
    length: int
    """Seconds from the first sample to the first of whatever follows."""

    def __add__(self, later: "Usage") -> "Usage":
        return Usage(self.samples + later.starting_at(self.length), self.length + later.length)

    def starting_at(self, second: int) -> tuple[Sample, ...]:
        return tuple(Sample(second + offset, cpu, memory) for offset, cpu, memory in self.samples)


def steady(cpu: Quantity = 0, memory: Quantity = 0, *, during: str = "70m", every: str = "1m") -> Usage:
    """The same reading over and over."""
    level, moments = _level(cpu, memory), _moments(during, every)
    return Usage(tuple(Sample(second, *level) for second in moments), len(moments) * moments.step)


def step(before: Usage, after: Usage) -> Usage:
    """One level of use, and then another."""
    return before + after


def spike(base: Usage, cpu: Quantity = 0, memory: Quantity = 0, *, during: str = "1m") -> Usage:
    """`base`, with the readings in its middle raised to at least these."""
    (high_cpu, high_memory), start = _level(cpu, memory), base.samples[len(base.samples) // 2].second
    end = start + seconds(during)
    return Usage(
        tuple(
            Sample(s.second, max(s.millicores, high_cpu), max(s.memory, high_memory)) if start <= s.second < end else s
            for s in base.samples
        ),
        base.length,
    )


def daily_cycle(
    cpu: tuple[Quantity, Quantity] = (0, 0), memory: tuple[Quantity, Quantity] = (0, 0), *, days: int, every: str = "1h"
) -> Usage:
    """A sine wave from the lower of each pair at night to the higher at noon."""
    night, noon, moments = _level(cpu[0], memory[0]), _level(cpu[1], memory[1]), _moments(f"{24 * days}h", every)

    def at(second: int) -> Sample:
        height = (1 - math.cos(math.tau * second / _DAY)) / 2
        return Sample(second, *(round(low + (high - low) * height) for low, high in zip(night, noon, strict=True)))

    return Usage(tuple(map(at, moments)), len(moments) * moments.step)


def trace(path: Path | str) -> Usage:
    """A CSV file with the columns `time` (seconds, or ISO 8601), `cpu` and `memory` (quantities), in any order."""
    try:
        return _from_rows(_read_rows(read_text(Path(path), MAX_TRACE_BYTES).splitlines()))
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _read_rows(lines: Iterable[str]) -> Iterator[Sample]:
    reader = csv.reader(lines, skipinitialspace=True)
    rows = ([cell.strip() for cell in row] for row in reader if any(map(str.strip, row)))
    header = [name.lower() for name in next(rows, [])]
    if any(header.count(name) != 1 for name in _COLUMNS):
        raise ValueError("the first line must name the columns time, cpu and memory once each, with commas between")
    positions = [header.index(name) for name in _COLUMNS]
    for count, row in enumerate(rows, 1):
        try:
            if count > MAX_SAMPLES:
                raise ValueError(f"more than {MAX_SAMPLES:,} samples")
            if len(row) != len(header):
                raise ValueError(f"{len(row)} values under {len(header)} columns")
            time, cpu, memory = (row[position] for position in positions)
            yield Sample(_second(time), *_level(cpu, memory))
        except ValueError as error:
            raise ValueError(f"line {reader.line_num}: {error}") from None


def _from_rows(rows: Iterable[Sample]) -> Usage:
    samples = sorted(rows)
    if not samples:
        raise ValueError("there are no samples")
    if len({sample.second for sample in samples}) < len(samples):
        raise ValueError("two samples are in the same second, and the metrics API has no finer time")
    first, last = samples[0].second, samples[-1].second
    if last - first > _LONGEST_TRACE:
        raise ValueError("the samples span more than ten years; is `time` in seconds?")
    pace = last - samples[-2].second if len(samples) > 1 else 60
    return Usage(tuple(sample._replace(second=sample.second - first) for sample in samples), last - first + pace)


def _second(text: str) -> int:
    try:
        if text.replace(".", "", 1).isdecimal():
            return int(text.partition(".")[0] or 0)
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is neither seconds nor a time such as 2026-05-01T12:00:00Z") from None
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def _level(cpu: Quantity, memory: Quantity) -> tuple[int, int]:
    return math.ceil(amount(cpu) * 1000), math.ceil(amount(memory))


def _moments(during: str, every: str) -> range:
    length, pace = seconds(during), seconds(every)
    if not (1 <= pace < math.inf and 1 <= length <= pace * MAX_SAMPLES):
        raise ValueError(
            f"a sample every {every} during {during} must be 1 to {MAX_SAMPLES:,} samples, 1s or more apart"
        )
    return range(0, int(length), int(pace))
