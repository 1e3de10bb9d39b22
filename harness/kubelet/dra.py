"""A fake DRA driver. It publishes each machine's devices, and Kubernetes' own scheduler allocates them."""

from collections.abc import Iterator

from ..kube.objects import Object
from ..model.machine import Machine
from ..model.shape import Devices

API_VERSION = "resource.k8s.io/v1"


def slices_of(machine: Machine) -> Iterator[Object]:
    """A pool for each entry of the group's `devices`. A driver's devices are numbered through all its pools."""
    numbered: dict[str, int] = {}
    for index, pool in enumerate(machine.group.devices):
        first = numbered.get(pool.driver, 0)
        numbered[pool.driver] = first + pool.count
        devices = [_device(pool, number) for number in range(first, first + pool.count)]
        name = {"name": f"{machine.name}-{index}", "generation": 1, "resourceSliceCount": pool.slices}
        for part in range(pool.slices):
            spec = {"driver": pool.driver, "nodeName": machine.name, "pool": name}
            yield {
                "apiVersion": API_VERSION,
                "kind": "ResourceSlice",
                "metadata": {"name": f"{machine.name}-{index}-{part}"},
                "spec": spec | {"devices": devices[part :: pool.slices]},
            }


def _device(pool: Devices, number: int) -> Object:
    types = {bool: "bool", int: "int", str: "string"}
    attributes = {name: {types[type(value)]: value} for name, value in pool.attributes.items()}
    return {
        "name": f"{pool.driver.partition('.')[0]}-{number}",
        "attributes": attributes | {name: {"version": value} for name, value in pool.versions.items()},
        "capacity": {name: {"value": str(value)} for name, value in pool.capacity.items()},
    }
