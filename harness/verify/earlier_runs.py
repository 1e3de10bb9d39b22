"""Keeps the outcomes of shipped cases from one verification to the next, for builds that have not changed.

Only a pass or a skip is kept, and only a case's first run is spared. So whatever decides a verdict is run again.
"""

import contextlib
import functools
import hashlib
import importlib.metadata
import os
import platform
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from ..model.component import COMPONENTS
from ..model.folders import CLUSTERS, SUBJECTS, SUITES, cache_folder
from ..model.outcome import Outcome
from ..process.variables import INHERITED
from ..report.evidence import digest
from ..report.folder import Evidence
from ..subjects.program import flag_values
from .findings import Build

_SECONDS_KEPT_UNUSED = 14 * 24 * 3600
_WORTH_KEEPING = {Outcome.PASSED, Outcome.SKIPPED}
_NAMING_PROGRAMS = {"kind-image", *(each.name + suffix for each in COMPONENTS for suffix in ("", "-image"))}
"""A wrapper script or a tag can come to stand for another program, and nothing would show it."""


def cache_of(name: str) -> Path:
    """A folder of the cache, less the entries that have long been unused."""
    (folder := cache_folder() / name).mkdir(parents=True, exist_ok=True)
    for entry in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            if entry.stat().st_mtime < time.time() - _SECONDS_KEPT_UNUSED:
                shutil.rmtree(entry, ignore_errors=True)
    return folder


class EarlierRuns:
    """`options` are those that go to pytest."""

    def __init__(self, options: Sequence[str]) -> None:
        self._options = options
        self._flags = [(name.removeprefix("scalecheck-"), value) for name, value in flag_values(options)]
        self._folders: dict[str, Path] = {}

    def find(self, build: Build, case: str) -> list[Evidence] | None:
        if path := self._path(build, case):
            with contextlib.suppress(OSError, msgspec.DecodeError):
                return msgspec.json.decode(path.read_bytes(), type=list[Evidence])
        return None

    def keep(self, build: Build, case: str, runs: list[Evidence]) -> None:
        """Any other outcome, or none, wipes out the one that was kept."""
        if not (path := self._path(build, case)):
            return
        if runs and {each.case.outcome for each in runs} <= _WORTH_KEEPING:
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
                draft.write(msgspec.json.encode(runs))
            Path(draft.name).replace(path)
        else:
            path.unlink(missing_ok=True)

    def _path(self, build: Build, case: str) -> Path | None:
        """None for a ready build or a user's own case, of which nobody knows all that they depend on."""
        if not build.tree or Path(case).is_absolute() or any(name in _NAMING_PROGRAMS for name, _ in self._flags):
            return None
        if build.command not in self._folders:
            # A program that is built anew, perhaps by another compiler, has another time of change.
            facts = [build.tree, build.command, *_stamps(build.command.strip("'")), *self._circumstances]
            self._folders[build.command] = folder = cache_of("outcomes") / _hashed(facts)
            folder.mkdir(exist_ok=True)
            os.utime(folder)
        return self._folders[build.command] / _hashed(case)

    @functools.cached_property
    def _circumstances(self) -> list[object]:
        packages = Path(__file__).parents[1], SUITES, CLUSTERS, SUBJECTS
        files = sorted(each for root in packages for each in root.rglob("*.*") if each.suffix != ".pyc")
        variables = [*INHERITED, "PYTEST_ADDOPTS", *(value for name, value in self._flags if name == "pass-env")]
        return [
            digest([each for each in files if each.is_file()]),
            sorted(f"{each.name} {each.version}" for each in importlib.metadata.distributions()),
            [platform.platform(), platform.python_version(), *map(os.environ.get, variables)],
            [*self._options, *(stamp for _, value in self._flags for stamp in _stamps(value))],
        ]


def _stamps(name: str) -> Iterator[tuple[str, int, int]]:
    """The size and the time of change of a file, or of the files in a folder."""
    with contextlib.suppress(OSError):
        for path in sorted(Path(name).iterdir()) if Path(name).is_dir() else [Path(name)]:
            yield path.name, path.stat().st_size, path.stat().st_mtime_ns


def _hashed(facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]
