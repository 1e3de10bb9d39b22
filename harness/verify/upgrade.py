"""Whether upgrading from one release branch to the next would lose something."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..model.outcome import Outcome
from .bench import Bench
from .findings import Build, Loss
from .new_cases import shorten


@dataclass(frozen=True)
class Release:
    name: str
    today: Build
    picked: Build
    """As it will be once the pick is merged wherever it can be."""


def oldest_first(branches: Iterable[str]) -> list[str]:
    """By the versions in their names. Those without one, such as `main`, are newest, in the order given."""

    def age(name: str) -> tuple[bool, list[int]]:
        versions = re.findall(r"\d+(?:\.\d+)+", name) or re.findall(r"(?:^|[-_/])v?(\d+)$", name)
        return not versions, [int(part) for part in versions[-1].split(".")] if versions else []

    return sorted(dict.fromkeys(branches), key=age)


def losses(bench: Bench, releases: Sequence[Release]) -> Iterator[Loss]:
    """`releases` come oldest first."""
    for place, newer in enumerate(releases):
        for older in releases[:place]:
            lasting = _lost(bench, older.picked, newer.picked, bench.cases)
            today = _lost(bench, older.today, newer.today, bench.selected or bench.cases)
            if passing := [case for case in today if case not in lasting]:
                yield Loss(older.name, newer.name, passing, after_the_pick=False)
            if lasting:
                yield Loss(older.name, newer.name, lasting, after_the_pick=True)


def _lost(bench: Bench, older: Build, newer: Build, cases: Sequence[str]) -> list[str]:
    for repeated in (False, True):
        for build, outcome in ((newer, Outcome.FAILED), (older, Outcome.PASSED)):
            cases = [
                case for case, seen in bench.run(build, cases, repeated=repeated).items() if set(seen) == {outcome}
            ]
    return [shorten(case) for case in cases]
