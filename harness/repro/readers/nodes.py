"""Infers node groups from the nodes of a dump."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ...kube.objects import Object, condition, name_of
from ...model.machine import HOSTNAME_LABEL, PROVIDER_PREFIX, ZONE_LABEL, group_in
from ...model.shape import GPU_RESOURCE, NodeGroup
from ...model.units import amount, quantity_text
from ...scenario import DELETION_TAINT, SOFT_TAINT
from .. import fields
from ..format import NodeState
from ..notes import Notes
from .installers import taint_text

TYPE_LABELS = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
GKE_POOL_LABEL = "cloud.google.com/gke-nodepool"
GROUP_LABELS = (
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    GKE_POOL_LABEL,
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "kops.k8s.io/instancegroup",
    "cluster.x-k8s.io/deployment-name",
    "cluster.x-k8s.io/pool-name",
    "cluster.x-k8s.io/set-name",
    "machine.openshift.io/cluster-api-machineset",
)
_CLUSTER_API_OWNER = "cluster.x-k8s.io/owner-name"
_NOT_AUTOSCALED = {
    "node-role.kubernetes.io/control-plane": "control-plane",
    "node-role.kubernetes.io/master": "control-plane",
    "karpenter.sh/nodepool": "karpenter",
    "karpenter.sh/provisioner-name": "karpenter",
}
_OWN_TO_A_NODE = (HOSTNAME_LABEL, "alpha.eksctl.io/instance-id")
# Kubernetes and the autoscaler put these back where they are still due.
_TRANSIENT_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", DELETION_TAINT, SOFT_TAINT)


@dataclass
class Members:
    """The nodes of one group."""

    name: str
    nodes: list[Object] = field(default_factory=list)
    is_autoscaled: bool = True


def labels_of(node: Object) -> dict[str, str]:
    labels: dict[str, str] = node["metadata"].get("labels", {})
    return labels


def machine_type(node: Object) -> str | None:
    return next((labels_of(node)[key] for key in TYPE_LABELS if key in labels_of(node)), None)


def zone_of(node: Object) -> str | None:
    return labels_of(node).get(ZONE_LABEL) or labels_of(node).get("failure-domain.beta.kubernetes.io/zone")


def group_of(node: Object) -> str | None:
    labels, provider_id = labels_of(node), node["spec"].get("providerID", "")
    if provider_id.startswith(PROVIDER_PREFIX):
        return group_in(provider_id)
    if named := next((labels[key] for key in GROUP_LABELS if labels.get(key)), None):
        return named
    # Its owner is a MachineSet, which is named after its MachineDeployment.
    owner = node["metadata"].get("annotations", {}).get(_CLUSTER_API_OWNER)
    return re.sub(r"-[bcdfghjklmnpqrstvwxz2-9]{5,10}$", "", owner) if owner else None


def likeness(node: Object) -> str:
    """A name for the nodes that no label assigns to a group."""
    capacity = node["status"].get("capacity", {})
    return machine_type(node) or f"{capacity.get('cpu', 0)}cpu-{round(amount(capacity.get('memory', 0)) / 2**30)}gi"


def by_group(nodes: Iterable[Object], notes: Notes, *, zones_matter: bool) -> list[Members]:
    found: dict[str, Members] = {}
    for node in nodes:
        role = next((name for key, name in _NOT_AUTOSCALED.items() if key in labels_of(node)), None)
        name = group_of(node) or role or likeness(node)
        found.setdefault(name, Members(name, is_autoscaled=role is None)).nodes.append(node)
        if not (group_of(node) or role):
            notes.guess("Nodes without a group's label are grouped by machine type", name)
    return [part for members in found.values() for part in _by_zone(members, notes, zones_matter)]


def _by_zone(members: Members, notes: Notes, zones_matter: bool) -> list[Members]:
    zones: defaultdict[str | None, list[Object]] = defaultdict(list)
    for node in members.nodes:
        zones[zone_of(node)].append(node)
    if len(zones) == 1 or not zones_matter or GKE_POOL_LABEL not in labels_of(members.nodes[0]):
        return [members]
    notes.guess("A GKE pool is one group in each of its zones", members.name)
    return [Members(f"{members.name}-{zone}", nodes, members.is_autoscaled) for zone, nodes in zones.items()]


def settings(nodes: list[Object]) -> dict[str, Any]:
    """The fields of a `NodeGroup` whose new machines are like most of these."""
    zones = Counter(map(zone_of, nodes))
    zone = zones.most_common(1)[0][0]
    typical = [node for node in nodes if zone_of(node) == zone]
    shared = set.intersection(*(set(labels_of(node).items()) for node in typical))
    taints = set.intersection(*(set(_taints(node)) for node in nodes))
    found = {
        "zone": zone,
        "labels": {key: value for key, value in sorted(shared) if key not in (*_OWN_TO_A_NODE, ZONE_LABEL)},
        "taints": sorted(taints),
    }
    sized = [node["status"] for node in typical if {"cpu", "memory"} <= _capacity(node["status"]).keys()]
    # A node whose device plugin has not started yet is no model for the next.
    model = max(sized, key=lambda status: len(_capacity(status)), default=None)
    if model is None:
        return found
    capacity, allocatable = _capacity(model), model.get("allocatable", {})
    held_back = {name: amount(total) - amount(allocatable.get(name, total)) for name, total in capacity.items()}
    return found | {
        "cpu": capacity.pop("cpu"),
        "memory": capacity.pop("memory"),
        "pods": int(amount(capacity.pop("pods", 110))),
        "gpus": int(amount(capacity.pop(GPU_RESOURCE, 0))),
        "resources": capacity,
        "reserved": {name: quantity_text(part) for name, part in held_back.items() if part > 0},
    }


def state(node: Object, group: NodeGroup, usual: Object, selected_labels: set[str]) -> NodeState:
    """How the node departs from `usual`, its group's Node. Its own labels count only if selected by."""
    labels = {
        key: value
        for key, value in labels_of(node).items()
        if key in selected_labels and key != HOSTNAME_LABEL and usual["metadata"]["labels"].get(key) != value
    }
    sizes = {}
    for part in ("capacity", "allocatable"):
        own, expected = node["status"].get(part), usual["status"][part]
        wanted = ({GPU_RESOURCE: "0"} if GPU_RESOURCE in expected else {}) | own if own else {}
        sizes[part] = {name: size for name, size in wanted.items() if amount(size) != amount(expected.get(name, 0))}
    return NodeState(
        labels=labels,
        annotations=fields.annotations(node["metadata"].get("annotations", {})),
        taints=[taint for taint in _taints(node) if taint not in group.taints],
        capacity=sizes["capacity"],
        allocatable=sizes["allocatable"],
        cordoned=node["spec"].get("unschedulable", False) and not _is_being_removed(node),
        ready=_is_ready(node),
    )


def _is_ready(node: Object) -> bool:
    typed = {"status": {"conditions": [each for each in node["status"].get("conditions", ()) if "type" in each]}}
    return bool(condition(typed, "Ready").get("status", "True").lower() == "true")


def _is_being_removed(node: Object) -> bool:
    return any(taint.get("key") == DELETION_TAINT for taint in node["spec"].get("taints", ()))


def _capacity(status: Object) -> dict[str, str]:
    given = status.get("capacity") or status.get("allocatable", {})
    return {name: size for name, size in given.items() if amount(size)}


def _taints(node: Object) -> list[str]:
    return [
        taint_text(each)
        for each in node["spec"].get("taints", ())
        if not each.get("key", "").startswith(_TRANSIENT_TAINTS)
    ]


def names_of(node: Object) -> set[str]:
    """What a pod may call it."""
    return {name_of(node), labels_of(node).get(HOSTNAME_LABEL, name_of(node))}
