"""The command's other forms. The subject here is a script, and its cases need no cluster."""

import json
import sys

import pytest

from scalecheck import cli

CASES = """
import subprocess, pytest
from scalecheck.model.errors import HarnessError

@pytest.fixture
def scalecheck_environment(request):
    return subprocess.check_output(request.config.getoption("--autoscaler"), shell=True, text=True)

@pytest.mark.xfail(reason="must not hide the outcome")
def test_is_mended(scalecheck_environment):
    if "no cluster" in scalecheck_environment:
        raise HarnessError("etcd died")
    assert "mended" in scalecheck_environment
"""
BUILD = "echo >> \"$BUILDS\" && ! grep -q broken tool && install tool '{out}'"


def tool(says):
    return {"tool": f"#!/bin/sh\necho '  --cloud-provider {says}'\n"}


@pytest.fixture
def cases(tmp_path):
    (path := tmp_path / "test_tool.py").write_text(CASES)
    return path


def test_a_pick_brings_its_own_cases_and_each_tree_is_built_once(new_repo, verify, tmp_path):
    repo = new_repo()
    start = repo.commit("Start", tool("a bug"))
    repo.commit("Mend", tool("mended") | {"checks/test_tool.py": CASES})
    repo.start("release-1", start)
    repo.start("release-2", start)
    (builds := tmp_path / "builds").touch()

    done = verify(
        *("--repo", repo.path, "--pick", f"{start}..main", "--branch", "release-1", "release-2", "--build", BUILD),
        *("--cases", "checks/test_tool.py", "--others", "none", "--format", "markdown"),
        BUILDS=str(builds),
    )

    assert done.returncode == 0, done.stderr
    assert "| `checks/test_tool.py::test_is_mended` | fail → pass | fail → pass |" in done.stdout
    assert len(builds.read_text()) == 2


def test_bisection_steps_over_commits_that_do_not_build(new_repo, verify, cases, tmp_path):
    repo = new_repo()
    history = ["mended 0", "mended 1", "broken 2", "broken 3", "broken 4", "mended 5", "bug 6", "bug 7", "bug 8"]
    commits = [repo.commit(says, tool(says)) for says in history]

    done = verify(
        *("--repo", repo.path, "--bisect", f"{commits[0]}..main", "--build", BUILD, "--cases", cases, "--format=json"),
        BUILDS=str(tmp_path / "builds"),
    )

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["suspects"] == [{"id": commits[6], "subject": "bug 6"}]


def test_a_harness_error_is_no_verdict_on_the_change(verify, cases):
    before, after = "echo '  --cloud-provider mended'", "echo '  --cloud-provider no cluster'"

    done = verify("--before", f"sh -c {before!r}", "--after", f"sh -c {after!r}", "--cases", cases, "--others=none")

    assert done.returncode == 3, done.stderr
    assert "no verdict" in done.stdout
    assert "etcd died" in done.stdout


def test_a_mistyped_case_is_refused_though_another_selector_covers_its_file(verify, cases):
    done = verify("--before=a", "--after=b", "--cases", f"{cases}::test_is_mend", "--others", cases)

    assert done.returncode == 4
    assert "no case matches" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--before a", "give --before and --after, or"),
        ("--bisect a..b", "--bisect and --cases"),
        ("--before a --after b --component hpa", "invalid choice: 'hpa'"),
        ("--pick nothing --branch main", "has no commit 'nothing'"),
        ("--pick main --branch nothing", "has no branch 'nothing'"),
        ("--pick main --branch main", "--build 'COMMAND {out}' is needed"),
        ("--pick main --branch main --build make", "must write the program to {out}"),
        ("--pick main --branch main --repo /", "not a git repository"),
        ("--bisect main --cases gpu", "is not a range"),
    ],
)
def test_a_usage_error_names_its_cause(new_repo, monkeypatch, capsys, tmp_path, arguments, message):
    repo = new_repo()
    repo.commit("Start")
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("SCALECHECK_CACHE", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["scalecheck", "verify", *arguments.split()])

    assert cli.main() == 4
    assert message in capsys.readouterr().err
