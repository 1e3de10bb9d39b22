"""The fields that the autoscaler reads of the objects that ask for capacity or limit it."""

from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import field

from ...runtime.objects import LabelSelector, Object, Struct
from . import wire
from .shapes import Shape, shape_of

GROUP = "autoscaling.x-k8s.io"
ACTIVE_CAPACITY = "buffer.x-k8s.io/active-capacity"

Quantities = dict[str, int | str]
"""A custom resource keeps a quantity as it was written, so it may be a number."""


class Condition(msgspec.Struct, rename="camel", frozen=True):
    """It is written with all its fields, because the definitions require even an empty message."""

    type: str
    status: str
    reason: str = ""
    message: str = ""
    observed_generation: int = 0
    last_transition_time: datetime | None = None


def condition(kind: str, holds: bool, reason: str, message: str = "") -> Condition:
    return Condition(kind, str(holds), reason, message)


class Status(Struct):
    conditions: tuple[Condition, ...] | None = None

    def find(self, kind: str) -> Condition | None:
        return next((each for each in self.conditions or () if each.type == kind), None)

    def holds(self, kind: str) -> bool:
        return (found := self.find(kind)) is not None and found.status == "True"


class Name(Struct):
    name: str


class PodSet(Struct):
    pod_template_ref: Name
    count: int


class RequestSpec(Struct):
    provisioning_class_name: str = ""
    pod_sets: tuple[PodSet, ...] = ()
    parameters: dict[str, str] = field(default_factory=dict)


class Request(Object):
    spec: RequestSpec = field(default_factory=RequestSpec)
    status: Status = field(default_factory=Status)


class ScalableRef(Name):
    kind: str = ""
    api_group: str = ""


class BufferSpec(Struct):
    provisioning_strategy: str = ""
    pod_template_ref: Name | None = None
    scalable_ref: ScalableRef | None = None
    replicas: int | None = None
    percentage: int | None = None
    limits: Quantities | None = None


class BufferStatus(Status):
    provisioning_strategy: str | None = None
    pod_template_ref: Name | None = None
    pod_template_generation: int | None = None
    replicas: int | None = None


class Buffer(Object):
    spec: BufferSpec = field(default_factory=BufferSpec)
    status: BufferStatus = field(default_factory=BufferStatus)


class Resources(Struct):
    resources: Quantities = field(default_factory=dict)


class QuotaSpec(Struct):
    selector: LabelSelector = field(default_factory=LabelSelector)
    limits: Resources = field(default_factory=Resources)


class QuotaStatus(Status):
    used: Resources = field(default_factory=Resources)


class Quota(Object):
    spec: QuotaSpec = field(default_factory=QuotaSpec)
    status: QuotaStatus = field(default_factory=QuotaStatus)


class Scope(Struct):
    scope_name: str
    operator: str = "Exists"
    values: tuple[str, ...] = ()


class ScopeSelector(Struct):
    match_expressions: tuple[Scope, ...] = ()


class ResourceQuotaSpec(Struct):
    scopes: tuple[str, ...] = ()
    scope_selector: ScopeSelector = field(default_factory=ScopeSelector)


class ResourceQuotaStatus(Struct):
    hard: wire.Quantities = field(default_factory=dict)
    used: wire.Quantities = field(default_factory=dict)


class ResourceQuota(Object):
    spec: ResourceQuotaSpec = field(default_factory=ResourceQuotaSpec)
    status: ResourceQuotaStatus = field(default_factory=ResourceQuotaStatus)


_NO_TEMPLATE = msgspec.Raw(b"{}")
"""A template stays JSON until it is needed, because most never are."""


class PodTemplate(Object):
    template: msgspec.Raw = _NO_TEMPLATE

    def __post_init__(self) -> None:
        # Otherwise it would keep the whole response alive.
        self.template = self.template.copy()


class ScalableSpec(Struct):
    template: msgspec.Raw = _NO_TEMPLATE
    replicas: int | None = None
    parallelism: int | None = None
    completions: int | None = None
    suspend: bool = False
    pod_management_policy: str = ""

    def __post_init__(self) -> None:
        self.template = self.template.copy()


class ScalableStatus(Struct):
    succeeded: int = 0
    conditions: tuple[wire.Condition, ...] = ()


class Scalable(Object):
    """A workload of any built-in kind that has a number of pods."""

    spec: ScalableSpec = field(default_factory=ScalableSpec)
    status: ScalableStatus = field(default_factory=ScalableStatus)


class Pattern(msgspec.Struct, frozen=True):
    """What the pods of a template would be."""

    shape: Shape
    priority: int
    spec: dict[str, Any]


@lru_cache(maxsize=1024)
def read_template(template: bytes, namespace: str) -> Pattern:
    """Raises ValueError if it cannot be read."""
    whole = msgspec.json.decode(template, type=dict[str, Any])
    pod = msgspec.convert(whole, wire.Pod)
    pod.metadata.namespace = namespace
    if pod_level := pod.spec.resources:
        # The API server does this for a pod, but not for a template.
        containers = (*pod.spec.containers, *pod.spec.init_containers)
        asked = {name for each in containers for name in each.resources.limits | each.resources.requests}
        pod_level.requests = {
            name: text for name, text in pod_level.limits.items() if name not in asked
        } | pod_level.requests
    return Pattern(shape_of(pod), pod.spec.priority, whole.get("spec", {}))
