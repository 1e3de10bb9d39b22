"""A run is red when the subject is wrong, whatever else is known about that subject."""

import json

import pytest

SPREAD = "regressions/test_cluster_autoscaler.py::test_9287_hard_spread_causes_no_cycle"

EXCUSED = """
import pytest

def break_an_invariant(cluster, environment):
    cluster.node_group("a", max=1)
    cluster.autoscaler().loop()
    with pytest.raises(Exception, match="above the maximum"):
        environment.cloud.increase("a", 2)

def test_named(cluster):
    assert cluster.autoscaler().loop().loops == 0, "1 node is left"

def test_another_number(cluster):
    assert cluster.autoscaler().loop().loops == 0, "11 node is left"

def test_also_breaks_an_invariant(cluster, scalecheck_environment):
    break_an_invariant(cluster, scalecheck_environment)
    assert False, "1 node is left"

def test_breaks_an_invariant_and_skips(cluster, scalecheck_environment):
    break_an_invariant(cluster, scalecheck_environment)
    pytest.skip("never mind")

@pytest.mark.xfail
def test_crashes_under_an_xfail_mark(cluster):
    cluster.autoscaler("--expander=none").settle()

def test_never_loops(cluster):
    group = cluster.node_group("a")
    cluster.autoscaler()
    assert group.added == 0
"""


def outcomes(pytester):
    cases = json.loads((pytester.path / "out/report.json").read_text())["cases"]
    return {case["id"].partition("::")[2]: case["outcome"] for case in cases}


def known(pytester, cases, **fields):
    defect = {"component": "autoscaler", "reason": "it is old", "cases": cases, **fields}
    (pytester.path / "known.yaml").write_text(json.dumps({"version": 1, "defects": [defect]}))
    return "--expectations=known.yaml"


def test_a_known_defect_does_not_hide_a_crash(scalecheck, build):
    dying = build(on_start='echo "assert 1 == 0"; echo "panic: nil pointer"; exit 2', release="1.34.0")

    result = scalecheck("run", SPREAD, "--autoscaler", dying)

    assert result.ret == 1
    result.assert_outcomes(failed=1)


def test_a_fork_keeps_upstreams_defects_less_those_that_it_has_fixed(pytester, scalecheck, build):
    fixed = "regressions/test_cluster_autoscaler.py::test_8707_a_zero_threshold_still_removes_empty_nodes"
    (pytester.path / "known.yaml").write_text(json.dumps({"version": 1, "fixed": [fixed]}))
    expectations = "--expectations=shipped", "--expectations=known.yaml"
    fork = build(release="1.31.5")

    result = scalecheck("run", "regressions", "-k8707", "--autoscaler", fork, *expectations, "--report-dir=out")

    assert outcomes(pytester) == {
        "test_8707_a_zero_threshold_still_removes_empty_nodes": "passed",
        "test_8707_a_node_exactly_at_the_threshold_is_unneeded": "unexpected pass",
    }
    result.stdout.fnmatch_lines(["If this build has the fix, list the case under `fixed:`*"])
    result.stdout.no_fnmatch_line("*match nothing*")


def test_an_entry_excuses_only_the_failure_that_it_names(pytester, scalecheck):
    """The entries name the fork's own cases by a relative path, and no release."""
    pytester.makepyfile(**{"fork/test_it": EXCUSED})
    names = "named", "another_number", "also_breaks_an_invariant", "renamed"
    entries = {f"fork/test_it.py::test_{name}": "1 node is left" for name in names} | {"gone.py::test_it": "text"}

    result = scalecheck("run", "fork", known(pytester, entries), "--report-dir=out", "-n1")

    assert outcomes(pytester) == {
        "test_named": "known defect",
        "test_another_number": "failed",
        "test_also_breaks_an_invariant": "failed",
        "test_breaks_an_invariant_and_skips": "failed",
        "test_crashes_under_an_xfail_mark": "failed",
        "test_never_loops": "error",
    }
    result.stdout.fnmatch_lines(["mistake in the case*starts the Cluster Autoscaler and never lets it loop*"])
    unmatched = [line.split()[1] for line in result.outlines if line.endswith("matches no case")]
    assert unmatched == ["fork/test_it.py::test_renamed", "gone.py::test_it"]


@pytest.mark.parametrize("text", ["", " ", None])
def test_an_entry_without_a_text_is_refused(pytester, scalecheck, text):
    result = scalecheck("run", SPREAD, known(pytester, {SPREAD: text}, releases=[">=1"], link="x"))

    assert result.ret == 4
    assert "would excuse any failure" in result.stderr.str()


def test_a_flag_that_its_own_release_has_fails_and_any_other_skips(pytester, scalecheck, build):
    pytester.makepyfile(
        test_flags="""
        import pytest

        @pytest.mark.parametrize("flag", ["scale-down-unneeded-time", "max-empty-bulk-delete", "unneeded-time"])
        def test(cluster, flag):
            cluster.autoscaler(f"--{flag}=0").settle()

        @pytest.mark.needs("--vendor-mode")
        def test_of_a_fork(cluster):
            cluster.autoscaler("--vendor-mode").settle()

        FEATURES = [pytest.param(0, marks=pytest.mark.needs(name), id=name) for name in ("dra", "zero-or-max")]

        @pytest.mark.parametrize("works", [True, False])
        @pytest.mark.parametrize("_", FEATURES)
        def test_feature(cluster, _, works):
            cluster.autoscaler().loop()
            assert works
        """
    )
    lacking = build("$REAL --help | grep -v -e -unneeded-time -e -bulk-delete", release="1.34.5")

    result = scalecheck("run", "test_flags.py", "--autoscaler", lacking, "--report-dir=out")

    assert outcomes(pytester) == {
        "test[scale-down-unneeded-time]": "failed",
        "test[max-empty-bulk-delete]": "skipped",
        "test[unneeded-time]": "error",
        "test_of_a_fork": "skipped",
        "test_feature[dra-True]": "passed",
        "test_feature[dra-False]": "skipped",
        "test_feature[zero-or-max-True]": "passed",
        "test_feature[zero-or-max-False]": "failed",
    }
    result.stdout.fnmatch_lines(["E *announces 1.34.5 but has no --scale-down-unneeded-time, which that release has"])


def test_feature_gates_are_read_from_help(scalecheck, build):
    """Like upstream's 1.4, these have in-place updates behind a gate that is off, and know no other gate."""
    listing = "$REAL --help | sed 's/Gates may.*/InPlaceOrRecreate=true|false (ALPHA - default=false)/'"
    gated = 'case "$*" in *InPlaceOrRecreate=true*) exec $REAL "$@";; esac; exit 1'
    subjects = [
        f"--vpa-{name}={build(listing, gated, module=f'vertical.{name}', name=name)}"
        for name in ("updater", "admission")
    ]
    chosen = "-k", "(resized_where_they_run and down) or gate_is_off"

    result = scalecheck("run", "vpa_updater", "vpa_admission", *chosen, *subjects)

    result.assert_outcomes(passed=1, skipped=1)
    result.stdout.fnmatch_lines(["SKIPPED*has no --feature-gates=PerVPAConfig"])


def test_a_pick_that_adds_a_flag_is_fixed(pytester, scalecheck, build):
    pytester.makepyfile(test_new="def test_new(cluster): cluster.autoscaler('--vendor-mode').loop()")
    passing_on = 'for word; do shift; [ "$word" = --vendor-mode ] || set -- "$@" "$word"; done; exec $REAL "$@"'
    before, after = build(name="before"), build("$REAL --help; echo '  --vendor-mode'", passing_on, name="after")

    result = scalecheck("verify", "--before", before, "--after", after, "--cases", "test_new.py", "--others", "none")

    assert result.ret == 0
    result.stdout.fnmatch_lines(["*fixed (skipped before, and now passing*"])


def test_a_subject_gets_no_credential_and_its_log_cannot_drive_the_terminal(pytester, scalecheck, build, monkeypatch):
    for name, value in {"AWS_SECRET_ACCESS_KEY": "hunter2", "AWS_PROFILE": "production", "REGION": "north"}.items():
        monkeypatch.setenv(name, value)
    talkative = build(on_start=r"""env >seen; printf '\033]0;title\007\033[31mpassword: hunter2\n'; exit 1""")

    result = scalecheck("run", SPREAD, "--autoscaler", f"{talkative} --api-token hunter2", "--pass-env", "REGION")

    seen = dict(line.split("=", 1) for line in (pytester.path / "seen").read_text().splitlines())
    assert ([name for name in seen if name.startswith("AWS_")], seen["REGION"]) == ([], "north")
    assert seen["HOME"] != str(pytester.path.home())
    assert "password: [redacted]" in result.stdout.str()
    assert [each for each in ("hunter2", "\x1b", "\x07") if each in result.stdout.str()] == []
