"""One build's replay of a scenario, and what is kept of it once its cluster has gone."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..backends.plane import ControlPlane
from ..environment.case import CaseEnvironment
from ..model.errors import SubjectError
from ..model.redaction import redact_text
from ..repro import render, replay
from ..repro.figures import Figures
from ..repro.format import Scenario
from ..repro.outcome import Outcome
from ..repro.replay import Manner
from ..session.builds import Build

_RECENT_LOOPS = 6


@dataclass(frozen=True)
class Input:
    """What both builds are given."""

    scenario: Scenario
    own_flags: Sequence[str] = ()
    time_limit: float = replay.DEFAULT_TIME_LIMIT
    pasted_names: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Trial:
    """It has an outcome, unless the autoscaler crashed or hung."""

    outcome: Outcome | None = None
    failure: str = ""
    known_until: float = math.inf
    """The second up to which its course says what the build does."""
    figures: Callable[[int], Figures] | None = None
    events: Sequence[str] = ()
    """What the autoscaler announced in its last loops."""
    log: str = ""
    release: str | None = None


def play(plane: ControlPlane, build: Build, given: Input, manner: Manner) -> Trial:
    with build.environment(plane) as (environment, vpa):
        try:
            loaded = replay.build(environment, given.scenario, given.own_flags)
            played = replay.Replay(environment, loaded, vpa, given.own_flags)
            outcome = played.run(given.time_limit, manner)
        except SubjectError as error:
            return Trial(failure=redact_text(error.cause))
        subject = environment.drivers[-1].subject
        return Trial(
            render.with_pasted_names(outcome, environment.namespace, given.pasted_names),
            known_until=_known_until(outcome, given.scenario, manner),
            figures=played.figures,
            events=_recent_events(environment, given) if manner.gives_reasons else (),
            log=subject.log if manner.gives_reasons else "",
            release=subject.release,
        )


def _known_until(outcome: Outcome, scenario: Scenario, manner: Manner) -> float:
    played = outcome.course.seconds
    if scenario.timers != "real":
        return math.inf if outcome.settled or outcome.oscillates else 0
    is_whole = outcome.settled and played < manner.until if scenario.end is None else played >= scenario.end
    return math.inf if is_whole else played


def _recent_events(environment: CaseEnvironment, given: Input) -> list[str]:
    timeline, rename = environment.timeline, render.renamer(environment.namespace, given.pasted_names)
    return [
        rename(entry.text)
        for entry in timeline.entries
        if entry.source == "event" and entry.loop > timeline.loop - _RECENT_LOOPS
    ]
