"""One machine of a node group, and the Node that it reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from types import MappingProxyType
from typing import Any

import msgspec

from .shape import NodeGroup, parse_taint
from .units import Quantity, amount, quantity_text, timestamp

ZONE_LABEL = "topology.kubernetes.io/zone"
HOSTNAME_LABEL = "kubernetes.io/hostname"
PROVIDER_PREFIX = "scalecheck://"

# The node life-cycle controller would add the beta labels to live nodes alone, and set them apart from templates.
_PLATFORM_LABELS = {
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": "amd64",
    "beta.kubernetes.io/os": "linux",
    "beta.kubernetes.io/arch": "amd64",
}


class Platform:
    """What a provider adds to the machines of the cloud. A provider overrides the parts in which it differs."""

    static_pods: Mapping[str, Quantity] = MappingProxyType({})
    """The CPU request of each pod that the provider expects on the first node of an empty group, by name."""

    def provider_id(self, group: str, machine: str) -> str:
        return f"{PROVIDER_PREFIX}{group}/{machine}"

    def labels(self, given: dict[str, str], gpu_label: str) -> dict[str, str]:
        """The labels of a group's nodes, from those that the case gave."""
        return given


def group_in(provider_id: str) -> str:
    """The name of the group in an id of the plain `Platform`."""
    return provider_id.removeprefix(PROVIDER_PREFIX).partition("/")[0]


@dataclass(frozen=True)
class Machine:
    """One machine, whether or not it has booted."""

    name: str
    group: NodeGroup
    missing_memory: Decimal = Decimal(0)
    platform: Platform = field(default_factory=Platform)
    chosen_zone: str | None = None
    """One of its group's zones. Without it the machine is in the first, as a provider's template is."""

    @classmethod
    def template(cls, group: NodeGroup) -> "Machine":
        """The machine that the provider promises for a group."""
        claims = msgspec.structs.asdict(group.template) if group.template else {}
        claims = {key: claim for key, claim in claims.items() if claim is not None}
        # A template cannot hold back a resource that it does not have.
        capacity = msgspec.structs.replace(group, **claims | {"reserved": {}}).capacity
        reserved = {name: part for name, part in claims.get("reserved", group.reserved).items() if name in capacity}
        return cls(f"{group.name}-template", msgspec.structs.replace(group, **claims | {"reserved": reserved}))

    @property
    def zone(self) -> str | None:
        return self.chosen_zone or next(iter(self.group.all_zones), None)

    @property
    def provider_id(self) -> str:
        return self.platform.provider_id(self.group.name, self.name)

    @property
    def static_pods(self) -> Mapping[str, Quantity]:
        """Only an empty group is known by the provider's template. Its nodes run what that template promises."""
        return {**({} if self.group.size else self.platform.static_pods), **self.group.static_pods}

    def node(self) -> dict[str, Any]:
        """The Node once it has booted soundly."""
        group = self.group
        capacity = {resource: amount(quantity) for resource, quantity in group.capacity.items()}
        capacity["memory"] = max(capacity["memory"] - self.missing_memory, Decimal(0))
        zone = {ZONE_LABEL: self.zone} if self.zone else {}
        # Clouds and volume drivers repeat the zone under keys of their own.
        own = {key: self.zone for key, value in group.labels.items() if key.endswith("/zone") and value in group.zones}
        return {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {
                "name": self.name,
                "labels": {**_PLATFORM_LABELS, **zone, **group.labels, **own, HOSTNAME_LABEL: self.name},
            },
            "spec": {"providerID": self.provider_id, "taints": [parse_taint(taint) for taint in group.taints]},
            "status": {
                "capacity": {resource: quantity_text(total) for resource, total in capacity.items()},
                "allocatable": {
                    resource: quantity_text(max(total - amount(group.reserved.get(resource, 0)), Decimal(0)))
                    for resource, total in capacity.items()
                },
                "conditions": [node_condition("Ready", holds=True)],
            },
        }


def node_condition(kind: str, *, holds: bool) -> dict[str, str]:
    now = timestamp()
    return {"type": kind, "status": str(holds), "lastHeartbeatTime": now, "lastTransitionTime": now}
