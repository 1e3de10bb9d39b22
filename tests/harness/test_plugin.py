"""The plugin and `scalecheck run`, as their users meet them."""

import re
import sys
import textwrap

import pytest

PYTHON_CA = f"{sys.executable} -m scalecheck_autoscaler.cluster"
HELP = "printf '  --%s\\n' cloud-provider cloud-config kubeconfig address"


@pytest.fixture
def run(pytester):
    return lambda *arguments: pytester.run(sys.executable, "-m", "scalecheck.cli", "run", *arguments, timeout=180)


@pytest.fixture
def subject(pytester):
    def script(on_help, on_start):
        path = pytester.path / "subject"
        path.write_text(f'#!/bin/sh\ncase "$*" in *--help*) {on_help};; *) {on_start};; esac\n')
        path.chmod(0o755)
        return f"--autoscaler={path}"

    return script


def test_it_stays_idle_in_an_unrelated_project(pytester):
    pytester.makepyfile(
        """
        import sys, pytest

        @pytest.mark.scale
        def test_light():
            assert not {"grpc", "kubernetes", "rattler", "urllib3"} & sys.modules.keys()
        """
    )

    result = pytester.runpytest_subprocess()

    result.assert_outcomes(passed=1)
    assert "verdict" not in result.stdout.str()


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
        ("gpus", "neither a path nor a suite"),
    ],
)
def test_a_usage_error_names_its_cause_and_runs_nothing(run, argument, message):
    result = run("gpu", argument)

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert message in result.stderr.str()
    assert "Traceback" not in result.stderr.str()


def test_a_subject_that_hangs_on_help_is_a_usage_error(run, subject):
    result = run("gpu", subject("sleep 600", "exit"), "--patience=0.5")

    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert "hangs" in result.stderr.str()


def test_a_subject_that_hangs_fails_every_case_and_is_waited_for_once(run, subject):
    result = run("gpu", "-k", "labelled_node_is_waited_for", subject(HELP, "sleep 600"), "--patience=4")

    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.assert_outcomes(failed=4)
    assert len(re.findall(r"^E .*not started, because it hung in an earlier case", result.stdout.str(), re.M)) == 3


def test_a_run_in_which_every_case_skips_is_no_success(run, subject):
    result = run("flags", "-k", "deprecated", subject(HELP, "exit 1"))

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
          - {{component: autoscaler, releases: ["<9.9"], reason: older, link: x, cases: {{"{cases}::test_fails": ""}}}}
        """)
    )
    release = subject(
        f"exec {PYTHON_CA} --help", f'echo "I0101 main.go:1] Cluster Autoscaler 9.9.1"; exec {PYTHON_CA} "$@"'
    )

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
