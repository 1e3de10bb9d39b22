"""From raw outcomes to a verdict."""

from collections.abc import Callable, Sequence

from ..model.outcome import Outcome
from .findings import Comparison, Judgement, Verdict

PASSED, FAILED, SKIPPED = Outcome.PASSED, Outcome.FAILED, Outcome.SKIPPED


def judge(cases: Sequence[Comparison]) -> Judgement:
    """The first rule that fits a case decides. With no case selected, any may show the fix, and none has to."""
    nothing_is_selected = not any(case.selected for case in cases)

    def is_aim(case: Comparison) -> bool:
        return case.selected or nothing_is_selected

    rules: list[tuple[Verdict, str, Callable[[Comparison], bool]]] = [
        (Verdict.NONE, "the harness or the case itself broke", lambda c: c.has_error),
        (
            Verdict.REGRESSION,
            "passed before, and no longer",
            lambda c: c.went(PASSED, FAILED) or c.went(PASSED, SKIPPED),
        ),
        (Verdict.NOT_FIXED, "failing before and after", lambda c: c.selected and c.went(FAILED, FAILED)),
        (Verdict.NOT_FIXED, "skipped before, and now failing", lambda c: c.went(SKIPPED, FAILED)),
        (Verdict.FLAKY, "the outcome did not hold when repeated", lambda c: c.is_flaky),
        (Verdict.INCONCLUSIVE, "failed before, and now skipped", lambda c: is_aim(c) and c.went(FAILED, SKIPPED)),
        (Verdict.FIXED, "failed before, and now passing", lambda c: is_aim(c) and c.went(FAILED, PASSED)),
        (Verdict.FIXED, "skipped before, and now passing", lambda c: is_aim(c) and c.went(SKIPPED, PASSED)),
        (Verdict.NOT_FIXED, "failing before and after", lambda c: is_aim(c) and c.went(FAILED, FAILED)),
        (Verdict.INCONCLUSIVE, "skipped before and after", lambda c: c.selected and SKIPPED in c.before),
    ]
    for verdict, reason, fits in rules:
        if decisive := [case.id for case in cases if fits(case)]:
            return Judgement(verdict, reason, decisive)
    return Judgement(Verdict.INCONCLUSIVE, f"no {'' if nothing_is_selected else 'selected '}case failed before")
