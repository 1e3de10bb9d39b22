"""Shortens the waits that only put off what happens anyway: in a live cluster, and where no clock can be moved."""

import math

import msgspec

from ..model.errors import InputError
from ..model.shape import GroupOptions, NodeGroup
from ..model.units import seconds
from ..process.clock_offset import UnmovableError, check_platform
from ..subjects.program import Program
from . import flags
from .format import Scenario
from .notes import Notes

BOOT_TIME = "90s"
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


def shortened(scenario: Scenario) -> Scenario:
    workloads = [msgspec.structs.replace(each, load=None) if each.load else each for each in scenario.workloads]
    return msgspec.structs.replace(scenario, timers="shortened", workloads=workloads, events=[], duration=None)


def fit_to(program: Program, scenario: Scenario, notes: Notes) -> Scenario:
    """Shortens the timers if this autoscaler's clock is out of reach, and says what that changes."""
    try:
        check_platform()
        if program.image:
            raise UnmovableError("the autoscaler runs in a pod")
    except UnmovableError as error:
        if scenario.unfolds:
            raise InputError(
                f"a load or timed faults cannot be played, because the clock cannot move: {error}"
            ) from None
        notes.guess(f"Timers are shortened, and the replay ends before a backoff does. The clock cannot move: {error}")
        scenario = shortened(scenario)
    if endless := [
        each.title for each in scenario.workloads if each.kind == "Job" and not (each.runs_for or each.load)
    ]:
        notes.guess(
            "Nothing says when these Jobs end, so they never do. Give a load, or runsFor in a scenario", *endless
        )
    if scenario.timers == "real":
        notes.guess(f"A new machine takes {BOOT_TIME} to boot, unless its group has a bootDelay")
        return scenario
    if replaced := [flag for flag in scenario.flags if flags.split(flag)[0] in SHORTENED]:
        notes.guess("These timers are shortened to nothing", *replaced)
    if changed := [group.name for group in scenario.node_groups if _quick(group) != group]:
        notes.guess("These groups' own timers and delays are shortened", *changed)
    return scenario


def with_groups_delays(scenario: Scenario) -> Scenario:
    adjust = _with_boot_time if scenario.timers == "real" else _quick
    return msgspec.structs.replace(scenario, node_groups=[adjust(group) for group in scenario.node_groups])


def _with_boot_time(group: NodeGroup) -> NodeGroup:
    if seconds(group.faults.boot_delay):
        return group
    return msgspec.structs.replace(group, faults=msgspec.structs.replace(group.faults, boot_delay=BOOT_TIME))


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
