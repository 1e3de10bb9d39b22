"""Starts child processes that report an early exit at once, and that never outlive us."""

import abc
import contextlib
import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ..model.redaction import redact, redact_text
from .ownership import FOLDER_PREFIX, owning
from .variables import child_environment

LOG_TAIL_LINES = 25
_LINES_SEARCHED = 200
_GO_CRASH = re.compile(r"^(?:panic|fatal error): .*", re.MULTILINE)
_PARENT_POLL = 0.2


def guardian(script: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """A shell, in a process group of its own, that runs `script` once its standard input closes.

    We hold the pipe's only other end, so the kernel closes it however we die, even by SIGKILL.
    """
    return subprocess.Popen(
        ["/bin/sh", "-c", f"trap '' HUP INT TERM; read _; {script}", "scalecheck-guardian", *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    )


@contextlib.contextmanager
def scratch_folder(undo_first: str = ":") -> Iterator[Path]:
    """A folder that only this user can enter, removed even if we are killed.

    `undo_first` is a shell script that runs just before, and gets the folder as `$1`.
    """
    folder = os.path.realpath(tempfile.mkdtemp(prefix=FOLDER_PREFIX))
    # Twice, because a child that is dying at the same moment may still write there.
    remover = guardian(f'{undo_first}; rm -rf -- "$1" || {{ sleep 1; rm -rf -- "$1"; }}', folder)
    try:
        with owning(Path(folder)):
            yield Path(folder)
    finally:
        remover.communicate()  # Unlike `with`, this waits after Ctrl-C too.


def end_with_parent(parent: int) -> None:
    """Exits soon after that parent does, and leaves the rest to the guardians. Only polling works everywhere."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_POLL)
        os._exit(1)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()


def _last_lines(text: str, count: int) -> str:
    return "\n".join(text.rstrip().rsplit("\n", count)[-count:])


class Watched(abc.ABC):
    """A program that was started, on this machine or in a pod."""

    def __init__(self, name: str, command: Sequence[str], log: Path) -> None:
        self.name = name
        self.command = shlex.join(redact(list(command)))
        """The command line for showing, without credentials."""
        self.log = log

    @property
    @abc.abstractmethod
    def status(self) -> int | None:
        """The exit status, or None while it runs."""

    @abc.abstractmethod
    def terminate(self) -> None: ...

    @abc.abstractmethod
    def kill(self) -> None: ...

    def read_log(self) -> str:
        return self.log.read_text(errors="replace")

    def log_tail(self) -> str:
        """The last lines, safe to print. A key that began before them is recognised too.

        Go prints the reason for a crash before a long stack, so that line is kept as well.
        """
        searched = redact_text(_last_lines(self.read_log(), _LINES_SEARCHED))
        tail = _last_lines(searched, LOG_TAIL_LINES)
        reason = _GO_CRASH.search(searched)
        return f"{reason[0]}\n...\n{tail}" if reason and not _GO_CRASH.search(tail) else tail

    def describe_exit(self) -> str:
        tail = self.log_tail()
        return self.ending + (f". Its log ends:\n{tail}" if tail else " and printed nothing")

    @property
    def ending(self) -> str:
        status = self.status or 0
        return f"{self.name} " + (f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}")


class Process(Watched):
    """A running program and all its descendants. Raises OSError if it cannot be started."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        log: Path,
        *,
        on_exit: Callable[[], None] = lambda: None,
        environment: Mapping[str, str] | None = None,
        folder: Path | None = None,
    ) -> None:
        super().__init__(name, command, log)
        self._status: int | None = None
        self._on_exit = on_exit
        # The child joins the guardian's group, so there is no moment at which it runs unguarded.
        self._guardian = guardian("kill -s KILL 0")
        try:
            with log.open("wb") as output:
                self._child = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    env=child_environment() if environment is None else environment,
                    cwd=folder,
                    process_group=self._guardian.pid,
                )
        except OSError:
            self._guardian.communicate()
            raise
        self.pid = self._child.pid
        self._reaper = threading.Thread(target=self._reap, name=f"reaper of {name}", daemon=True)
        self._reaper.start()

    @property
    def status(self) -> int | None:
        return self._status

    def _reap(self) -> None:
        self._status = self._child.wait()
        self._on_exit()

    def wait(self, timeout: float) -> int | None:
        """The exit status, or None if it still runs after `timeout` seconds."""
        self._reaper.join(timeout)
        return self.status

    def terminate(self) -> None:
        """Sends SIGTERM to the whole group, so that it reaches a program behind a wrapper script."""
        if self._guardian.returncode is None:
            os.killpg(self._guardian.pid, signal.SIGTERM)

    def kill(self) -> None:
        """Ends it and its descendants. Nothing that we run has state worth a graceful stop."""
        if self._guardian.returncode is None:
            os.killpg(self._guardian.pid, signal.SIGKILL)
            self._guardian.communicate()
        self._child.kill()  # It may have left the group.
        self._reaper.join()
