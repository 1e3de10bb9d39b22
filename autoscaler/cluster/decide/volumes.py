"""Where a pod's persistent volumes let it run."""

from ...runtime.objects import Requirement
from ..model import wire
from ..model.nodes import DEPRECATED_LABELS
from ..model.shapes import Shape
from ..model.snapshot import Storage

Alternatives = tuple[wire.NodeTerm, ...]
"""A node must match one of these terms. With none, no node will do."""

_PLACE_LABELS = ("topology.kubernetes.io/zone", "topology.kubernetes.io/region")


def volume_constraints(shape: Shape, storage: Storage) -> tuple[Alternatives, ...]:
    """A node must satisfy all of the results."""
    return tuple(
        constraint
        for name in (shape.mounts.claims if shape.mounts else ())
        for constraint in _claim_constraints(storage.claims.get(f"{shape.namespace}/{name}"), storage)
    )


def _claim_constraints(claim: wire.Claim | None, storage: Storage) -> list[Alternatives]:
    if claim is None or claim.metadata.deletion_timestamp:
        return [()]
    if claim.spec.volume_name:
        volume = storage.volumes.get(claim.spec.volume_name)
        return [*_affinity(volume), *_place_labels(volume)] if volume else [()]
    storage_class = storage.classes.get(claim.spec.storage_class_name)
    if storage_class is None or storage_class.volume_binding_mode != "WaitForFirstConsumer":
        return [()]

    ways = [_affinity(volume) for volume in storage.volumes.values() if _could_bind(claim, volume)]
    if storage_class.provisioner != "kubernetes.io/no-provisioner":
        allowed = tuple(
            wire.NodeTerm(tuple(Requirement(e.key, "In", e.values) for e in term.match_label_expressions))
            for term in storage_class.allowed_topologies
        )
        ways.append([allowed] if allowed else [])
    return _selected_node(claim) + ([tuple(term for way in ways for term in way[0])] if all(ways) else [])


def _selected_node(claim: wire.Claim) -> list[Alternatives]:
    """Once the scheduler has asked for a volume on one node, no other node will do until that is withdrawn."""
    name = claim.metadata.annotations.get("volume.kubernetes.io/selected-node")
    return [] if name is None else [only_node(name)]


def only_node(name: str) -> Alternatives:
    return (wire.NodeTerm(match_fields=(Requirement("metadata.name", "In", (name,)),)),)


def _affinity(volume: wire.PersistentVolume) -> list[Alternatives]:
    required = volume.spec.node_affinity.required
    return [required.node_selector_terms] if required else []


def _place_labels(volume: wire.PersistentVolume) -> list[Alternatives]:
    """Older volumes name their zones in labels. A node with no zone or region at all is exempt."""
    every_key = [*_PLACE_LABELS, *(old for old, new in DEPRECATED_LABELS.items() if new in _PLACE_LABELS)]
    placeless = wire.NodeTerm(tuple(Requirement(key, "DoesNotExist") for key in every_key))
    return [
        (
            placeless,
            *(
                wire.NodeTerm((Requirement(name, "In", tuple(value.split("__"))),))
                for name in (key, DEPRECATED_LABELS.get(key, key))
            ),
        )
        for key, value in volume.metadata.labels.items()
        if key in every_key
    ]


def _could_bind(claim: wire.Claim, volume: wire.PersistentVolume) -> bool:
    return (
        volume.spec.claim_ref is None
        and volume.spec.storage_class_name == claim.spec.storage_class_name
        and claim.spec.access_modes <= volume.spec.access_modes
        and claim.spec.selector.matches(volume.metadata.labels)
        and claim.spec.size <= volume.spec.size
    )
