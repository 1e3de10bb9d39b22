"""The cloud as an autoscaler sees it: what it grants, what it refuses, and a record of both."""

import contextlib
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn

import msgspec

from ..model.case_time import CaseTime
from ..model.change_signal import ChangeSignal
from ..model.errors import InputError
from ..model.machine import Platform
from ..model.shape import NodeGroup
from ..timeline.record import Timeline
from .group import Group, Machines

DEFAULT_GPU_LABEL = "k8s.amazonaws.com/accelerator"

Action = Literal["increase", "decrease", "delete"]


class RefusalError(Exception):
    """The cloud says no, and the provider passes that on."""


@dataclass
class Call:
    """A request to change a group."""

    action: Action
    group: str
    count: int
    nodes: Sequence[str]
    at: float
    """When it came, on the case's clock."""
    outcome: Literal["held", "granted", "refused"] = "held"
    refusal: str = ""


class Cloud:
    """The one model behind every provider. Any thread may call it."""

    def __init__(
        self,
        domain: str,
        *,
        platform: Platform,
        machines: Machines,
        time: CaseTime,
        changes: ChangeSignal,
        timeline: Timeline,
    ) -> None:
        self.platform = platform
        self.gpu_label = DEFAULT_GPU_LABEL
        self.is_down = False
        self.calls: list[Call] = []
        self.violations: list[str] = []
        """Requests that no sound autoscaler makes."""
        self._groups: dict[str, Group] = {}
        self._lock = threading.Condition()
        self._is_closed = False
        self._domain, self._machines, self._time = domain, machines, time
        self._changes, self._timeline = changes, timeline

    def add_group(self, spec: NodeGroup) -> Group:
        with self._lock:
            if spec.name in self._groups:
                raise InputError(f"there is a node group named {spec.name!r} already")
            self._groups[spec.name] = group = Group(
                self._with_platform_labels(spec),
                domain=self._domain,
                platform=self.platform,
                machines=self._machines,
                time=self._time,
                lock=self._lock,
            )
        self._timeline.add("cloud", f"group {spec.name}: size {spec.size}, from {spec.min} to {spec.max}")
        return group

    @property
    def groups(self) -> dict[str, Group]:
        return self._groups

    @property
    def managed_groups(self) -> list[Group]:
        return [group for group in self.groups.values() if group.spec.managed]

    def group(self, name: str) -> Group:
        """A group that the provider knows."""
        group = self._groups.get(name)
        if group is None or not group.spec.managed:
            raise RefusalError(f"no such node group: {name!r}")
        return group

    def group_of(self, provider_id: str) -> Group | None:
        return next((group for group in self.managed_groups if group.instance(provider_id)), None)

    def increase(self, name: str, count: int) -> None:
        with self._lock:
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
        with self._lock:
            group = self.group(name)
            call = self._receive("decrease", name, count)
            if not 0 < count <= group.state.undelivered:
                self._refuse(call, "only capacity that has no instance can be cancelled")
            group.resize(group.target - count)
            self._grant(call, group)

    def delete(self, name: str, provider_ids: Sequence[str]) -> None:
        """Returns once the instances have gone, which may be long after the call."""
        with self._lock:
            group = self.group(name)
            call = self._receive("delete", name, len(provider_ids), [*map(self._machine_name, provider_ids)])
            for other in self._groups.values():
                if other is not group and any(map(other.instance, provider_ids)):
                    self._refuse(call, f"a node belongs to {other.spec.name}", is_violation=True)
            if group.faults.refuse_delete:
                self._refuse(call, "the group cannot shrink now")
            group.begin_deletion(provider_ids, lambda: self._finish_deletion(call, group, provider_ids))
            if call.outcome == "held":
                self._timeline.add("cloud", f"holds the deletion of {', '.join(call.nodes)}")
                self._changes.notify()
            self._lock.wait_for(lambda: call.outcome != "held" or self._is_closed)
            if call.outcome != "granted":
                raise RefusalError(call.refusal or "the cloud has shut down")

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for group in self._groups.values():
                group.close()
            self._lock.notify_all()

    def _with_platform_labels(self, spec: NodeGroup) -> NodeGroup:
        template = spec.template
        if template and template.labels:
            template = msgspec.structs.replace(template, labels=self.platform.labels(template.labels, self.gpu_label))
        labels = self.platform.labels(spec.labels, self.gpu_label)
        return msgspec.structs.replace(spec, labels=labels, template=template)

    def _machine_name(self, provider_id: str) -> str:
        known = (instance for group in self._groups.values() if (instance := group.instance(provider_id)))
        return next((instance.machine.name for instance in known), provider_id.rpartition("/")[2])

    def _finish_deletion(self, call: Call, group: Group, provider_ids: Sequence[str]) -> None:
        doomed = {each: instance for each in provider_ids if (instance := group.instance(each))}
        # The thread that waits in `delete` passes a refusal on.
        with contextlib.suppress(RefusalError):
            # Giving back a machine that never booted is right at any size.
            if group.target - len(doomed) < group.spec.min and any(each.has_booted for each in doomed.values()):
                self._refuse(call, f"the group would fall below its minimum of {group.spec.min}", is_violation=True)
            for provider_id in doomed:
                group.terminate(provider_id)
            self._grant(call, group)
        self._lock.notify_all()

    def _receive(self, action: Action, group: str, count: int, nodes: Sequence[str] = ()) -> Call:
        self.calls.append(call := Call(action, group, count, nodes, self._time.now()))
        return call

    def _grant(self, call: Call, group: Group) -> None:
        call.outcome = "granted"
        self._timeline.add("cloud", f"{_describe(call)}: target is now {group.target}")
        self._changes.notify()

    def _refuse(self, call: Call, reason: str, *, is_violation: bool = False) -> NoReturn:
        call.outcome, call.refusal = "refused", reason
        if is_violation:
            self.violations.append(f"it asked to {_describe(call)}, but {reason}")
        self._timeline.add("cloud", f"{_describe(call)}: refused, {reason}")
        self._changes.notify()
        raise RefusalError(reason)


def _describe(call: Call) -> str:
    if call.action == "delete":
        return f"delete {', '.join(call.nodes)} from {call.group}"
    return f"{call.action} {call.group} by {call.count}"
