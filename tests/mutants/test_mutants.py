"""Every case can fail: each patch here puts a bug into a copy of `autoscaler/`, and the suites must catch it.

A patch begins with a sentence on the bug and a line `Caught-by: ARGUMENTS OF scalecheck run`.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scalecheck.model.component import COMPONENTS

HERE = Path(__file__).parent
every_mutant = pytest.mark.parametrize(
    "patch", sorted(HERE.glob("*/*.patch")), ids=lambda patch: f"{patch.parent.name}/{patch.stem}"
)


def mutate(patch, scratch):
    shutil.copytree(HERE.parents[1] / "autoscaler", scratch / "autoscaler", ignore=shutil.ignore_patterns("*.pyc"))
    subprocess.run(["git", "init", "--quiet"], cwd=scratch, check=True)
    subprocess.run(["git", "apply", patch], cwd=scratch, check=True)


def subject_option(component, scratch):
    command = ["env", f"PYTHONPATH={scratch}", sys.executable, "-P", "-m", f"autoscaler.{component.module}"]
    return f"--{component.name}={shlex.join(command)}"


def catching_cases(patch):
    return shlex.split(re.search(r"^Caught-by: (.+)$", patch.read_text(), re.MULTILINE)[1])


@every_mutant
def test_the_patch_still_applies(patch, tmp_path):
    mutate(patch, tmp_path)

    assert catching_cases(patch)


@pytest.mark.mutant
@every_mutant
def test_the_suites_catch_it(patch, tmp_path):
    mutate(patch, tmp_path)
    touched = re.findall(r"^\+\+\+ b/autoscaler/(\w+)/", patch.read_text(), re.MULTILINE)
    subjects = [
        subject_option(component, tmp_path)
        for component in COMPONENTS
        if {"runtime", component.module.partition(".")[0]} & set(touched)
    ]

    run = subprocess.run(
        [sys.executable, "-m", "scalecheck.cli", "run", *catching_cases(patch), "--exitfirst", *subjects],
        capture_output=True,
        text=True,
    )

    assert run.returncode == pytest.ExitCode.TESTS_FAILED, run.stdout + run.stderr
    assert "Traceback (most recent call last)" not in run.stdout, "a mutant that merely crashes proves nothing"
