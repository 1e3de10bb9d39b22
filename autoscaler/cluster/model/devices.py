"""The devices that DRA drivers publish, gathered from their slices into pools."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ...runtime import quantity
from . import device_wire, wire

Value = bool | int | str | bytes
"""An attribute's value. A version is held as bytes, so that it equals no string."""


class Traits(NamedTuple):
    """All that a selector can see of a device. Every name has its domain, as in `gpu.example.com/model`."""

    driver: str
    attributes: tuple[tuple[str, Value], ...] = ()
    capacity: tuple[tuple[str, float], ...] = ()

    def attribute(self, name: str) -> Value | None:
        return next((value for key, value in self.attributes if key == name), None)


class Device(NamedTuple):
    name: str
    traits: Traits
    is_simulated: bool = True
    """False for one that is tainted, a partition of another, or shared among claims. It is never counted on."""


class Pool(NamedTuple):
    driver: str
    name: str
    devices: tuple[Device, ...]
    is_complete: bool = True
    """False while some slices of its newest generation are missing."""
    node: str = ""
    """Empty if its devices are reached over the network."""
    reach: tuple[wire.NodeTerm, ...] | None = None
    """The nodes that reach such a pool. None for all."""


def read_slice(found: device_wire.Slice) -> tuple[device_wire.PoolName, Pool]:
    spec = found.spec
    devices = tuple(_device(each, spec) for each in spec.devices)
    reach = spec.node_selector.node_selector_terms if spec.node_selector else None
    return spec.pool, Pool(spec.driver, spec.pool.name, devices, True, spec.node_name, reach)


def gather_pools(slices: Iterable[tuple[device_wire.PoolName, Pool]]) -> dict[str, tuple[Pool, ...]]:
    """By node, with those of the network under the empty name. Slices of older generations do not count."""
    parts: defaultdict[tuple[str, str], list[tuple[device_wire.PoolName, Pool]]] = defaultdict(list)
    for name, part in slices:
        parts[part.driver, part.name].append((name, part))
    pools: defaultdict[str, list[Pool]] = defaultdict(list)
    for key in sorted(parts):
        newest = max((name for name, _ in parts[key]), key=lambda name: name.generation)
        current = [part for name, part in parts[key] if name.generation == newest.generation]
        # The slices of one pool need not be reachable from the same nodes.
        for node, reach in dict.fromkeys((part.node, part.reach) for part in current):
            devices = tuple(
                each for part in current if (part.node, part.reach) == (node, reach) for each in part.devices
            )
            pools[node].append(Pool(*key, devices, len(current) == newest.resource_slice_count, node, reach))
    return {node: tuple(found) for node, found in pools.items()}


def complete_pools(pools: Iterable[Pool]) -> Counter[str]:
    """How many each driver has."""
    return Counter(pool.driver for pool in pools if pool.is_complete)


def _device(device: device_wire.Device, spec: device_wire.SliceSpec) -> Device:
    def qualified(name: str) -> str:
        return name if "/" in name else f"{spec.driver}/{name}"

    attributes = tuple((qualified(name), _value(each)) for name, each in device.attributes.items())
    capacity = tuple((qualified(name), quantity.milli(each.value) / 1000) for name, each in device.capacity.items())
    is_special = device.consumes_counters or device.taints or device.allow_multiple_allocations
    return Device(
        device.name, Traits(spec.driver, attributes, capacity), not (is_special or spec.per_device_node_selection)
    )


def _value(attribute: device_wire.Attribute) -> Value:
    if attribute.version is not None:
        return attribute.version.encode()
    return next(each for each in (attribute.number, attribute.truth, attribute.string, "") if each is not None)
