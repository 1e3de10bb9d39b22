"""What Cluster API's objects and their annotations say about a node group."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from ...runtime.objects import Object, Struct
from ..model.groups import Failure, GroupOptions, Instance
from ..model.wire import Taint
from .conventions import with_overrides


class Reference(Struct):
    kind: str = ""
    name: str = ""
    api_version: str = ""
    api_group: str = ""
    """Takes the place of `api_version` from v1beta2 on."""


class _MachineSpec(Struct):
    taints: tuple[Taint, ...] = ()
    provider_id: str = msgspec.field(name="providerID", default="")
    infrastructure_ref: Reference | None = None


class _Failure(Struct):
    failure_reason: str = ""
    failure_message: str = ""


class _MachineStatus(_Failure):
    node_ref: Reference | None = None
    deprecated: dict[str, _Failure] = msgspec.field(default_factory=dict)
    """Where v1beta2 keeps the failure."""


class Machine(Object):
    spec: _MachineSpec = msgspec.field(default_factory=_MachineSpec)
    status: _MachineStatus = msgspec.field(default_factory=_MachineStatus)

    @property
    def id(self) -> str:
        return self.spec.provider_id or f"machine/{self.metadata.key}"

    def instance(self, *, leaving: bool) -> Instance:
        report, failure = self.status.deprecated.get("v1beta1", self.status), None
        # A machine that fails after it has joined is an unready node, and must be drained.
        if report.failure_message and not self.status.node_ref:
            code = report.failure_reason or "ProvisioningFailed"
            failure = Failure(code, report.failure_message, code == "InsufficientResources")
        return Instance(self.id, leaving or self.metadata.deletion_timestamp is not None, failure)


class _MachineTemplate(Object):
    spec: _MachineSpec = msgspec.field(default_factory=_MachineSpec)


class _ScalableSpec(Struct):
    replicas: int = 0
    cluster_name: str = ""
    template: _MachineTemplate = msgspec.field(default_factory=_MachineTemplate)


class _ScalableStatus(Struct):
    replicas: int = 0


class Scalable(Object):
    """A MachineDeployment or a MachineSet, or the Scale of either."""

    spec: _ScalableSpec = msgspec.field(default_factory=_ScalableSpec)
    status: _ScalableStatus = msgspec.field(default_factory=_ScalableStatus)

    def bounds(self, api_group: str) -> tuple[int, int] | None:
        """None unless it is meant to be scaled. Raises `ValueError`."""
        annotations, key = self.metadata.annotations, f"{api_group}/cluster-api-autoscaler-node-group-{{}}-size"
        least, most = (int(annotations.get(key.format(bound), 0)) for bound in ("min", "max"))
        if not 0 <= least <= most:
            raise ValueError(f"its sizes run from {least} to {most}")
        return (least, most) if most and f"{api_group}/paused" not in annotations else None

    def options(self, api_group: str, defaults: GroupOptions) -> GroupOptions:
        prefix = f"{api_group}/autoscaling-options-"
        return with_overrides(defaults, self.metadata.annotations, prefix, self.metadata.key)

    @property
    def revision(self) -> int:
        """Of a MachineSet: the highest is the one that its MachineDeployment wants."""
        text = self.metadata.annotations.get("machinedeployment.clusters.x-k8s.io/revision", "")
        return int(text) if text.isdecimal() and len(text) < 20 else 0


def is_rolling_out(machine_sets: Sequence[Scalable]) -> bool:
    """Whether any but the newest of a MachineDeployment's MachineSets still wants or has Machines."""
    ranked = sorted((each.revision, bool(each.spec.replicas or each.status.replicas)) for each in machine_sets)
    return any(is_in_use for _, is_in_use in ranked[:-1])


class Discovery(NamedTuple):
    """One value of --node-group-auto-discovery. What it leaves empty matches everything."""

    namespace: str
    cluster_name: str
    labels: dict[str, str]

    @classmethod
    def parse(cls, text: str) -> "Discovery":
        provider, colon, terms = text.partition(":")
        if provider != "clusterapi" or not colon:
            raise ValueError("expected clusterapi:key=value,...")
        labels = dict(map(pair, items(terms)))
        return cls(labels.pop("namespace", ""), labels.pop("clusterName", ""), labels)

    def finds(self, scalable: Scalable) -> bool:
        return (
            self.namespace in ("", scalable.metadata.namespace)
            and self.cluster_name in ("", scalable.spec.cluster_name)
            and self.labels.items() <= scalable.metadata.labels.items()
        )


def items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals or "=" in value:
        raise ValueError(f"{text!r} is not of the form key=value")
    return key.strip(), value.strip()
