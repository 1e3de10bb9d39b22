"""Reports the entries of the user's `--expectations` that match nothing, as after a case was renamed."""

from pathlib import Path
from typing import Any

import pytest

from . import cases
from .outcomes import NOTES_ATTRIBUTE

_FROM_WORKER = "scalecheck_unused_entries"


class UnusedEntries:
    """An entry for a file that this run did not collect in full is given the benefit of the doubt."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._collected: set[str] = set()
        self._notes: dict[str, None] = {}

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._collected.add(cases.full_id(item))

    def pytest_collection_finish(self) -> None:
        from .run import Run

        in_part = {str(Path(each.partition("::")[0]).resolve()) for each in self._config.args if "::" in each}
        in_full = {case.partition("::")[0] for case in self._collected} - in_part
        for entry in Run.of(self._config).expectations.entries:
            file = entry.full_id.partition("::")[0]
            if entry.is_shipped or entry.full_id in self._collected:
                continue
            if file in in_full or not Path(file).is_file():
                self._notes[f"{entry.origin}: {entry.written_id} matches no case"] = None
        getattr(self._config, "workeroutput", {})[_FROM_WORKER] = list(self._notes)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._notes |= dict.fromkeys(getattr(node, "workeroutput", {}).get(_FROM_WORKER, ()))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._notes |= dict.fromkeys(getattr(report, NOTES_ATTRIBUTE, ()))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._notes:
            terminalreporter.section("known defects that match nothing", yellow=True)
        for note in self._notes:
            terminalreporter.write_line(note)
