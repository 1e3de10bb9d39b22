"""Loaded by `scalecheck verify`: keeps one pytest session, and its control plane, running cases on request."""

import contextlib
import os
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path

import pytest

from ..model.component import AUTOSCALER
from ..model.errors import InputError
from ..model.folders import SUITES
from ..report.folder import Evidence
from ..session.options import destination
from ..subjects.program import Programs
from ..verify.protocol import DESCRIPTOR_VARIABLE, Catalogue, Reply, Request, Selection
from . import cases, options, shipped
from .recording import EvidenceCollector, take_evidence
from .run import Run


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    server = Server(config, Connection(int(os.environ.pop(DESCRIPTOR_VARIABLE))))
    for part in (EvidenceCollector(), server):
        config.pluginmanager.register(part)
    # These failures are no concern of the user's next `--last-failed`.
    if last_failed := config.pluginmanager.get_plugin("lfplugin"):
        config.pluginmanager.unregister(last_failed)


class Server:
    """Answers the requests of a `WorkerPool` in place of pytest's own loop over the tests."""

    def __init__(self, config: pytest.Config, pool: Connection) -> None:
        self._config, self._pool = config, pool
        self._selection: Selection = pool.recv()
        self._evidence: list[Evidence] = []
        self._programs: dict[str, Programs] = {}
        self._round: tuple[str, int] | None = None
        self._check_options()
        Run.of(config).is_verifying = True
        self._wanted = shipped.locate(self._selection.cases) if self._selection.cases else []
        others = self._selection.others
        self._guarded = shipped.locate(others) if others else []
        config.args = [*self._wanted, *self._guarded, *([str(SUITES)] if others is None else [])]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if evidence := take_evidence(report):
            self._evidence.append(evidence)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            raise session.Interrupted("cases cannot be collected")
        items = {cases.case_id(item): item for item in session.items if cases.is_case(item)}
        self._pool.send(self._catalogue(items))
        with contextlib.suppress(EOFError, ConnectionError):
            while True:
                self._pool.send(self._answer(self._pool.recv(), items))
        return True

    def _check_options(self) -> None:
        option, name = self._config.option, self._selection.component.name
        if stray := [each for each in option.file_or_dir if each not in self._selection.selectors]:
            raise pytest.UsageError(f"{stray[0]} belongs to no option. Name cases with --cases")
        if options.value(self._config, name) or options.value(self._config, f"{name}-image"):
            raise pytest.UsageError(f"the {name} is what is being verified, so --{name} has no place here")
        if options.value(self._config, "shard") or self._config.getoption("tx", None):
            raise pytest.UsageError("a verdict needs all its cases on one machine. Use --jobs to run several at once")

    def _catalogue(self, items: dict[str, pytest.Item]) -> Catalogue:
        selected = _matching(self._wanted, items)
        if self._selection.others is None:
            marker = "ca" if self._selection.component == AUTOSCALER else "vpa"
            others = [case for case, item in items.items() if item.get_closest_marker(marker)]
        else:
            others = _matching(self._guarded, items)
        if not (selected or others):
            raise pytest.UsageError("there is no case to run")
        return Catalogue(selected, [case for case in others if case not in selected])

    def _answer(self, request: Request, items: dict[str, pytest.Item]) -> Reply:
        run, component = Run.of(self._config), self._selection.component
        option = self._selection.option_for(request.command)
        for name in (component.name, f"{component.name}-image"):
            setattr(self._config.option, destination(name), request.command if name == option else None)
        run.settings = options.settings(self._config)
        run.programs = self._programs.setdefault(request.command, Programs(run.settings))
        try:
            program = run.programs[component]
        except InputError as error:
            return str(error).removeprefix(f"--{option}: ")
        if self._round != (request.command, request.round):
            # A repeat must try for itself, or one slow start would count as a failure that holds.
            self._round, program.hung_starts = (request.command, request.round), 0
        if request.case is None:
            return program.offered
        self._evidence, run.flags_of_other_builds = [], request.flags_of_all_builds
        item = items[request.case]
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        return self._evidence


def _matching(selectors: Sequence[str], items: dict[str, pytest.Item]) -> list[str]:
    """pytest drops an argument that another one covers, so it would not notice a mistyped name."""
    found: set[str] = set()
    for selector in selectors:
        file, _, name = selector.partition("::")
        own = {
            case
            for case, item in items.items()
            if item.path.resolve().is_relative_to(Path(file).resolve())
            and (not name or f"{case.partition('::')[2]}::".startswith((f"{name}::", f"{name}[")))
        }
        if not own:
            raise pytest.UsageError(f"no case matches {cases.selector(selector)}")
        found |= own
    return [case for case in items if case in found]
