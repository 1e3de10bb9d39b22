"""Driving a subject that works in loops. "Nothing more happens" is shown by counting them."""

import contextlib
import math
import re
import time
from collections.abc import Callable, Iterator
from typing import Self

from ..model.errors import SubjectError
from ..subjects.launcher import Subject
from ..timeline.gate import Gate
from .stage import Stage

__tracebackhide__ = True

# The first may have read the cluster before the last change. Deciding to remove a node takes two. One is spare.
QUIET_LOOPS = 4

_AUDIT_POLL = 0.005
_KLOG_WARNING = re.compile(r"^[WE]\d{4} [^\]\n]*\] (.*)", re.MULTILINE)


class Looping:
    """A running subject. It loops only while one of these methods waits on it."""

    def __init__(self, stage: Stage, subject: Subject, gate: Gate) -> None:
        self._stage = stage
        self._subject = subject
        self._gate = gate
        stage.looping.append(self)

    @property
    def unfinished_work(self) -> str | None:
        return self._unfinished_work()

    @property
    def loops(self) -> int:
        """How many it has begun, counting those that the harness turned away."""
        return self._gate.arrived

    @property
    def log(self) -> str:
        return self._subject.log

    @property
    def warnings(self) -> list[str]:
        """What it logged as a warning or an error."""
        return _KLOG_WARNING.findall(self.log)

    def metric(self, name: str, **labels: str) -> float | None:
        """The sum of the series on its `/metrics` page that have these labels, or None if there is none."""
        return self._subject.metric(name, **labels)

    def http_status(self, path: str) -> int:
        return self._subject.http_get(path).status

    def loop(self, times: int = 1, *, extra_seconds: float = 0) -> Self:
        """Lets exactly this many loops run."""
        goal = self._gate.started + times
        with self._running(times, extra_seconds):
            what = f"{self._subject.title} to finish a loop"
            self._stage.wait(lambda: self._gate.finished >= goal, what, extra_seconds=extra_seconds)
        self._stage.mirror.sync()
        return self

    def pause(self, seconds: float) -> Self:
        """Lets a timer of the subject's own run out between two loops, as a long interval would."""
        self._stage.timeline.add("case", f"holds {self._subject.title} for {seconds:g} s")
        self._stage.holds_within(lambda: False, seconds)
        return self

    def release(self, loops: float = math.inf) -> None:
        """Lets loops run without waiting on them, for a cluster that a person watches."""
        self._gate.open(loops)

    def settle(self) -> Self:
        """Runs until the cluster is at rest and several loops in a row have changed nothing."""
        deadline = time.monotonic() + self._stage.settings.patience
        with self._running():
            while not self._stays_quiet():
                if time.monotonic() > deadline:
                    raise SubjectError(f"{self._subject.title} keeps changing the cluster, and does not settle")
        return self

    def wait_until(self, holds: Callable[[], object], what: str, *, extra_seconds: float = 0) -> Self:
        """Runs until something holds. For what takes a timer or comes asynchronously; otherwise, `settle`."""
        with self._running(extra_seconds=extra_seconds):
            self._stage.wait(holds, what, extra_seconds=extra_seconds)
        self._stage.mirror.sync()
        return self

    def stands_by(self, *, lease_reads: int = 5) -> bool:
        """Whether it begins no loop while the leader's lease is read this many more times."""

        def reads() -> int:
            return sum((each.verb, each.resource) == ("get", "leases") for each in self._stage.audit.requests())

        goal = reads() + lease_reads
        if not self._polled(lambda: self.loops or reads() >= goal, self._stage.settings.patience):
            raise SubjectError(f"{self._subject.title} neither loops nor looks at its lease")
        return not self.loops

    def kill(self) -> None:
        """Ends it without warning, as a crash would."""
        self._stage.check()
        self._stage.timeline.add("case", f"kills {self._subject.title}")
        self._subject.kill()

    def terminate(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self._stage.check()
        self._subject.may_exit = True
        self._stage.timeline.add("case", f"sends SIGTERM to {self._subject.title}")
        self._gate.open()
        self._subject.process.terminate()
        self._stage.wait(lambda: self._subject.process.status is not None, f"{self._subject.title} to exit")
        return self._subject.process.status or 0

    def refuses_to_start(self) -> bool:
        """Whether it exits with a failure, rather than complete a loop."""
        process = self._subject.process
        self._subject.may_exit = True
        self._gate.open()
        self._stage.wait(lambda: process.status is not None or self._gate.finished, "an exit or a first loop")
        self._gate.close()
        return bool(process.status)

    def _polled(self, holds: Callable[[], object], timeout: float) -> bool:
        """For conditions on the audit log: a subject's read changes nothing that could wake us."""
        deadline = time.monotonic() + timeout
        while not self._stage.holds_within(holds, _AUDIT_POLL):
            if time.monotonic() > deadline:
                return False
        return True

    def _prepare_first_loop(self) -> None:
        """What has to happen before the first loop is let through."""

    def _unfinished_work(self) -> str | None:
        """What the subject has begun and carries on outside its loops."""
        return None

    def _stays_quiet(self) -> bool:
        stage = self._stage
        stage.await_rest()
        if not stage.holds_within(lambda: not self._unfinished_work(), stage.settings.patience):
            raise SubjectError(f"{self._subject.title} does not finish its work: {self._unfinished_work()}")
        activity, goal = stage.activity, self._gate.started + QUIET_LOOPS
        if stage.motion():
            return False
        stage.wait(
            lambda: self._gate.finished >= goal or stage.activity != activity, f"{self._subject.title} to loop again"
        )
        stage.mirror.sync()
        return stage.activity == activity and not stage.motion()

    @contextlib.contextmanager
    def _running(self, loops: float = math.inf, extra_seconds: float = 0) -> Iterator[None]:
        self._stage.await_rest()
        if not self._gate.started:
            self._prepare_first_loop()
        self._gate.open(loops)
        try:
            self._await_first_loop(extra_seconds)
            yield
        finally:
            self._gate.close()

    def _await_first_loop(self, extra_seconds: float) -> None:
        self._expect_start(lambda: self._gate.finished, "finished", extra_seconds)
        self._subject.program.has_looped = True

    def _expect_start(self, holds: Callable[[], object], verb: str, extra_seconds: float = 0) -> None:
        program, timeout = self._subject.program, self._stage.settings.patience / 2 + extra_seconds
        if self._stage.holds_within(holds, timeout):
            return
        hang = f"{self._subject.title} hangs: it had not {verb} its first loop after {timeout:g} s"
        if not program.has_looped:
            program.hang = hang
        raise SubjectError(hang)
