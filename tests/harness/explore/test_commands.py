"""`compare` and `explore` as their users meet them. Each starts a control plane, so they are few."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scalecheck.cli import main
from scalecheck.explore import scenes
from scalecheck.explore.themes import growth

ROOT = Path(__file__).parents[3]
OURS = shlex.join([sys.executable, "-m", "scalecheck_autoscaler.cluster"])
SPARE_NODE = "version: 1\nnodeGroups: [{name: a, size: 1}]\n"


@pytest.fixture
def mutant(tmp_path):
    def command(name):
        shutil.copytree(ROOT / "autoscaler", tmp_path / "autoscaler")
        subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
        subprocess.run(["git", "apply", ROOT / f"tests/mutants/ca/{name}.patch"], cwd=tmp_path, check=True)
        return shlex.join(["env", f"PYTHONPATH={tmp_path}", sys.executable, "-P", "-m", "autoscaler.cluster"])

    return command


def test_a_flag_of_one_side_is_the_difference(scalecheck, pytester):
    shape = pytester.makefile(".yaml", SPARE_NODE)
    sides = "--before", OURS, "--after", f"{OURS} --scale-down-unneeded-time=235s"

    run = scalecheck("compare", shape, *sides, "--repeats", "2", "--json", "--report-dir", "report")

    told = json.loads(run.stdout.str())
    assert (run.ret, told["same"]) == (1, False)
    assert (told["difference"]["level"], told["difference"]["second"]) == ("size of a", 240)
    assert [told[side]["node_hours"] for side in ("before", "after")] == pytest.approx([10 / 60, 4 / 60], abs=0.004)
    assert "marked as unneeded" in told["before"]["reasons"][-1]
    assert "capacity after" in (pytester.path / "report/comparison.html").read_text()


def test_a_build_that_lacks_its_flag_is_the_first_finding(scalecheck):
    run = scalecheck("compare", "gpu", "--before", OURS, "--after", f"{OURS} --no-such-flag=1")

    assert run.ret == 1
    run.stdout.fnmatch_lines(["different", "after: *does not start*--no-such-flag"])


def test_a_finding_becomes_a_case_that_fails_only_on_the_wrong_build(scalecheck, mutant):
    wrong = mutant("limits-forget-booting-nodes")
    scene = "--seed", "2", "--first-scene", str(scenes.THEMES.index(growth.limits)), "--scenes", "1"

    run = scalecheck("explore", "--autoscaler", wrong, *scene, "--no-shrink", "--save", "found")

    assert run.ret == 1, run.stderr.str()
    run.stdout.fnmatch_lines(["Scene *: it breaks a limit"])
    assert (scalecheck("run", "found", "--autoscaler", wrong).ret, scalecheck("run", "found").ret) == (1, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "gpu", "--before", "a"], "required: --after"),
        (["compare", "gpu", "--before", "/no/such", "--after", "b"], "--before: cannot run /no/such"),
        (["compare", "gpu", "--before", "a", "--after", "b", "--price", "gpus=1"], "no node group 'gpus'"),
        (["repro", "gpu", "--load", "no-such.csv"], "no-such.csv: No such file"),
        (["explore", "--before", "a"], "give --before and --after together"),
        (["explore", "--before", "a", "--after", "b", "--autoscaler", "c"], "give either --autoscaler"),
        (["explore", "-n", "0"], "not a whole number of at least 1"),
    ],
)
def test_usage_errors_start_nothing(arguments, message, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["scalecheck", *arguments])

    assert main() == pytest.ExitCode.USAGE_ERROR
    assert message in capsys.readouterr().err
