"""What changed from one report to the next."""

from dataclasses import dataclass
from enum import StrEnum

from ..model.outcome import Outcome
from .format import Case, Report, Subject
from .markdown import gist

_PASSES = (Outcome.PASSED, Outcome.UNEXPECTED_PASS)


class Kind(StrEnum):
    """The ways in which a case's outcome can change between two reports."""

    FAILS = "newly failing"
    ERRS = "newly ending in a harness error"
    SKIPS = "newly skipped"
    MISSING = "missing"
    PASSES = "newly passing"
    OTHER = "otherwise changed"
    NEW = "new"


_REGRESSIONS = (Kind.FAILS, Kind.SKIPS, Kind.MISSING)


@dataclass(frozen=True)
class Change:
    """One case whose outcome differs between two reports."""

    kind: Kind
    before: Case | None
    after: Case | None

    @property
    def is_regression(self) -> bool:
        return self.kind in _REGRESSIONS

    def __str__(self) -> str:
        case = self.after or self.before
        assert case
        outcomes = " -> ".join(side.outcome if side else "absent" for side in (self.before, self.after))
        reason = f": {gist(self.after.message)}" if self.after and self.after.message else ""
        return f"{case.id} ({outcomes}){reason}"


def changes(before: Report, after: Report) -> list[Change]:
    old, new = ({case.id: case for case in report.cases} for report in (before, after))
    pairs = [(old.get(case), new.get(case)) for case in sorted(old.keys() | new.keys())]
    kinds = [_kind(was.outcome if was else None, now.outcome if now else None) for was, now in pairs]
    return [Change(kind, *pair) for kind, pair in zip(kinds, pairs, strict=True) if kind]


def _kind(before: Outcome | None, after: Outcome | None) -> Kind | None:
    if before == after:
        return None
    if after is None:
        return Kind.MISSING
    if after == Outcome.ERROR:
        return Kind.ERRS
    if after == Outcome.FAILED or (before in _PASSES and after == Outcome.KNOWN_DEFECT):
        return Kind.FAILS
    if before is None:
        return Kind.NEW
    if before in _PASSES:
        return Kind.SKIPS if after == Outcome.SKIPPED else Kind.OTHER
    return Kind.PASSES if after in _PASSES else Kind.OTHER


def circumstances(before: Report, after: Report) -> list[str]:
    """What else differs, and may be the cause."""
    old, new = (
        report.environment | {subject.component: _identity(subject) for subject in report.subjects}
        for report in (before, after)
    )
    return [f"{name}: {old[name]} -> {new[name]}" for name in old if old[name] != new.get(name, old[name])]


def _identity(subject: Subject) -> str:
    """The program's path is left out, because CI often builds into a new folder each night."""
    _, dashes, flags = subject.command.partition(" --")
    return " ".join([subject.release or "build", *(each[:12] for each in subject.sha256.values())]) + dashes + flags
