"""Which nodes are unneeded, and which of those to remove now."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from msgspec.structs import replace

from ...runtime.moment import Moment
from ..model import wire
from ..model.groups import Group
from ..model.nodes import CANDIDATE_TAINT, DELETION_TAINT, GPU_RESOURCES, PREFIX, Node
from ..model.pods import Pod
from ..model.snapshot import Snapshot
from ..options import Options
from .eviction import Drain, EvictionRules
from .health import ClusterHealth, State
from .hosts import Host
from .limits import Limits
from .simulation import Placer, Simulation, place_all

_DELETION_TAINT_LIFE = 300
_TAINT = wire.Taint(DELETION_TAINT, effect="NoSchedule")


class Kept(IntEnum):
    """Why a node stays. The numbers are the `reason` label of upstream's `unremovable_nodes_count`."""

    SCALE_DOWN_DISABLED = 1
    UNREADY_SCALE_DOWN_DISABLED = 2
    NOT_UNNEEDED_LONG_ENOUGH = 4
    NOT_UNREADY_LONG_ENOUGH = 5
    GROUP_AT_MINIMUM = 6
    REST_OF_GROUP_NEEDED = 8
    CLUSTER_AT_MINIMUM = 9
    BEING_DELETED = 10
    NOT_UNDERUTILIZED = 11
    NOT_EXAMINED = 12
    RECENTLY_UNREMOVABLE = 13
    NO_PLACE_TO_MOVE_PODS = 14
    BLOCKED_BY_POD = 15
    UNEXPECTED_ERROR = 16
    AWAITS_COMPLETION = 18


class Removal(NamedTuple):
    node: Node
    group: Group
    ready: bool
    drain: Drain


class InFlight(NamedTuple):
    """What earlier decisions have set going."""

    removals: Mapping[str, Removal]
    evicted: Sequence[Pod] = ()
    """Lately, so that their replacements may not have been scheduled yet."""


def utilization(host: Host, cluster: ClusterHealth, group: Group, options: Options, wall: float) -> float:
    """The share requested of the node's GPUs if it is a GPU node, otherwise of its CPU or memory."""
    node = host.node
    resources = [node.gpu_resource or GPU_RESOURCES[0]] if _is_gpu_node(node, cluster) else ["cpu", "memory"]
    skips_daemons, skips_mirrors = group.options.ignore_daemonsets_utilization, options.ignore_mirror_pods_utilization
    ignored = [pod for pod in host.pods if (skips_daemons and pod.daemon) or (skips_mirrors and pod.mirror)]
    stuck = [pod for pod in host.pods if pod.deleted and pod.long_terminating(wall) and pod not in ignored]

    def share(resource: str) -> float:
        overhead, released = (sum(p.shape.needs.requests.get(resource, 0) for p in pods) for pods in (ignored, stuck))
        available = node.allocatable.get(resource, 0) - overhead
        return (available - host.free(resource) - released) / available if available > 0 else 0

    return max(map(share, resources))


def _is_gpu_node(node: Node, cluster: ClusterHealth) -> bool:
    return cluster.gpu_label in node.labels or node.gpu_resource is not None


class Cooldowns:
    """The pauses in scale-down that follow a scale-up, a removal and a failed removal."""

    def __init__(self, options: Options) -> None:
        self._local = options.scale_down_delay_type_local
        self._until: dict[str | None, float] = {}

    def start(self, group: Group, until: float) -> None:
        scope = group.id if self._local else None
        self._until[scope] = max(until, self._until.get(scope, 0))

    def holds(self, group: Group | None, now: float) -> bool:
        """For one group alone, or with None for the whole cluster."""
        return now < self._until.get(group.id if group else None, 0)


class ScaleDownPlanner:
    """Remembers since when each node has been unneeded. Call `survey` and then `select` in every loop."""

    def __init__(self, options: Options) -> None:
        self.cooldowns = Cooldowns(options)
        self.unneeded: dict[str, Removal] = {}
        self.kept: dict[str, Kept] = {}
        self.blockers: dict[str, str] = {}
        """Details of what the last survey newly found, by node."""
        self.doubts: dict[Node, str] = {}
        """Those of the blockers that come from what could not be read or simulated."""
        self.limits_reached: set[str] = set()
        """The cluster-wide minimums that held nodes back in the last selection."""
        self.reprieves: list[float] = []
        """For how long each node that the last survey found to be needed again had been due for removal."""
        self._options = options
        self._since: dict[str, float] = {}
        self._due_at: dict[str, float] = {}
        self._unexamined_since: dict[str, float] = {}
        self._recheck_at: dict[str, float] = {}
        self._registered: dict[Group, int] = {}

    def forget(self) -> None:
        self.unneeded, self._since, self._due_at = {}, {}, {}

    def inherit(self, nodes: Iterable[Node], now: Moment) -> set[str]:
        """Takes over the timers in an earlier run's soft taints. Returns the nodes whose taints are recent enough."""
        for node in nodes:
            taint = node.taint(CANDIDATE_TAINT)
            age = now.wall - float(taint.value) if taint and taint.value.isdecimal() else math.inf
            if 0 <= age < self._options.node_deletion_candidate_ttl:
                self._since[node.name] = now.timer - age
        return set(self._since)

    def note_removal(self, node: Node, now: float) -> float:
        """Returns for how long the node had been due."""
        return now - self._due_at.pop(node.name)

    def longest_unexamined(self, now: float) -> float:
        """For how long the surveys have not got to some candidate."""
        return now - min(self._unexamined_since.values(), default=now)

    def survey(
        self,
        simulation: Simulation,
        snapshot: Snapshot,
        cluster: ClusterHealth,
        in_flight: InFlight,
        now: Moment,
        is_late: Callable[[], bool] = lambda: False,
    ) -> None:
        """Find nodes that could all go together. This uses up the simulation."""
        drained_before = sum(bool(removal.drain.moving) for removal in self.unneeded.values())
        self.unneeded, self.kept, self.blockers, self.doubts = {}, {}, {}, {}
        self._recheck_at = {name: moment for name, moment in self._recheck_at.items() if now.timer < moment}
        self._registered = {health.group: len(health.nodes) for health in cluster.groups.values()}
        if candidates := self._candidates(simulation, cluster, in_flight, now):
            rules = EvictionRules(snapshot, self._options, now.wall)
            rules.spend(p for p in snapshot.pods if p.node in in_flight.removals and not p.deleted and not p.daemon)
            placer = _destinations(simulation, cluster, candidates, in_flight)
            if awaited := _awaited_replacements(simulation, snapshot, in_flight.evicted):
                place_all(awaited, placer, None)
            allowance = self._look_ahead(drained_before)
            for host in candidates:
                name, group = host.node.name, cluster.group_of[host.node.name]
                if is_late() or (allowance <= 0 and _occupied(host) and not group.options.zero_or_max):
                    self.kept[name] = Kept.NOT_EXAMINED
                    continue
                node, drain = host.node, rules.drain(host.pods)
                if drain.blocker or not _vacate(simulation, placer, host, drain.moving):
                    self.kept[name] = Kept.BLOCKED_BY_POD if drain.blocker else Kept.NO_PLACE_TO_MOVE_PODS
                    self.blockers[name] = drain.blocker or "its pods fit nowhere else"
                    if drain.is_doubt:
                        self.doubts[node] = self.blockers[name]
                    self._recheck_at[name] = now.timer + self._options.unremovable_node_recheck_timeout
                    continue
                rules.spend(pod for pod in drain.moving if pod.node == name)
                allowance -= bool(drain.moving)
                self.unneeded[name] = Removal(node, group, name in cluster.ready_nodes, drain)
        self._keep_time(now.timer)

    def select(self, limits: Limits, in_flight: InFlight, now: Moment) -> list[list[Removal]]:
        """What to start removing. The nodes of one inner list go together or not at all."""
        leaving = Counter(removal.group.id for removal in in_flight.removals.values())
        slots = self._options.deletion_parallelism - len(in_flight.removals)
        drain_slots = self._options.max_drain_parallelism - _drains(in_flight.removals.values())
        selected, self.limits_reached = [], set()
        for unit in self._due_units(now.timer):
            group, nodes = unit[0].group, [removal.node for removal in unit]
            if group.target - leaving[group.id] - len(unit) < group.min_size:
                self._keep(unit, Kept.GROUP_AT_MINIMUM)
            elif limit := limits.needs(nodes):
                self.limits_reached.add(limit)
                self._keep(unit, Kept.CLUSTER_AT_MINIMUM)
            elif slots > 0 and (drain_slots > 0 or not _drains(unit)):
                selected.append(unit)
                leaving[group.id] += len(unit)
                slots -= len(unit)
                drain_slots -= _drains(unit)
                for node in nodes:
                    limits.add(node, -1)
        return selected

    def _keep_time(self, now: float) -> None:
        self.reprieves = [now - due for name, due in self._due_at.items() if name in self.kept and due < now]
        self._since, self._due_at = {name: self._since.get(name, now) for name in self.unneeded}, {}
        for name, removal in self.unneeded.items():
            settings = removal.group.options
            self._due_at[name] = self._since[name] + (
                settings.unneeded_time if removal.ready else settings.unready_time
            )
        unexamined = (name for name, reason in self.kept.items() if reason is Kept.NOT_EXAMINED)
        self._unexamined_since = {name: self._unexamined_since.get(name, now) for name in unexamined}

    def _keep(self, unit: Iterable[Removal], reason: Kept) -> None:
        self.kept.update((removal.node.name, reason) for removal in unit)

    def _due_units(self, now: float) -> list[list[Removal]]:
        units: dict[Group | str, list[Removal]] = {}
        for name, removal in self.unneeded.items():
            if now < self._due_at[name]:
                self.kept[name] = Kept.NOT_UNNEEDED_LONG_ENOUGH if removal.ready else Kept.NOT_UNREADY_LONG_ENOUGH
            elif removal.drain.awaits_completion:
                self.kept[name] = Kept.AWAITS_COMPLETION
            else:
                units.setdefault(removal.group if removal.group.options.zero_or_max else name, []).append(removal)
        whole = []
        for unit in units.values():
            if unit[0].group.options.zero_or_max and len(unit) < self._registered[unit[0].group]:
                self._keep(unit, Kept.REST_OF_GROUP_NEEDED)
            else:
                whole.append(unit)
        return whole

    def _look_ahead(self, tracked: int) -> float:
        """How many occupied nodes are worth simulating: no more than could be removed by the time they are due."""
        options, width = self._options, self._options.deletion_parallelism
        loops = options.scale_down_unneeded_time // options.scan_interval if options.scan_interval else math.inf
        return min(tracked + 2 * width, width * (max(loops, 1) + 1))

    def _candidates(
        self, simulation: Simulation, cluster: ClusterHealth, in_flight: InFlight, now: Moment
    ) -> list[Host]:
        """Empty nodes first; then those already unneeded, so that their timers survive; then the least used."""
        ranked = []
        for health in cluster.groups.values():
            group = health.group
            is_held = group.rolling_out or group.unreadable or self.cooldowns.holds(group, now.timer)
            if is_held or group.target <= group.min_size:
                continue
            going = {instance.id for instance in group.instances if instance.deleting}
            for node in health.nodes:
                # A node that is still starting is in the simulation only as a stand-in.
                if (host := simulation.hosts.get(node.name)) is None:
                    continue
                if node.name in in_flight.removals or node.provider_id in going or _freshly_tainted(node, now.wall):
                    self.kept[node.name] = Kept.BEING_DELETED
                    continue
                if node.unreadable:
                    self.kept[node.name] = Kept.UNEXPECTED_ERROR
                    self.blockers[node.name] = self.doubts[node] = f"it cannot be read: {node.unreadable}"
                    continue
                if node.pools and not node.gpu_resource:
                    used = simulation.claims.share_taken(node)
                else:
                    used = utilization(host, cluster, group, self._options, now.wall)
                if reason := self._exclusion(node, used, cluster):
                    self.kept[node.name] = reason
                else:
                    ranked.append(((_occupied(host), self._since.get(node.name, math.inf), used, node.name), host))
        return [host for _, host in sorted(ranked)]

    def _exclusion(self, node: Node, used: float, cluster: ClusterHealth) -> Kept | None:
        settings = cluster.group_of[node.name].options
        if node.annotations.get(f"{PREFIX}scale-down-disabled") == "true":
            return Kept.SCALE_DOWN_DISABLED
        if node.name not in cluster.ready_nodes and not self._options.scale_down_unready_enabled:
            return Kept.UNREADY_SCALE_DOWN_DISABLED
        if node.name in self._recheck_at:
            return Kept.RECENTLY_UNREMOVABLE
        threshold = (
            settings.gpu_utilization_threshold if _is_gpu_node(node, cluster) else settings.utilization_threshold
        )
        if used > threshold or math.isnan(threshold):
            return Kept.NOT_UNDERUTILIZED
        return None


def _occupied(host: Host) -> bool:
    return any(not pod.belongs_to_node for pod in host.pods)


def _drains(removals: Iterable[Removal]) -> int:
    return sum(bool(removal.drain.moving) for removal in removals)


def _freshly_tainted(node: Node, wall: float) -> bool:
    taint = node.taint(DELETION_TAINT)
    return taint is not None and taint.value.isdecimal() and wall < int(taint.value) + _DELETION_TAINT_LIFE


def _destinations(
    simulation: Simulation, cluster: ClusterHealth, candidates: Sequence[Host], in_flight: InFlight
) -> Placer:
    """Real, ready nodes; those likeliest to stay come first, so that a pod is seldom moved twice."""
    doubtful = set(candidates)
    hosts = [*(host for host in simulation.hosts.values() if host not in doubtful), *reversed(candidates)]
    usable = [
        host
        for host in hosts
        if cluster.state_of.get(host.node.name) is State.READY and host.node.name not in in_flight.removals
    ]
    return Placer(simulation, usable, reversible=True)


def _awaited_replacements(simulation: Simulation, snapshot: Snapshot, evicted: Collection[Pod]) -> list[Pod]:
    """Evicted pods whose controllers are still short of them. They stand in for their replacements."""
    if not evicted:
        return []
    present = Counter(pod.controller for host in simulation.hosts.values() for pod in host.pods if not pod.deleted)
    awaited = []
    for pod in evicted:
        if pod.controller and present[pod.controller] < (snapshot.replicas.get(pod.controller) or 0):
            present[pod.controller] += 1
            awaited.append(pod)
    return awaited


def _vacate(simulation: Simulation, placer: Placer, host: Host, moving: Sequence[Pod]) -> bool:
    """Move the pods elsewhere, or change nothing.

    The node stays in the simulation, tainted, as the real one does while its pods are rescheduled: a topology
    spread that ignores taints still counts it as an empty domain.
    """
    mark, node = simulation.mark(), host.node
    placer.unsettled = {host}
    placer.closed.add(host)
    simulation.refit(
        host, replace(node, taints=(*node.taints, _TAINT)), [pod for pod in host.pods if pod.belongs_to_node]
    )
    if place_all(moving, placer, node):
        simulation.undo(mark)
        placer.closed.remove(host)
        return False
    return True
