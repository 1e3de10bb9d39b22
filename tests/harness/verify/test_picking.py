"""How a branch may have come by a pick, and by which two commits it is then judged."""

import pytest

from scalecheck.verify.git import Repository
from scalecheck.verify.picking import pick


@pytest.fixture
def repo(new_repo, monkeypatch, tmp_path):
    """`release` is checked out, and `main` has one commit more, which mends `a`."""
    monkeypatch.setenv("SCALECHECK_CACHE", str(tmp_path))
    repo = new_repo()
    repo.commit("Start", {"a": "bug\n", "b": "bug\n"})
    repo.commit("Mend a", {"a": "mended\n"})
    repo.start("release", "main^")
    repo.commit("Release", {"VERSION": "1"})
    return repo


def picked(repo, *names):
    repository = Repository(repo.path)
    with repository.scratch_copy() as git:
        result = pick(git, [repository.commit(name, "--pick") for name in names], repository.branch("release"))
        return result, result.after and [git("show", f"{result.after}:{file}") for file in "ab"]


@pytest.mark.parametrize(
    ("message", "files"),
    [
        pytest.param("Mend a", {"a": "mended\n"}, id="same-change"),
        pytest.param("Backports", {"a": "mended\n", "b": "more\n"}, id="bundled"),
        pytest.param("Mend\n\n(cherry picked from commit {main})", {"a": "adapted\n"}, id="adapted"),
    ],
)
def test_a_held_pick_is_judged_where_it_came_in_whatever_followed(repo, message, files):
    parent = repo.git("rev-parse", "HEAD")
    held = repo.commit(message.format(main=repo.git("rev-parse", "main")), files)
    repo.commit("Rewrite", {"a": "rewritten\n"})

    result, _ = picked(repo, "main")

    assert (result.is_held, result.before, result.after) == (True, parent, held)


def test_a_pick_squashed_with_another_change_to_its_file_is_recognised(repo):
    lines = "".join(f"{number}\n" for number in range(20))
    repo.git("switch", "main")
    repo.commit("Add c", {"c": lines})
    repo.commit("Mend c", {"c": f"first\n{lines}"})
    repo.git("switch", "release")
    repo.commit("Add c", {"c": lines})
    held = repo.commit("Squash", {"c": f"first\n{lines}last\n"})
    repo.commit("Go on", {"c": f"first\n{lines}last\nand more\n"})

    assert picked(repo, "main")[0].held_at == [held]


def test_a_reverted_pick_is_picked_anew(repo):
    repo.git("cherry-pick", "-x", "main")
    tip = repo.commit("Back out", {"a": "bug\n"})

    result, files = picked(repo, "main")

    assert (result.is_held, result.before, files) == (False, tip, ["mended", "bug"])


def test_only_the_missing_picks_are_applied_and_a_merge_counts_against_its_first_parent(repo):
    held = repo.commit("Mend a", {"a": "mended\n"})
    repo.start("topic", "main^")
    repo.commit("Mend b", {"b": "mended\n"})
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "topic")

    result, files = picked(repo, "main^", "main")

    assert (result.is_held, result.held_at, result.before, files) == (False, [held], held, ["mended", "mended"])


def test_a_branch_that_only_a_remote_has_needs_no_prefix(repo):
    repo.git("remote", "add", "upstream", "nowhere")
    repo.git("update-ref", "refs/remotes/upstream/old", "release")

    assert Repository(repo.path).branch("old") == repo.git("rev-parse", "release")
