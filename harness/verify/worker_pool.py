"""Runs cases on any build. Its workers live as long as it does, so all builds share their control planes."""

import contextlib
import os
import queue
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Self

from ..model.errors import HarnessError
from ..model.outcome import Outcome, worst
from ..process.supervisor import scratch_folder
from ..report import progress
from ..report.folder import Evidence, ReportFolder, file_name
from ..report.format import Case
from .earlier_runs import EarlierRuns
from .findings import Build, Comparison
from .judgement import judge
from .new_cases import shorten
from .protocol import DESCRIPTOR_VARIABLE, Catalogue, Reply, Request, Selection

_USAGE_ERROR = 4
_SECONDS_TO_CLEAN_UP = 120
_RAW = {Outcome.KNOWN_DEFECT: Outcome.FAILED, Outcome.UNEXPECTED_PASS: Outcome.PASSED}
"""For a user who gave `--expectations` all the same."""


class OptionsRefusedError(Exception):
    """pytest has told the user why."""


class _Worker:
    def __init__(self, selection: Selection, options: Sequence[str], log: Path) -> None:
        self._log = log
        self._connection, theirs = Pipe()
        # Outcomes must be raw: no known defect and no xfail mark may hide one.
        fixed = ["-p", "scalecheck.plugin.verify_worker", "--scalecheck-expectations=none", "--runxfail", "--quiet"]
        # The selectors lead `run` to the pytest configuration of the user's own cases, which may ask for xdist.
        fixed += [*selection.selectors, *(() if any(each.startswith("--tx") for each in options) else ["-n0"])]
        with theirs, log.open("wb") as output:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "scalecheck.cli", "run", *fixed, *options],
                stdin=subprocess.DEVNULL,
                stdout=output,
                pass_fds=[theirs.fileno()],
                env=os.environ | {DESCRIPTOR_VARIABLE: str(theirs.fileno())},
            )
        self._connection.send(selection)
        self._catalogue: Catalogue | None = None

    def catalogue(self) -> Catalogue:
        self._catalogue = self._catalogue or self._receive()
        return self._catalogue

    def ask(self, request: Request) -> Reply:
        self.catalogue()
        with contextlib.suppress(OSError):  # Receiving tells why it has gone.
            self._connection.send(request)
        reply: Reply = self._receive()
        return reply

    def close(self) -> None:
        """It ends once it finds the connection closed, as it also would if we were killed."""
        self._connection.close()
        try:
            self._process.wait(_SECONDS_TO_CLEAN_UP)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _receive(self) -> Any:
        try:
            return self._connection.recv()
        except (EOFError, OSError):
            if (status := self._process.wait()) == _USAGE_ERROR:
                raise OptionsRefusedError from None
            said = self._log.read_text(errors="replace")[-4000:].strip()
            raise HarnessError(f"the pytest worker ended with status {status}" + (said and f":\n{said}")) from None


class WorkerPool:
    """Remembers each outcome, so that no case runs more often on a build than a verdict needs."""

    def __init__(
        self,
        selection: Selection,
        options: Sequence[str],
        *,
        jobs: int,
        repeats: int,
        report_dir: Path | None,
    ) -> None:
        self._repeats, self._report_dir = repeats, report_dir
        self._selection, self._options = selection, options
        self.errors: list[str] = []
        """Each run that ended in a harness error, in words."""
        self._results: dict[tuple[str, str], list[Case]] = {}
        self._earlier = EarlierRuns(options)
        self._refusals: dict[str, str | None] = {}
        self._flags: frozenset[str] = frozenset()
        self._reports: dict[str, ReportFolder] = {}
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        with contextlib.ExitStack() as running:
            logs = running.enter_context(scratch_folder())

            def start(number: int) -> _Worker:
                return running.enter_context(contextlib.closing(_Worker(selection, options, logs / f"{number}.log")))

            # The first alone, so that a usage error is told once, and programs are downloaded once.
            first = start(0)
            catalogue = first.catalogue()
            self.selected = catalogue.selected
            self.cases = [*catalogue.selected, *catalogue.others]
            for worker in [*map(start, range(1, min(jobs, len(self.cases)))), first]:
                self._idle.put(worker)
            self._threads = ThreadPoolExecutor(self._idle.qsize())
            running.callback(self._threads.shutdown, cancel_futures=True)
            self._running = running.pop_all()

    def refusal(self, build: Build) -> str | None:
        """Why it cannot be tested, if it does not even answer `--help` as the component does."""
        if build.command not in self._refusals:
            reply = self._ask(Request(build.command, None))
            self._refusals[build.command] = reply if isinstance(reply, str) else None
            self._flags |= reply if isinstance(reply, frozenset) else frozenset()
        return self._refusals[build.command]

    def run(self, build: Build, cases: Iterable[str], *, repeated: bool = False) -> dict[str, list[Outcome]]:
        """Every outcome of each case on this build. What has been run often enough already is not run again."""
        results = {case: self._results.setdefault((build.command, case), []) for case in cases}
        for round_ in range(1 + self._repeats if repeated else 1):
            due = [case for case, earlier in results.items() if len(earlier) == round_]
            if not round_:
                due = self._reuse(build, due)
            replies = self._threads.map(self._ask, [Request(build.command, case, round_, self._flags) for case in due])
            title = f"{build.label}, again" if round_ else build.label
            for case, reply in progress.track_cases(zip(due, replies, strict=True), title, len(due)):
                if not isinstance(reply, list):
                    raise HarnessError(f"{build.label} no longer starts: {reply}")
                results[case].append(self._keep(build, reply))
                if not round_ or results[case][-1].outcome != results[case][0].outcome:
                    self._earlier.keep(build, case, reply if not round_ else [])
        return {case: [each.outcome for each in own] for case, own in results.items()}

    def compare(self, before: Build, after: Build, cases: Sequence[str] | None = None) -> list[Comparison]:
        """Repeats whatever changed. Of all cases by default, of which the earlier build runs only those that matter."""
        if cases is None and 0 < len(self.selected) < len(self.cases):
            early = judge(self.compare(before, after, self.selected))
            progress.say(f"{after.label}, by the selected cases alone: {early.verdict} ({early.reason})")
        new = self.run(after, self.cases if cases is None else cases)
        needed = set(cases or self.selected or self.cases)
        old = self.run(before, [case for case in new if case in needed or set(new[case]) != {Outcome.PASSED}])
        changed = [case for case in old if len(seen := {*old[case], *new[case]}) > 1 and Outcome.ERROR not in seen]
        old |= self.run(before, changed, repeated=True)
        new |= self.run(after, changed, repeated=True)
        return [
            Comparison(
                shorten(case), case in self.selected, old.get(case, []), outcomes, self._why(case, before, after)
            )
            for case, outcomes in new.items()
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._running.close()
        for command, report in self._reports.items():
            option = f"--{self._selection.option_for(command)}"
            again = ["scalecheck", "run", f"{option}={command}", "--expectations=none", *self._options]
            report.finish(shlex.join(again), stopped="the verification was cut short" if failure else None)

    def _ask(self, request: Request) -> Reply:
        worker = self._idle.get()
        try:
            return worker.ask(request)
        finally:
            self._idle.put(worker)

    def _reuse(self, build: Build, cases: Sequence[str]) -> list[str]:
        """Takes what earlier verifications found, and returns the cases that still have to run."""
        found = {case: runs for case in cases if (runs := self._earlier.find(build, case))}
        for case, runs in found.items():
            self._results[build.command, case].append(self._keep(build, runs))
        if found:
            progress.say(f"{build.label}: {len(found)} of {len(cases)} outcomes are known from an earlier run")
        return [case for case in cases if case not in found]

    def _keep(self, build: Build, reply: list[Evidence]) -> Case:
        if self._report_dir:
            if build.command not in self._reports:
                self._reports[build.command] = ReportFolder(self._report_dir / file_name(build.label))
            for evidence in reply:
                self._reports[build.command].add(evidence.relative_to(Path.cwd()))
        outcome = worst(*(evidence.case.outcome for evidence in reply))
        case = next(evidence.case for evidence in reply if evidence.case.outcome == outcome)
        if outcome == Outcome.ERROR:
            self.errors.append(f"{build.label}: {shorten(case.id)} ended in a harness error")
        return Case(case.id, _RAW.get(outcome, outcome), message=case.message)

    def _why(self, case: str, before: Build, after: Build) -> str:
        """An error's message if there was one, or else the latest build's that has any."""
        runs = [run for build in (after, before) for run in self._results.get((build.command, case), ()) if run.message]
        return min(runs, key=lambda run: run.outcome != Outcome.ERROR).message if runs else ""
