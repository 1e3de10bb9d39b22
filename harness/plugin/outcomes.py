"""Gives each case its outcome, and tells the story of one that fails."""

import shlex
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING

import pytest

from ..model.errors import BrokenSubjectError, CaseError, HarnessError, MissingFeatureError, SubjectError
from ..model.outcome import Outcome
from . import cases, options
from .fixtures import ENVIRONMENT

if TYPE_CHECKING:
    from ..environment.case import CaseEnvironment

__tracebackhide__ = True

OUTCOME_ATTRIBUTE = "scalecheck_outcome"
NOTES_ATTRIBUTE = "scalecheck_notes"
"""Both are set on a report. Such attributes travel from xdist's workers to its controller."""

_HAS_UPSTREAMS_FIX = "list the case under `fixed:` in a FILE, and give --expectations=shipped --expectations=FILE"
_FAILURES = pytest.StashKey[list[BaseException]]()
_ENDINGS = (Exception, pytest.fail.Exception, pytest.skip.Exception)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Checks the invariants as part of the case, so that breaking one is a failure and not a teardown error."""
    ending: BaseException | None = None
    if ENVIRONMENT not in item.stash:
        return (yield)
    try:
        yield
    except _ENDINGS as error:
        ending = error
    if ending := _final_ending(item, item.stash[ENVIRONMENT], ending):
        raise ending


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    """A fixture may start a subject too."""
    try:
        return (yield)
    except MissingFeatureError as lack:
        raise _skip(str(lack)) from None


def _final_ending(
    item: pytest.Item, environment: "CaseEnvironment", ending: BaseException | None
) -> BaseException | None:
    """A crash or a broken invariant outranks whatever the case itself came to, even a skip."""
    from ..environment import invariants

    if isinstance(ending, HarnessError) and not isinstance(ending, CaseError):
        return ending
    faults = invariants.faults(environment)
    own = [ending] if ending and _is_failure(ending) and not isinstance(ending, BrokenSubjectError) else []
    item.stash[_FAILURES] = [*faults, *own]
    if faults:
        if isinstance(ending, BrokenSubjectError) and len(faults) == 1:
            return ending
        summary = BrokenSubjectError("\n".join(map(str, faults)))
        summary.__cause__ = own[0] if own else None
        return summary
    if isinstance(ending, MissingFeatureError):
        return _skip(str(ending))
    if ending is None or (own and not isinstance(ending, SubjectError)):
        invariants.require_observed_subjects(environment)
    lack = _lacking_feature(item, environment)
    return _skip(lack) if own and lack else ending


def _is_failure(ending: BaseException) -> bool:
    return isinstance(ending, AssertionError | pytest.fail.Exception) and not isinstance(ending, pytest.xfail.Exception)


def _skip(reason: str) -> BaseException:
    return pytest.skip.Exception(reason, _use_item_location=True)


def _lacking_feature(item: pytest.Item, environment: "CaseEnvironment") -> str | None:
    """The case is run all the same, because a build of an older release may have had the feature picked."""
    from ..subjects.releases import feature_named

    names = [str(name) for marker in item.iter_markers("needs") for name in marker.args]
    for feature in [feature_named(name) for name in names if not name.startswith("-")]:
        for subject in environment.subjects:
            release = subject.release if subject.program.component.name == feature.component else None
            if release and not feature.is_in(release):
                return f"{feature.title} in {release}; that needs {feature.releases}"
    return None


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if not cases.is_case(item) or (report.passed and call.when != "call"):
        return report
    error = call.excinfo.value if call.excinfo else None
    if hasattr(report, "wasxfail") and isinstance(error, BrokenSubjectError | HarnessError):
        # An xfail mark names no failure, so it cannot excuse a crash or a broken harness.
        report.outcome = "failed"
        del report.wasxfail
    outcome = _plain_outcome(report, error)
    environment = item.stash.get(ENVIRONMENT, None)
    if environment and call.when == "call" and outcome in (Outcome.PASSED, Outcome.FAILED):
        outcome = _apply_expectations(item, environment, report, item.stash.get(_FAILURES, []))
    if isinstance(error, HarnessError):
        kind = "mistake in the case" if isinstance(error, CaseError) else "harness error"
        report.longrepr = f"{kind}, which says nothing about the subject: {error}"
    if report.failed:
        _tell_story(item, environment, report)
    setattr(report, OUTCOME_ATTRIBUTE, outcome.value)
    return report


def _plain_outcome(report: pytest.TestReport, error: BaseException | None) -> Outcome:
    if report.passed:
        return Outcome.PASSED
    if report.skipped:
        return Outcome.KNOWN_DEFECT if hasattr(report, "wasxfail") else Outcome.SKIPPED
    return Outcome.FAILED if error is None or _is_failure(error) else Outcome.ERROR


def _apply_expectations(
    item: pytest.Item, environment: "CaseEnvironment", report: pytest.TestReport, failures: Sequence[BaseException]
) -> Outcome:
    from .run import Run

    run = Run.of(item.config)
    entries = run.expectations.for_case(cases.full_id(item), run.settings.provider)
    if not entries:
        return Outcome.PASSED if report.passed else Outcome.FAILED
    releases = {subject.program.component.name: subject.release for subject in environment.subjects}
    applying = [entry for entry in entries if entry.applies_to(releases)]
    notes = [note for entry in entries if not entry.is_shipped and (note := entry.obstacle(releases))]
    setattr(report, NOTES_ATTRIBUTE, notes)
    if report.passed and applying:
        defect = applying[0].defect
        report.outcome = "failed"
        advice = _HAS_UPSTREAMS_FIX if applying[0].is_shipped else f"remove the case from {applying[0].origin}"
        report.longrepr = (
            f"This case passes, although {defect.component} {releases[defect.component] or 'of any release'} is known "
            f"to fail it: {defect.reason}\nIf this build has the fix, {advice}."
        )
        return Outcome.UNEXPECTED_PASS
    excuses = [next((entry.defect for entry in applying if entry.names(each)), None) for each in failures]
    if excuses and all(excuses) and (known := excuses[0]):
        report.outcome = "skipped"
        report.wasxfail = f"{known.reason} ({known.link})" if known.link else known.reason
        return Outcome.KNOWN_DEFECT
    return Outcome.PASSED if report.passed else Outcome.FAILED


def _tell_story(item: pytest.Item, environment: "CaseEnvironment | None", report: pytest.TestReport) -> None:
    if environment:
        report.sections += [(f"command of {each.title}", each.process.command) for each in environment.subjects]
        report.sections.append(("timeline", environment.timeline.render()))
        report.sections += [(f"end of {each.process.log}", each.process.log_tail()) for each in environment.subjects]
    report.sections.append(("to run this case again", rerun_command(item)))


def rerun_command(item: pytest.Item) -> str:
    case = cases.selector(cases.full_id(item)).removeprefix(f"{item.config.invocation_params.dir.resolve()}/")
    return shlex.join(["scalecheck", "run", case, *options.as_arguments(item.config)])


def is_crash(report: pytest.TestReport) -> bool:
    """xdist makes up such a report for the test that a crashed worker was running."""
    return str(report.when) == "???"
