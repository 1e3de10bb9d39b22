"""What `scalecheck verify` finds. These are its JSON output, so a new field needs a default."""

from enum import StrEnum

import msgspec

from ..model.outcome import Outcome

FORMAT = "scalecheck-verification"
FORMAT_VERSION = 1


class Verdict(StrEnum):
    FIXED = "fixed"
    NOT_FIXED = "not fixed"
    REGRESSION = "regression"
    INCONCLUSIVE = "inconclusive"
    CONFLICT = "conflict"
    DOES_NOT_BUILD = "does not build"
    FLAKY = "flaky"
    NONE = "no verdict"
    """The harness broke, which says nothing about the pick."""


class Build(msgspec.Struct, frozen=True):
    label: str
    command: str
    commit: str | None = None
    """None for a ready build, and for a pick that exists only in the scratch copy."""
    tree: str | None = None


class Comparison(msgspec.Struct, frozen=True):
    """One case on two builds, with the raw outcome of each time that it ran."""

    id: str
    selected: bool
    before: list[Outcome]
    """Empty for an unselected case that passes afterwards: it cannot have regressed."""
    after: list[Outcome]
    message: str = ""

    @property
    def has_error(self) -> bool:
        return Outcome.ERROR in (*self.before, *self.after)

    @property
    def is_flaky(self) -> bool:
        return len(set(self.before)) > 1 or len(set(self.after)) > 1

    @property
    def has_changed(self) -> bool:
        return bool(self.before) and set(self.before) != set(self.after)

    def went(self, before: Outcome, after: Outcome) -> bool:
        return set(self.before) == {before} and set(self.after) == {after}


class Judgement(msgspec.Struct, frozen=True):
    verdict: Verdict
    reason: str
    decisive: list[str] = []
    """The cases that the reason speaks of."""
    details: str = ""


class Branch(msgspec.Struct, frozen=True):
    name: str
    judgement: Judgement
    held_at: list[str] = []
    """The commits by which the branch already has picks."""
    before: Build | None = None
    after: Build | None = None
    cases: list[Comparison] = []


class Loss(msgspec.Struct, frozen=True):
    """Cases that pass on the older branch and fail on the newer."""

    older: str
    newer: str
    cases: list[str]
    after_the_pick: bool
    """False if the loss exists today, and merging the pick ends it."""


class Verification(msgspec.Struct, frozen=True):
    branches: list[Branch]
    """Oldest first."""
    picks: list[str] = []
    upgrade_losses: list[Loss] = []
    merge_order: list[str] = []
    upgrade_gaps: list[str] = []
    """What the upgrade check could not find out."""

    @property
    def exit_status(self) -> int:
        verdicts = {branch.judgement.verdict for branch in self.branches}
        return 3 if Verdict.NONE in verdicts else int(verdicts != {Verdict.FIXED})


class Commit(msgspec.Struct, frozen=True):
    id: str
    subject: str


class Bisection(msgspec.Struct, frozen=True):
    suspects: list[Commit]
    """One commit, or several if some did not build. It is empty if no outcome changed, or one did not hold."""
    reason: str
    cases: list[Comparison]
    """How each case's outcome changes across the suspects."""
    changed_later: list[str] = []

    @property
    def exit_status(self) -> int:
        return int(len(self.suspects) != 1)
