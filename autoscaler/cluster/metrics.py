"""The metrics, under upstream's names."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from ..runtime import clock
from ..runtime.metrics import Registry, set_only
from .decide.drivers import pool_differences
from .decide.health import ClusterHealth, State
from .decide.templates import TemplateOf
from .model.nodes import Node
from .options import Options

_STATES = {
    State.READY: "ready",
    State.UNREADY: "unready",
    State.NOT_STARTED: "notStarted",
    State.SUSPENDED: "suspended",
}
_LIMIT_REASONS = {"cpu": "CpuResourceLimit", "memory": "MemoryResourceLimit"}
_GPU = "gpu_resource_name", "gpu_name"


class Metrics:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.registry = Registry("cluster_autoscaler")
        counter, gauge = self.registry.counter, self.registry.gauge

        self.durations = self.registry.histogram("function_duration_seconds", "Time in each part of a loop", "function")
        self._last_activity = gauge("last_activity", "When each part of a loop last began", "activity")
        self.errors = counter("errors_total", "Loops that failed", "type")
        self.safe = gauge("cluster_safe_to_autoscale", "1 if the cluster is healthy enough to scale")
        self._nodes = gauge("nodes_count", "Nodes by state", "state")
        self._groups = gauge("node_groups_count", "Node groups", "node_group_type")
        self._max_nodes = gauge("max_nodes_count", "Most nodes that the groups and limits allow")
        self._cores = gauge("cluster_cpu_current_cores", "Cores in the cluster")
        self._memory = gauge("cluster_memory_current_bytes", "Memory in the cluster")
        self.unschedulable_pods = gauge("unschedulable_pods_count", "Pods waiting for a node", "type")
        self.skipped = counter("skipped_scale_events_count", "Scalings that a limit stopped", "direction", "reason")

        self._scaled_up = counter("scaled_up_nodes_total", "Nodes added", *_GPU, "dra_drivers")
        self._scaled_up_gpu = counter("scaled_up_gpu_nodes_total", "GPU nodes added", *_GPU)
        self.failed_scale_ups = counter("failed_scale_ups_total", "Scale-ups that failed", "reason")
        self.failed_creations = counter("failed_node_creations_total", "Nodes of those scale-ups", "reason")
        self.unregistered_removed = counter("old_unregistered_nodes_removed_count", "Unregistered instances deleted")

        self._scaled_down = counter("scaled_down_nodes_total", "Nodes removed", "reason", *_GPU, "dra_drivers")
        self._scaled_down_gpu = counter("scaled_down_gpu_nodes_total", "GPU nodes removed", "reason", *_GPU)
        self.evicted_pods = counter("evicted_pods_total", "Evictions", "eviction_result")
        self.unneeded = gauge("unneeded_nodes_count", "Nodes that could be removed")
        self.unremovable = gauge("unremovable_nodes_count", "Nodes that stay", "reason")
        self.cooling_down = gauge("scale_down_in_cooldown", "1 while scale-down is paused")
        self.longest_unexamined = gauge(
            "max_node_skip_eval_duration_seconds", "Longest that a candidate has been skipped"
        )
        self._removal_latency = self.registry.histogram(
            "node_removal_latency_seconds", "How long unneeded nodes outlasted their timers", "deleted"
        )
        self.pending_deletions = gauge("pending_node_deletions", "Nodes being removed")

        self._group_min = gauge("node_group_min_count", "A group's minimum size", "node_group")
        self._group_max = gauge("node_group_max_count", "A group's maximum size", "node_group")
        self._group_target = gauge("node_group_target_count", "A group's target size", "node_group")
        self._group_healthy = gauge("node_group_healthiness", "1 if a group is healthy", "node_group")
        self._group_backoff = gauge("node_group_backoff_status", "1 if a group is backed off", "node_group", "reason")

        self._unlike_pools = gauge(
            "dra_node_template_resources_mismatch", "DRA pools that depart from the template", "driver", "mismatch_type"
        )

        cores = gauge("cpu_limits_cores", "Bounds on the cluster's cores", "direction")
        memory = gauge("memory_limits_bytes", "Bounds on the cluster's memory", "direction")
        for index, direction in enumerate(("minimum", "maximum")):
            cores.labels(direction).set(options.cores_total[index])
            memory.labels(direction).set(options.memory_total[index] << 30)
        self._scaled_up.labels("", "", "")

    @contextmanager
    def timed(self, function: str) -> Iterator[None]:
        self.note_activity(function)
        with self.durations.labels(function).time():
            yield

    def note_activity(self, activity: str) -> None:
        self._last_activity.labels(activity).set(clock.wall())

    def note_overdue(self, seconds: float, *, deleted: bool) -> None:
        if self._options.node_removal_latency_tracking_enabled:
            self._removal_latency.labels(str(deleted).lower()).observe(seconds)

    def scaled_up(self, node: Node, gpu_label: str, count: int) -> None:
        gpu = _gpu_labels(node, gpu_label)
        self._scaled_up.labels(*gpu, _dra_drivers(node)).inc(count)
        if any(gpu):
            self._scaled_up_gpu.labels(*gpu).inc(count)

    def stopped_by_limit(self, direction: str, resource: str) -> None:
        self.skipped.labels(direction, _LIMIT_REASONS.get(resource, "GpuResourceLimit")).inc()

    def scaled_down(self, node: Node, gpu_label: str, reason: str) -> None:
        gpu = _gpu_labels(node, gpu_label)
        self._scaled_down.labels(reason, *gpu, _dra_drivers(node)).inc()
        if any(gpu):
            self._scaled_down_gpu.labels(reason, *gpu).inc()

    def observe(self, cluster: ClusterHealth) -> None:
        self.safe.set(cluster.healthy)
        for state, name in _STATES.items():
            self._nodes.labels(name).set(cluster.states[state])
        self._nodes.labels("unregistered").set(len(cluster.unregistered))
        self._nodes.labels("longUnregistered").set(len(cluster.long_unregistered))
        self._groups.labels("autoscaled").set(len(cluster.groups))
        most = sum(health.group.max_size for health in cluster.groups.values())
        self._max_nodes.set(min(most, self._options.max_nodes_total or most))
        self._cores.set(sum(node.capacity.get("cpu", 0) for node in cluster.nodes) / 1000)
        self._memory.set(sum(node.capacity.get("memory", 0) for node in cluster.nodes))
        if self._options.emit_per_nodegroup_metrics:
            groups = cluster.groups.items()
            set_only(self._group_min, {(name,): health.group.min_size for name, health in groups})
            set_only(self._group_max, {(name,): health.group.max_size for name, health in groups})
            set_only(self._group_target, {(name,): health.group.target for name, health in groups})
            set_only(self._group_healthy, {(name,): health.healthy for name, health in groups})
            set_only(
                self._group_backoff, {(n, h.backoff.code if h.backoff else ""): bool(h.backoff) for n, h in groups}
            )

    def observe_pools(self, cluster: ClusterHealth, template_of: TemplateOf) -> None:
        found = Counter[tuple[str, ...]]()
        for health in cluster.groups.values():
            for node in health.nodes:
                if node.name in cluster.ready_nodes and (template := template_of(health.group)):
                    found.update(pool_differences(template.node, node))
        set_only(self._unlike_pools, found)


def _gpu_labels(node: Node, gpu_label: str) -> tuple[str, str]:
    return node.gpu_resource or "", node.labels.get(gpu_label, "generic" if node.gpu_resource else "")


def _dra_drivers(node: Node) -> str:
    return ",".join(sorted({pool.driver for pool in node.pools}))
