"""The folder that `--report-dir` names."""

import contextlib
import hashlib
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ..model.errors import InputError
from ..model.outcome import worst
from ..model.redaction import redact_text
from . import junit, markdown, page
from .format import FILE_NAME, Case, Report, Shard, Subject, distinct, encode, read

PAGE = "report.html"
_FORMS = {"junit.xml": junit.render, "report.md": markdown.summary, PAGE: page.report_page}


class Evidence(msgspec.Struct, frozen=True):
    """One case, as the process that ran it saw it."""

    case: Case
    environment: dict[str, str] = {}
    subjects: list[Subject] = []
    files: dict[str, str] = {}

    def relative_to(self, folder: Path) -> "Evidence":
        """A user's own case must have the same id in tomorrow's checkout."""
        case = msgspec.structs.replace(self.case, id=self.case.id.removeprefix(f"{folder}/"))
        return msgspec.structs.replace(self, case=case)


class ReportFolder:
    """Opening it removes an earlier report, and nothing else, so that a stale one is never taken for this run's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._started = datetime.now(UTC)
        self._cases: dict[str, Case] = {}
        self._environment: dict[str, str] = {}
        self._subjects: list[Subject] = []
        with writing(path):
            path.mkdir(parents=True, exist_ok=True)
            if (path / FILE_NAME).exists():
                self._remove_earlier_report()

    def add(self, evidence: Evidence) -> None:
        """A case that is added again, as when its teardown fails, keeps the worse outcome."""
        case = evidence.case
        if earlier := self._cases.get(case.id):
            kept = earlier if worst(earlier.outcome, case.outcome) == earlier.outcome else case
            case = msgspec.structs.replace(kept, timeline=earlier.timeline, artefacts=earlier.artefacts)
        if evidence.files:
            case = msgspec.structs.replace(case, artefacts=self._keep(case, evidence.files))
        self._cases[case.id] = case
        self._environment |= evidence.environment
        self._subjects = distinct([*self._subjects, *evidence.subjects])

    def finish(self, command: str, *, shard: Shard | None = None, stopped: str | None = None) -> Report:
        report = Report(
            started=self._started.replace(microsecond=0),
            seconds=round((datetime.now(UTC) - self._started).total_seconds(), 1),
            command=redact_text(command),
            environment=self._environment,
            subjects=self._subjects,
            shard=shard,
            stopped=stopped,
            cases=sorted(self._cases.values(), key=lambda case: case.id),
        )
        self.write(report)
        return report

    def write(self, report: Report) -> None:
        with writing(self.path):
            (self.path / FILE_NAME).write_bytes(encode(report))
            for name, render in _FORMS.items():
                (self.path / name).write_text(render(report), encoding="utf-8")

    def _keep(self, case: Case, files: Mapping[str, str]) -> list[str]:
        # The digest keeps apart ids that differ only in punctuation or letter case.
        home = f"cases/{file_name(f'{case.suite}-{case.name}')}-{hashlib.sha256(case.id.encode()).hexdigest()[:8]}"
        kept = {f"{home}/{file_name(name)}": text for name, text in files.items()}
        with writing(self.path):
            (self.path / home).mkdir(parents=True, exist_ok=True)
            for artefact, text in kept.items():
                (self.path / artefact).write_text(text, encoding="utf-8")
        return list(kept)

    def _remove_earlier_report(self) -> None:
        try:
            artefacts = [self.path / artefact for case in read(self.path).cases for artefact in case.artefacts]
        except InputError as error:
            raise InputError(f"--report-dir: will not overwrite {error}") from None
        for file in [*artefacts, *(self.path / name for name in (*_FORMS, FILE_NAME))]:
            file.unlink(missing_ok=True)
        for home in [*{artefact.parent for artefact in artefacts}, self.path / "cases"]:
            with contextlib.suppress(OSError):
                home.rmdir()


def file_name(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text, flags=re.ASCII).strip("-.")[:100] or "unnamed"


@contextlib.contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"--report-dir: cannot write {error.filename or folder}: {error.strerror}") from None
