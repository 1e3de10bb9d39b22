import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.model.component import AUTOSCALER
from scalecheck.model.errors import MissingFeatureError
from scalecheck.subjects.program import Program, listed_flags

names = st.from_regex(r"[a-z][a-z0-9_-]{1,20}", fullmatch=True)
styles = st.sampled_from(["      --{} string   text", "  -x, --{}   text", "  -{} duration\n    \ttext"])


@given(st.dictionaries(names, styles))
def test_help_is_read_in_either_of_gos_styles(flags):
    assert listed_flags("Usage:\n" + "\n".join(style.format(name) for name, style in flags.items())) == flags.keys()


def test_a_flag_that_is_only_mentioned_is_not_listed():
    assert listed_flags("      --new int   Replaces\n                  --old, and --older too\n") == {"new"}


def arguments(*own, wiring=(), tuning=(), case=()):
    program = Program(AUTOSCALER, ["ca", *own], frozenset({"a", "b", "kubeconfig"}))
    return program.arguments(wiring=wiring, tuning=tuning, case=case)[1:]


def test_a_cases_flag_is_never_dropped():
    with pytest.raises(MissingFeatureError, match=r"has no --c$"):
        arguments(case=["--a=1", "--c=1"])


def test_tuning_yields_to_the_release_the_user_and_the_case():
    assert arguments("--a=user", tuning=["--a=1", "--b=1", "--c=1"], case=["--b=case"]) == ["--a=user", "--b=case"]


def test_wiring_comes_last_so_that_no_other_cluster_is_reached():
    given_all = arguments("--kubeconfig=user", case=["--kubeconfig=case"], wiring=["--kubeconfig=ours"])

    assert given_all[-1] == "--kubeconfig=ours"
