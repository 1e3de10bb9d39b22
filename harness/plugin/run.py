"""What one pytest process keeps from case to case: its control plane, its subjects and the known defects."""

import contextlib
import functools
import os
from collections.abc import Collection, Iterator
from pathlib import Path

import pytest

from .. import backends
from ..backends.plane import ControlPlane
from ..environment.case import CaseEnvironment
from ..model.errors import HarnessError, InputError
from ..model.expectations import Expectations, shipped_files
from ..model.folders import SUITES
from ..process.supervisor import end_with_parent
from ..providers.registry import PROVIDERS
from ..session import standalone
from ..subjects.images import python_subjects
from ..subjects.program import Programs
from . import options

_RUN = pytest.StashKey["Run"]()


class Run:
    """The state that one pytest process keeps between cases."""

    def __init__(self, config: pytest.Config) -> None:
        self.settings = options.settings(config)
        self.programs = Programs(self.settings)
        self.flags_of_other_builds: Collection[str] = ()
        """`verify` sets them: a flag that only the build with the change has is not misspelt."""
        self.is_verifying = False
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
        config, given = self._config, options.value(self._config, "expectations") or ["shipped"]
        words = {"shipped": shipped_files(), "none": []}
        files = [file for each in given for file in words.get(each.lower(), [config.invocation_params.dir / each])]
        return Expectations(files, [config.invocation_params.dir, config.rootpath, SUITES], PROVIDERS)

    def prepare(self) -> None:
        try:
            _ = self.expectations
            self.programs = standalone.find_subjects(self.settings, is_verifying=self.is_verifying)
            backends.prepare(self.settings)
            if self.settings.deploy:
                python_subjects()
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        except HarnessError as error:
            pytest.exit(str(error), pytest.ExitCode.INTERNAL_ERROR)

    @contextlib.contextmanager
    def environment(self, artefacts: Path) -> Iterator[CaseEnvironment]:
        """A clean cluster for one case."""
        with contextlib.closing(
            CaseEnvironment(self._clean_plane(), self.programs, self.settings, artefacts)
        ) as environment:
            yield environment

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
        return self._running.enter_context(standalone.start_control_plane(self.settings))
