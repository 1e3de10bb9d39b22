"""Finds the first decision in which two builds differ, and repeats it until chance is ruled out.

Expanders and the scheduler break ties at random, so one build differs from itself. Two builds differ only where every
value that one has had, in any run, lies beyond every value that the other has had.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ..timeline.course import DRAINING, NODES, OSCILLATION, REFUSALS, SIZE, Course
from .trial import Trial

TOLERANCE = 30
"""Seconds. Decisions that are no farther apart count as the same."""
DECISIONS = (OSCILLATION, SIZE, REFUSALS, DRAINING, NODES)
"""The levels that are compared, in the order in which they are preferred to tell a difference."""

_RISK = 0.001
_WHOLE_RUNS = 2
_MOST_ROUNDS = 4
_FAILURES_TO_BELIEVE = 3

Play = Callable[[int, float], Trial]
"""Plays the first or the second build, up to a second."""


@dataclass(frozen=True)
class Difference:
    """A level in which the builds are apart for longer than the tolerance."""

    level: str
    second: int
    before: tuple[int, int]
    after: tuple[int, int]
    """The least and the most that each build had."""
    runs: int


@dataclass
class Comparison:
    """Every run of both builds, and what they show."""

    trials: tuple[list[Trial], list[Trial]] = field(default_factory=lambda: ([], []))
    difference: Difference | None = None
    failures: tuple[str, str] = ("", "")
    """How each build crashed or hung, if it did so again and again."""
    ties: int = 0
    """How many differences did not hold when they were repeated."""

    @property
    def is_same(self) -> bool:
        return not (self.difference or any(self.failures))

    @property
    def known_until(self) -> float:
        return min(max((trial.known_until for trial in side), default=0) for side in self.trials)


def compare(play: Play, *, levels: Sequence[str] = DECISIONS, repeats: int | None = None) -> Comparison:
    """Without `repeats`, a difference must hold so often that chance would give it once in a thousand comparisons."""
    comparison, until, needed = Comparison(), math.inf, repeats
    while True:
        trials = [_play_surely(play, side, until) for side in (0, 1)]
        if any(trial.failure for trial in trials):
            comparison.failures = trials[0].failure, trials[1].failure
        for kept, trial in zip(comparison.trials, trials, strict=True):
            # Only the first run's figures are told, and each would keep its whole cluster in memory.
            kept += [replace(trial, figures=None) if kept else trial] if trial.outcome else []
        if any(comparison.failures):
            return comparison
        earlier, found = comparison.difference, next(differences(*comparison.trials, levels), None)
        comparison.difference = found
        comparison.ties += bool(earlier and (not found or found.second > earlier.second + TOLERANCE))
        needed = needed or runs_needed(_moments(comparison.trials, levels))
        if found is None or found.runs >= needed:
            return comparison
        if len(comparison.trials[0]) >= _MOST_ROUNDS * needed:
            comparison.difference = None  # Other runs end before it, by oscillating or for lack of time.
            return comparison
        # While ties keep moving the first difference on, whole runs are needed to rule out the later ones as well.
        is_steady = earlier and found.runs >= _WHOLE_RUNS and abs(found.second - earlier.second) <= TOLERANCE
        until = found.second + 2 * TOLERANCE if is_steady else math.inf


def runs_needed(moments: int) -> int:
    """Two builds that are alike put all their runs on different sides in 2 of C(2n, n) orders, at each moment."""
    runs = 1
    while max(moments, 1) * 2 / math.comb(2 * runs, runs) > _RISK:
        runs += 1
    return runs


def differences(before: Sequence[Trial], after: Sequence[Trial], levels: Sequence[str]) -> Iterator[Difference]:
    """In order of time. A run counts only for the moments that it has been played through."""
    first = _course(before[0])
    names = [name for kind in levels for name in first.levels if kind in (name, name.rpartition(" ")[0])]
    changes = {
        (second, place)
        for trial in (*before, *after)
        for place, name in enumerate(names)
        for second, _ in _course(trial).levels[name]
    }
    for second, place in sorted(changes):
        sides = [
            [_course(t).between(names[place], second, second + TOLERANCE) for t in side if _knows(t, second)]
            for side in (before, after)
        ]
        if all(sides):
            ours, theirs = ((min(map(min, runs)), max(map(max, runs))) for runs in sides)
            if ours[1] < theirs[0] or theirs[1] < ours[0]:
                yield Difference(names[place], second, ours, theirs, min(map(len, sides)))


def _knows(trial: Trial, second: int) -> bool:
    return second + TOLERANCE <= trial.known_until


def _moments(trials: tuple[list[Trial], list[Trial]], levels: Sequence[str]) -> int:
    return len({each.second // TOLERANCE for each in differences(*trials, levels)})


def _course(trial: Trial) -> Course:
    assert trial.outcome
    return trial.outcome.course


def _play_surely(play: Play, side: int, until: float) -> Trial:
    """A build that fails only now and then is still compared by the runs that it finishes."""
    for _ in range(_FAILURES_TO_BELIEVE):
        if (trial := play(side, until)).outcome:
            break
    return trial
