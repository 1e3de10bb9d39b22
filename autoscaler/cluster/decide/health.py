"""The state of every node and group: what is ready, what is on its way, and what has failed to arrive."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ...runtime.moment import Moment
from ..model.groups import Failure, Group, Instance
from ..model.nodes import DELETION_TAINT, PREFIX, Node
from ..options import Options


class State(Enum):
    READY = auto()
    NOT_STARTED = auto()
    UNREADY = auto()
    SUSPENDED = auto()
    BEING_DELETED = auto()


def is_startup_taint(key: str, options: Options) -> bool:
    prefixes = f"startup-taint.{PREFIX}", f"ignore-taint.{PREFIX}", *options.startup_taint_prefix
    return key.startswith(prefixes) or key in options.startup_taint or key in options.ignore_taint


class Backoff(NamedTuple):
    duration: float
    until: float
    failed_at: float
    failure: Failure


class Census:
    """Nodes by state, and the instances that have no node."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.states: Counter[State] = Counter()
        self.missing_gpus = 0
        """Unready for that reason alone."""
        self.unregistered: list[Instance] = []
        self.long_unregistered: list[Instance] = []


class GroupHealth(Census):
    def __init__(self, group: Group) -> None:
        super().__init__()
        self.group = group
        self.failed: list[Instance] = []
        self.healthy = True
        self.backoff: Failure | None = None
        self.scaling_up = False
        self.upcoming = 0
        """Nodes that can be counted on to arrive, including those registered but not started."""
        self.overdue = 0
        """The part of the target for which the cloud has not even made instances in the time allowed."""


class FailedScaleUp(NamedTuple):
    group: Group
    failure: Failure
    timed_out: bool


class ClusterHealth(Census):
    def __init__(self, groups: Iterable[Group], gpu_label: str) -> None:
        super().__init__()
        self.gpu_label = gpu_label
        self.groups = {group.id: GroupHealth(group) for group in groups}
        self.group_of: dict[str, Group] = {}
        """By node name; unmanaged nodes are absent."""
        self.state_of: dict[str, State] = {}
        self.ready_nodes: set[str] = set()
        """Ready whatever their state: a node that is being deleted may be either."""
        self.healthy = True
        self.new_failures: list[FailedScaleUp] = []

    def awaits_gpus(self, node: Node) -> bool:
        return self.gpu_label in node.labels and not (node.gpu_resource or node.pools)


class _Request(NamedTuple):
    increase: int
    made_at: float


class HealthTracker:
    """Remembers, from loop to loop, what was asked of the cloud and since when it has been missing.

    A bare `now` is a reading of the timer clock.
    """

    def __init__(self, options: Options) -> None:
        self._options = options
        self._requests: dict[str, _Request] = {}
        self._backoffs: dict[str, Backoff] = {}
        self._unregistered_since: dict[str, float] = {}
        self._shortfalls: dict[str, tuple[tuple[int, int], float]] = {}
        self._failed: set[str] = set()
        self._dismissed: set[str] = set()

    def scaled_up(self, group: Group, increase: int, now: float) -> None:
        earlier = self._requests.get(group.id)
        self._requests[group.id] = _Request(increase + (earlier.increase if earlier else 0), now)

    def failed(self, group: Group, failure: Failure, now: float) -> None:
        """Back off. Failures during one backoff do not double it again."""
        duration = self._options.initial_node_group_backoff_duration
        if last := self._backoffs.get(group.id):
            doubled = min(2 * last.duration, self._options.max_node_group_backoff_duration)
            duration = doubled if last.until < now else last.duration
        self._backoffs[group.id] = Backoff(duration, now + duration, now, failure)

    def dismissed(self, instances: Iterable[Instance]) -> None:
        """The cloud has agreed to delete these, though it may go on listing them for a while."""
        self._dismissed.update(instance.id for instance in instances)

    def assess(
        self, groups: Sequence[Group], nodes: Sequence[Node], gpu_label: str, now: Moment, starting: Container[str] = ()
    ) -> ClusterHealth:
        """The nodes named in `starting` are not ready yet, whatever they say."""
        cluster = ClusterHealth(groups, gpu_label)
        self._forget(cluster, now.timer)
        self._count_nodes(cluster, nodes, starting, now.wall)
        self._count_instances(cluster, now.timer)
        for health in cluster.groups.values():
            self._follow_request(cluster, health, now.timer)
            self._judge(health, now.timer)
        self._failed = {instance.id for health in cluster.groups.values() for instance in health.failed}
        cluster.healthy = self._tolerable(cluster.states[State.UNREADY], len(nodes))
        return cluster

    def _forget(self, cluster: ClusterHealth, now: float) -> None:
        horizon = now - self._options.node_group_backoff_reset_timeout
        self._backoffs = {name: backoff for name, backoff in self._backoffs.items() if backoff.failed_at >= horizon}
        self._requests = {name: request for name, request in self._requests.items() if name in cluster.groups}
        self._shortfalls = {name: shortfall for name, shortfall in self._shortfalls.items() if name in cluster.groups}
        if self._dismissed:
            self._dismissed &= {i.id for health in cluster.groups.values() for i in health.group.instances}

    def _live(self, group: Group) -> list[Instance]:
        return [i for i in group.instances if not i.deleting and i.id not in self._dismissed]

    def _count_nodes(
        self, cluster: ClusterHealth, nodes: Sequence[Node], starting: Container[str], wall: float
    ) -> None:
        owners = {i.id: (health, i) for health in cluster.groups.values() for i in health.group.instances}
        for node in nodes:
            health, instance = owners.get(node.provider_id, (None, None))
            lacks_gpus = node.ready and cluster.awaits_gpus(node)
            is_tainted = any(is_startup_taint(taint.key, self._options) for taint in node.taints)
            if ready := node.ready and not (lacks_gpus or is_tainted or node.name in starting):
                cluster.ready_nodes.add(node.name)
            if node.taint(DELETION_TAINT) or (instance and instance.deleting):
                state = State.BEING_DELETED
            elif node.suspended:
                state = State.SUSPENDED
            elif ready:
                state = State.READY
            else:
                young = wall < node.created + self._options.max_node_startup_time
                state = State.NOT_STARTED if young else State.UNREADY
            cluster.state_of[node.name] = state
            if health:
                cluster.group_of[node.name] = health.group
            for census in (cluster, health) if health else (cluster,):
                census.nodes.append(node)
                census.states[state] += 1
                census.missing_gpus += lacks_gpus and state is State.UNREADY

    def _count_instances(self, cluster: ClusterHealth, now: float) -> None:
        registered = {node.provider_id for node in cluster.nodes}
        known, self._unregistered_since = self._unregistered_since, {}
        for health in cluster.groups.values():
            for instance in self._live(health.group):
                if instance.id in registered:
                    continue
                if instance.failure:
                    health.failed.append(instance)
                    continue
                since = self._unregistered_since[instance.id] = known.get(instance.id, now)
                late = now > since + health.group.options.provision_time
                for census in (cluster, health):
                    (census.long_unregistered if late else census.unregistered).append(instance)

    def _missing(self, health: GroupHealth) -> int:
        """How much of the target has neither started nor failed."""
        group, states = health.group, health.states
        settled = states[State.READY] + states[State.UNREADY] + states[State.SUSPENDED]
        return group.target - settled - self._leaving(health) - len(health.long_unregistered) - len(health.failed)

    def _leaving(self, health: GroupHealth) -> int:
        """Nodes that are being removed but are still part of the target."""
        if not health.states[State.BEING_DELETED]:
            return 0
        group = health.group
        live = {instance.id for instance in self._live(group)}
        draining = sum(node.provider_id in live for node in health.nodes if node.taint(DELETION_TAINT))
        # Some clouds lower the target as a deletion begins, and others as it ends.
        deleting = sum(instance.deleting for instance in group.instances)
        return draining + min(deleting, max(group.target - len(live), 0))

    def _follow_request(self, cluster: ClusterHealth, health: GroupHealth, now: float) -> None:
        group = health.group
        failures = {i.failure: False for i in health.failed if i.failure and i.id not in self._failed}
        if request := self._requests.get(group.id):
            late = now > request.made_at + group.options.provision_time
            if late and self._missing(health) + len(health.long_unregistered) > 0:
                message = f"Nodes added to group {group.id} failed to register within {now - request.made_at:.1f}s"
                failures[Failure("timeout", message)] = True
                health.overdue = min(request.increase, group.target - len(self._live(group)))
            if late or self._missing(health) <= 0:
                del self._requests[group.id]
        # Instances tend to fail together, each with its own message.
        for failure, timed_out in {failure.code: (failure, late) for failure, late in failures.items()}.values():
            self.failed(group, failure, now)
            cluster.new_failures.append(FailedScaleUp(group, failure, timed_out))

    def _judge(self, health: GroupHealth, now: float) -> None:
        group, states = health.group, health.states
        request, backoff = self._requests.get(group.id), self._backoffs.get(group.id)
        health.scaling_up = request is not None
        health.backoff = backoff.failure if backoff and now <= backoff.until else None

        sizes = group.target, len(self._live(group))
        last_sizes, since = self._shortfalls.get(group.id, (sizes, now))
        self._shortfalls[group.id] = sizes, (since := since if sizes == last_sizes else now)
        if not request and now > since + group.options.provision_time:
            health.overdue = sizes[0] - sizes[1]
        health.overdue = max(0, health.overdue)

        # Growth that this process did not ask for counts too, or a restart in mid scale-up would double it.
        if request or not health.backoff:
            health.upcoming = max(0, self._missing(health) - health.overdue)

        expected = group.target - len(health.long_unregistered) - self._leaving(health)
        absent = expected - (request.increase if request else 0) - states[State.READY] - states[State.SUSPENDED]
        health.healthy = self._tolerable(absent, len(health.nodes) - states[State.BEING_DELETED])

    def _tolerable(self, unready: int, total: int) -> bool:
        options = self._options
        return (
            unready <= options.ok_total_unready_count or unready <= options.max_total_unready_percentage / 100 * total
        )


class Repairs(NamedTuple):
    """What to ask of the cloud so that a group's target matches what it really has."""

    unregistered: list[Instance]
    failed: list[Instance]
    decrease: int


def plan_repairs(health: GroupHealth, options: Options) -> Repairs:
    group = health.group
    if group.unreadable:
        return Repairs([], [], 0)
    if group.options.zero_or_max and (health.failed or health.long_unregistered):
        # Such a group is of no use in part.
        everything = [instance for instance in group.instances if not instance.deleting]
        return Repairs([], everything, 0) if health.failed else Repairs(everything, [], 0)
    spare = max(0, group.target - len(health.failed) - group.min_size)
    unregistered = health.long_unregistered[: None if options.force_delete_unregistered_nodes else spare]
    return Repairs(unregistered, health.failed, max(0, min(health.overdue, spare - len(unregistered))))
