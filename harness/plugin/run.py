"""What one pytest process keeps from case to case: its control plane, its subjects and the known defects."""

import contextlib
import functools
import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from .. import backends
from ..backends.plane import ControlPlane
from ..model.component import COMPONENTS
from ..model.errors import HarnessError, InputError
from ..model.expectations import Expectations
from ..model.folders import SUITES
from ..process.supervisor import end_with_parent
from ..scenario.stage import Stage
from ..subjects.images import python_subjects
from ..subjects.program import Programs
from . import options

_RUN = pytest.StashKey["Run"]()


class Run:
    def __init__(self, config: pytest.Config) -> None:
        self.settings = options.settings(config)
        self.programs = Programs(self.settings)
        self._config = config
        self._plane: ControlPlane | None = None
        self._start_failure: HarnessError | None = None
        self._running = contextlib.ExitStack()
        config.add_cleanup(self._running.close)
        # A worker would outlive a killed controller by 5 to 15 s, and so would its cluster.
        if getattr(config, "workerinput", {}).get(options.CONTROLLER_PID) == os.getppid():
            end_with_parent(os.getppid())

    @classmethod
    def of(cls, config: pytest.Config) -> "Run":
        if _RUN not in config.stash:
            config.stash[_RUN] = cls(config)
        return config.stash[_RUN]

    @functools.cached_property
    def expectations(self) -> Expectations:
        given: list[str] | None = self._config.option.expectations
        shipped = sorted((SUITES / "expectations").glob("*.yaml"))
        return Expectations(shipped if given is None else [Path(file) for file in given if file.lower() != "none"])

    def prepare(self) -> None:
        try:
            self.settings.check()
            _ = self.expectations
            for component in COMPONENTS:
                if component.name in {*self.settings.commands, *self.settings.images}:
                    _ = self.programs[component]
            backends.prepare(self.settings)
            if self.settings.deploy:
                python_subjects()
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        except HarnessError as error:
            pytest.exit(str(error), pytest.ExitCode.INTERNAL_ERROR)

    @contextlib.contextmanager
    def stage(self, artefacts: Path) -> Iterator[Stage]:
        """A clean cluster for one case."""
        with contextlib.closing(Stage(self._clean_plane(), self.programs, self.settings, artefacts)) as stage:
            yield stage

    def _clean_plane(self) -> ControlPlane:
        if self._plane:
            try:
                self._plane.check()
                self._plane.clean()
                return self._plane
            except HarnessError:
                # If a case was running when it broke, that case has reported it.
                self._plane = None
                self._running.close()
        if self._start_failure:
            raise HarnessError("the control plane failed to start, as the first error shows")
        try:
            self._plane = self._start()
        except HarnessError as error:
            self._start_failure = error
            raise
        return self._plane

    def _start(self) -> ControlPlane:
        capture = self._config.pluginmanager.getplugin("capturemanager")
        with capture.global_and_fixture_disabled() if capture else contextlib.nullcontext():
            backends.prepare(self.settings)
        return self._running.enter_context(backends.start(self.settings))
