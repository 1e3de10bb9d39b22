"""A scenario's classes, volumes and claims, as the API server and the fake CSI driver take them."""

from collections.abc import Callable

from ..kube.objects import Object, name_of
from ..kubelet import csi
from . import selectors

_ANY_CLAIM = {"accessModes": ["ReadWriteOnce"], "storageClassName": "", "resources": {"requests": {"storage": "1Gi"}}}
# More than any volume has, so that a binder never gives an unbound claim the volume of another.
_UNSATISFIABLE = {"resources": {"requests": {"storage": "2Gi"}}}


def storable(items: list[Object], node_name: Callable[[str], str], attach_limit: int | None) -> list[Object]:
    """Objects of other kinds stay as they are."""
    first_class = next((item for item in items if item["kind"] == "StorageClass"), None)
    makers: dict[str, Callable[[Object], Object]] = {
        "StorageClass": lambda item: _storage_class(item, attach_limit, is_default=item is first_class),
        "PersistentVolume": lambda item: _volume(item, node_name),
        "PersistentVolumeClaim": _claim,
    }
    return [makers.get(item["kind"], dict)(item) for item in items]


def claim_templates(classes: dict[str, str]) -> list[Object]:
    return [_claim({"metadata": {"name": name}, "spec": {"storageClassName": each}}) for name, each in classes.items()]


def _storage_class(item: Object, attach_limit: int | None, *, is_default: bool) -> Object:
    return csi.storage_class(
        name_of(item),
        attach_limit=attach_limit or csi.DEFAULT_ATTACH_LIMIT,
        zones=tuple(selectors.zones(item.get("allowedTopologies"))),
        immediate=item.get("volumeBindingMode") != "WaitForFirstConsumer",
        is_default=is_default,
    )


def _volume(item: Object, node_name: Callable[[str], str]) -> Object:
    source = {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": "",
        "csi": {"driver": "scalecheck.invalid", "volumeHandle": name_of(item)[:128]},
        "capacity": {"storage": "1Gi"},
    }
    return item | {"spec": selectors.with_nodes_renamed(item.get("spec", {}), node_name) | source}


def _claim(item: Object) -> Object:
    """One that names its volume comes bound. One that has a class is provisioned, and any other stays unbound."""
    spec = _ANY_CLAIM | item.get("spec", {})
    if not spec.get("volumeName"):
        return item | {"spec": spec | _UNSATISFIABLE}
    metadata = item["metadata"] | {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    return item | {"metadata": metadata, "spec": spec | {"storageClassName": ""}}
