"""Shortens the waits that only put off what happens anyway."""

import math

import msgspec

from ..model.shape import GroupOptions, NodeGroup
from ..model.units import seconds
from . import flags
from .format import Scenario
from .notes import Notes

_LONGEST_FAULT = "1s"
_EVICTION_TIME = "--max-pod-eviction-time=15s"  # Time for one retry of upstream's.
_BEFORE_A_REMOVAL = ("scale-down-unneeded-time", "scale-down-unready-time", "scale-down-delay-after-add")


SHORTENED = (*flags.TIMERS, "max-pod-eviction-time")


def _short_flags(removal_delay: str) -> list[str]:
    timers = [f"--{name}={removal_delay if name in _BEFORE_A_REMOVAL else '0s'}" for name in flags.TIMERS]
    return [*timers, _EVICTION_TIME]


def with_short_timers(given: list[str], known: frozenset[str], removal_delay: str) -> list[str]:
    """`known` has the flags of the autoscaler at hand: a timer that it lacks needs no shortening."""
    short = {name: flag for flag in _short_flags(removal_delay) if (name := flags.split(flag)[0]) in known}
    return [*(flag for flag in given if flags.split(flag)[0] not in short), *short.values()]


def note_shortening(scenario: Scenario, notes: Notes) -> None:
    if replaced := [flag for flag in scenario.flags if flags.split(flag)[0] in SHORTENED]:
        notes.ignore("Flags that are timers, which a replay shortens", *replaced)
    if changed := [group.name for group in scenario.node_groups if _quick(group) != group]:
        notes.ignore("These groups' own timers and delays, which a replay shortens", *changed)


def with_quick_groups(scenario: Scenario) -> Scenario:
    return msgspec.structs.replace(scenario, node_groups=[_quick(group) for group in scenario.node_groups])


def _quick(group: NodeGroup) -> NodeGroup:
    delays = {
        name: _LONGEST_FAULT
        for name in ("boot_delay", "gpu_delay", "delete_delay")
        if seconds(_LONGEST_FAULT) < seconds(getattr(group.faults, name)) < math.inf
    }
    options = group.options and msgspec.structs.replace(
        group.options, scale_down_unneeded_time=None, scale_down_unready_time=None
    )
    faults = msgspec.structs.replace(group.faults, **delays)
    return msgspec.structs.replace(group, faults=faults, options=None if options == GroupOptions() else options)
