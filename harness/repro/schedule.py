"""Decides how far a replay's clock moves between two loops, so that it meets every timer and skips the rest."""

import contextlib
import math
import time
from collections.abc import Iterable
from datetime import datetime

import msgspec

from ..kube.objects import Object, has_taint, is_live, is_ready, namespace_of
from ..model.units import seconds
from ..scenario import DELETION_TAINT
from . import flags
from .format import Scenario

SCAN_INTERVAL = 10.0
# Upstream's defaults: the cool-downs, the recheck, the unneeded, unready and provisioning times, and each backoff.
_DEFAULT_TIMERS = tuple(60.0 * minutes for minutes in (3, 5, 10, 15, 20, 30))
_SYSTEM_PODS_WAIT = 3600.0
_SETTLED_NODE_AGE = 3600.0
_GRID = 30.0  # Seconds. Wake-ups that are closer than this are merged.
_LONGEST_TIMER = 7 * 24 * 3600


class Schedule:
    """A black box does not say which of its timers are running. Any event may have started any of them."""

    def __init__(self, scenario: Scenario) -> None:
        given = [flags.split(flag)[1] for flag in scenario.flags]
        options = [
            each for group in scenario.node_groups if group.options for each in msgspec.structs.astuple(group.options)
        ]
        own = set(_durations([*given, *options]))
        # A timer may start when another ends, and a backoff doubles.
        later = {length + each for length in own for each in (*own, *_DEFAULT_TIMERS[1:3])}
        self._lengths = {*_DEFAULT_TIMERS, *own, *later}
        self._wake_ups: set[float] = set()
        self._next_move: float | None = None
        if any(each.namespace == "kube-system" and each.kind != "DaemonSet" for each in scenario.workloads):
            self._wake_after(_SYSTEM_PODS_WAIT, (0, *_DEFAULT_TIMERS))
        self.note_event(0)

    def note_event(self, now: float) -> None:
        self._wake_after(now, self._lengths)
        self._next_move = SCAN_INTERVAL

    def next_move(self, now: float, until_next_delay: float) -> float | None:
        """None once nothing is left to wait for. `until_next_delay` is that of the fakes, such as a boot."""
        self._wake_ups = {each for each in self._wake_ups if each > now}
        if (move := self._next_move) is not None:
            self._next_move = None
            return move
        move = min(min(self._wake_ups, default=math.inf) - now, until_next_delay)
        if move == math.inf:
            return None
        self._next_move = 0  # Deciding to remove a node takes a second loop, but no more time.
        return move

    def _wake_after(self, now: float, lengths: Iterable[float]) -> None:
        self._wake_ups |= {math.ceil((now + length) / _GRID) * _GRID + SCAN_INTERVAL for length in lengths}


def is_timed(item: Object) -> bool:
    """Whether an autoscaler could time anything from this object. Ageing all of a large dump would take too long."""
    if item["kind"] == "Node":
        age = time.time() - datetime.fromisoformat(item["metadata"]["creationTimestamp"]).timestamp()
        return age < _SETTLED_NODE_AGE or not is_ready(item) or has_taint(item, DELETION_TAINT)
    if item["kind"] != "Pod":
        return bool(item["kind"] == "Job")
    is_daemon = any(each["kind"] == "DaemonSet" for each in item["metadata"].get("ownerReferences", ()))
    return (
        "nodeName" not in item["spec"] or not is_live(item) or (namespace_of(item) == "kube-system" and not is_daemon)
    )


def _durations(values: Iterable[object]) -> Iterable[float]:
    for value in values:
        with contextlib.suppress(ValueError):
            if isinstance(value, str) and value[-1:] in ("s", "m", "h") and 0 < seconds(value) <= _LONGEST_TIMER:
                yield seconds(value)
