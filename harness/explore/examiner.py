"""Plays scenes on one control plane, and reports only what repeats."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from ..backends.plane import ControlPlane
from ..compare import difference, render, trial
from ..compare.difference import DECISIONS, TOLERANCE, Comparison, Difference
from ..model.component import AUTOSCALER
from ..model.expectations import Defect
from ..repro import flags
from ..repro.format import Scenario
from ..repro.replay import Manner
from ..session.builds import Build
from ..timeline.course import UNNEEDED
from . import known, rules, shrinking
from .known import DIFFERENCE

LEVELS = (*DECISIONS, UNNEEDED)
RUNS_TO_CONFIRM = 5
"""Of one build. A broken rule is wrong even once, so these only rule out a mishap and make the saved case reliable."""

_RUNS_WHILE_SHRINKING = 3
_SECONDS_TO_SHRINK = 300


@dataclass(frozen=True)
class Finding:
    """A scene, and what is wrong in it."""

    scenario: Scenario
    rule: str
    details: Sequence[str]
    second: float = math.inf
    difference: Difference | None = None
    defect: Defect | None = None
    """If it is a known one."""


class Examiner:
    """With one build it holds scenes against the rules. With two it compares them."""

    def __init__(self, plane: ControlPlane, builds: Sequence[Build]) -> None:
        self._plane, self._builds = plane, builds
        self._releases: list[str | None] = [None] * len(builds)

    def examine(self, scenario: Scenario) -> Finding | None:
        """Flags that a build lacks are left out of the scene."""
        usable = frozenset.intersection(*(build.programs[AUTOSCALER].flags for build in self._builds))
        scenario = msgspec.structs.replace(scenario, flags=[f for f in scenario.flags if flags.split(f)[0] in usable])
        if not (found := self._find(scenario)):
            return None
        for defect, other in known.suspects(found.rule, scenario, self._releases, self._builds[0].settings.provider):
            if not self._find(other, found.rule, is_quick=True):
                return dataclasses.replace(found, defect=defect)
        return found

    def shrink(self, found: Finding) -> Finding:
        """The smallest scene is confirmed afresh. If it does not hold, the one before it is."""
        scenario, rule = found.scenario, found.rule
        if found.second < math.inf:
            minutes = math.ceil((found.second + TOLERANCE) / 60) + 1
            scenario = _cut_short(scenario, minutes)
        smaller = shrinking.shrink(
            scenario, lambda each: bool(self._find(each, rule, is_quick=True)), _SECONDS_TO_SHRINK
        )
        confirmed = (self._find(each, rule) for each in reversed(smaller))
        return self.explain(next(filter(None, confirmed), found))

    def explain(self, found: Finding) -> Finding:
        """Adds each build's reasons to a difference."""
        if not found.difference:
            return found
        manner, lines = Manner(looks_early=True, until=found.second + TOLERANCE), [*found.details]
        for build in self._builds:
            if (played := trial.play(self._plane, build, trial.Input(found.scenario), manner)).outcome:
                lines += [f"{build.name}: {line}" for line in render.reasons(played, found.difference)]
        return dataclasses.replace(found, details=lines)

    def _find(self, scenario: Scenario, rule: str | None = None, *, is_quick: bool = False) -> Finding | None:
        if len(self._builds) == 1:
            return self._broken_rule(scenario, rule, 2 if is_quick else RUNS_TO_CONFIRM)
        found = _finding_of(scenario, self._compare(scenario, _RUNS_WHILE_SHRINKING if is_quick else None))
        if found and found.difference and not (is_quick or rule):
            # Among hundreds of scenes, chance would get past one confirmation.
            until = found.second + TOLERANCE
            found = found if self._compare(scenario, _RUNS_WHILE_SHRINKING, until).difference else None
        return found if found and rule in (None, found.rule) else None

    def _broken_rule(self, scenario: Scenario, rule: str | None, runs: int) -> Finding | None:
        always: dict[str, rules.Violation] | None = None
        for _ in range(runs):
            with self._builds[0].environment(self._plane) as (environment, vpa):
                broken = {each.rule: each for each in rules.violations(environment, vpa, scenario)}
                self._releases[0] = next((subject.release for subject in environment.subjects), None)
            always = {name: each for name, each in broken.items() if name in (always or [rule or name])}
            if not always:
                return None
        first = next(iter((always or {}).values()))
        return Finding(scenario, first.rule, [first.details], first.second)

    def _compare(self, scenario: Scenario, repeats: int | None, end: float = rules.LONGEST_SCENE) -> Comparison:
        def play(side: int, until: float) -> trial.Trial:
            manner = Manner(looks_early=True, until=min(until, end), gives_reasons=False)
            played = trial.play(self._plane, self._builds[side], trial.Input(scenario, time_limit=math.inf), manner)
            self._releases[side] = played.release or self._releases[side]
            return played

        return difference.compare(play, levels=LEVELS, repeats=repeats)


def _finding_of(scenario: Scenario, comparison: Comparison) -> Finding | None:
    failures = [f"{name}: {text}" for name, text in zip(render.SIDES, comparison.failures, strict=True) if text]
    if failures:
        return Finding(scenario, rules.CRASH, failures)
    found = comparison.difference
    return Finding(scenario, DIFFERENCE, [render.headline(found)], found.second, found) if found else None


def _cut_short(scenario: Scenario, minutes: int) -> Scenario:
    plain = msgspec.to_builtins(scenario)
    for load in (each["load"] for each in plain.get("workloads", ()) if "load" in each):
        load["replicas"] = {second: count for second, count in load["replicas"].items() if second <= minutes * 60}
    events = [event for event in scenario.events if event.second <= minutes * 60]
    return msgspec.structs.replace(msgspec.convert(plain, Scenario), events=events, duration=f"{minutes}m")
