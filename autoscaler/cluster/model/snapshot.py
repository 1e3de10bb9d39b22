"""The cluster at one moment."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec import field

from . import device_wire, wire
from .devices import Pool
from .disks import Attachment
from .nodes import Node
from .pods import Controller, DaemonSet, Pod


class Storage(msgspec.Struct, kw_only=True):
    """Claims are keyed by `namespace/name`, the rest by name."""

    claims: Mapping[str, wire.Claim] = field(default_factory=dict)
    volumes: Mapping[str, wire.PersistentVolume] = field(default_factory=dict)
    classes: Mapping[str, wire.StorageClass] = field(default_factory=dict)
    drivers: Mapping[str, wire.CsiDriver] = field(default_factory=dict)
    attached: Mapping[str, Sequence[Attachment]] = field(default_factory=dict)
    """By node. A volume can stay attached after its pod has gone."""
    drivers_known: bool = True
    """False if CSINodes or CSIDrivers may not be listed."""


class Devices(msgspec.Struct, kw_only=True):
    """The objects of DRA. A node's own pools are in the node."""

    claims: Mapping[str, device_wire.Claim] = field(default_factory=dict)
    classes: Mapping[str, device_wire.DeviceClass] = field(default_factory=dict)
    network_pools: Sequence[Pool] = ()


class Snapshot(msgspec.Struct, kw_only=True):
    nodes: Sequence[Node] = ()
    pods: Sequence[Pod] = ()
    """Without those that have finished."""
    daemon_sets: Sequence[DaemonSet] = ()
    replicas: Mapping[Controller, int | None] = field(default_factory=dict)
    """Every controller of a built-in kind, with its wanted replicas if it has such a number."""
    budgets: Sequence[wire.DisruptionBudget] = ()
    namespaces: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """Labels by namespace."""
    storage: Storage = field(default_factory=Storage)
    devices: Devices = field(default_factory=Devices)
    heeds_taints: bool = True
    """False if the scheduler's filter for taints is off."""
