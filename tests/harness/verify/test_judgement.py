import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.model.outcome import Outcome
from scalecheck.verify.findings import Comparison, Verdict
from scalecheck.verify.judgement import judge
from scalecheck.verify.upgrade import oldest_first

OUTCOMES = {"p": Outcome.PASSED, "f": Outcome.FAILED, "s": Outcome.SKIPPED, "e": Outcome.ERROR}


def cases(text):
    """`*ff>pp` is a selected case that failed twice before, and passed twice after."""
    return [
        Comparison(word, "*" in word, *([OUTCOMES[each] for each in side] for side in word.lstrip("*").split(">")))
        for word in text.split()
    ]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("*ff>pp *p>p *s>s f>f >p", "fixed"),
        ("ff>pp f>f", "fixed"),
        ("*ff>pp *f>f", "not fixed"),
        ("*ff>pp ss>ff", "not fixed"),
        ("p>p f>f", "not fixed"),
        ("*ff>pp pp>ff", "regression"),
        ("*ff>pp pp>ss", "regression"),
        ("*f>f pp>ff pp>fp", "regression"),
        ("*p>p f>f", "inconclusive"),
        ("*ss>pp", "fixed"),
        ("ss>pp f>f", "fixed"),
        ("*p>p ss>pp", "inconclusive"),
        ("*s>s", "inconclusive"),
        ("*ff>pp *ff>ss", "inconclusive"),
        ("*fp>pp", "flaky"),
        ("*ff>pp pp>fp", "flaky"),
        ("*ff>pp p>e", "no verdict"),
        ("*e>p", "no verdict"),
    ],
)
def test_verdicts(text, verdict):
    assert judge(cases(text)).verdict == verdict


sides = st.sampled_from(["p", "f", "s", "pp", "ff", "pf", "fe"])


@given(st.lists(st.tuples(st.sampled_from(["*", ""]), sides, sides), max_size=3))
def test_beside_a_mended_case_the_verdict_is_fixed_only_if_nothing_speaks_against_it(others):
    compared = cases(" ".join(f"{mark}{before}>{after}" for mark, before, after in [("*", "ff", "pp"), *others]))
    harmless = {"*": {"pp", "fp", "sp", "ss"}, "": {"pp", "fp", "sp", "ss", "ff", "fs"}}
    is_sound = all(
        len({*before}) == len({*after}) == 1 and before[0] + after[0] in harmless[mark]
        for mark, before, after in others
    )

    assert (judge(compared).verdict == Verdict.FIXED) == is_sound


@given(st.permutations(["k8s-release-1.9", "origin/k8s-release-1.10", "v1.10.2", "release-2", "fork2/master"]))
def test_branches_are_ordered_by_their_versions(names):
    assert oldest_first(names) == ["k8s-release-1.9", "origin/k8s-release-1.10", "v1.10.2", "release-2", "fork2/master"]
