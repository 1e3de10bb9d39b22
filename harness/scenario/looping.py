"""A case's handle on a subject that works in loops."""

import math
import re
from collections.abc import Callable
from typing import Self

from ..environment.case import CaseEnvironment
from ..environment.loops import LoopDriver
from ..model.errors import CaseError, MissingFeatureError, SubjectError
from ..model.units import duration_text, finite_seconds

__tracebackhide__ = True

_KLOG_WARNING = re.compile(r"^[WE]\d{4} [^\]\n]*\] (.*)", re.MULTILINE)


class Looping:
    """A running subject. It loops only while one of these methods waits on it."""

    def __init__(self, environment: CaseEnvironment, driver: LoopDriver) -> None:
        self._environment, self._driver = environment, driver
        self._subject, self._gate = driver.subject, driver.gate

    @property
    def loops(self) -> int:
        """How many loops it has begun, counting those that the harness turned away."""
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
        self._driver.loop(times, extra_seconds)
        return self

    def settle(self) -> Self:
        """Runs until the cluster is at rest and several loops in a row have changed nothing."""
        self._driver.settle()
        return self

    def wait_until(self, holds: Callable[[], object], what: str, *, extra_seconds: float = 0) -> Self:
        """Runs until something holds, for what comes asynchronously. Otherwise use `settle`."""
        self._driver.until(holds, what, extra_seconds)
        return self

    def run_for(self, duration: str, *, every: str = "10s") -> Self:
        """Lets this much time pass, with a loop at the start, after `every` so long, and at the end."""
        self._environment.timeline.add("case", f"runs {self._subject.title} for {duration}")
        self._alternate(lambda: False, finite_seconds(duration), finite_seconds(every))
        return self

    def run_until(self, holds: Callable[[], object], what: str, *, within: str, every: str = "10s") -> Self:
        """Alternates loops and moves of the clock until something holds. The case fails if it takes too long."""
        if self._alternate(holds, finite_seconds(within), finite_seconds(every)):
            return self
        # On a slow machine the subject may not have reacted to the last move yet.
        if self._driver.has_own_interval:
            self._environment.waits.until(holds, f"{what}, after {within}")
            return self
        return self.wait_until(holds, f"{what}, after {within}")

    def pause(self, seconds: float) -> Self:
        """Lets this long pass between two loops: by moving the clock or, where that is impossible, by waiting."""
        self._environment.timeline.add("case", f"holds {self._subject.title} for {duration_text(seconds)}")
        try:
            self._environment.clock.advance(seconds)
        except MissingFeatureError:
            self._environment.waits.holds_within(lambda: False, seconds)
        return self

    def release(self, loops: float = math.inf) -> None:
        """Lets loops run without waiting on them, for a cluster that a person watches."""
        self._driver.was_observed = True
        self._gate.allow(loops)

    def stands_by(self, *, lease_reads: int = 5) -> bool:
        """Whether it begins no loop while the leader's lease is read this many more times."""

        def reads() -> int:
            return sum((each.verb, each.resource) == ("get", "leases") for each in self._environment.audit.requests())

        goal, self._driver.was_observed = reads() + lease_reads, True
        if not self._environment.waits.poll(lambda: self.loops or reads() >= goal):
            raise SubjectError(f"{self._subject.title} neither loops nor looks at its lease")
        self._driver.is_standing_by = not self.loops
        return not self.loops

    def kill(self) -> None:
        """Ends it without warning, as a crash would."""
        self._environment.waits.check()
        self._environment.timeline.add("case", f"kills {self._subject.title}")
        self._subject.kill()

    def terminate(self) -> int:
        """Sends SIGTERM, and returns the exit status."""
        self._environment.waits.check()
        self._subject.may_exit = True
        self._environment.timeline.add("case", f"sends SIGTERM to {self._subject.title}")
        self.release()
        self._subject.process.terminate()
        self._environment.waits.until(lambda: not self._subject.is_running, f"{self._subject.title} to exit")
        return self._subject.process.status or 0

    def refuses_to_start(self) -> bool:
        """Whether it exits with a failure, rather than complete a loop."""
        subject = self._subject
        subject.may_exit = True
        self.release()
        self._environment.waits.until(lambda: not subject.is_running or self._gate.finished, "an exit or a first loop")
        self._gate.allow(0)
        subject.may_exit = not subject.is_running
        return bool(subject.process.status)

    def _alternate(self, holds: Callable[[], object], length: float, every: float) -> bool:
        if not every:
            raise CaseError("`every` must be longer than 0s")
        while True:
            self._react()
            if holds():
                return True
            if length <= 0:
                return False
            self._environment.clock.advance(min(every, length))
            length -= every

    def _react(self) -> None:
        if not self._driver.has_own_interval:
            self._driver.loop(1)
            return
        self.release()
        self._environment.clock.await_reaction()
