"""How a case can end, and what a set of cases adds up to."""

from collections.abc import Collection
from enum import StrEnum


class Outcome(StrEnum):
    """From the best to the worst."""

    PASSED = "passed"
    SKIPPED = "skipped"
    KNOWN_DEFECT = "known defect"
    """The case failed, as the expectations say that it does with this release."""
    UNEXPECTED_PASS = "unexpected pass"
    FAILED = "failed"
    ERROR = "error"
    """The harness or the case itself is broken."""


def worst(*outcomes: Outcome) -> Outcome:
    return max(outcomes, key=list(Outcome).index)


def verdict(outcomes: Collection[Outcome]) -> str:
    if Outcome.ERROR in outcomes:
        return "error"
    if Outcome.FAILED in outcomes or Outcome.UNEXPECTED_PASS in outcomes:
        return "failure"
    if set(outcomes) <= {Outcome.SKIPPED}:
        return "nothing ran"
    return "success" if set(outcomes) == {Outcome.PASSED} else "partial"
