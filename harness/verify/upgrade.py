"""Whether upgrading from one release branch to the next would lose something."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..model.outcome import Outcome
from .findings import Build, Loss
from .new_cases import shorten
from .worker_pool import WorkerPool


@dataclass(frozen=True)
class Release:
    """A release branch, with the build that its users would get."""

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


def losses(pool: WorkerPool, releases: Sequence[Release]) -> Iterator[Loss]:
    """`releases` come oldest first."""
    for place, newer in enumerate(releases):
        for older in releases[:place]:
            lasting = _lost(pool, older.picked, newer.picked, pool.cases)
            today = _lost(pool, older.today, newer.today, pool.selected or pool.cases)
            if passing := [case for case in today if case not in lasting]:
                yield Loss(older.name, newer.name, passing, after_the_pick=False)
            if lasting:
                yield Loss(older.name, newer.name, lasting, after_the_pick=True)


def _lost(pool: WorkerPool, older: Build, newer: Build, cases: Sequence[str]) -> list[str]:
    for repeated in (False, True):
        for build, outcome in ((newer, Outcome.FAILED), (older, Outcome.PASSED)):
            cases = [case for case, seen in pool.run(build, cases, repeated=repeated).items() if set(seen) == {outcome}]
    return [shorten(case) for case in cases]
