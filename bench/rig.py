"""A control plane on which our subjects and upstream's take turns, and the clocks that time them."""

import contextlib
import dataclasses
import math
import re
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from harness import backends
from harness.environment.case import CaseEnvironment
from harness.environment.loops import LoopDriver
from harness.model.component import Component
from harness.model.settings import Settings
from harness.pacing.gate import Gate
from harness.process.supervisor import Process, scratch_folder
from harness.subjects.launcher import Subject
from harness.subjects.program import Programs

OURS, UPSTREAM = "ours", "upstream"
QUIET_LOG = "--v=1"

_STILLNESS = 0.2


class Lap(NamedTuple):
    seconds: float
    in_fakes: float
    """The processor time that the fake cloud or the fake metrics API took to answer."""


class Stopwatch:
    """A lap runs from one loop's admission to the next one's arrival, so it is the same for any subject."""

    def __init__(self, gate: Gate) -> None:
        self.laps: list[Lap] = []
        self.first_arrival = 0.0
        self._began: Lap | None = None
        gate.on_arrival.append(self._stop)
        gate.on_admission.append(self._start)

    def _start(self) -> None:
        self._began = _clocks()

    def _stop(self) -> None:
        now = _clocks()
        self.first_arrival = self.first_arrival or now.seconds
        if self._began:
            self.laps.append(Lap(now.seconds - self._began.seconds, now.in_fakes - self._began.in_fakes))
        self._began = None


def _clocks() -> Lap:
    """gRPC works in threads that Python cannot list, so the fakes get all the time that no known bystander took."""
    bystanders = [each.ident for each in threading.enumerate() if each.name in ("MainThread", "mirror") and each.ident]
    idle = sum(time.clock_gettime(time.pthread_getcpuclockid(each)) for each in bystanders)
    return Lap(time.perf_counter(), time.process_time() - idle)


class TimedEnvironment(CaseEnvironment):
    stopwatch: Stopwatch
    """That of the latest subject."""

    def drive(self, subject: Subject, gate: Gate) -> LoopDriver:
        self.stopwatch = Stopwatch(gate)
        return super().drive(subject, gate)

    @property
    def latest(self) -> Subject:
        return list(self.subjects)[-1]

    @property
    def pid(self) -> int:
        process = self.latest.process
        assert isinstance(process, Process)
        return process.pid

    def peak_mebibytes(self) -> float:
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{self.pid}/status").read_text())
        assert peak
        return int(peak[1]) / 1024

    def await_idle_machine(self) -> None:
        """Filling caches, the subject's or the control plane's, is no part of a loop."""
        before, used = -math.inf, _used_by_children()
        while used - before > _STILLNESS / 4:
            self.waits.check()
            time.sleep(_STILLNESS)
            before, used = used, _used_by_children()


def _used_by_children() -> float:
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


class Rig:
    def __init__(self, settings: Settings, repeats: int) -> None:
        self.repeats = repeats
        self.settings = dataclasses.replace(settings, commands={})
        self._given = settings.commands
        self._programs = {OURS: Programs(self.settings), UPSTREAM: Programs(settings)}

    @contextlib.contextmanager
    def environment(self) -> Iterator[TimedEnvironment]:
        """On a control plane of its own, so that no figure pays for the garbage of another."""
        with (
            scratch_folder() as logs,
            backends.start(self.settings) as plane,
            contextlib.closing(TimedEnvironment(plane, self._programs[OURS], self.settings, logs)) as environment,
        ):
            yield environment

    def command_of(self, component: Component) -> str | None:
        """Upstream's, if it was given."""
        return self._given.get(component.name)

    def sides(self, environment: CaseEnvironment, component: Component) -> Iterator[str]:
        """Each in turn becomes what the environment launches. Upstream takes part if it was given."""
        for side in (OURS, UPSTREAM) if component.name in self._given else (OURS,):
            environment.subjects.programs = self._programs[side]
            yield side
