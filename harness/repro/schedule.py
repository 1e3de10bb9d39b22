"""Picks the loops of a replay in which the autoscaler could act, so that the others can be skipped.

A black box does not say which of its timers are running. So every change is taken to start every timer that it could
start, and a timer is passed over only while the cluster gives it nothing to act on.
"""

import contextlib
import heapq
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import msgspec

from ..model.shape import Faults
from ..model.units import seconds
from . import capacity
from .format import Scenario

DEFAULT_SCAN_INTERVAL = 10
EARLY = 40
"""Seconds. A comparison also looks this long before each timer, to see one that a build has made shorter."""

_SYSTEM_PODS = "blocking-system-pod-distruption-timeout"
_DEFAULT_MINUTES = {
    "initial-node-group-backoff-duration": 5,
    "max-node-group-backoff-duration": 30,
    "max-node-provision-time": 15,
    "max-node-startup-time": 15,
    "scale-down-delay-after-add": 10,
    "scale-down-delay-after-delete": 0,
    "scale-down-delay-after-failure": 3,
    "scale-down-unneeded-time": 10,
    "scale-down-unready-time": 20,
    "unremovable-node-recheck-timeout": 5,
    _SYSTEM_PODS: 60,
}
_NO_DECISION_WAITS_ON = ("scan-interval", "node-delete-delay-after-taint", "max-pod-eviction-time")
_LAST_LOOKS = (30 * 60, 60 * 60)  # For a build whose timers are longer than it is known to have.
_YOUNG_POD_WAITS = (2, 30)
_REQUEST_WAITS = (60, 600)  # The first retry of a provisioning request, and how long it books its nodes.
_MOST_GAIN = 0.72  # Of a scan interval, over the longest timer.
_LONGEST_TIMER = 7 * 24 * 3600

Kind = Literal["growth", "removal"]


@dataclass(frozen=True)
class Situation:
    """The cluster after a loop."""

    clock: float
    """Seconds on the autoscaler's own clock."""
    has_changed: bool
    """Since the loop before, for whatever reason."""
    has_acted: bool
    """Whether the loop itself changed anything, or left work unfinished."""
    may_go_on: bool
    """Whether the very next loop could do more."""
    calls: list[tuple[str, str]]
    """The action and the group of each request that the loop made."""
    is_growing: bool
    is_in_trouble: bool
    """Whether a drain is stuck."""
    removable: Mapping[str, bool]


class Schedule:
    """Times are whole seconds of the replay, and multiples of the scan interval."""

    def __init__(self, scenario: Scenario, flags: Mapping[str, str], *, looks_early: bool = False) -> None:
        self.interval = max(round(next(_durations([flags.get("scan-interval")]), DEFAULT_SCAN_INTERVAL)), 1)
        options = [msgspec.structs.asdict(group.options) for group in scenario.node_groups if group.options]
        shares = [value for name, value in flags.items() if name.endswith("utilization-threshold")]
        shares += [value for own in options for name, value in own.items() if name.endswith("threshold") and value]
        removes = flags.get("scale-down-enabled", "true").lower() not in ("false", "f", "0")
        self.threshold = max([0.5, *_numbers(shares)]) if removes else -1
        """No node that is fuller than this can be removed."""
        self._given = {name: 60.0 * minutes for name, minutes in _DEFAULT_MINUTES.items()}
        self._given |= {name: length for name, value in flags.items() for length in _durations([value])}
        self._own = {
            *(self._given[name] for name in self._given.keys() - {*_DEFAULT_MINUTES, *_NO_DECISION_WAITS_ON}),
            *_durations(value for own in options for value in own.values()),
            *_durations(scenario.pod_delays),
            *(_YOUNG_POD_WAITS if delays_pods(scenario, flags) else ()),
            *(_REQUEST_WAITS if scenario.of_kind("ProvisioningRequest") else ()),
        } - {0}
        longest = max([*self._own, *(length for name, length in self._given.items() if name != _SYSTEM_PODS)])
        self.pace = 1 + _MOST_GAIN * min(self.interval, DEFAULT_SCAN_INTERVAL) / max(longest, _LAST_LOOKS[0])
        """The autoscaler's clock gains a little on the replay's, as a real loop takes a moment too.

        Otherwise a timer of ten minutes would end just as the 60th loop begins, and chance would decide which is first.
        """
        self._has_system_pods = any(w.namespace == "kube-system" and w.kind != "DaemonSet" for w in scenario.workloads)
        self.is_in_trouble = _has_faults(scenario)
        self.acts_without_pods = capacity.any_for_the_autoscaler(scenario.objects)
        self._leads = (0, EARLY) if looks_early else (0,)
        self._timers: dict[Kind, list[int]] = {"growth": [], "removal": []}
        self._latest: dict[object, list[int]] = {}
        """The ends of the timers that each new start replaces."""
        self._rechecks: dict[str, int] = {}
        self._changed_at, self._follows_action = 0.0, False

    def tick_of(self, second: float) -> int:
        return math.ceil(round(second / self.interval, 6)) * self.interval

    def next_loop(self, now: int, situation: Situation, next_input: float) -> float:
        """Infinite if nothing is left to wait for. `next_input` is when the load or a fake next changes something."""
        self.is_in_trouble |= situation.is_in_trouble
        is_first_recheck = self._follow_rechecks(now, situation)
        if situation.has_changed:
            self._changed_at = situation.clock
        # A machine that never comes is first missed in the loop after its order.
        if situation.has_changed or is_first_recheck or (self._follows_action and self.is_in_trouble):
            self._start_timers(situation)
        self._follows_action = situation.has_acted
        due = min(next_input, now + self.interval if situation.may_go_on else math.inf, *self._due(now, situation))
        rechecks = [tick for name, tick in self._rechecks.items() if name in situation.removable]
        if due == math.inf:
            # A node that has been checked since the last change would be kept again, and nothing else is to come.
            last = self._end_of(self._changed_at, self._given["unremovable-node-recheck-timeout"])
            rechecks = [tick for tick in rechecks if tick <= last]
        return min([due, *rechecks])

    def _follow_rechecks(self, now: int, situation: Situation) -> bool:
        """A node that cannot be drained is left alone for a while, again and again. Skipping must keep that rhythm."""
        timeout = self._given["unremovable-node-recheck-timeout"]
        was_due = any(tick <= now for tick in self._rechecks.values())
        self._rechecks = {name: tick for name, tick in self._rechecks.items() if tick > now}
        for name, is_unneeded in situation.removable.items():
            if timeout and not is_unneeded:
                self._rechecks.setdefault(name, self._end_of(situation.clock, timeout))
        return was_due and now <= self._end_of(self._changed_at, timeout)

    def _start_timers(self, situation: Situation) -> None:
        given, clock = self._given, situation.clock
        growth, removal = {*self._own}, {given["scale-down-unneeded-time"], *self._own}
        if self.is_in_trouble:
            growth |= {given["max-node-provision-time"], given["max-node-startup-time"], *self._backoffs()}
            removal |= {given["scale-down-unready-time"], given["scale-down-delay-after-failure"]}
        if self._has_system_pods:
            # The pods that a scenario starts with have an age already, and rechecks find the moment for those.
            removal.add(given[_SYSTEM_PODS])
        for end in self._ends(clock, growth):
            heapq.heappush(self._timers["growth"], end)
        for end in self._ends(clock, removal):
            heapq.heappush(self._timers["removal"], end)
        for action, group in situation.calls:
            after = "scale-down-delay-after-add" if action == "increase" else "scale-down-delay-after-delete"
            self._latest[action, group] = self._ends(clock, [given[after]])
        if situation.has_changed:
            looks = (given["max-node-provision-time"], *_LAST_LOOKS)
            self._latest["change"] = [self._end_of(clock, length) for length in looks]

    def _due(self, now: int, situation: Situation) -> Iterator[float]:
        """The next end of each kind of timer that has something to act on."""
        matters = {"growth": situation.is_growing or self.acts_without_pods, "removal": bool(situation.removable)}
        for kind, ends in self._timers.items():
            # A backoff goes on while no pod is pending. The other timers end with their cause.
            if not (matters[kind] or self.is_in_trouble):
                ends.clear()
            while ends and ends[0] <= now:
                heapq.heappop(ends)
            if ends and matters[kind]:
                yield ends[0]
        for key, ends in self._latest.items():
            if matters["removal"] or (key == "change" and matters["growth"]):
                yield from (end for end in ends if end > now)

    def _backoffs(self) -> Iterator[float]:
        length, longest = (
            self._given["initial-node-group-backoff-duration"],
            self._given["max-node-group-backoff-duration"],
        )
        while 0 < length < longest:
            yield length
            length *= 2
        yield from (longest, self._given["initial-node-group-backoff-duration"])

    def _ends(self, clock: float, lengths: Iterable[float]) -> list[int]:
        return [self._end_of(clock, length - lead) for length in lengths for lead in self._leads if length >= lead]

    def _end_of(self, clock: float, length: float) -> int:
        """The first loop that is sure to find that a timer has run out, if it began no later than `clock`."""
        return self.tick_of((clock + length + 0.001) / self.pace)


def delays_pods(scenario: Scenario, flags: Mapping[str, str]) -> bool:
    """Whether the age of a pending pod matters beyond its first seconds."""
    return any(_durations([flags.get("new-pod-scale-up-delay"), *scenario.pod_delays]))


def _has_faults(scenario: Scenario) -> bool:
    sound = [msgspec.structs.replace(group.faults, boot_delay="0s") == Faults() for group in scenario.node_groups]
    is_slow = any(seconds(group.faults.boot_delay) > 120 for group in scenario.node_groups)
    has_deadlines = any(group.options for group in scenario.node_groups) or any(
        "provision" in f for f in scenario.flags
    )
    return bool(scenario.events or scenario.nodes or is_slow or has_deadlines or not all(sound))


def _durations(values: Iterable[object]) -> Iterator[float]:
    for value in values:
        with contextlib.suppress(ValueError):
            if isinstance(value, str) and value[-1:] in ("s", "m", "h") and seconds(value) <= _LONGEST_TIMER:
                yield seconds(value)


def _numbers(values: Iterable[str | float]) -> Iterator[float]:
    for value in values:
        with contextlib.suppress(ValueError):
            yield float(value)
