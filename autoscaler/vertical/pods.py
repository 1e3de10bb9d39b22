"""The parts of a pod that the VPA reads."""

from datetime import datetime
from typing import NamedTuple

from msgspec import field

from ..runtime.objects import Object, Struct, Unreadable
from .amounts import Amounts, Quantities, parse_amounts
from .targets import owner_of

OBSERVED_CONTAINERS = "vpaObservedContainers"


class Resources(Struct):
    requests: Quantities = field(default_factory=dict)
    limits: Quantities = field(default_factory=dict)


class ResizePolicy(Struct):
    restart_policy: str = ""


class ContainerSpec(Struct):
    name: str
    resources: Resources = field(default_factory=Resources)
    resize_policy: tuple[ResizePolicy, ...] = ()


class PodSpec(Struct):
    containers: tuple[ContainerSpec, ...] = ()


class Termination(Struct):
    reason: str = ""
    started_at: datetime | None = None
    finished_at: datetime | None = None


class State(Struct):
    terminated: Termination | None = None

    @property
    def oom_kill(self) -> Termination | None:
        return self.terminated if self.terminated and self.terminated.reason == "OOMKilled" else None


class ContainerStatus(Struct):
    name: str
    restart_count: int = 0
    state: State = field(default_factory=State)
    last_state: State = field(default_factory=State)
    resources: Resources | None = None


class PodCondition(Struct):
    type: str
    status: str = ""
    reason: str = ""
    last_transition_time: datetime | None = None


class PodStatus(Struct):
    phase: str = ""
    start_time: datetime | None = None
    conditions: tuple[PodCondition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()


class PodObject(Object):
    spec: PodSpec = field(default_factory=PodSpec)
    status: PodStatus = field(default_factory=PodStatus)


class Size(NamedTuple):
    requests: Amounts
    limits: Amounts

    def overlaid(self, *changes: "Size") -> "Size":
        """This size with each change in turn. What a change leaves out stays."""
        requests, limits = self
        for change in changes:
            requests, limits = requests | change.requests, limits | change.limits
        return Size(requests, limits)


class Pod:
    __slots__ = ("metadata", "owner", "sizes", "spec", "status")

    def __init__(self, wire: PodObject) -> None:
        self.metadata, self.spec, self.status = wire.metadata, wire.spec, wire.status
        self.owner = owner_of(wire.metadata)
        # During a resize the spec holds a wish; the status holds what the container has.
        granted = {status.name: status.resources for status in wire.status.container_statuses}
        self.sizes = {each.name: size_of(granted.get(each.name) or each.resources) for each in wire.spec.containers}

    @property
    def asked(self) -> dict[str, Size]:
        """The sizes in its spec."""
        return {each.name: size_of(each.resources) for each in self.spec.containers}


def unreadable_pod(found: Unreadable) -> Pod:
    """It has no container to update, and counts as a replica that is not running."""
    return Pod(PodObject(metadata=found.metadata, status=PodStatus(phase="Pending")))


def size_of(resources: Resources) -> Size:
    return Size(parse_amounts(resources.requests), parse_amounts(resources.limits))
