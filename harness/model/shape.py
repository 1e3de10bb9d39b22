"""Cluster shapes: node groups, their faults and the CNI. Cases and YAML files use the same types."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from . import documents
from .errors import InputError
from .folders import CLUSTERS
from .names import require_known
from .units import Quantity, amount, seconds

FORMAT_VERSION = 1
MAX_GROUP_SIZE = 10_000
GPU_RESOURCE = "nvidia.com/gpu"
DEVICE_DRIVER = "gpu.example.com"

Shortage = Literal["stockout", "quota", "other", "silent"]

_DEVICES_IN_A_SLICE, _MOST_SLICES = 128, 8
_GROUP_NAME = re.compile(r"[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?")
_TAINT = re.compile(r"(?P<key>[^=:\s]+)(=(?P<value>[^=:\s]*))?:(?P<effect>NoSchedule|PreferNoSchedule|NoExecute)")


def parse_taint(text: str) -> dict[str, str]:
    """A taint in kubectl's notation, as the API has it."""
    match = _TAINT.fullmatch(text)
    if not match:
        raise ValueError(f"{text!r} is not a taint such as key=value:NoSchedule")
    return {part: value for part, value in match.groupdict().items() if value}


class _NamingItsFields(msgspec.StructMeta):
    """Cases call these types directly, and msgspec's own error would not list the valid fields."""

    def __call__(cls, *values: Any, **fields: Any) -> Any:  # noqa: N805 - this is a metaclass
        require_known(fields, cls.__struct_fields__, f"a field of {cls.__name__}")
        return super().__call__(*values, **fields)


class _Strict(
    msgspec.Struct, metaclass=_NamingItsFields, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="camel"
):
    def _check(self, parser: Callable[[Any], object], *attributes: str) -> None:
        for attribute in attributes:
            given = getattr(self, attribute)
            values = given.values() if isinstance(given, dict) else given if isinstance(given, list) else [given]
            try:
                for value in values:
                    if value is not None:
                        parser(value)
            except ValueError as error:
                key = self.__struct_encode_fields__[self.__struct_fields__.index(attribute)]
                raise ValueError(f"`{key}`: {error}") from None


class Faults(_Strict, frozen=True, kw_only=True):
    """What goes wrong in a group from now on. The nodes that it starts with are sound."""

    refuse_increase: bool = False
    stock: int | None = None
    """How many more machines the cloud can deliver."""
    shortage: Shortage = "stockout"
    """How machines beyond the stock fail. With `silent` the target rises, but no instance appears."""
    boot_delay: str = "0s"
    boot_unready: bool = False
    startup_taints: list[str] = []
    gpu_delay: str = "0s"
    """From the node's registration until its device plugin advertises the GPUs."""
    driver_delay: str = "0s"
    """From the node's registration until its DRA and CSI drivers have announced themselves."""
    memory_jitter: Quantity = 0
    """Successive machines lack none, half and all of this much memory."""
    refuse_delete: bool = False
    delete_delay: str = "0s"
    options_unimplemented: bool = False
    """The provider answers "not implemented" when asked for the group's options."""

    def __post_init__(self) -> None:
        self._check(seconds, "boot_delay", "gpu_delay", "driver_delay", "delete_delay")
        self._check(parse_taint, "startup_taints")
        self._check(amount, "memory_jitter")
        if self.shortage not in get_args(Shortage):
            raise ValueError(f"`shortage`: {self.shortage!r} is none of {', '.join(get_args(Shortage))}")
        if self.stock is not None and self.stock < 0:
            raise ValueError("`stock` must not be negative")


class GroupOptions(_Strict, frozen=True, kw_only=True):
    """The provider's overrides of the autoscaler's flags for one group."""

    scale_down_utilization_threshold: float | None = None
    scale_down_gpu_utilization_threshold: float | None = None
    scale_down_unneeded_time: str | None = None
    scale_down_unready_time: str | None = None
    max_node_provision_time: str | None = None
    zero_or_max_node_scaling: bool | None = None
    ignore_daemon_sets_utilization: bool | None = None

    def __post_init__(self) -> None:
        self._check(seconds, "scale_down_unneeded_time", "scale_down_unready_time", "max_node_provision_time")


class Devices(_Strict, frozen=True, kw_only=True):
    """A pool of alike devices, which a DRA driver publishes for each node."""

    driver: str = DEVICE_DRIVER
    count: int = 1
    attributes: dict[str, bool | int | str] = {}
    versions: dict[str, str] = {}
    """Attributes that are semantic versions."""
    capacity: dict[str, Quantity] = {}
    slices: int = 1
    """Over how many ResourceSlices the devices are dealt out."""

    def __post_init__(self) -> None:
        self._check(amount, "capacity")
        if not 1 <= self.slices <= _MOST_SLICES or not 1 <= self.count <= self.slices * _DEVICES_IN_A_SLICE:
            raise ValueError(f"`slices` must be 1 to {_MOST_SLICES}, and `count` 1 to {_DEVICES_IN_A_SLICE} for each")


class Template(_Strict, frozen=True, kw_only=True):
    """Where the provider's description of a group's nodes departs from the real ones."""

    cpu: Quantity | None = None
    memory: Quantity | None = None
    labels: dict[str, str] | None = None
    taints: list[str] | None = None
    pods: int | None = None
    gpus: int | None = None
    resources: dict[str, Quantity] | None = None
    reserved: dict[str, Quantity] | None = None

    def __post_init__(self) -> None:
        self._check(amount, "cpu", "memory", "pods", "gpus", "resources", "reserved")
        self._check(parse_taint, "taints")


class NodeGroup(_Strict, frozen=True, kw_only=True):
    """A group of alike machines, as a case or a shape describes it."""

    name: str
    size: int = 0
    min: int = 0
    max: int = 100
    cpu: Quantity = 4
    memory: Quantity = "16Gi"
    pods: int = 110
    gpus: int = 0
    resources: dict[str, Quantity] = {}
    devices: list[Devices] = []
    reserved: dict[str, Quantity] = {}
    """Capacity that is not allocatable."""
    static_pods: dict[str, Quantity] = {}
    """The CPU request of each static pod that a new node starts with, by name."""
    static_pod_memory: dict[str, Quantity] = {}
    """The memory request of those that have one."""
    zone: str | None = None
    zones: list[str] = []
    """For a group that spans zones. Each new machine goes to the one that has the fewest."""
    labels: dict[str, str] = {}
    taints: list[str] = []
    managed: bool = True
    """If false, the provider does not know these nodes."""
    price: float = 1.0
    """Of one node for one hour."""
    options: GroupOptions | None = None
    template: Template | None = None
    faults: Faults = msgspec.field(default_factory=Faults)

    def __post_init__(self) -> None:
        if not _GROUP_NAME.fullmatch(self.name):
            raise ValueError(f"`name`: {self.name!r} must be 1 to 40 lower-case letters, digits or inner hyphens")
        self._check(amount, "size", "min", "cpu", "memory", "pods", "gpus", "resources", "reserved", "price")
        self._check(amount, "static_pods", "static_pod_memory")
        if self.static_pod_memory.keys() - self.static_pods.keys():
            raise ValueError("`staticPodMemory` names a pod that `staticPods` does not have")
        self._check(parse_taint, "taints")
        if not all(map(_GROUP_NAME.fullmatch, self.static_pods)):
            raise ValueError("`staticPods`: a name must be 1 to 40 lower-case letters, digits or inner hyphens")
        if self.zone and self.zones:
            raise ValueError("`zone` and `zones` exclude each other")
        if len(set(self.zones)) < len(self.zones) or not all(self.zones):
            raise ValueError("`zones` must be names, each given once")
        if self.min > self.max:
            raise ValueError(f"`min` ({self.min}) is above `max` ({self.max})")
        if max(self.size, self.max) > MAX_GROUP_SIZE:
            raise ValueError(f"`size` and `max` are limited to {MAX_GROUP_SIZE:,}")
        for resource, held_back in self.reserved.items():
            if amount(held_back) > amount(self.capacity.get(resource, 0)):
                raise ValueError(f"`reserved`: {held_back} is more {resource} than a node has")

    @property
    def all_zones(self) -> list[str]:
        """Whichever of `zone` and `zones` was given."""
        return [self.zone] if self.zone else self.zones

    @property
    def capacity(self) -> dict[str, Quantity]:
        gpus = {GPU_RESOURCE: self.gpus} if self.gpus else {}
        return {"cpu": self.cpu, "memory": self.memory, "pods": self.pods, **gpus, **self.resources}


class Cni(_Strict, frozen=True, kw_only=True):
    cpu_request: Quantity = "100m"

    def __post_init__(self) -> None:
        self._check(amount, "cpu_request")


class Networking(_Strict, frozen=True, kw_only=True):
    """kops' fields. A key with nothing under it chooses that CNI with its defaults."""

    calico: Cni | msgspec.UnsetType | None = msgspec.UNSET
    canal: Cni | msgspec.UnsetType | None = msgspec.UNSET

    def __post_init__(self) -> None:
        if self.calico is not msgspec.UNSET and self.canal is not msgspec.UNSET:
            raise ValueError("`calico` and `canal` exclude each other")

    @property
    def cni(self) -> Cni | None:
        chosen = self.canal if self.calico is msgspec.UNSET else self.calico
        return None if chosen is msgspec.UNSET else chosen or Cni()


class Shape(_Strict, frozen=True, kw_only=True):
    version: int
    node_groups: list[NodeGroup]
    networking: Networking = msgspec.field(default_factory=Networking)
    gpu_label: str | None = None
    """The label key by which the provider marks GPU nodes."""

    def __post_init__(self) -> None:
        names = [group.name for group in self.node_groups]
        if len(set(names)) < len(names):
            raise ValueError(f"`nodeGroups`: the name {max(names, key=names.count)!r} is given twice")


def load_shape(name_or_path: str | Path) -> Shape:
    """A shape that ships with scalecheck, by its name, or else a file."""
    shipped = {path.stem: path for path in sorted(CLUSTERS.glob("*.yaml"))}
    path = shipped.get(name_or_path, Path(name_or_path)) if isinstance(name_or_path, str) else name_or_path
    if not path.exists():
        raise InputError(f"{path}: no such file, and not a shipped shape ({', '.join(shipped)})")
    return documents.read(path, Shape, version=FORMAT_VERSION)
