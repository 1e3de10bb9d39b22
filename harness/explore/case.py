"""The case that `explore --save` writes, and the two functions that such a case calls."""

from pathlib import Path

from ..compare.difference import TOLERANCE
from ..environment.case import CaseEnvironment
from ..repro import replay
from ..repro.format import load
from ..repro.saving import SCENARIO_FILE
from ..scenario.vertical import Vpa
from ..timeline.course import Course
from . import rules
from .examiner import Finding

__tracebackhide__ = True


def broken_rules(environment: CaseEnvironment, vpa: Vpa, scenario: Path) -> list[str]:
    """Plays a scenario file, and returns each of `explore`'s rules that the autoscaler breaks."""
    return [f"{each.rule}: {each.details}" for each in rules.violations(environment, vpa, load(scenario))]


def course_of(environment: CaseEnvironment, vpa: Vpa, scenario: Path) -> Course:
    """Plays a scenario file as a comparison does."""
    played = replay.Replay(environment, replay.build(environment, load(scenario)), vpa)
    return played.run(manner=replay.Manner(looks_early=True, gives_reasons=False)).course


def case_text(name: str, found: Finding) -> str:
    if difference := found.difference:
        (least, most), is_higher = difference.before, difference.after > difference.before
        summary, helper = "It passes on the build that was given as --after, and fails on the other.", "course_of"
        level = f'course.at("{difference.level}", {difference.second + TOLERANCE // 2})'
        body = (
            f"course = course_of(scalecheck_environment, vpa, SCENARIO)\n\n"
            f"    assert {level} {f'> {most}' if is_higher else f'< {least}'}"
        )
    else:
        summary, helper = f"It fails on a build that has this fault: {found.rule}.", "broken_rules"
        body = "assert broken_rules(scalecheck_environment, vpa, SCENARIO) == []"
    return f'''"""Found by `scalecheck explore`. {summary}"""

from pathlib import Path

import pytest

from scalecheck.explore.case import {helper}

pytestmark = pytest.mark.ca
SCENARIO = Path(__file__).with_name("{SCENARIO_FILE}")


def test_{name}(scalecheck_environment, vpa):
    {body}
'''
