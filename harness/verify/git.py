"""Git: the user's repository, which is only ever read, and a scratch copy that borrows its objects."""

import contextlib
import hashlib
import itertools
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import filelock

from ..model.errors import HarnessError, InputError
from ..model.folders import cache_folder

# Whatever the user's own configuration says.
_SCRATCH_SETTINGS = f"""
[user]
name = scalecheck
email = scalecheck@scalecheck.invalid
[core]
hooksPath = {os.devnull}
fsmonitor = false
autocrlf = false
[commit]
gpgSign = false
[log]
showSignature = false
follow = false
[rerere]
enabled = false
[gc]
auto = 0
[maintenance]
auto = false
"""


def environment() -> dict[str, str]:
    """In a hook or `rebase --exec`, GIT_DIR and its like would point every command at the user's repository."""
    kept = ("GIT_CONFIG", "GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_EXEC_PATH")
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or name.startswith(kept)}


class Git:
    """Runs git in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(self, *arguments: str, given: str | None = None) -> str:
        done = self.attempt(*arguments, given=given)
        if done.returncode:
            raise HarnessError(f"`git {arguments[0]}` failed in {self.folder}: {done.stderr.strip()[-2000:]}")
        return done.stdout.rstrip("\n")

    def attempt(self, *arguments: str, given: str | None = None) -> "subprocess.CompletedProcess[str]":
        try:
            return subprocess.run(
                self.command(*arguments),
                input=given or "",
                capture_output=True,
                errors="surrogateescape",
                env=environment(),
                check=False,
            )
        except FileNotFoundError:
            raise InputError("this form of `scalecheck verify` needs git, which is not on PATH") from None

    def command(self, *arguments: str) -> list[str]:
        return ["git", "--literal-pathspecs", "-C", str(self.folder), *arguments]

    def is_ancestor(self, commit: str, of: str) -> bool:
        return not self.attempt("merge-base", "--is-ancestor", commit, of).returncode

    def parents(self, commit: str) -> list[str]:
        return self("rev-parse", f"{commit}^@").split()


class Repository:
    """The user's repository, which is never written to."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._git = Git(folder)
        found = self._git.attempt("rev-parse", "--path-format=absolute", "--git-common-dir")
        if found.returncode:
            raise InputError(f"--repo: {folder}: {found.stderr.strip().removeprefix('fatal: ')}")
        self._home = Path(found.stdout.rstrip("\n"))

    def commit(self, name: str, option: str) -> str:
        if commit := self._find(name):
            return commit
        raise InputError(f"{option}: {self.folder} has no commit {name!r}. Does it need a `git fetch`?")

    def commits(self, name: str, option: str) -> list[str]:
        """One commit, or those of a range `A..B`, oldest first."""
        if ".." not in name:
            return [self.commit(name, option)]
        start, end = (self.commit(each, option) for each in name.split("..", 1))
        if commits := self._git("rev-list", "--reverse", "--topo-order", "--no-merges", f"{start}..{end}").split():
            return commits
        raise InputError(f"{option}: there is no commit in {name}")

    def branch(self, name: str) -> str:
        """The branch's tip. As with `git switch`, a branch that only one remote has needs no prefix."""
        if tip := self._find(f"refs/heads/{name}") or self._find(name):
            return tip
        remote = [f"{each}/{name}" for each in self._git("remote").split()]
        tips = {each: tip for each in remote if (tip := self._find(f"refs/remotes/{each}"))}
        if len(set(tips.values())) > 1:
            raise InputError(f"--branch: {name} could be {' or '.join(tips)}, which differ")
        if not tips:
            raise InputError(f"--branch: {self.folder} has no branch {name!r}. Does it need a `git fetch`?")
        return tips.popitem()[1]

    @contextlib.contextmanager
    def scratch_copy(self) -> Iterator[Git]:
        """A worktree would be entered in the user's repository, and a clone would lack its remotes' branches."""
        with _claim_folder(self._home) as folder:
            git, home = Git(folder), folder / ".git"
            git("init", "--quiet", "--template=", f"--object-format={self._git('rev-parse', '--show-object-format')}")
            (home / "objects/info/alternates").write_bytes(bytes(self._home / "objects") + b"\n")
            with (home / "config").open("a") as config:
                config.write(_SCRATCH_SETTINGS)
            if (self._home / "shallow").exists():
                shutil.copy(self._home / "shallow", home)
            # Builds often name themselves by `git describe`.
            tags = self._git("for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
            git("update-ref", "--stdin", given=tags and f"{tags}\n")
            yield git

    def _find(self, name: str) -> str:
        return self._git.attempt(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"
        ).stdout.strip()


@contextlib.contextmanager
def _claim_folder(repository: Path) -> Iterator[Path]:
    """The same path in every run that is alone, because Go's build cache is keyed by path."""
    home = cache_folder() / "checkouts"
    home.mkdir(parents=True, exist_ok=True)
    for slot in itertools.count():
        folder = home / f"{hashlib.sha256(bytes(repository)).hexdigest()[:12]}-{slot}"
        lock = filelock.FileLock(f"{folder}.lock", blocking=False)
        with contextlib.suppress(filelock.Timeout):
            lock.acquire()
            break
    try:
        shutil.rmtree(folder, ignore_errors=True)  # A killed run may have left this.
        folder.mkdir()
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()


def check_out(git: Git, commit: str) -> None:
    """Leaves nothing of an earlier build, for the result is cached by tree."""
    git("checkout", "--quiet", "--force", "--detach", commit)
    git("clean", "--quiet", "-ffdx")
    # Checking out succeeds even where it cannot read a file's content.
    if missing := git("ls-files", "--deleted").splitlines():
        raise InputError(f"--repo lacks the content of {missing[0]} at {commit[:10]}. Is it a partial clone?")
