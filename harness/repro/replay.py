"""Runs the subjects on a scenario until nothing more happens, or the same keeps happening."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

import msgspec

from ..cloud.model import Call
from ..environment.case import CaseEnvironment
from ..model.case_time import SHORT_DELAY
from ..model.component import AUTOSCALER
from ..model.units import FOREVER, seconds
from ..scenario.vertical import Vpa
from . import builds, flags, reasons, timers, vertical
from .format import Scenario
from .loader import ScenarioLoader
from .outcome import GroupOutcome, Outcome, Step
from .schedule import Schedule, is_timed

__tracebackhide__ = True

DEFAULT_TIME_LIMIT = 60.0

_VISITS_OF_AN_OSCILLATION = 3
_LINGERING_LOOPS = 2
_REFUSALS_TOLD = 2
_PODS_PER_SECOND_OF_PATIENCE = 100


def build(environment: CaseEnvironment, scenario: Scenario) -> ScenarioLoader:
    environment.waits.patience += scenario.pod_count / _PODS_PER_SECOND_OF_PATIENCE
    return ScenarioLoader(environment, timers.with_groups_delays(scenario)).build()


class Replay:
    """The autoscaler gets one loop at a time, with the cluster at rest. Between loops the clock moves on."""

    def __init__(
        self, environment: CaseEnvironment, loaded: ScenarioLoader, vpa: Vpa, own_flags: Sequence[str] = ()
    ) -> None:
        """`own_flags` are the user's, beyond those that a scenario may set."""
        self._environment, self._loaded, self._vpa = environment, loaded, vpa
        self._flags = flags.of(AUTOSCALER, loaded.scenario.flags)
        self._own_flags = own_flags
        self._schedule = Schedule(loaded.scenario) if loaded.scenario.timers == "real" else None
        self._moments: list[tuple[int, float]] = []
        """The loop and the time of each call to the cloud."""
        groups = environment.cloud.managed_groups if environment.provider.has_slow_deletions else []
        # A group's own deletion delay stays, unless it is one that has been shortened.
        longest = 0.0 if self._schedule else SHORT_DELAY
        self._slow_groups = [group for group in groups if seconds(group.faults.delete_delay) <= longest]
        self._pending, self._lingered = len(reasons.pending_pods(environment)), 0

    def run(self, time_limit: float = DEFAULT_TIME_LIMIT) -> Outcome:
        environment, program = self._environment, self._environment.subjects.programs[AUTOSCALER]
        vertical.start(environment, self._loaded, self._vpa)
        for group in self._slow_groups:
            group.set_faults(msgspec.structs.replace(group.faults, delete_delay=FOREVER))
        environment.clock.is_timed = is_timed
        given = self._flags if self._schedule else timers.with_short_timers(self._flags, program.flags, "0s")
        chosen = [*builds.not_set_by(program, given), *self._own_flags]
        autoscaler = self._loaded.cluster.autoscaler(*chosen, default_timers=True)
        driver, deadline, log_start = environment.drivers[-1], time.monotonic() + time_limit, 0
        start, seen = environment.clock.time.moved, self._events()

        def after_loop() -> bool:
            nonlocal seen, log_start
            self._let_nodes_go()
            now, calls = environment.clock.time.moved - start, environment.cloud.calls
            self._moments += [(environment.timeline.loop, now)] * (len(calls) - len(self._moments))
            if self._oscillates() or time.monotonic() > deadline:
                return True
            if has_changed := seen != (seen := self._events()):
                log_start = len(autoscaler.log)
            if self._schedule and not self._is_deleting():
                self._move_clock(self._schedule, now, has_changed, driver.hooks.unfinished_work)
            return False

        settled = driver.settle(enough=after_loop)
        environment.rest.wait()
        return self._outcome(settled=settled, log=autoscaler.log[log_start:])

    def _events(self) -> tuple[int, int]:
        """Counts what could start one of the autoscaler's timers. A group that refuses again and again is no news."""
        calls = self._environment.cloud.calls
        refusals = Counter(call.group for call in calls if call.outcome == "refused")
        repeats = sum(max(count - _REFUSALS_TOLD, 0) for count in refusals.values())
        return self._environment.recorder.news, len(calls) - repeats

    def _move_clock(self, schedule: Schedule, now: float, has_changed: bool, unfinished: Callable[[], object]) -> None:
        clock = self._environment.clock
        if has_changed or unfinished():
            schedule.note_event(now)
        if move := schedule.next_move(now, clock.time.until_next_timer):
            clock.advance(move)
            if unfinished():
                clock.await_reaction()

    def _is_deleting(self) -> bool:
        """The clock stands still meanwhile, because old releases give up on a call after five seconds."""
        names = {group.spec.name for group in self._slow_groups}
        return any(call.outcome == "held" and call.group in names for call in self._environment.cloud.calls)

    def _let_nodes_go(self) -> None:
        """A real node takes a while to go. If that keeps its pods pending, the autoscaler gets to see it."""
        environment = self._environment
        environment.rest.wait()
        pending = len(reasons.pending_pods(environment))
        if not self._is_deleting():
            self._pending = min(self._pending, pending)
        elif pending > self._pending and self._lingered < _LINGERING_LOOPS:
            self._lingered += 1
        else:
            self._lingered = 0
            for group in self._slow_groups:
                group.finish_deletions()
            environment.rest.wait()

    def _oscillates(self) -> bool:
        """Whether the groups keep coming back to the same sizes."""
        sizes = dict.fromkeys(self._environment.cloud.groups, 0)
        visits = Counter([tuple(sizes.values())])
        for call in list(self._environment.cloud.calls):
            if call.outcome == "granted":
                sizes[call.group] += _change(call)
                visits[tuple(sizes.values())] += 1
        return max(visits.values()) >= _VISITS_OF_AN_OSCILLATION

    def _outcome(self, *, settled: bool, log: str) -> Outcome:
        environment = self._environment
        groups = {
            name: GroupOutcome(group.spec.size, group.target, group.spec.min, group.spec.max)
            for name, group in environment.cloud.groups.items()
        }
        pending = reasons.pending(environment, self._loaded)
        return Outcome(
            node_groups=groups,
            pending_pods=sum(each.pods for each in pending),
            oscillates=self._oscillates(),
            settled=settled,
            steps=[
                Step(
                    loop,
                    call.group,
                    _change(call),
                    list(call.nodes),
                    call.outcome == "refused",
                    after if self._schedule else None,
                )
                for (loop, after), call in zip(self._moments, environment.cloud.calls, strict=False)
            ],
            pending=pending,
            kept_nodes=reasons.kept(environment, self._flags, log) if settled else [],
            recommendations=vertical.targets(environment),
            broken_rules=list(dict.fromkeys(environment.cloud.violations)),
        )


def _change(call: Call) -> int:
    return call.count if call.action == "increase" else -call.count
