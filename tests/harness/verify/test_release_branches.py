"""Every verdict, through the real command and real clusters, on a scratch repository of this project."""

import json
import re
import shutil
from pathlib import Path

import pytest

import scalecheck_autoscaler

AIM = "balancing/test_similarity.py::test_memory_tolerance[equal]"
OTHER = "balancing/test_similarity.py::test_memory_tolerance[smaller-one-byte-past]"
SWITCH = "autoscaler/cluster/switch.py"
OPTIONS = "autoscaler/cluster/options.py"
BALANCING = "autoscaler/cluster/decide/balancing.py"


def similar_if(condition):
    """Redefines which groups are similar. The pick turns `MENDED` on."""
    return {
        BALANCING: f"""
        import os
        from ..switch import MENDED

        def similar(*arguments, earlier=similar):
            return {condition}
        """
    }


@pytest.fixture
def project(new_repo):
    """The release branches fork from `buggy`, which never balances, and `main` has the pick."""
    repo = new_repo()
    source = Path(scalecheck_autoscaler.__file__).parent
    shutil.copytree(source, repo.path / "autoscaler", ignore=shutil.ignore_patterns("__pycache__"))
    repo.git("tag", "sound", repo.commit("Start", {SWITCH: "MENDED = False\n"}))
    repo.git("tag", "buggy", repo.commit("Break", similar_if("MENDED and earlier(*arguments)"), append=True))
    repo.commit("Mend", {SWITCH: "MENDED = True\n"})
    return repo


def verdicts(found):
    return {branch["name"]: branch["judgement"]["verdict"] for branch in found["branches"]}


def test_a_pick_that_reached_the_oldest_release_first(project, verify):
    project.start("release-1.9", "buggy")
    project.commit("Release", {"VERSION": "1.9"})
    project.git("cherry-pick", "main")
    held = project.git("rev-parse", "HEAD")
    project.start("release-1.10", "buggy")
    project.start("release-1.11", "buggy")
    project.commit("Reword", {SWITCH: "MENDED = None\n"})
    (project.path / "staged").write_text("work in progress")
    project.git("add", "staged")
    untouched = project.contents()

    done = verify(
        *("--repo", project.path, "--pick", "main", "--branch", "release-1.11", "release-1.9", "release-1.10"),
        *("--cases", AIM, "--others", "none", "--report-dir", "out"),
        GIT_DIR=str(project.path / ".git"),  # As in a hook.
    )

    assert done.returncode == 1, done.stderr
    found = json.loads((done.folder / "out/verify.json").read_text())
    assert verdicts(found) == {"release-1.9": "fixed", "release-1.10": "fixed", "release-1.11": "conflict"}
    assert [branch["held_at"] for branch in found["branches"]] == [[held], [], []]
    assert [tuple(loss.values()) for loss in found["upgrade_losses"]] == [
        ("release-1.9", "release-1.10", [AIM], False),
        ("release-1.9", "release-1.11", [AIM], True),
        ("release-1.10", "release-1.11", [AIM], True),
    ]
    assert "Upgrade warning: passing on release-1.9 but failing on release-1.10" in done.stdout
    assert "Merge newest first: release-1.11, then release-1.10\n" in done.stdout
    assert f"| `{AIM}` | fail → pass | fail → pass | - |" in (done.folder / "out/verify.md").read_text()
    assert list(done.folder.glob("out/release-1.9-before/cases/*/autoscaler-1.log"))
    assert project.contents() == untouched


def test_the_ways_in_which_a_pick_falls_short(project, verify, tmp_path):
    once = f"{str(tmp_path / 'once')!r}"
    in_the_first_process_only = f"earlier(*arguments) and open({once}, 'a+').write(f'{{os.getpid()}} ') and "
    in_the_first_process_only += f"open({once}).read().split()[0] == str(os.getpid())"
    branches = {
        "not-fixed": similar_if("False"),
        "flaky": similar_if(in_the_first_process_only),
        "regression": similar_if("MENDED"),
        "does-not-build": {OPTIONS: "from .switch import MENDED\nassert not MENDED, 'the pick needs a later one'\n"},
    }
    for name, change in branches.items():
        project.start(name, "buggy")
        project.commit("Diverge", change, append=True)
    project.start("inconclusive", "sound")

    done = verify(
        *("--repo", project.path, "--pick", "main", "--branch", *branches, "inconclusive"),
        *("--cases", AIM, "--others", OTHER, "--format", "json"),
    )

    assert done.returncode == 1, done.stderr
    found = json.loads(done.stdout)
    assert verdicts(found) == {name: name.replace("-", " ") for name in (*branches, "inconclusive")}
    judgements = {branch["name"]: branch["judgement"] for branch in found["branches"]}
    assert judgements["regression"]["decisive"] == [OTHER]
    assert "the pick needs a later one" in judgements["does-not-build"]["details"]


def test_a_second_verification_runs_only_what_decides_the_verdict(project, verify, tmp_path):
    project.start("release-1", "buggy")
    arguments = "--repo", project.path, "--pick", "main", "--branch", "release-1", "--cases", AIM, "--others", OTHER
    cache = {"SCALECHECK_CACHE": str(tmp_path)}

    first, second = (verify(*arguments, **cache) for _ in range(2))

    assert (first.returncode, second.returncode) == (0, 0), first.stderr
    assert first.stderr.rindex("after: 1 case") > first.stderr.index("by the selected cases alone: fixed")
    assert "earlier run" not in first.stderr
    ran = re.findall(r"release-1 (.+): 1 case", second.stderr)
    assert ran == ["before", "before, again", "after, again"]
