"""The informers of storage, and what the simulation takes from them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ...runtime.client import Client
from ...runtime.informer import Informer
from ...runtime.objects import Unreadable
from ..model import wire
from ..model.disks import ANY_DRIVER, Attachment, read_limits
from ..model.nodes import Node
from ..model.snapshot import Storage
from .derived import Derived, by_key

_API = "/apis/storage.k8s.io/v1"


class StorageWatch:
    def __init__(self, client: Client) -> None:
        fresh = client.sibling
        # A pod whose claim, volume or class is missing fits nowhere, so it keeps its node.
        claims = Informer(fresh(), "/api/v1/persistentvolumeclaims", wire.Claim, stand_in=None)
        volumes = Informer(fresh(), "/api/v1/persistentvolumes", wire.PersistentVolume, stand_in=None)
        classes = Informer(fresh(), f"{_API}/storageclasses", wire.StorageClass, stand_in=None)
        # Roles that were written for earlier releases lack these three.
        self._limits = Informer(
            fresh(), f"{_API}/csinodes", wire.CsiNode, read_limits, stand_in=_no_room, optional=True
        )
        self._drivers = Informer(fresh(), f"{_API}/csidrivers", wire.CsiDriver, stand_in=_strictest, optional=True)
        # The volumes of running pods are counted through their claims as well.
        self._attachments = Informer(
            fresh(), f"{_API}/volumeattachments", wire.VolumeAttachment, stand_in=None, optional=True
        )
        self.informers: list[Informer[Any]] = [claims, volumes, classes, self._limits, self._drivers, self._attachments]
        self._claims, self._volumes, self._classes = by_key(claims), by_key(volumes), by_key(classes)
        self._drivers_by_name = by_key(self._drivers)
        self._attached = Derived(self._attached_by_node, self._attachments)

    def snapshot(self) -> Storage:
        return Storage(
            claims=self._claims(),
            volumes=self._volumes(),
            classes=self._classes(),
            drivers=self._drivers_by_name(),
            attached=self._attached(),
            drivers_known=self._limits.available and self._drivers.available,
        )

    def with_limits(self, nodes: Sequence[Node]) -> list[Node]:
        """The limits go into the nodes, so that a template made from one keeps them."""
        limits = dict(self._limits.items())
        return [replace(node, volume_limits=limits[node.name]) if limits.get(node.name) else node for node in nodes]

    def _attached_by_node(self) -> dict[str, list[Attachment]]:
        attached = defaultdict(list)
        for each in self._attachments.items():
            if volume := each.spec.source.persistent_volume_name:
                attached[each.spec.node_name].append(Attachment(each.spec.attacher, volume))
        return dict(attached)


def _no_room(found: Unreadable) -> tuple[str, dict[str, int]]:
    return found.metadata.name, {ANY_DRIVER: 0}


def _strictest(found: Unreadable) -> wire.CsiDriver:
    spec = wire.CsiDriverSpec(storage_capacity=True, prevent_pod_scheduling_if_missing=True)
    return wire.CsiDriver(metadata=found.metadata, spec=spec)
