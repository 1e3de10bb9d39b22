"""What a pod asks of the scheduler, interned: pods that ask the same share one object, compared by identity.

`Needs` is what can be judged on one node alone. `Shape` adds what depends on other pods and on volumes.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from weakref import WeakValueDictionary

import msgspec

from ...runtime.objects import LabelSelector, Requirement
from . import wire
from .disks import Attachment, cloud_disk
from .nodes import Amounts, Node, amounts

_CORDON = wire.Taint("node.kubernetes.io/unschedulable", effect="NoSchedule")
_NO_AFFINITY = wire.Affinity()


class HostPort(NamedTuple):
    port: int
    protocol: str
    address: str
    """Empty for every address."""

    def clashes(self, other: "HostPort") -> bool:
        return self[:2] == other[:2] and (self.address == other.address or not self.address or not other.address)


def selects_node(terms: Iterable[wire.NodeTerm], node: Node) -> bool:
    """Terms are alternatives, and an empty term matches nothing."""
    return any(
        (term.match_expressions or term.match_fields)
        and all(requirement.matches(node.labels) for requirement in term.match_expressions)
        and all(requirement.matches({"metadata.name": node.name}) for requirement in term.match_fields)
        for term in terms
    )


class Needs:
    __slots__ = (
        "__weakref__",
        "cpu",
        "memory",
        "node_selector",
        "node_terms",
        "other",
        "ports",
        "requests",
        "tolerations",
    )

    def __init__(self, spec: wire.PodSpec) -> None:
        self.requests = _requests(spec)
        self.cpu, self.memory = self.requests.get("cpu", 0), self.requests.get("memory", 0)
        self.other = tuple(request for request in self.requests.items() if request[0] not in ("cpu", "memory"))
        self.ports = _host_ports(spec)
        self.node_selector = spec.node_selector or {}
        required = (spec.affinity or _NO_AFFINITY).node_affinity.required
        self.node_terms = required.node_selector_terms if required else None
        self.tolerations = spec.tolerations

    def selects(self, node: Node) -> bool:
        return self.node_selector.items() <= node.labels.items() and (
            self.node_terms is None or selects_node(self.node_terms, node)
        )

    def untolerated(self, node: Node) -> wire.Taint | None:
        """The first taint that keeps such a pod off the node. A cordon counts as one."""
        for taint in (*node.taints, _CORDON) if node.unschedulable else node.taints:
            if taint.effect != "PreferNoSchedule" and not any(_tolerates(t, taint) for t in self.tolerations):
                return taint
        return None


class PodSelector(NamedTuple):
    """`None` for a selector that is absent, and so matches nothing."""

    labels: tuple[Requirement, ...] | None
    namespaces: tuple[str, ...]
    namespace_labels: tuple[Requirement, ...] | None = None

    def matches(self, shape: "Shape", namespaces: Mapping[str, Mapping[str, str]]) -> bool:
        return (
            shape.namespace in self.namespaces or _all_hold(self.namespace_labels, namespaces.get(shape.namespace, {}))
        ) and _all_hold(self.labels, shape.labels)


class AffinityTerm(NamedTuple):
    selector: PodSelector
    key: str


class Spread(NamedTuple):
    selector: PodSelector
    key: str
    max_skew: int
    min_domains: int
    honors_affinity: bool
    honors_taints: bool


class Mounts(NamedTuple):
    """A pod's volumes, as far as they bear on scheduling."""

    claims: tuple[str, ...] = ()
    ephemeral_claims: tuple[str, ...] = ()
    """Those of `claims` that a replacement of the pod would not inherit."""
    disks: tuple[Attachment, ...] = ()
    """Cloud disks that the pod names without a claim."""


class Shape:
    __slots__ = (
        "__weakref__",
        "affinity",
        "anti_affinity",
        "device_claims",
        "labels",
        "mounts",
        "namespace",
        "needs",
        "spreads",
        "terminating",
        "unsimulated",
    )

    def __init__(self, pod: wire.Pod, needs: Needs, mounts: Mounts | None, unsimulated: str | None) -> None:
        affinity = pod.spec.affinity or _NO_AFFINITY
        self.needs, self.mounts = needs, mounts
        self.unsimulated = unsimulated
        """Something that the scheduler will weigh and the simulation does not."""
        self.namespace, self.labels = pod.metadata.namespace, pod.metadata.labels
        self.terminating = pod.metadata.deletion_timestamp is not None
        self.device_claims = pod.spec.resource_claims
        self.affinity = tuple(map(self._term, affinity.pod_affinity.required))
        self.anti_affinity = tuple(map(self._term, affinity.pod_anti_affinity.required))
        self.spreads = tuple(
            self._spread(c) for c in pod.spec.topology_spread_constraints if c.when_unsatisfiable == "DoNotSchedule"
        )

    def _term(self, term: wire.PodTerm) -> AffinityTerm:
        namespaces = term.namespaces or (() if term.namespace_selector else (self.namespace,))
        selector = PodSelector(_requirements(term.label_selector), namespaces, _requirements(term.namespace_selector))
        return AffinityTerm(selector, term.topology_key)

    def _spread(self, constraint: wire.SpreadConstraint) -> Spread:
        labels = _requirements(constraint.label_selector)
        if labels is not None:
            labels += tuple(
                Requirement(key, "In", (self.labels[key],)) for key in constraint.match_label_keys if key in self.labels
            )
        return Spread(
            PodSelector(labels, (self.namespace,)),
            constraint.topology_key,
            constraint.max_skew,
            constraint.min_domains,
            honors_affinity=constraint.node_affinity_policy == "Honor",
            honors_taints=constraint.node_taints_policy == "Honor",
        )


_needs: WeakValueDictionary[bytes, Needs] = WeakValueDictionary()
_shapes: WeakValueDictionary[tuple[bytes, Needs], Shape] = WeakValueDictionary()
_fingerprint = msgspec.msgpack.encode


def shape_of(pod: wire.Pod) -> Shape:
    spec, metadata = pod.spec, pod.metadata
    affinity = spec.affinity or _NO_AFFINITY
    # Without their names, which would tell apart pods that ask the same.
    containers = [
        [(c.resources, c.ports, c.restart_policy) for c in cs] for cs in (spec.containers, spec.init_containers)
    ]
    resources = containers, spec.resources, spec.overhead, spec.host_network
    needs_key = _fingerprint((resources, spec.node_selector, affinity.node_affinity, spec.tolerations))
    needs = _needs.get(needs_key) or _needs.setdefault(needs_key, Needs(spec))

    mounts, unsimulated = _mounts(pod) if spec.volumes else None, _unsimulated(spec)
    identity = metadata.namespace, metadata.labels, metadata.deletion_timestamp is None
    rules = affinity.pod_affinity, affinity.pod_anti_affinity, spec.topology_spread_constraints, spec.resource_claims
    key = _fingerprint((identity, rules, mounts, unsimulated)), needs
    return _shapes.get(key) or _shapes.setdefault(key, Shape(pod, needs, mounts, unsimulated))


def _mounts(pod: wire.Pod) -> Mounts | None:
    volumes = pod.spec.volumes
    named = tuple(each.persistent_volume_claim.claim_name for each in volumes if each.persistent_volume_claim)
    ephemeral = tuple(f"{pod.metadata.name}-{each.name}" for each in volumes if each.ephemeral)
    disks = tuple(filter(None, map(cloud_disk, volumes)))
    return Mounts(named + ephemeral, ephemeral, disks) if named or ephemeral or disks else None


def _unsimulated(spec: wire.PodSpec) -> str | None:
    if spec.scheduling_group or spec.workload_ref:
        return "the scheduling of pods as a group"
    if any(each.aws_elastic_block_store or each.gce_persistent_disk or each.iscsi or each.rbd for each in spec.volumes):
        return "conflicts over a disk that is named without a claim"
    if any(each.operator not in ("", "Equal", "Exists") for each in spec.tolerations):
        return "tolerations that compare numbers"
    return None


def _requests(spec: wire.PodSpec) -> Amounts:
    """The most that the pod holds at any point of its life."""

    def of(container: wire.Container) -> Counter[str]:
        # The API server copies limits to missing requests in pods, but not in a DaemonSet's template.
        return Counter(amounts(container.resources.limits | container.resources.requests))

    sidecars: Counter[str] = Counter()
    peak: Counter[str] = Counter()
    for container in spec.init_containers:
        peak |= sidecars + of(container)
        if container.restart_policy == "Always":
            sidecars += of(container)
    peak |= sum(map(of, spec.containers), sidecars)
    pod_level = amounts(spec.resources.requests) if spec.resources else {}
    return dict(Counter({**peak, **pod_level}) + Counter(amounts(spec.overhead or {})))


def _host_ports(spec: wire.PodSpec) -> tuple[HostPort, ...]:
    lasting = (*spec.containers, *(c for c in spec.init_containers if c.restart_policy == "Always"))
    return tuple(
        HostPort(
            port.host_port or port.container_port, port.protocol, "" if port.host_ip == "0.0.0.0" else port.host_ip
        )
        for container in lasting
        for port in container.ports
        if port.host_port or spec.host_network
    )


def _tolerates(toleration: wire.Toleration, taint: wire.Taint) -> bool:
    return (
        toleration.effect in ("", taint.effect)
        and toleration.key in ("", taint.key)
        and (
            toleration.operator == "Exists"
            or (toleration.operator in ("", "Equal") and toleration.value == taint.value)
        )
    )


def _requirements(selector: LabelSelector | None) -> tuple[Requirement, ...] | None:
    if selector is None:
        return None
    exact = (Requirement(key, "In", (value,)) for key, value in selector.match_labels.items())
    return (*exact, *selector.match_expressions)


def _all_hold(requirements: tuple[Requirement, ...] | None, labels: Mapping[str, str]) -> bool:
    return requirements is not None and all(requirement.matches(labels) for requirement in requirements)
