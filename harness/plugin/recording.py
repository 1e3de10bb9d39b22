"""`--report-dir`. Evidence rides on pytest's own reports, so it reaches the controller from any xdist worker."""

import inspect
import shlex
from collections.abc import Generator

import msgspec
import pytest

from ..model.errors import InputError
from ..model.folders import SUITES
from ..model.outcome import Outcome
from ..report.folder import PAGE, Evidence, ReportFolder
from ..report.format import Case, Shard
from . import cases, options
from .fixtures import ENVIRONMENT
from .outcomes import OUTCOME_ATTRIBUTE, is_crash, rerun_command
from .sharding import SHARE

EVIDENCE_ATTRIBUTE = "scalecheck_evidence"

_ENDINGS: dict[int, str] = {
    pytest.ExitCode.INTERRUPTED: "it was interrupted",
    pytest.ExitCode.USAGE_ERROR: "its options or its selection of cases are wrong",
}


class EvidenceCollector:
    """Works wherever cases run. Registered after `outcomes`, it wraps that hook and sees its outcome."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if outcome := getattr(report, OUTCOME_ATTRIBUTE, None):
            from ..report import evidence

            case = Case(
                cases.case_id(item),
                Outcome(outcome),
                seconds=round(report.duration, 3),
                description=" ".join((inspect.getdoc(getattr(item, "function", None)) or "").split()),
                sources=[str(url) for marker in item.iter_markers("source") for url in marker.args],
                message=_message(report, call),
                details=report.longreprtext.replace(f"{SUITES}/", "") if report.failed else "",
                rerun=rerun_command(item),
            )
            environment = item.stash.get(ENVIRONMENT, None) if call.when != "teardown" else None
            gathered = evidence.gather(case, options.settings(item.config), environment)
            setattr(report, EVIDENCE_ATTRIBUTE, msgspec.json.encode(gathered).decode())
        return report


def _message(report: pytest.TestReport, call: pytest.CallInfo[None]) -> str:
    if hasattr(report, "wasxfail"):
        return str(report.wasxfail)
    if isinstance(report.longrepr, str):
        return report.longrepr
    return (str(call.excinfo.value) or call.excinfo.typename) if call.excinfo else ""


def take_evidence(report: pytest.TestReport) -> Evidence | None:
    """Takes the evidence off the report, because pytest keeps every report to the end."""
    text = vars(report).pop(EVIDENCE_ATTRIBUTE, None)
    return msgspec.json.decode(text, type=Evidence) if text else None


class ReportWriter:
    """Works in the process that sees every report."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._home = config.invocation_params.dir.resolve()
        self._folder: ReportFolder | None = None
        self._stopped: str | None = None

    def pytest_sessionstart(self) -> None:
        try:
            self._folder = ReportFolder(self._home / options.value(self._config, "report-dir"))
        except InputError as error:
            raise pytest.UsageError(str(error)) from None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._add_error(report, "its cases cannot be collected")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if evidence := take_evidence(report):
            self._add(evidence)
        elif is_crash(report):
            self._add_error(report, "the worker that ran it crashed")

    def pytest_internalerror(self) -> None:
        self._stopped = "pytest failed"

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._folder:
            return
        shard = None
        if options.value(self._config, "shard"):
            index, count = options.value(self._config, "shard")
            shard = Shard(index, count, *self._config.stash.get(SHARE, (0, "")))
        stopped = session.shouldfail or session.shouldstop or _ENDINGS.get(exitstatus) or self._stopped
        try:
            self._folder.finish(self._command(), shard=shard, stopped=str(stopped) if stopped else None)
        except InputError as error:
            pytest.exit(str(error), pytest.ExitCode.INTERNAL_ERROR)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.write_line(f"scalecheck report: {options.value(self._config, 'report-dir') / PAGE}")

    def _add_error(self, report: pytest.TestReport | pytest.CollectReport, message: str) -> None:
        self._add(Evidence(Case(report.nodeid, Outcome.ERROR, message=message, details=report.longreprtext)))

    def _add(self, evidence: Evidence) -> None:
        if self._folder:
            self._folder.add(evidence.relative_to(self._home))

    def _command(self) -> str:
        config = self._config
        narrowing = [
            *(["-m", config.option.markexpr] if config.option.markexpr else []),
            *(["-k", config.option.keyword] if config.option.keyword else []),
            *(f"--deselect={each}" for each in config.option.deselect or ()),
        ]
        shard = ["--shard={}/{}".format(*options.value(config, "shard"))] if options.value(config, "shard") else []
        selectors = [name for name in map(cases.selector, config.args) if name]
        narrowing += options.as_arguments(config, ["source"])
        return shlex.join(["scalecheck", "run", *selectors, *narrowing, *options.as_arguments(config), *shard])
