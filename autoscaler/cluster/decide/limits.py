"""Cluster-wide limits on nodes, cores, memory and GPUs."""

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...runtime.objects import LabelSelector
from ..model.groups import Group
from ..model.nodes import Node
from ..options import Options, Range
from .health import ClusterHealth, State
from .templates import TemplateOf

NODES = "nodes"


class NodeQuota(NamedTuple):
    """One limit of a CapacityQuota."""

    quota: str
    selector: LabelSelector
    resource: str
    maximum: int

    @property
    def name(self) -> str:
        return f"{self.resource} (CapacityQuota/{self.quota})"

    def weight(self, node: Node) -> int:
        # A virtual kubelet reports a capacity that no machine has.
        if node.labels.get("type") == "virtual-kubelet" or not self.selector.matches(node.labels):
            return 0
        return 1 if self.resource == NODES else node.capacity.get(self.resource, 0)


class Limits:
    """The cluster's totals against their bounds. `add` keeps them current while a plan is made."""

    def __init__(
        self, cluster: ClusterHealth, template_of: TemplateOf, options: Options, quotas: Sequence[NodeQuota] = ()
    ) -> None:
        self._cluster, self._template_of, self._quotas = cluster, template_of, quotas
        self._bounds = {
            NODES: Range(0, options.max_nodes_total or sys.maxsize),
            "cpu": options.cores_total,
            "memory": Range(*(gibibytes << 30 for gibibytes in options.memory_total)),
            **dict(options.gpu_total),
        }
        self._bounds |= {quota.name: Range(0, quota.maximum) for quota in quotas}
        self._totals: Counter[str] = Counter()

    @classmethod
    def for_growth(
        cls, cluster: ClusterHealth, template_of: TemplateOf, options: Options, quotas: Sequence[NodeQuota] = ()
    ) -> "Limits":
        """Counts every node that exists or has been ordered."""
        limits = cls(cluster, template_of, options, quotas)
        for node in cluster.nodes:
            limits.add(node, 1)
        for health in cluster.groups.values():
            if (ordered := health.group.target - len(health.nodes)) > 0:
                template = template_of(health.group)
                limits.add(template.node if template else Node(name=""), ordered)
        return limits

    @classmethod
    def for_shrinking(
        cls, cluster: ClusterHealth, template_of: TemplateOf, options: Options, leaving: Collection[str]
    ) -> "Limits":
        """Counts only the nodes that exist and are staying."""
        limits = cls(cluster, template_of, options)
        for node in cluster.nodes:
            if cluster.state_of[node.name] is not State.BEING_DELETED and node.name not in leaving:
                limits.add(node, 1)
        return limits

    def add(self, node: Node, count: int) -> None:
        for name, amount in self._weight(node).items():
            self._totals[name] += amount * count

    def headroom(self, node: Node) -> tuple[int, str]:
        """How many more such nodes are allowed, and the limit that says so."""
        return min(
            (max(0, (self._bounds[name].maximum - self._totals[name]) // amount), name)
            for name, amount in self._weight(node).items()
        )

    def needs(self, nodes: Collection[Node]) -> str | None:
        """A minimum that removing the nodes would break."""
        loss = sum((Counter(self._weight(node)) for node in nodes), Counter[str]())
        return next((name for name in loss if self._totals[name] - loss[name] < self._bounds[name].minimum), None)

    def _weight(self, node: Node) -> dict[str, int]:
        group = self._cluster.group_of.get(node.name)
        if node.unreadable and group and (template := self._template_of(group)):
            node = template.node
        weight = {NODES: 1, "cpu": -(-node.capacity.get("cpu", 0) // 1000), "memory": node.capacity.get("memory", 0)}
        gpu_type = node.labels.get(self._cluster.gpu_label, "")
        if gpu_type in self._bounds and gpu_type not in weight:
            weight[gpu_type] = self._gpus(node, group)
        for quota in self._quotas:
            weight[quota.name] = quota.weight(node)
        return {name: amount for name, amount in weight.items() if amount}

    def _gpus(self, node: Node, group: Group | None) -> int:
        if not node.gpu_resource and group and (template := self._template_of(group)):
            node = template.node
        return node.allocatable.get(node.gpu_resource or "", 0)
