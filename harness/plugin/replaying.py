"""The `replay` fixture, which the cases that `scalecheck repro --save` writes use."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..repro.outcome import Outcome
    from ..scenario.stage import Stage
    from ..scenario.vertical import Vpa


@pytest.fixture
def replay(request: pytest.FixtureRequest, scalecheck_stage: "Stage", vpa: "Vpa") -> Callable[..., "Outcome"]:
    """Replays a scenario file, named relative to the case's own file, and returns the outcome."""
    from ..repro import scenario, telling
    from ..repro.running.replay import DEFAULT_TIME_LIMIT, Replay, build

    def play(file: str | Path, *, time_limit: float = DEFAULT_TIME_LIMIT) -> "Outcome":
        scene = build(scalecheck_stage, scenario.load(request.path.parent / file))
        outcome = Replay(scalecheck_stage, scene, vpa).run(time_limit)
        told = telling.with_pasted_names(outcome, scalecheck_stage.namespace, {})
        request.node.add_report_section("call", "replay", telling.outcome_as_text(told))
        return told

    return play
