"""Tells a live run's scratch folder from a dead one's, by a lock that the kernel drops however its holder ends."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

FOLDER_PREFIX = "scalecheck-"
CHILD_MARK = "SCALECHECK_CHILD"
"""A variable in the environment of every program that we start."""

_LOCK = "scalecheck-owner.lock"


@contextlib.contextmanager
def owning(folder: Path) -> Iterator[None]:
    unlocked = folder / f"{_LOCK}.new"
    with unlocked.open("wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        unlocked.rename(folder / _LOCK)  # This order ensures that no other run sees the file unlocked.
        yield


def is_ours(folder: Path) -> bool:
    return os.access(folder / _LOCK, os.R_OK)


def is_abandoned(folder: Path) -> bool:
    """Whether the run that made this folder has ended. Another user's is taken to be alive."""
    try:
        with (folder / _LOCK).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return True
