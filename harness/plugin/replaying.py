"""The `replay` fixture, which the cases that `scalecheck repro --save` writes use."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..environment.case import CaseEnvironment
    from ..repro.outcome import Outcome
    from ..scenario.vertical import Vpa


@pytest.fixture
def replay(
    request: pytest.FixtureRequest, scalecheck_environment: "CaseEnvironment", vpa: "Vpa"
) -> Callable[..., "Outcome"]:
    """Replays a scenario file, named relative to the case's own file, and returns the outcome."""
    from ..repro import builds, render
    from ..repro.format import load
    from ..repro.replay import DEFAULT_TIME_LIMIT, Replay, build

    def play(file: str | Path, *, time_limit: float = DEFAULT_TIME_LIMIT, must_have: Sequence[str] = ()) -> "Outcome":
        """A build that lacks a flag of the scenario skips the case. One that lacks what it `must_have` fails it."""
        builds.require_flags(must_have, scalecheck_environment.subjects.programs)
        loaded = build(scalecheck_environment, load(request.path.parent / file))
        outcome = Replay(scalecheck_environment, loaded, vpa).run(time_limit)
        told = render.with_pasted_names(outcome, scalecheck_environment.namespace, {})
        request.node.add_report_section("call", "replay", render.outcome_as_text(told))
        return told

    return play
