"""Cherry-picks in the scratch copy, and recognises picks that a branch already holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..model.errors import HarnessError, InputError
from .git import Git, check_out

_PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--full-index")
_COMMITS_TO_SEARCH = 50


@dataclass(frozen=True)
class Picked:
    """The two commits by which to judge the picks on one branch."""

    before: str
    after: str | None
    """None after a conflict."""
    held_at: list[str] = field(default_factory=list)
    is_held: bool = False
    """Whether the branch has all the picks already."""
    conflict: str = ""


def pick(git: Git, picks: Sequence[str], tip: str) -> Picked:
    head, held_at = tip, []
    for commit in picks:
        if not git.parents(commit):
            raise InputError(f"--pick: {commit[:10]} has no parent to compare with. Is the clone shallow?")
        if holder := _holder(git, commit, tip):
            held_at.append(holder)
            continue
        if conflicts := _apply(git, commit, head):
            return Picked(tip, None, held_at, conflict=f"{commit[:10]} does not apply to {', '.join(conflicts)}")
        if _changes_something(git):
            git("commit", "--quiet", f"--message=Pick {commit}")
            head = git("rev-parse", "HEAD")
        elif holder := _absorber(git, commit, tip):
            held_at.append(holder)
    if head != tip or not held_at:
        return Picked(tip, head, held_at)
    first, *_, last = sorted(held_at * 2, key=lambda commit: int(git("rev-list", "--count", commit)))
    # Picks that came by different merges meet only later.
    end = last if all(git.is_ancestor(each, last) for each in held_at) else tip
    return Picked(git.parents(first)[0], end, list(dict.fromkeys(held_at)), is_held=True)


def _apply(git: Git, commit: str, onto: str) -> list[str]:
    """Leaves the result in the index, and returns the files that conflict."""
    check_out(git, onto)
    done = git.attempt("cherry-pick", "--no-commit", "--mainline=1", commit)
    conflicts = git("diff", "--name-only", "--diff-filter=U").splitlines()
    if done.returncode and not conflicts:
        raise HarnessError(f"`git cherry-pick {commit[:10]}` failed: {done.stderr.strip()}")
    return conflicts


def _changes_something(git: Git) -> bool:
    return git("write-tree") != git("rev-parse", "HEAD^{tree}")


def _files(git: Git, commit: str) -> list[str]:
    return git("diff", "--name-only", "--no-renames", "-z", f"{commit}^", commit).split("\0")[:-1]


def _holder(git: Git, commit: str, tip: str) -> str | None:
    return next((each for each in _copies(git, commit, tip) if not _is_reverted(git, each, tip)), None)


def _copies(git: Git, commit: str, tip: str) -> Iterator[str]:
    """The commit itself, one that says it was picked from it, or one that makes the same change."""
    if git.is_ancestor(commit, tip):
        yield commit
    since = f"{commit}..{tip}"
    yield from git("rev-list", "--fixed-strings", f"--grep=cherry picked from commit {commit}", since).split()
    yield from _same_change(git, f"{commit}^", commit, _files(git, commit), since)


def _is_reverted(git: Git, commit: str, tip: str) -> bool:
    since = f"{commit}..{tip}"
    return bool(
        git("rev-list", "--fixed-strings", f"--grep=This reverts commit {commit}", since)
        or next(_same_change(git, commit, f"{commit}^", _files(git, commit), since), None)
    )


def _same_change(git: Git, start: str, end: str, files: Sequence[str], within: str) -> Iterator[str]:
    """The commits that do to these files what going from `start` to `end` does, newest first."""
    wanted = git("patch-id", "--stable", given=git("diff", *_PLAIN_DIFF, start, end) + "\n").partition(" ")[0]
    for walk in ("--no-merges", "--first-parent") if wanted else ():
        log = git(
            "log", walk, "--patch", "--format=commit %H", *_PLAIN_DIFF, "--stdin", given=_revisions(within, files)
        )
        for line in git("patch-id", "--stable", given=f"{log}\n").splitlines():
            if line.startswith(wanted):
                yield line.split()[1]


def _absorber(git: Git, commit: str, tip: str) -> str | None:
    """For a pick that came squashed with other changes: the commit before which it would still have done something."""
    if not (files := _files(git, commit)):
        return None
    search = ("rev-list", "--first-parent", f"--max-count={_COMMITS_TO_SEARCH}", "--stdin")
    for candidate in git(*search, given=_revisions(f"{commit}..{tip}", files)).split():
        if (parents := git.parents(candidate)) and (_apply(git, commit, parents[0]) or _changes_something(git)):
            return candidate
    return None


def _revisions(revisions: str, files: Sequence[str]) -> str:
    """For `--stdin`: a pick that updates vendored code has too many files for a command line."""
    return "\n".join([revisions, "--", *files, ""])
