"""Moves the case's clock: the subjects' own timers, the objects' timestamps and the fakes' delays, all together."""

import math
import os
import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from ..backends.plane import ControlPlane
from ..kube.objects import Object
from ..model.case_time import CaseTime
from ..model.component import AUTOSCALER
from ..model.errors import MissingFeatureError
from ..model.units import seconds
from ..process import threads
from ..process.clock_offset import ClockOffset, UnmovableError
from ..process.supervisor import Process
from ..providers.cache import Cache
from ..subjects.launcher import Subject
from .loops import LoopDriver
from .rest import Rest
from .subjects import Subjects
from .waits import Waits

__tracebackhide__ = True

HARNESS_LEASE_HOLDER = "scalecheck"
"""Only a Lease with this holder is aged. Subjects renew their own."""

# Nothing is timed from these. A subject may also be held in the middle of writing one.
_TIMELESS_KINDS = {
    *("ConfigMap", "Event", "Namespace", "ServiceAccount", "VerticalPodAutoscalerCheckpoint"),
    *("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
}
_NOTICE = 0.03  # Seconds. The Python subjects notice a move within this time.
_IDLE_POLL, _IDLE_SAMPLES, _LONGEST_IDLE_WAIT = 0.002, 2, 2.0  # Seconds, a count, and seconds.


@dataclass
class _Lead:
    """How far a subject's clock has been moved for its caches since the cluster last changed."""

    seconds: float
    activity: int


class Clock:
    """`drivers` is the case's own list, which grows as subjects are started."""

    def __init__(
        self,
        time: CaseTime,
        plane: ControlPlane,
        *,
        subjects: Subjects,
        drivers: Sequence[LoopDriver],
        waits: Waits,
        rest: Rest,
        unaged_kinds: Collection[str],
    ) -> None:
        self.time = time
        self.is_timed: Callable[[Object], bool] = lambda _: True
        """Picks the objects whose timestamps are moved."""
        self.obstacle: str | None = None
        """Why no move is safe at present. A case that asks for one skips."""
        self._plane, self._subjects, self._drivers, self._waits, self._rest = plane, subjects, drivers, waits, rest
        self._unaged_kinds = {*_TIMELESS_KINDS, *unaged_kinds}
        self._offsets: dict[Subject, ClockOffset] = {}
        self._unconfirmed: dict[LoopDriver, int] = {}
        self._caches: dict[Subject, Sequence[Cache]] = {}
        self._leads: dict[Subject, _Lead] = {}

    def advance(self, length: float) -> None:
        """Raises MissingFeatureError, before anything has moved, if a running subject's clock is out of reach."""
        if self.obstacle:
            raise MissingFeatureError(f"the case moves the clock {self.obstacle}")
        self._rest.wait(with_timers=False)
        self.confirm()
        self._await_subjects()
        running = [subject for subject in self._subjects if subject.is_running]
        try:
            self._move(running, length, with_cluster=True)
        except UnmovableError as error:
            raise MissingFeatureError(
                f"the case moves the clock, and this subject's cannot be moved: {error}"
            ) from None
        self._expect_reading(running)
        for lead in self._leads.values():
            lead.activity = self._rest.activity()

    def follow_caches(self, subject: Subject, caches: Sequence[Cache]) -> None:
        """From now on these age with the subject's clock."""
        self._caches[subject] = caches

    def expire_stale_caches(self, subject: Subject, *, has_just_acted: bool) -> None:
        """Moves a held subject's clock just far enough for its next loop to see the cloud as it is.

        Nothing else moves, so no object ages and no machine's delay passes. If the subject `has_just_acted`, the timers
        that began with that are spared too: the case's next moves make up the lead before they move this subject. The
        lead is kept after any other change of the cloud or the cluster, because the timers that matter begin with that.
        """
        activity, lead = self._rest.activity(), self._leads.get(subject)
        if lead is None or lead.activity != activity:
            lead = self._leads[subject] = _Lead(0, activity)
        if length := max((cache.stale_for for cache in self._caches.get(subject, ())), default=0):
            try:
                self._move([subject], length, with_cluster=False)
            except UnmovableError as error:
                raise MissingFeatureError(
                    f"the provider's cache is out of date, and this subject's clock cannot be moved past it: {error}"
                ) from None
            self._expect_reading([subject])
            lead.seconds = lead.seconds + length if has_just_acted else 0

    def skip_sleep(self, subject: Subject, length: float) -> bool:
        """Moves the clock of a held subject alone, in place of waiting that long. Returns whether that has worked.

        It does so only while nothing is running, so a slow machine's subject gets no less time for its work.
        """
        if self.obstacle or not self.await_idle():
            return False
        try:
            self._move([subject], length, with_cluster=False)
        except UnmovableError:
            return False
        return self._offsets[subject].was_read

    def confirm(self) -> None:
        """Skips the case if a subject has made a whole loop since a move without reading the moved clock."""
        for driver, started in self._unconfirmed.copy().items():
            if not driver.subject.is_running or self._offsets[driver.subject].was_read:
                del self._unconfirmed[driver]
            elif driver.gate.finished > started:
                raise MissingFeatureError(
                    f"the case moves the clock, and {driver.subject.title} keeps its timers on one that cannot be "
                    "moved. A program that is not in Go must use CLOCK_BOOTTIME"
                )

    def await_reaction(self) -> None:
        """Gives the subjects the time to act on the timers that the last move has run out."""
        self._waits.holds_within(lambda: False, _NOTICE)
        self.await_idle()
        self._plane.mirror.sync()

    def await_idle(self) -> bool:
        """Waits until none of our threads can run, so that no request is on its way and each timer has been set."""
        pids, own, calm = threads.family(os.getpid()), threading.get_native_id(), 0
        deadline = time.monotonic() + _LONGEST_IDLE_WAIT
        while calm < _IDLE_SAMPLES and time.monotonic() < deadline:
            time.sleep(_IDLE_POLL)
            states = threads.states(pids)
            calm = 0 if any(state == threads.RUNNABLE for each, state in states.items() if each != own) else calm + 1
        return calm == _IDLE_SAMPLES

    def close(self) -> None:
        for offset in self._offsets.values():
            offset.close()

    def _move(self, subjects: Sequence[Subject], length: float, *, with_cluster: bool) -> None:
        offsets = {subject: self._offset_of(subject) for subject in subjects}
        while length > 0:
            leaders = [leader for leader in self._leaders() if leader in offsets]
            step = min(length, self.time.until_next_timer if with_cluster else length, *map(_longest_step, leaders))
            renewals = self._renewals()
            if with_cluster:
                self._move_cluster(step)
            steps = {subject: self._beyond_lead(subject, step) if with_cluster else step for subject in offsets}
            for subject, own in steps.items():
                offsets[subject].move(own)
                for cache in self._caches.get(subject, ()):
                    cache.note_move(own)
            length -= step
            if any(steps[leader] == _longest_step(leader) for leader in leaders):
                self._waits.until(lambda: self._renewals() != renewals, "a lease to be renewed")  # noqa: B023
            if leaders or length > 0:
                self.await_idle()

    def _beyond_lead(self, subject: Subject, step: float) -> float:
        """Uses up the subject's lead, and returns what is left of the step."""
        if not (lead := self._leads.get(subject)):
            return step
        made_up = min(lead.seconds, step)
        lead.seconds -= made_up
        return step - made_up

    def _await_subjects(self) -> None:
        """A move in the middle of a loop would leave it unclear on which side of the move that loop's timers began."""
        held = set()
        for driver in self._drivers:
            if driver.subject.is_running and not (driver.has_own_interval or driver.is_standing_by):
                driver.gate.allow(0)
                driver.await_hold()
                if driver.can_be_held and not driver.hooks.unfinished_work():
                    held.add(driver.subject)
        others = [subject for subject in self._subjects if subject.is_running and subject not in held]
        for subject in others:
            # Until then a wrapper script may not have started the real program.
            if subject not in self._offsets and not self._waits.poll(lambda: self._subjects.has_called_api(subject)):  # noqa: B023
                raise self._waits.timeout(f"{subject.title} to call the API server")
        if others:
            self.await_idle()

    def _offset_of(self, subject: Subject) -> ClockOffset:
        if subject not in self._offsets:
            if not isinstance(subject.process, Process):
                raise UnmovableError("it runs in a pod")
            self._offsets[subject] = ClockOffset(subject.process.pid)
        return self._offsets[subject]

    def _expect_reading(self, subjects: Collection[Subject]) -> None:
        for driver in self._drivers:
            if driver.subject in subjects and driver.subject in self._offsets:
                self._unconfirmed.setdefault(driver, driver.gate.started)

    def _move_cluster(self, step: float) -> None:
        # Timestamps have whole seconds, so fractions are carried over to later moves.
        if whole := math.floor(self.time.moved + step) - math.floor(self.time.moved):
            for item in filter(self._is_aged, self._plane.made_by_case()):
                self._plane.etcd_writer.age(item, whole)
        self.time.move(step)
        self._rest.wait(with_timers=False)

    def _is_aged(self, item: Object) -> bool:
        if item["kind"] == "Lease":
            return bool(item.get("spec", {}).get("holderIdentity") == HARNESS_LEASE_HOLDER)
        return item["kind"] not in self._unaged_kinds and self.is_timed(item)

    def _leaders(self) -> list[Subject]:
        """Go subjects that hold a lease. They time its renewal on the clock that is moved, and exit if it is late."""
        standing_by = {driver.subject for driver in self._drivers if driver.is_standing_by}
        return [
            subject
            for subject, offset in self._offsets.items()
            if subject.is_running and offset.is_go and _elects(subject) and subject not in standing_by
        ]

    def _renewals(self) -> list[str]:
        self._plane.mirror.sync()
        leases = (item for item in self._plane.made_by_case() if item["kind"] == "Lease" and not self._is_aged(item))
        return [lease["metadata"]["resourceVersion"] for lease in leases]


def _elects(subject: Subject) -> bool:
    default = str(subject.program.component == AUTOSCALER)
    return subject.flags.get("leader-elect", default).lower() in ("true", "t", "1")


def _longest_step(leader: Subject) -> float:
    """A renewal that is on its way may span two steps, and must still be in time."""
    return seconds(leader.flags.get("leader-elect-renew-deadline", "10s")) / 2.5
