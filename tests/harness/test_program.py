import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.model.component import AUTOSCALER
from scalecheck.subjects.program import Program, listed_flags, listed_gates
from scalecheck.subjects.releases import history_of

names = st.from_regex(r"[a-z][a-z0-9-]{1,20}", fullmatch=True)
styles = st.sampled_from(["      --{} string   text", "  -x, --{}   text", "  -{} duration\n    \ttext"])


@given(st.dictionaries(names, styles))
def test_help_is_read_in_either_of_gos_styles(flags):
    assert listed_flags("Usage:\n" + "\n".join(style.format(name) for name, style in flags.items())) == flags.keys()


def test_a_flag_that_is_only_mentioned_is_not_listed():
    assert listed_flags("      --new int   Replaces\n                  --old, and --older too\n") == {"new"}


def arguments(*own, wiring=(), tuning=(), case=()):
    program = Program(AUTOSCALER, ["ca", *own], frozenset({"a", "b", "kubeconfig"}))
    return program.arguments(wiring=wiring, tuning=tuning, case=case)[1:]


def test_flags_and_gates_that_it_lacks_are_found():
    program = Program(AUTOSCALER, ["ca"], frozenset({"a", "feature-gates"}), {"Old": True})

    assert program.lacking(["--a=1", "--c", "--feature-gates=Old=true,New=false"]) == ["c", "feature-gates=New"]


@given(st.dictionaries(st.from_regex(r"[A-Z][A-Za-z]{1,12}", fullmatch=True), st.booleans()))
def test_gates_are_read_from_help_with_their_defaults(gates):
    lines = [f"        {name}=true|false (BETA - default={str(default).lower()})" for name, default in gates.items()]

    assert listed_gates("\n".join(["      --feature-gates mapStringBool   Options are:", *lines])) == gates


@pytest.mark.parametrize(
    ("release", "flag", "has_it"),
    [
        ("1.32.0", "leader-elect", True),
        ("1.32.7", "max-empty-bulk-delete", True),
        ("1.33.0", "max-empty-bulk-delete", False),
        ("1.33.0", "force-delete-failed-nodes", False),
        ("1.33.1", "force-delete-failed-nodes", True),
        ("2.0.0", "scan-interval", False),
    ],
)
def test_what_a_release_owes(release, flag, has_it):
    assert (flag in history_of(AUTOSCALER).flags_of(release)) == has_it


def test_tuning_yields_to_the_release_the_user_and_the_case():
    assert arguments("--a=user", tuning=["--a=1", "--b=1", "--c=1"], case=["--b=case"]) == ["--a=user", "--b=case"]


def test_wiring_comes_last_so_that_no_other_cluster_is_reached():
    given_all = arguments("--kubeconfig=user", case=["--kubeconfig=case"], wiring=["--kubeconfig=ours"])

    assert given_all[-1] == "--kubeconfig=ours"
