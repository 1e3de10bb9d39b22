"""The plugin and `scalecheck run`, as their users meet them."""

import re
import textwrap

import pytest

HELP = "printf '  --%s\\n' cloud-provider cloud-config kubeconfig address"


@pytest.fixture
def run(scalecheck):
    return lambda *arguments: scalecheck("run", *arguments)


@pytest.fixture
def subject(build):
    return lambda *parts, **options: f"--autoscaler={build(*parts, **options)}"


def test_suites_are_found_from_any_folder_whose_conftest_is_left_alone(pytester, run):
    pytester.makeconftest("raise RuntimeError('not ours')")

    result = run("-k", "gpu", "gpu", "cni", "--collect-only", "-q")

    assert result.ret == 0
    assert {line.partition("/")[0] for line in result.outlines if "::" in line} == {"gpu"}


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--autoscaler=/bin/true", "this is no Cluster Autoscaler"),
        ("--autoscaler=./missing", "cannot run ./missing: No such file"),
        ("--autoscaler='unclosed", "No closing quotation"),
        ("--kubernetes-bin=.", "has no executable etcd"),
        ("--expectations=missing.yaml", "missing.yaml: No such file"),
        ("gpus", "neither a path nor a suite. Did you mean gpu?"),
        ("--autoscaler=./ca --cloud-provider aws", "Choose the provider with --provider"),
        ("--autoscaler=./ca --kubeconfig=mine", "--kubeconfig cannot be given"),
        ("--source=the fix", "neither the number nor the address"),
        ("--source=924", "none of these cases is marked as coming from 924"),
        ("--pass-env=TOKEN=x", "give only the variable's name"),
    ],
)
def test_a_usage_error_names_its_cause_and_runs_nothing(run, argument, message):
    result = run("gpu", argument)

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert message in result.stderr.str()
    assert "Traceback" not in result.stderr.str()


@pytest.mark.parametrize("source", ["7964", "#7964", "https://GitHub.com/kubernetes/autoscaler/pull/7964/files?w=1"])
def test_cases_are_selected_by_their_source(run, source):
    result = run("regressions", "--source", source, "--source=4992", "--collect-only", "-q")

    assert sorted(re.findall(r"::test_(\d+)", result.stdout.str())) == ["4992", "7964"]


def test_a_subject_gets_the_time_to_write_its_coverage(pytester, run, subject, monkeypatch):
    monkeypatch.setenv("GOCOVERDIR", "counts")
    counting = """trap 'sleep 0.2; touch "$GOCOVERDIR/written"; exit' TERM; $REAL "$@" & wait"""

    run("regressions", "--source=4992", subject(on_start=counting)).assert_outcomes(passed=1)

    assert (pytester.path / "counts" / "written").exists()


def test_a_subject_that_hangs_on_help_is_a_usage_error(run, subject):
    result = run("gpu", subject("sleep 600", "exit"), "--patience=0.5")

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "hangs" in result.stderr.str()


def test_a_subject_that_hangs_fails_every_case_and_is_waited_for_twice(run, subject):
    result = run("gpu", "-k", "labelled_node_is_waited_for", subject(HELP, "sleep 600"), "--patience=1")

    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.assert_outcomes(failed=4)
    assert len(re.findall(r"^E .*not started, because it hung in 2 earlier cases", result.stdout.str(), re.M)) == 2


def test_one_start_that_hangs_costs_only_its_own_case(run, subject):
    hangs_once = 'mkdir started && sleep 600; exec $REAL "$@"'

    run("gpu", "-k", "labelled_node_is_waited_for", subject(on_start=hangs_once), "--patience=3").assert_outcomes(
        failed=1, passed=3
    )


def test_a_subject_that_keeps_making_progress_is_given_all_the_time_that_it_needs(pytester, run):
    pytester.makepyfile(
        test_slow="""
        def test_one_node_in_each_loop(cluster):
            group = cluster.node_group("a")
            cluster.deployment("web", replicas=12, cpu=3)
            slowly = "--scan-interval=200ms", "--frequent-loops-enabled=false"
            cluster.autoscaler("--max-nodes-per-scaleup=1", *slowly).settle()
            assert group.increases == [1] * 12
        """
    )

    run("test_slow.py", "--patience=2").assert_outcomes(passed=1)


def test_a_run_in_which_every_case_skips_is_no_success(run, subject):
    result = run("flags", "-k", "old_flag_is_deprecated", subject(HELP, "exit 1"))

    assert result.ret == pytest.ExitCode.NO_TESTS_COLLECTED
    result.stdout.fnmatch_lines(["*verdict: nothing ran*", "SKIPPED*has no --max-empty-bulk-delete"])


CASES = """
import os, signal, psutil

def test_passes(cluster):
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3)
    cluster.autoscaler().settle()
    assert group.added == 1

def test_fails(cluster):
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3)
    cluster.autoscaler().settle()
    assert group.added == 2

def test_known_defect(cluster):
    assert cluster.autoscaler().loop().loops == 0, "as ever"

def test_fails_in_a_new_way(cluster):
    assert cluster.autoscaler().loop().loops == 0, "unheard of"

def test_fixed(cluster):
    cluster.autoscaler().loop()

def test_crash(cluster):
    cluster.autoscaler("--expander=none").settle()

def test_etcd_dies(cluster):
    autoscaler = cluster.autoscaler().loop()
    (etcd,) = [child for child in psutil.Process().children() if child.name() == "etcd"]
    os.kill(etcd.pid, signal.SIGKILL)
    autoscaler.settle()

def test_next_case_gets_a_new_cluster(cluster):
    assert cluster.node_group("a", size=1).nodes[0].exists
"""


def test_outcomes_stay_apart(pytester, subject):
    cases = pytester.makepyfile(test_cases=CASES).resolve()
    (pytester.path / "known.yaml").write_text(
        textwrap.dedent(f"""
        version: 1
        defects:
          - component: autoscaler
            releases: [">=9.9,<10"]
            reason: it is old
            link: https://example.com/1
            cases:
              {cases}::test_known_defect: as ever
              {cases}::test_fails_in_a_new_way: as ever
              {cases}::test_fixed: as ever
          - {{component: autoscaler, releases: ["<9.9"], reason: older, link: x, cases: {{"{cases}::test_fails": "1"}}}}
        """)
    )
    release = subject(release="9.9.1")

    result = pytester.runpytest_subprocess(release, "--expectations=known.yaml", timeout=180)

    assert result.ret == pytest.ExitCode.INTERNAL_ERROR
    result.stdout.fnmatch_lines(
        [
            "*_ test_fails _*",
            "*command of the Cluster Autoscaler*",
            "*--cloud-provider=externalgrpc*",
            "*loop 1 *cloud *increase a by 1*",
            "*end of *autoscaler-1.log*",
            "scalecheck run *test_cases.py::test_fails --autoscaler=*",
            "*_ test_fixed _*",
            "This case passes, although autoscaler 9.9.1 is known to fail it: it is old",
            "*the Cluster Autoscaler exited with status 2. Its log ends:",
            "*_ test_etcd_dies _*",
            "harness error, which says nothing about the subject*",
            "scalecheck verdict: error (passed: 2, known defect: 1, unexpected pass: 1, failed: 3, error: 1)",
        ]
    )
