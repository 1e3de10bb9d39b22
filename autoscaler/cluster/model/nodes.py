"""Nodes, and the names of the resources, labels and taints that matter on them."""

from collections.abc import Mapping

import msgspec

from ...runtime import quantity
from ...runtime.objects import Struct, Unreadable, seconds
from . import wire
from .devices import Pool

PREFIX = "cluster-autoscaler.kubernetes.io/"
HOSTNAME = "kubernetes.io/hostname"
DELETION_TAINT = "ToBeDeletedByClusterAutoscaler"
CANDIDATE_TAINT = "DeletionCandidateOfClusterAutoscaler"
GPU_RESOURCES = ("nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi", "gpu.intel.com/xe", "microsoft.com/directx")
DEPRECATED_LABELS = {
    "beta.kubernetes.io/arch": "kubernetes.io/arch",
    "beta.kubernetes.io/os": "kubernetes.io/os",
    "beta.kubernetes.io/instance-type": "node.kubernetes.io/instance-type",
    "failure-domain.beta.kubernetes.io/region": "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone": "topology.kubernetes.io/zone",
}
"""Each old label with the one that replaced it."""

Amounts = dict[str, int]
"""By resource name: millicores for `cpu`, whole units for the rest."""

_HEALTHY_CONDITIONS = {"Ready": "True", "DiskPressure": "False", "NetworkUnavailable": "False"}
_UNREADY_TAINTS = frozenset(
    f"node.kubernetes.io/{name}" for name in ("not-ready", "disk-pressure", "network-unavailable")
)


def amounts(quantities: Mapping[str, str]) -> Amounts:
    return {name: quantity.scaled(text, 3 if name == "cpu" else 0) for name, text in quantities.items()}


def quantities(held: Mapping[str, int]) -> dict[str, str]:
    return {name: f"{amount}m" if name == "cpu" else str(amount) for name, amount in held.items()}


class Node(msgspec.Struct, kw_only=True, eq=False, gc=False):
    name: str
    uid: str = ""
    provider_id: str = ""
    created: float = 0
    labels: dict[str, str] = msgspec.field(default_factory=dict)
    annotations: dict[str, str] = msgspec.field(default_factory=dict)
    taints: tuple[wire.Taint, ...] = ()
    unschedulable: bool = False
    capacity: Amounts = msgspec.field(default_factory=dict)
    allocatable: Amounts = msgspec.field(default_factory=dict)
    ready: bool = True
    """As Kubernetes sees it. `decide.health` also waits for GPUs and start-up taints."""
    ready_since: float = 0
    suspended: bool = False
    volume_limits: Mapping[str, int] | None = None
    """The most volumes that each CSI driver can attach."""
    pools: tuple[Pool, ...] = ()
    """Its own DRA devices."""
    unreadable: str = ""
    """Why its object could not be read, if so. It then takes no pod, is no template, and stays."""

    def taint(self, key: str) -> wire.Taint | None:
        for taint in self.taints:
            if taint.key == key:
                return taint
        return None

    @property
    def gpu_resource(self) -> str | None:
        """The name under which the node offers GPUs, if it does."""
        return next((name for name in GPU_RESOURCES if self.allocatable.get(name)), None)


def read_node(node: wire.Node) -> Node:
    conditions = {c.type: c for c in node.status.conditions}
    telling = [conditions[name] for name in _HEALTHY_CONDITIONS if name in conditions]
    return Node(
        name=node.metadata.name,
        uid=node.metadata.uid,
        provider_id=node.spec.provider_id,
        created=seconds(node.metadata.creation_timestamp),
        labels=node.metadata.labels,
        annotations=node.metadata.annotations,
        taints=node.spec.taints,
        unschedulable=node.spec.unschedulable,
        capacity=amounts(node.status.capacity),
        allocatable=amounts(node.status.allocatable or node.status.capacity),
        ready="Ready" in conditions
        and all((c.status == "True") == (_HEALTHY_CONDITIONS[c.type] == "True") for c in telling)
        and not any(taint.key in _UNREADY_TAINTS for taint in node.spec.taints),
        ready_since=max((seconds(c.last_transition_time) for c in telling), default=0),
        suspended="Suspended" in conditions and conditions["Suspended"].status == "True",
    )


class _NodeWithoutStatus(Struct):
    spec: wire.NodeSpec = msgspec.field(default_factory=wire.NodeSpec)


def unreadable_node(found: Unreadable) -> Node:
    """Without it, the node's instance would count as one that never registered, and be deleted undrained."""
    node = read_node(wire.Node(metadata=found.metadata, spec=found.part(_NodeWithoutStatus).spec))
    return msgspec.structs.replace(node, ready=True, unreadable=found.reason)
