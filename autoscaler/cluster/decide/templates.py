"""What a new node of each group would look like, with the pods that every node starts with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from ...runtime.moment import Moment
from ..model.groups import Group
from ..model.nodes import CANDIDATE_TAINT, DELETION_TAINT, DEPRECATED_LABELS, HOSTNAME, PREFIX, Node
from ..model.pods import DaemonSet, Pod
from ..options import Options
from .health import ClusterHealth, State, is_startup_taint
from .hosts import Host

_SETTLED_AFTER = 60
"""Seconds of readiness after which a node is taken to have all its DaemonSet pods."""
_CONDITIONS = "not-ready unreachable unschedulable memory-pressure disk-pressure network-unavailable pid-pressure"
_PASSING_TAINTS = {
    DELETION_TAINT,
    CANDIDATE_TAINT,
    *(f"node.kubernetes.io/{condition}" for condition in _CONDITIONS.split()),
    "node.cloudprovider.kubernetes.io/uninitialized",
    "node.cloudprovider.kubernetes.io/shutdown",
    "cloud.google.com/impending-node-termination",
    "NodeWithImpairedVolumes",
}
_serial = count()


class Template(NamedTuple):
    node: Node
    pods: Sequence[Pod] = ()

    def host(self, extra_pods: Iterable[Pod] = ()) -> Host:
        """A new node, under a name that no real one can have."""
        name = f"{self.node.name}#{next(_serial)}"
        node = replace(self.node, name=name, labels={**self.node.labels, HOSTNAME: name})
        return Host(node, (*self.pods, *extra_pods))


TemplateOf = Callable[[Group], Template | None]


class Templates:
    """In order of trust: a settled node of the group, the last such node, the cloud's word, any node of the group."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._examples: dict[str, Template] = {}
        self._seen_at: dict[str, float] = {}
        self._first_seen: dict[str, Node] = {}
        """Each example's node as it was when it became the example."""

    def learn(self, cluster: ClusterHealth, pods_on: Mapping[str, Sequence[Pod]], now: Moment) -> None:
        horizon = now.timer - self._options.node_info_cache_expire_time
        self._seen_at = {name: at for name, at in self._seen_at.items() if name in cluster.groups and at >= horizon}
        self._examples = {name: self._examples[name] for name in self._seen_at}
        self._first_seen = {name: self._first_seen[name] for name in self._seen_at}
        for name, health in cluster.groups.items():
            # A node whose DRA driver is broken would hide the group's devices.
            for node in sorted(health.nodes, key=lambda node: -len(node.pools)):
                settled = cluster.state_of[node.name] is State.READY and now.wall > node.ready_since + _SETTLED_AFTER
                if settled and not node.unschedulable and _is_readable(node, pods_on):
                    self._examples[name], self._seen_at[name] = _example(node, pods_on), now.timer
                    if self._first_seen.setdefault(name, node).name != node.name:
                        self._first_seen[name] = node
                    break
            else:
                self._forget_late_taints(name)

    def _forget_late_taints(self, group: str) -> None:
        """A node often gets a taint on its way out, which the group's next node will not have."""
        if example := self._examples.get(group):
            lasting = tuple(taint for taint in example.node.taints if taint in self._first_seen[group].taints)
            self._examples[group] = example._replace(node=replace(example.node, taints=lasting))

    def example(self, group: Group) -> Template | None:
        """The settled node that the group has, or last had."""
        return self._examples.get(group.id)

    def build(
        self,
        group: Group,
        cluster: ClusterHealth,
        pods_on: Mapping[str, Sequence[Pod]],
        daemon_sets: Sequence[DaemonSet],
        ask_cloud: TemplateOf,
    ) -> Template | None:
        template = self._choose(group, cluster, pods_on, daemon_sets, ask_cloud)
        if template and not template.node.volume_limits:
            # Otherwise a pod with more volumes than a node can attach would get one new node after another.
            limits = next(filter(None, (node.volume_limits for node in cluster.groups[group.id].nodes)), None)
            template.node.volume_limits = limits
        return template

    def _choose(
        self,
        group: Group,
        cluster: ClusterHealth,
        pods_on: Mapping[str, Sequence[Pod]],
        daemon_sets: Sequence[DaemonSet],
        ask_cloud: TemplateOf,
    ) -> Template | None:
        if example := self._examples.get(group.id):
            return self._fresh(group, example, daemon_sets, self._options.force_ds)
        if promised := ask_cloud(group):
            node = promised.node
            old_labels = {old: node.labels[new] for old, new in DEPRECATED_LABELS.items() if new in node.labels}
            return self._fresh(
                group, promised._replace(node=replace(node, labels=old_labels | node.labels)), daemon_sets, True
            )
        if nodes := [node for node in cluster.groups[group.id].nodes if not node.unreadable]:
            best = max(nodes, key=lambda node: node.name in cluster.ready_nodes)
            return self._fresh(group, _example(best, pods_on), daemon_sets, self._options.force_ds)
        return None

    def _fresh(self, group: Group, example: Template, daemon_sets: Sequence[DaemonSet], every_set: bool) -> Template:
        name = f"template-node-for-{group.id}"
        is_cordoned = example.node.unschedulable and not example.node.taint(DELETION_TAINT)
        node = replace(
            example.node,
            name=name,
            labels={**example.node.labels, HOSTNAME: name, f"{PREFIX}template-node": "true"},
            taints=tuple(taint for taint in example.node.taints if self._lasts(taint.key)),
            unschedulable=is_cordoned and not self._options.scale_from_unschedulable,
        )
        running = {pod.controller for pod in example.pods}
        expected = [
            pod
            for pod, node_critical in daemon_sets
            if (every_set or node_critical)
            and pod.controller not in running
            and pod.shape.needs.selects(node)
            and not pod.shape.needs.untolerated(node)
        ]
        return Template(node, (*example.pods, *expected))

    def _lasts(self, taint: str) -> bool:
        return not (
            taint in _PASSING_TAINTS
            or taint in self._options.status_taint
            or taint.startswith(f"status-taint.{PREFIX}")
            or is_startup_taint(taint, self._options)
        )


def _is_readable(node: Node, pods_on: Mapping[str, Sequence[Pod]]) -> bool:
    return not node.unreadable and not any(pod.unreadable for pod in pods_on.get(node.name, ()))


def _example(node: Node, pods_on: Mapping[str, Sequence[Pod]]) -> Template:
    return Template(node, [pod for pod in pods_on.get(node.name, ()) if pod.belongs_to_node and not pod.deleted])
