"""The cloud as an autoscaler sees it: what it grants, what it refuses, and a record of both."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn

from ..model.errors import InputError
from ..model.pulse import Pulse
from ..model.shape import NodeGroup
from ..model.units import seconds
from ..timeline.record import Timeline
from .group import Group, Instance, Machines

DEFAULT_GPU_LABEL = "k8s.amazonaws.com/accelerator"


class RefusalError(Exception):
    """The cloud says no, and the front passes that on."""


@dataclass
class Call:
    """A request to change a group."""

    action: Literal["increase", "decrease", "delete"]
    group: str
    count: int
    nodes: Sequence[str]
    at: float
    """On the monotonic clock."""
    outcome: Literal["held", "granted", "refused"] = "held"


class Cloud:
    def __init__(self, domain: str, machines: Machines, pulse: Pulse, timeline: Timeline) -> None:
        self.groups: dict[str, Group] = {}
        self.gpu_label = DEFAULT_GPU_LABEL
        self.adapt: Callable[[NodeGroup], NodeGroup] = lambda spec: spec
        """Lets a front amend each new group."""
        self.is_down = False
        self.calls: list[Call] = []
        self.violations: list[str] = []
        """Requests that no sound autoscaler makes."""
        self.lock = threading.Condition()
        self._is_closed = False
        self._domain = domain
        self._machines = machines
        self._pulse = pulse
        self._timeline = timeline

    def add_group(self, spec: NodeGroup) -> Group:
        with self.lock:
            if spec.name in self.groups:
                raise InputError(f"there is a node group named {spec.name!r} already")
            self.groups[spec.name] = group = Group(self.adapt(spec), self._domain, self._machines, self.lock)
            group.establish()
        self._timeline.add("cloud", f"group {spec.name}: size {spec.size}, from {spec.min} to {spec.max}")
        return group

    @property
    def managed_groups(self) -> list[Group]:
        return [group for group in self.groups.copy().values() if group.spec.managed]

    def group(self, name: str) -> Group:
        group = self.groups.get(name)
        if group is None or not group.spec.managed:
            raise RefusalError(f"no such node group: {name!r}")
        return group

    def group_of(self, provider_id: str) -> Group | None:
        return next((group for group in self.managed_groups if provider_id in group.instances), None)

    def increase(self, name: str, count: int) -> None:
        with self.lock:
            group = self.group(name)
            call = self._receive("increase", name, count)
            if count <= 0:
                self._refuse(call, "an increase must be positive", is_violation=True)
            if group.target + count > group.spec.max:
                self._refuse(
                    call, f"{group.target} + {count} is above the maximum of {group.spec.max}", is_violation=True
                )
            if group.faults.refuse_increase:
                self._refuse(call, "the group cannot grow now")
            group.grow(count)
            self._grant(call, group)

    def decrease_target(self, name: str, count: int) -> None:
        with self.lock:
            group = self.group(name)
            call = self._receive("decrease", name, count)
            if not 0 < count <= group.undelivered:
                self._refuse(call, "only capacity that has no instance can be cancelled")
            group.undelivered -= count
            self._grant(call, group)

    def delete(self, name: str, provider_ids: Sequence[str]) -> None:
        with self.lock:
            group = self.group(name)
            call = self._receive("delete", name, len(provider_ids), [each.rpartition("/")[2] for each in provider_ids])
            owners = {other.spec.name for other in self.groups.values() if other.instances.keys() & set(provider_ids)}
            if strangers := owners - {name}:
                self._refuse(call, f"a node belongs to {strangers.pop()}", is_violation=True)
            if group.faults.refuse_delete:
                self._refuse(call, "the group cannot shrink now")
            self._take_time(group, [group.instances[each] for each in provider_ids if each in group.instances])
            doomed = [each for each in dict.fromkeys(provider_ids) if each in group.instances]
            # Giving back a machine that never booted is right at any size.
            if group.target - len(doomed) < group.spec.min and any(group.instances[each].has_booted for each in doomed):
                self._refuse(call, f"the group would fall below its minimum of {group.spec.min}", is_violation=True)
            for provider_id in doomed:
                group.terminate(provider_id)
            self._grant(call, group)

    def close(self) -> None:
        with self.lock:
            self._is_closed = True
            for group in self.groups.values():
                group.close()
            self.lock.notify_all()

    def _take_time(self, group: Group, doomed: Sequence[Instance]) -> None:
        if not (delay := seconds(group.faults.delete_delay)):
            return
        for instance in doomed:
            instance.is_deleting = True
        self._timeline.add("cloud", f"holds the deletion of {', '.join(each.machine.name for each in doomed)}")
        self._pulse.beat()
        recoveries = group.recoveries
        self.lock.wait_for(lambda: self._is_closed or group.recoveries > recoveries, min(delay, threading.TIMEOUT_MAX))
        if self._is_closed:
            raise RefusalError("the cloud has shut down")

    def _receive(
        self, action: Literal["increase", "decrease", "delete"], group: str, count: int, nodes: Sequence[str] = ()
    ) -> Call:
        self.calls.append(call := Call(action, group, count, nodes, time.monotonic()))
        return call

    def _grant(self, call: Call, group: Group) -> None:
        call.outcome = "granted"
        self._timeline.add("cloud", f"{_describe(call)}: target is now {group.target}")
        self._pulse.beat()

    def _refuse(self, call: Call, reason: str, *, is_violation: bool = False) -> NoReturn:
        call.outcome = "refused"
        if is_violation:
            self.violations.append(f"it asked to {_describe(call)}, but {reason}")
        self._timeline.add("cloud", f"{_describe(call)}: refused, {reason}")
        self._pulse.beat()
        raise RefusalError(reason)


def _describe(call: Call) -> str:
    if call.action == "delete":
        return f"delete {', '.join(call.nodes)} from {call.group}"
    return f"{call.action} {call.group} by {call.count}"
