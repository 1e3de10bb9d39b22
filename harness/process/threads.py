"""What Linux says about the threads of our processes. Elsewhere there seem to be none."""

import contextlib
import os
from collections.abc import Iterable, Iterator

import psutil

RUNNABLE, STOPPED = "R", "T"


def family(pid: int) -> list[int]:
    """A process and all its descendants, or nothing if it has ended."""
    with contextlib.suppress(psutil.Error):
        return [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    return []


def states(pids: Iterable[int]) -> dict[int, str]:
    """The letter for the state of each thread."""
    return {thread: text.rpartition(b") ")[2][:1].decode() for thread, text in _read(pids, "stat")}


def seconds_run_and_waited(pids: Iterable[int]) -> dict[int, tuple[float, float]]:
    """For each thread, how long it has had a processor, and how long it has queued for one."""
    fields = ((thread, text.split()) for thread, text in _read(pids, "schedstat"))
    return {thread: (int(run) / 1e9, int(waited) / 1e9) for thread, (run, waited, _) in fields}


def _read(pids: Iterable[int], name: str) -> Iterator[tuple[int, bytes]]:
    # Any thread may end meanwhile. This is read hundreds of times for a move of the clock, so it avoids pathlib.
    for pid in pids:
        with contextlib.suppress(OSError):
            for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
                with contextlib.suppress(OSError), open(f"/proc/{pid}/task/{thread}/{name}", "rb", 0) as file:  # noqa: PTH123
                    if text := file.read(512):
                        yield int(thread), text
