"""Log lines in klog's shape, on standard error: `W0101 07:00:00.000000 pid file:line] text`."""

import os
import sys
from datetime import UTC, datetime
from typing import NoReturn, TextIO

from . import clock

_verbosity = 0
_file: TextIO | None = None
_also_to_stderr = True


def set_verbosity(level: int) -> None:
    global _verbosity
    _verbosity = level


def divert(path: str, *, also_to_stderr: bool) -> None:
    """From now on lines are appended to the file. Errors always go to standard error too. Raises `OSError`."""
    global _file, _also_to_stderr
    _file, _also_to_stderr = open(path, "a", encoding="utf-8"), also_to_stderr  # noqa: PTH123, SIM115 - it stays open


def info(text: str, *, v: int = 0) -> None:
    """Written when `--v` is at least `v`."""
    if v <= _verbosity:
        _write("I", text)


def warning(text: str) -> None:
    _write("W", text)


def error(text: str) -> None:
    _write("E", text)


def exception(text: str) -> None:
    """An error with the traceback being handled: for faults in this program, not in its surroundings."""
    import traceback

    _write("E", f"{text}\n{traceback.format_exc().rstrip()}")


def fatal(text: str) -> NoReturn:
    """End the process at once, from any thread, with klog's exit status."""
    _write("F", text)
    os._exit(255)


def _write(severity: str, text: str) -> None:
    caller = sys._getframe(2)
    moment = datetime.fromtimestamp(clock.wall(), UTC).astimezone().strftime("%m%d %H:%M:%S.%f")
    place = f"{caller.f_code.co_filename.rpartition('/')[2]}:{caller.f_lineno}"
    line = f"{severity}{moment} {os.getpid():7d} {place}] {text}\n"
    for stream in filter(None, (_file, sys.stderr if _also_to_stderr or severity in "EF" else None)):
        stream.write(line)
        stream.flush()
