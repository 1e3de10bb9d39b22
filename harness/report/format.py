"""The JSON report. Stored reports must open in every later release, so a new field needs a default."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Annotated

import msgspec

from ..model.errors import InputError
from ..model.files import read_text
from ..model.outcome import Outcome, verdict
from ..timeline.story import Story

FORMAT = "scalecheck-report"
FORMAT_VERSION = 1
FILE_NAME = "report.json"
MAX_BYTES = 256 * 2**20

Artefact = Annotated[str, msgspec.Meta(pattern=r"\Acases/\w[\w.-]*/\w[\w.-]*\Z")]
"""Relative to the report's folder, which the pattern keeps it from leaving."""


class Subject(msgspec.Struct, frozen=True):
    """A build that a run tested."""

    component: str
    command: str
    sha256: dict[str, str]
    """Digests of each file that the command names, of the sources of a Python subject, or of an image."""
    release: str | None = None


class Case(msgspec.Struct, frozen=True, omit_defaults=True):
    """One case's outcome, with its evidence."""

    id: str
    outcome: Outcome
    seconds: float = 0
    description: str = ""
    sources: list[str] = []
    message: str = ""
    """Why it did not simply pass."""
    details: str = ""
    rerun: str = ""
    artefacts: list[Artefact] = []
    timeline: Story | None = None

    @property
    def suite(self) -> str:
        return PurePosixPath(self.id.partition("::")[0]).parent.name or "."

    @property
    def name(self) -> str:
        return self.id.partition("::")[2] or self.id

    @property
    def is_bad(self) -> bool:
        return verdict([self.outcome]) in ("failure", "error")


class Shard(msgspec.Struct, frozen=True):
    """Which part of a sharded run a report holds."""

    index: int
    count: Annotated[int, msgspec.Meta(ge=1, le=10_000)]
    cases: int
    """How many cases this shard was given."""
    selection: str
    """A digest of the cases of all shards together."""


class Report(msgspec.Struct, frozen=True, kw_only=True):
    """All that one run found."""

    started: Annotated[datetime, msgspec.Meta(tz=True)]
    seconds: float
    command: str
    """The command that repeats the run."""
    environment: dict[str, str]
    """The back end, the provider, and the versions of scalecheck and Kubernetes."""
    subjects: list[Subject]
    shard: Shard | None = None
    stopped: str | None = None
    """Why the run ended before all its cases had."""
    cases: list[Case]

    @property
    def verdict(self) -> str:
        found = verdict({case.outcome for case in self.cases})
        return "interrupted" if self.stopped and found not in ("failure", "error") else found

    @property
    def tally(self) -> "Tally":
        return Tally(self.verdict, _counts(self.cases))

    @property
    def suites(self) -> dict[str, list[Case]]:
        suites: dict[str, list[Case]] = {}
        for case in self.cases:
            suites.setdefault(case.suite, []).append(case)
        return suites


class Tally(msgspec.Struct, frozen=True):
    """How many cases had each outcome, and the verdict on them."""

    verdict: str
    counts: dict[Outcome, int]

    @classmethod
    def of(cls, cases: Iterable[Case]) -> "Tally":
        counts = _counts(cases)
        return cls(verdict(counts), counts)

    def __str__(self) -> str:
        return ", ".join(f"{outcome}: {count}" for outcome, count in self.counts.items()) or "no cases"


def _counts(cases: Iterable[Case]) -> dict[Outcome, int]:
    counts = Counter(case.outcome for case in cases)
    return {outcome: counts[outcome] for outcome in Outcome if counts[outcome]}


def distinct(subjects: Iterable[Subject]) -> list[Subject]:
    """One subject for each build. A run that ended at once may not have learnt its release."""
    by_build = {
        (subject.component, *sorted(subject.sha256.values())): subject
        for subject in sorted(subjects, key=lambda subject: bool(subject.release))
    }
    return [by_build[build] for build in sorted(by_build)]


def encode(report: Report) -> bytes:
    """The verdicts are for other readers; `read` works them out again from the cases."""
    head = {"format": FORMAT, "version": FORMAT_VERSION, **msgspec.structs.asdict(report.tally)}
    suites = {name: Tally.of(cases) for name, cases in report.suites.items()}
    return msgspec.json.encode(head | {"suites": suites} | msgspec.structs.asdict(report)) + b"\n"


class _Head(msgspec.Struct):
    format: object = None
    version: object = None


def locate(path: Path) -> Path:
    """A report can be named by its folder."""
    return path / FILE_NAME if path.is_dir() else path


def read(path: Path) -> Report:
    path = locate(path)
    text = read_text(path, MAX_BYTES)
    try:
        head = msgspec.json.decode(text, type=_Head)
        if head.format != FORMAT:
            raise InputError(f"{path}: not a report that `scalecheck run --report-dir` wrote")
        if head.version != FORMAT_VERSION:
            raise InputError(f"{path}: `version` is {head.version!r}, but this release reads version {FORMAT_VERSION}")
        return msgspec.json.decode(text, type=Report)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path}: not a readable report: {error}") from None
