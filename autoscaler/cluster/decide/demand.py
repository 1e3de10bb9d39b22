"""Which pods need a new node, once everything that exists or is on its way has been filled."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import NamedTuple

from ...runtime.flags import parse_duration
from ..model.groups import Group
from ..model.nodes import GPU_RESOURCES
from ..model.pods import Pod, Verdict
from ..model.snapshot import Snapshot
from ..options import Options
from .health import ClusterHealth, State
from .hosts import Host
from .simulation import Placer, Simulation, place_all
from .templates import TemplateOf

# Pods tend to come in bursts, and one scale-up for the whole burst packs better than several.
_BURST_SECONDS, _GPU_BURST_SECONDS = 2, 30


class Workload(NamedTuple):
    """The pods that count: expendable ones are left out."""

    on_node: Mapping[str, Sequence[Pod]]
    """With the pods that have preempted others there and are waiting for them to go."""
    pending: Sequence[Pod]
    expendable: Sequence[Pod] = ()
    """Those that have a node. They are in the way only of pods that may not preempt them."""


def sort_pods(pods: Sequence[Pod], options: Options) -> Workload:
    on_node: defaultdict[str, list[Pod]] = defaultdict(list)
    pending, expendable = [], []
    cutoff, bypassed = options.expendable_pods_priority_cutoff, options.bypassed_scheduler_names
    allowed = options.allowed_scheduler_names
    for pod in pods:
        if pod.priority < cutoff:
            expendable += [pod] if pod.node else []
        elif pod.node:
            on_node[pod.node].append(pod)
        elif pod.deleted or (allowed and pod.scheduler not in allowed):
            continue
        elif pod.nominated_node:
            on_node[pod.nominated_node].append(pod)
        elif pod.verdict is Verdict.UNSCHEDULABLE or (pod.verdict is Verdict.NONE_YET and pod.scheduler in bypassed):
            pending.append(pod)
    return Workload(dict(on_node), pending, expendable)


class Orders:
    """Which groups were grown for which pods, so that a pod cannot take the booting node that another one needs."""

    def __init__(self) -> None:
        self._groups_of: dict[str, tuple[str, ...]] = {}

    def note(self, pods: Iterable[Pod], groups: Iterable[Group]) -> None:
        self._groups_of |= dict.fromkeys((pod.key for pod in pods), tuple(group.id for group in groups))

    def seat(self, pending: Sequence[Pod], simulation: Simulation, upcoming: Mapping[str, list[Host]]) -> list[Pod]:
        """Put pods on the nodes that were ordered for them, and return the rest."""
        by_order: defaultdict[tuple[str, ...], list[Pod]] = defaultdict(list)
        for pod in pending:
            by_order[self._groups_of.get(pod.key, ())].append(pod)
        rest = by_order.pop((), [])
        self._groups_of = {pod.key: groups for groups, pods in by_order.items() for pod in pods}
        for groups, pods in by_order.items():
            hosts = [host for group in groups for host in upcoming.get(group, ())]
            rest += place_all(pods, Placer(simulation, hosts), hosts[0].node) if hosts else pods
        return rest


def project(
    snapshot: Snapshot,
    workload: Workload,
    cluster: ClusterHealth,
    template_of: TemplateOf,
    draining: Collection[str],
    orders: Orders,
) -> tuple[Simulation, list[Pod]]:
    """The cluster as it will be when nodes have booted and drains have ended, and the pods still without a place."""
    hosts = {node.name: Host(node, workload.on_node.get(node.name, ())) for node in snapshot.nodes}
    upcoming_in: dict[str, list[Host]] = {}
    for health in cluster.groups.values():
        if health.upcoming and (template := template_of(health.group)):
            upcoming = upcoming_in[health.group.id] = []
            starting = [node for node in health.nodes if cluster.state_of[node.name] is State.NOT_STARTED]
            for node in starting[: health.upcoming]:
                upcoming.append(template.host(pod for pod in hosts.pop(node.name).pods if not pod.belongs_to_node))
            upcoming += [template.host() for _ in range(health.upcoming - len(starting))]

    displaced: list[Pod] = []
    for name in hosts.keys() & draining:
        host = hosts[name]
        displaced += [pod for pod in host.pods if not pod.belongs_to_node and not pod.deleted]
        host.reset(host.node, [pod for pod in host.pods if pod.belongs_to_node])

    simulation = Simulation(chain(hosts.values(), *upcoming_in.values()), snapshot)
    for pod in displaced:
        simulation.claims.release(pod, pod.node)
    pending = orders.seat(workload.pending, simulation, upcoming_in)
    placer = Placer(simulation, [host for name, host in simulation.hosts.items() if name not in draining])
    # Measured as the scale-up that ordered the upcoming nodes measured them, the pods pack the same way again.
    yardstick = placer.hosts[-1].node if placer.hosts else None
    place_all(displaced, placer, yardstick)
    homeless = []
    if workload.expendable and (patient := [pod for pod in pending if not pod.preempts]):
        pending = [pod for pod in pending if pod.preempts]
        with _room_taken_by(workload.expendable, simulation):
            homeless = place_all(patient, Placer(simulation, placer.hosts), yardstick)
    return simulation, [pod for pod in (*homeless, *place_all(pending, placer, yardstick)) if not pod.daemon]


@contextmanager
def _room_taken_by(pods: Iterable[Pod], simulation: Simulation) -> Iterator[None]:
    charges = [(simulation.hosts[pod.node], pod.shape.needs) for pod in pods if pod.node in simulation.hosts]
    for host, needs in charges:
        host.charge(needs, 1)
    yield
    for host, needs in charges:
        host.charge(needs, -1)


def left_without(
    pods: Sequence[Pod], increases: Mapping[Group, int], simulation: Simulation, template_of: TemplateOf
) -> list[Pod]:
    """Adds the nodes of a scale-up to the simulation, and returns the pods that they have no room for."""
    templates = ((template_of(group), count) for group, count in increases.items())
    hosts = [simulation.add(template.host()) for template, count in templates if template for _ in range(count)]
    return place_all(pods, Placer(simulation, hosts), hosts[0].node)


def old_enough(pod: Pod, options: Options, wall: float) -> bool:
    delay = options.new_pod_scale_up_delay
    if "pod-scale-up-delay" in pod.settings:
        with suppress(ValueError):
            delay = max(delay, parse_duration(pod.settings["pod-scale-up-delay"]))
    return wall - pod.created > delay


def still_arriving(pods: Sequence[Pod], options: Options, wall: float) -> bool:
    """Whether the pods are so new that more are likely to follow."""
    if not pods or options.bypassed_scheduler_names:
        return False
    wanting_gpus = [pod.created for pod in pods if any(name in GPU_RESOURCES for name, _ in pod.shape.needs.other)]
    return wall < min(pod.created for pod in pods) + _BURST_SECONDS or (
        bool(wanting_gpus) and wall < min(wanting_gpus) + _GPU_BURST_SECONDS
    )
