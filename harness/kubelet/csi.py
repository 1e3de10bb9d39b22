"""A fake zonal CSI driver. It provisions volumes for the claims of its classes, and limits each node's attachments."""

import itertools
from collections.abc import Callable

from ..kube.api import Api
from ..kube.mirror import Mirror
from ..kube.objects import Object, is_terminating, name_of, namespace_of
from ..model.machine import ZONE_LABEL

DRIVER = "csi.scalecheck.invalid"
ATTACH_LIMIT_ANNOTATION = "scalecheck.invalid/attach-limit"
"""An annotation on a StorageClass of the driver. The first class that has it sets the limit of every node."""
DEFAULT_ATTACH_LIMIT = 25

_SELECTED_NODE = "volume.kubernetes.io/selected-node"
_PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
_BOUND = {"pv.kubernetes.io/bind-completed": "yes", "pv.kubernetes.io/bound-by-controller": "yes"}
_NO_PROVISIONER = "kubernetes.io/no-provisioner"


def storage_class(
    name: str,
    *,
    attach_limit: int = DEFAULT_ATTACH_LIMIT,
    zones: tuple[str, ...] = (),
    immediate: bool = False,
    is_default: bool = False,
) -> Object:
    annotations = {ATTACH_LIMIT_ANNOTATION: str(attach_limit)}
    annotations |= {"storageclass.kubernetes.io/is-default-class": "true"} if is_default else {}
    return {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": name, "annotations": annotations},
        "provisioner": DRIVER,
        "volumeBindingMode": "Immediate" if immediate else "WaitForFirstConsumer",
        "allowedTopologies": [{"matchLabelExpressions": [{"key": ZONE_LABEL, "values": zones}]}] if zones else None,
    }


def attach_limit_of(storage: Object) -> int:
    limit = storage["metadata"].get("annotations", {}).get(ATTACH_LIMIT_ANNOTATION, "")
    return int(limit) if limit.isdecimal() else DEFAULT_ATTACH_LIMIT


class CsiDriver:
    """Listens to the mirror, and does nothing until it has a class. `queue` runs its jobs one after another."""

    def __init__(self, api: Api, mirror: Mirror, queue: Callable[[Callable[[], object]], None]) -> None:
        self.serves_every_class = False
        """Whether it stands in for other provisioners too, so that people's own manifests work."""
        self._api, self._mirror, self._queue = api, mirror, queue
        self._attach_limit: int | None = None
        self._nodes: set[str] = set()
        self._held_back: set[str] = set()
        self._provisioned: set[str] = set()
        self._turns = itertools.count()

    def observe(self, before: Object | None, after: Object | None) -> None:
        match (after or before or {})["kind"]:
            case "StorageClass" if after and self._serves(after):
                self._queue(lambda: self._take_on(after))
            case "PersistentVolumeClaim" if after:
                self._queue(lambda: self._provision(after))
            case "PersistentVolumeClaim" if before:
                self._queue(lambda: self._reclaim(before))
            case "Node" if self._attach_limit is not None and not (before and after):
                name = name_of(after or before or {})
                self._queue(lambda: self.add_node(name) if after else self._remove_node(name))

    def add_node(self, name: str) -> None:
        """Call it before the node registers, so that the scheduler never sees the node without its limit."""
        if self._attach_limit is None or name in self._nodes or self._mirror.get("CSINode", name):
            return
        self._nodes.add(name)
        self._api.create(_csi_node(name) | self._drivers_on(name))

    def hold_back(self, name: str) -> None:
        """The node registers with a CSINode that lists no driver, as a real one does until the driver's pod runs."""
        self._held_back.add(name)
        self.add_node(name)

    def start_on(self, name: str) -> None:
        self._held_back.discard(name)
        if name in self._nodes:
            self._api.patch(_csi_node(name), self._drivers_on(name))

    def _drivers_on(self, name: str) -> Object:
        driver = {"name": DRIVER, "nodeID": name, "allocatable": {"count": self._attach_limit}}
        return {"spec": {"drivers": [] if name in self._held_back else [driver]}}

    def _remove_node(self, name: str) -> None:
        if name in self._nodes:
            self._nodes.remove(name)
            self._api.delete(_csi_node(name))

    def _serves(self, storage: Object) -> bool:
        provisioner = storage["provisioner"]
        return bool(provisioner == DRIVER or (self.serves_every_class and provisioner != _NO_PROVISIONER))

    def _take_on(self, storage: Object) -> None:
        if self._attach_limit is None:
            self._attach_limit = attach_limit_of(storage)
            for node in self._mirror.list("Node"):
                self.add_node(name_of(node))
        for claim in self._mirror.list("PersistentVolumeClaim"):
            self._provision(claim)

    def _provision(self, claim: Object) -> None:
        metadata, spec = claim["metadata"], claim["spec"]
        storage = self._mirror.get("StorageClass", spec.get("storageClassName", ""))
        is_due = not (spec.get("volumeName") or is_terminating(claim) or metadata["uid"] in self._provisioned)
        if not (is_due and storage and self._serves(storage)):
            return
        selected = self._mirror.get("Node", metadata.get("annotations", {}).get(_SELECTED_NODE, ""))
        if not selected and storage.get("volumeBindingMode") == "WaitForFirstConsumer":
            return
        self._provisioned.add(metadata["uid"])
        zone = selected["metadata"]["labels"].get(ZONE_LABEL) if selected else self._any_zone(storage)
        volume = self._api.create(_volume(claim, storage, zone))
        self._api.patch(volume, {"status": {"phase": "Bound"}}, "status")
        # Kubernetes' own binder does not run beside the cases, so the driver binds the claim itself.
        self._api.patch(claim, {"metadata": {"annotations": _BOUND}, "spec": {"volumeName": name_of(volume)}})
        bound = {"phase": "Bound", "accessModes": spec["accessModes"], "capacity": volume["spec"]["capacity"]}
        self._api.patch(claim, {"status": bound}, "status")

    def _any_zone(self, storage: Object) -> str | None:
        """Volumes that wait for no pod are dealt out among the allowed zones, or else among those that have nodes."""
        terms = (each for term in storage.get("allowedTopologies", ()) for each in term["matchLabelExpressions"])
        allowed = {zone for each in terms if each["key"].endswith("/zone") for zone in each["values"]}
        present = {node["metadata"].get("labels", {}).get(ZONE_LABEL) for node in self._mirror.list("Node")}
        zones: list[str] = sorted(allowed or present - {None})
        return zones[next(self._turns) % len(zones)] if zones else None

    def _reclaim(self, claim: Object) -> None:
        volume = self._mirror.get("PersistentVolume", f"pvc-{claim['metadata']['uid']}")
        if volume and volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete":
            self._api.delete(volume)


def _csi_node(name: str) -> Object:
    return {"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": name}}


def _volume(claim: Object, storage: Object, zone: str | None) -> Object:
    uid, spec = claim["metadata"]["uid"], claim["spec"]
    term = {"matchExpressions": [{"key": ZONE_LABEL, "operator": "In", "values": [zone]}]}
    owner = {"kind": claim["kind"], "namespace": namespace_of(claim), "name": name_of(claim), "uid": uid}
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": f"pvc-{uid}", "annotations": {_PROVISIONED_BY: DRIVER}},
        "spec": {
            "capacity": {"storage": spec["resources"]["requests"]["storage"]},
            "accessModes": spec["accessModes"],
            "volumeMode": spec.get("volumeMode"),
            "storageClassName": name_of(storage),
            "persistentVolumeReclaimPolicy": storage.get("reclaimPolicy", "Delete"),
            "claimRef": {"apiVersion": "v1"} | owner,
            "csi": {"driver": DRIVER, "volumeHandle": uid},
            # A volume that many nodes may write is a network file system, which no zone confines.
            "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}
            if zone and "ReadWriteMany" not in spec["accessModes"]
            else None,
        },
    }
