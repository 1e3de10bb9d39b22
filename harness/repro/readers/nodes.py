"""Infers node groups from the nodes of a dump."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ...kube.objects import Object, name_of
from ...model.machine import HOSTNAME_LABEL, PROVIDER_PREFIX, ZONE_LABEL, group_in
from ...model.shape import GPU_RESOURCE, NodeGroup
from ...model.units import amount, quantity_text
from ...scenario import DELETION_TAINT, SOFT_TAINT
from .. import fields
from ..format import CONDITION_TAINTS, NodeState
from ..notes import Notes
from . import pools
from .kubelets import taint_text
from .platforms import GKE_POOL_LABEL, TYPE_LABELS

_OWN_NODE = re.compile(r"([-a-z0-9]+)-\d+\.case-\d+")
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
_SERVERLESS = {("eks.amazonaws.com/compute-type", "fargate"), ("type", "virtual-kubelet")}
_OWN_TO_A_NODE = (HOSTNAME_LABEL, "alpha.eksctl.io/instance-id")
_NOT_READY_TAINTS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
_CORDON_TAINT = "node.kubernetes.io/unschedulable"
# These follow from a node's state, which is kept instead.
_DERIVED_TAINTS = (*_NOT_READY_TAINTS, _CORDON_TAINT, *CONDITION_TAINTS.values())
_AUTOSCALERS_TAINTS = (DELETION_TAINT, SOFT_TAINT)
# A new node does not get these, even if every node of its group has them now.
_PASSING_TAINTS = ("node.kubernetes.io/out-of-service", "node.cloudprovider.kubernetes.io/", *_AUTOSCALERS_TAINTS)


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
    # With a real cloud's provider, only its name tells the group of one of our own nodes.
    if ours := _OWN_NODE.fullmatch(name_of(node)):
        return ours[1]
    if named := next((labels[key] for key in GROUP_LABELS if labels.get(key)), None):
        return named
    # Its owner is a MachineSet, which is named after its MachineDeployment.
    owner = node["metadata"].get("annotations", {}).get(_CLUSTER_API_OWNER)
    return re.sub(r"-[bcdfghjklmnpqrstvwxz2-9]{5,10}$", "", owner) if owner else None


def likeness(node: Object) -> str:
    """A name for the nodes that no label assigns to a group."""
    capacity = node["status"].get("capacity", {})
    return machine_type(node) or f"{capacity.get('cpu', 0)}cpu-{round(amount(capacity.get('memory', 0)) / 2**30)}gi"


def by_group(nodes: Iterable[Object], notes: Notes) -> list[Members]:
    found: dict[str, Members] = {}
    for node in nodes:
        role = next((name for key, name in _NOT_AUTOSCALED.items() if key in labels_of(node)), None)
        role = role or next((value for key, value in _SERVERLESS if labels_of(node).get(key) == value), None)
        name = group_of(node) or role or likeness(node)
        found.setdefault(name, Members(name, is_autoscaled=role is None)).nodes.append(node)
        if not (group_of(node) or role):
            notes.guess("Nodes without a group's label are grouped by machine type", name)
    return list(found.values())


def moved_to(zone: str | None, node: Object) -> Object:
    """A node like this one, in that zone."""
    own = zone_of(node)
    moved = {key: zone for key, value in labels_of(node).items() if zone and value == own and key.endswith("/zone")}
    return node | {"metadata": node["metadata"] | {"labels": labels_of(node) | moved}}


def settings(nodes: list[Object]) -> dict[str, Any]:
    """The fields of a `NodeGroup` whose new machines are like most of these."""
    zones = [zone for zone, _ in Counter(map(zone_of, nodes)).most_common()]
    usual_type = Counter(map(machine_type, nodes)).most_common(1)[0][0]
    typical = [node for node in nodes if machine_type(node) == usual_type]
    shared = set.intersection(*(set(labels_of(moved_to(zones[0], node)).items()) for node in typical))
    taints = set.intersection(*(set(_taints(node)) for node in nodes))
    found = pools.zone_settings([zone for zone in zones if zone]) | {
        "labels": {key: value for key, value in sorted(shared) if key not in (*_OWN_TO_A_NODE, ZONE_LABEL)},
        "taints": sorted(taint for taint in taints if not taint.startswith(_PASSING_TAINTS)),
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
    zone = zone_of(node)
    labels = {
        key: value
        for key, value in (labels_of(node) | ({ZONE_LABEL: zone} if zone else {})).items()
        if (key in selected_labels or key.endswith("/zone")) and usual["metadata"]["labels"].get(key) != value
    }
    keys = {taint.get("key") for taint in node["spec"].get("taints", ())}
    holds = {
        each.get("type"): each.get("status", "").lower() == "true" for each in node["status"].get("conditions", ())
    }
    is_ready = holds.get("Ready", not keys.intersection(_NOT_READY_TAINTS))
    # An autoscaler that starts takes its taints off the ready nodes of its groups, and off no others.
    stale = () if group.managed and is_ready else _AUTOSCALERS_TAINTS
    sizes = {}
    for part in ("capacity", "allocatable"):
        own, expected = node["status"].get(part), usual["status"][part]
        wanted = ({GPU_RESOURCE: "0"} if GPU_RESOURCE in expected else {}) | own if own else {}
        sizes[part] = {name: size for name, size in wanted.items() if amount(size) != amount(expected.get(name, 0))}
    return NodeState(
        labels=labels,
        annotations=fields.annotations(node["metadata"].get("annotations", {})),
        taints=[taint for taint in _taints(node) if taint not in group.taints and not taint.startswith(stale)],
        capacity=sizes["capacity"],
        allocatable=sizes["allocatable"],
        cordoned=(node["spec"].get("unschedulable") or _CORDON_TAINT in keys) and DELETION_TAINT not in keys,
        ready=is_ready,
        conditions=[kind for kind, taint in CONDITION_TAINTS.items() if holds.get(kind) or taint in keys],
    )


def _capacity(status: Object) -> dict[str, str]:
    given = status.get("capacity") or status.get("allocatable", {})
    return {name: size for name, size in given.items() if amount(size)}


def _taints(node: Object) -> list[str]:
    return [taint_text(each) for each in node["spec"].get("taints", ()) if each.get("key") not in _DERIVED_TAINTS]


def names_of(node: Object) -> set[str]:
    """What a pod may call it."""
    return {name_of(node), labels_of(node).get(HOSTNAME_LABEL, name_of(node))}
