"""What Cluster API's objects and their annotations say about a node group."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import msgspec

from ...runtime import log
from ...runtime.flags import parse_duration
from ...runtime.objects import Object, Struct
from ..model import wire
from ..model.groups import Failure, GroupOptions, Instance
from ..model.nodes import Node, amounts
from ..model.pods import Pod
from ..model.shapes import shape_of
from ..model.wire import Taint

_CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/"
_RESOURCES = {"cpu": "cpu", "memory": "memory", "maxPods": "pods", "ephemeral-disk": "ephemeral-storage"}
_DEFAULT_LABELS = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}

_PROXY_SPEC = wire.PodSpec(containers=(wire.Container(resources=wire.Resources(requests={"cpu": "100m"})),))
KUBE_PROXY = Pod(name="kube-proxy", shape=shape_of(wire.Pod(spec=_PROXY_SPEC)), mirror=True)
"""The static pod that upstream's provider expects on the first node of an empty group."""


def _share(text: str) -> float:
    if not math.isfinite(share := float(text)):
        raise ValueError("not a finite number")
    return share


_OPTIONS: dict[str, tuple[str, Callable[[str], float]]] = {
    "scaledownutilizationthreshold": ("utilization_threshold", _share),
    "scaledowngpuutilizationthreshold": ("gpu_utilization_threshold", _share),
    "scaledownunneededtime": ("unneeded_time", parse_duration),
    "scaledownunreadytime": ("unready_time", parse_duration),
    "maxnodeprovisiontime": ("provision_time", parse_duration),
}


class Reference(Struct):
    kind: str = ""
    name: str = ""
    api_version: str = ""
    api_group: str = ""
    """Takes the place of `api_version` from v1beta2 on."""


class _MachineSpec(Struct):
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


class _MachineTemplate(Struct):
    spec: _MachineSpec = msgspec.field(default_factory=_MachineSpec)


class _ScalableSpec(Struct):
    replicas: int = 0
    cluster_name: str = ""
    template: _MachineTemplate = msgspec.field(default_factory=_MachineTemplate)


class Scalable(Object):
    """A MachineDeployment or a MachineSet, or the Scale of either."""

    spec: _ScalableSpec = msgspec.field(default_factory=_ScalableSpec)

    def bounds(self, api_group: str) -> tuple[int, int] | None:
        """None unless it is meant to be scaled. Raises `ValueError`."""
        annotations, key = self.metadata.annotations, f"{api_group}/cluster-api-autoscaler-node-group-{{}}-size"
        least, most = (int(annotations.get(key.format(bound), 0)) for bound in ("min", "max"))
        if not 0 <= least <= most:
            raise ValueError(f"its sizes run from {least} to {most}")
        return (least, most) if most and f"{api_group}/paused" not in annotations else None

    def options(self, api_group: str, defaults: GroupOptions) -> GroupOptions:
        overrides = defaults._asdict()
        for suffix, (field, parse) in _OPTIONS.items():
            if text := self.metadata.annotations.get(key := f"{api_group}/autoscaling-options-{suffix}"):
                try:
                    overrides[field] = parse(text.strip().lower())
                except ValueError as error:
                    log.warning(f"Ignoring {key} of {self.metadata.key}: {error}")
        return GroupOptions(**overrides)

    def template(self, known_capacity: Mapping[str, str]) -> Node | None:
        """The annotations outrank `known_capacity`. None if CPU or memory is unknown. Raises `ValueError`."""
        given = {
            key.removeprefix(_CAPACITY): value.strip()
            for key, value in self.metadata.annotations.items()
            if key.startswith(_CAPACITY) and value.strip()
        }
        quantities = {"pods": "110", **known_capacity}
        quantities |= {resource: given[key] for key, resource in _RESOURCES.items() if key in given}
        if "gpu-type" in given and "gpu-count" in given:
            quantities[given["gpu-type"]] = given["gpu-count"]
        if not {"cpu", "memory"} <= quantities.keys():
            return None
        capacity = amounts(quantities)
        return Node(
            name=self.metadata.name,
            labels=_DEFAULT_LABELS | dict(map(_pair, _items(given.get("labels", "")))),
            taints=tuple(map(_taint, _items(given.get("taints", "")))),
            capacity=capacity,
            allocatable=capacity,
        )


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
        labels = dict(map(_pair, _items(terms)))
        return cls(labels.pop("namespace", ""), labels.pop("clusterName", ""), labels)

    def finds(self, scalable: Scalable) -> bool:
        return (
            self.namespace in ("", scalable.metadata.namespace)
            and self.cluster_name in ("", scalable.spec.cluster_name)
            and self.labels.items() <= scalable.metadata.labels.items()
        )


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals or "=" in value:
        raise ValueError(f"{text!r} is not of the form key=value")
    return key.strip(), value.strip()


def _taint(text: str) -> Taint:
    label, _, effect = text.partition(":")
    if effect not in ("NoSchedule", "PreferNoSchedule", "NoExecute"):
        raise ValueError(f"{text!r} is not a taint such as key=value:NoSchedule")
    key, _, value = label.partition("=")
    return Taint(key, value, effect)
