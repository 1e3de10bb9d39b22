"""Cases that come with a pick, which the user need not have checked out."""

import os
import shutil
from pathlib import Path, PurePosixPath

from ..model.folders import SUITES
from .git import Git, check_out

_ROOM = ".git/scalecheck-cases"
"""In the scratch copy, where checking out leaves it alone."""


def shorten(case: str) -> str:
    """A case's id as the user would write it."""
    return case.rpartition(f"/{_ROOM}/")[2].removeprefix(f"{Path.cwd()}/")


def locate(selector: str, git: Git, commit: str) -> str:
    """A path that is neither on disk nor in the shipped suites is looked up in the commit."""
    room = git.folder / _ROOM
    file, colons, name = selector.partition("::")
    path = PurePosixPath(file)
    if os.path.lexists(file) or os.path.lexists(SUITES / file) or path.is_absolute() or ".." in path.parts:
        return selector
    if git.attempt("cat-file", "-e", f"{commit}:{path}").returncode:
        return selector
    check_out(git, commit)
    # With its whole folder, for the conftest.py and the data that it may need.
    folder = path if (git.folder / path).is_dir() else path.parent
    if not (room / path).exists():
        ignored = shutil.ignore_patterns(".git")
        shutil.copytree(git.folder / folder, room / folder, ignore=ignored, dirs_exist_ok=True)
    return f"{room / path}{colons}{name}"
