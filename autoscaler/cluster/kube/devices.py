"""The informers of DRA, and what the simulation takes from them."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ...runtime.client import Client
from ...runtime.informer import Informer
from ...runtime.objects import Struct, Unreadable
from ..model import device_wire
from ..model.devices import gather_pools, read_slice
from ..model.nodes import Node
from ..model.snapshot import Devices
from .derived import Derived, by_key

_API = "/apis/resource.k8s.io/v1"
_NO_CLASS = device_wire.Wanted(requests=(device_wire.Request(name="unreadable", exactly=device_wire.Choice()),))


class DeviceWatch:
    """A pod whose class or slice is missing fits nowhere, so it keeps its node. So it does before Kubernetes 1.34."""

    def __init__(self, client: Client) -> None:
        fresh = client.sibling
        slices = Informer(
            fresh(), f"{_API}/resourceslices", device_wire.Slice, read_slice, stand_in=None, optional=True
        )
        claims = Informer(fresh(), f"{_API}/resourceclaims", device_wire.Claim, stand_in=_immovable, optional=True)
        classes = Informer(fresh(), f"{_API}/deviceclasses", device_wire.DeviceClass, stand_in=None, optional=True)
        self.informers: list[Informer[Any]] = [slices, claims, classes]
        self._pools = Derived(lambda: gather_pools(slices.items()), slices)
        self._claims, self._classes = by_key(claims), by_key(classes)

    def snapshot(self) -> Devices:
        return Devices(claims=self._claims(), classes=self._classes(), network_pools=self._pools().get("", ()))

    def with_pools(self, nodes: Sequence[Node]) -> Sequence[Node]:
        """The pools go into the nodes, so that a template made from one keeps them."""
        if not (pools := self._pools()):
            return nodes
        return [replace(node, pools=pools[node.name]) if node.name in pools else node for node in nodes]


class _Status(Struct):
    status: device_wire.ClaimStatus | None = None


def _immovable(found: Unreadable) -> device_wire.Claim:
    """It keeps the devices that it has, and can get no others."""
    status = found.part(_Status).status or device_wire.ClaimStatus()
    return device_wire.Claim(metadata=found.metadata, spec=device_wire.ClaimSpec(devices=_NO_CLASS), status=status)
