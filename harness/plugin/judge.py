"""Gives each case its outcome, and tells the story of one that fails."""

import shlex
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from ..model.errors import HarnessError, MissingFeatureError
from ..model.outcome import Outcome
from . import options
from .fixtures import STAGE

if TYPE_CHECKING:
    from ..scenario.stage import Stage

__tracebackhide__ = True

OUTCOME_ATTRIBUTE = "scalecheck_outcome"
"""On a report. Such attributes travel from xdist's workers to its controller."""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Checks the invariants as part of the case, so that breaking one is a failure and not a teardown error."""
    if STAGE not in item.stash:
        return (yield)
    from ..scenario import invariants

    stage = item.stash[STAGE]
    try:
        yield
    except MissingFeatureError as lack:
        raise pytest.skip.Exception(str(lack), _use_item_location=True) from None
    except (AssertionError, pytest.fail.Exception):
        stage.check_harness()
        raise
    invariants.check(stage)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if not options.is_case(item) or (report.passed and call.when != "call"):
        return report
    error = call.excinfo.value if call.excinfo else None
    outcome = _plain_outcome(report, error)
    stage = item.stash.get(STAGE, None)
    if stage and call.when == "call" and outcome in (Outcome.PASSED, Outcome.FAILED):
        outcome = _apply_expectations(item, stage, report, error)
    if isinstance(error, HarnessError):
        report.longrepr = f"harness error, which says nothing about the subject: {error}"
    if report.failed:
        _tell_story(item, stage, report)
    setattr(report, OUTCOME_ATTRIBUTE, outcome.value)
    return report


def _plain_outcome(report: pytest.TestReport, error: BaseException | None) -> Outcome:
    if report.passed:
        return Outcome.PASSED
    if report.skipped:
        return Outcome.KNOWN_DEFECT if hasattr(report, "wasxfail") else Outcome.SKIPPED
    is_about_subject = error is None or isinstance(error, AssertionError | pytest.fail.Exception)
    return Outcome.FAILED if is_about_subject else Outcome.ERROR


def _apply_expectations(
    item: pytest.Item, stage: "Stage", report: pytest.TestReport, error: BaseException | None
) -> Outcome:
    from .run import Run

    case = options.case_id(item)
    releases = {subject.program.component.name: release for subject in stage.subjects if (release := subject.release)}
    defects = Run.of(item.config).expectations.for_case(case, releases, stage.settings.provider)
    if report.passed and defects:
        report.outcome = "failed"
        report.longrepr = (
            f"This case passes, although {defects[0].component} {releases[defects[0].component]} is known to fail it: "
            f"{defects[0].reason}\nIf this build has the fix, run with --expectations=none or a file of your own."
        )
        return Outcome.UNEXPECTED_PASS
    for defect in defects:
        if defect.cases[case] in str(error):
            report.outcome = "skipped"
            report.wasxfail = f"{defect.reason} ({defect.link})"
            return Outcome.KNOWN_DEFECT
    return Outcome.PASSED if report.passed else Outcome.FAILED


def _tell_story(item: pytest.Item, stage: "Stage | None", report: pytest.TestReport) -> None:
    if stage:
        report.sections += [(f"command of {subject.title}", subject.process.command) for subject in stage.subjects]
        report.sections.append(("timeline", stage.timeline.render()))
        report.sections += [(f"end of {each.process.log}", each.process.log_tail()) for each in stage.subjects]
    report.sections.append(("to run this case again", rerun_command(item)))


def rerun_command(item: pytest.Item) -> str:
    return shlex.join(["scalecheck", "run", options.case_id(item), *options.as_arguments(item.config)])


def is_crash(report: pytest.TestReport) -> bool:
    """xdist makes up such a report for the test that a crashed worker was running."""
    return str(report.when) == "???"
