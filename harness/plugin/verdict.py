"""The run's verdict and exit status, kept by the process that sees every report."""

from collections import Counter

import pytest

from ..model.outcome import Outcome, verdict, worst
from . import options
from .outcomes import OUTCOME_ATTRIBUTE, is_crash

_EXIT_CODES = {"error": pytest.ExitCode.INTERNAL_ERROR, "nothing ran": pytest.ExitCode.NO_TESTS_COLLECTED}


class Verdict:
    """It stays silent in a run without cases."""

    def __init__(self, config: pytest.Config) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self._config = config
        self._other_tests_ran = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        crashed = is_crash(report) and (bool(self.outcomes) or options.is_conformance_run(self._config))
        if outcome := getattr(report, OUTCOME_ATTRIBUTE, Outcome.ERROR if crashed else None):
            self.outcomes[report.nodeid] = worst(Outcome(outcome), self.outcomes.get(report.nodeid, Outcome.PASSED))
        elif report.when == "call":
            self._other_tests_ran = True

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        result = verdict(self.outcomes.values())
        if result == "nothing ran" and self._other_tests_ran:
            return
        if self.outcomes and exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            session.exitstatus = _EXIT_CODES.get(result, exitstatus)

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter, exitstatus: int) -> None:
        if not self.outcomes:
            return
        if Outcome.SKIPPED in self.outcomes.values() and not terminalreporter.hasopt("s"):
            terminalreporter.reportchars += "s"  # A skip is a part of the verdict, so its reason is always shown.
        counts = Counter(self.outcomes.values())
        result = verdict(counts)
        if exitstatus == pytest.ExitCode.INTERRUPTED and result in ("success", "partial"):
            result = "interrupted"
        tally = ", ".join(f"{outcome}: {counts[outcome]}" for outcome in Outcome if counts[outcome])
        colour = {"success": "green", "partial": "yellow"}.get(result, "red")
        terminalreporter.write_line(f"scalecheck verdict: {result} ({tally})", bold=True, **{colour: True})
