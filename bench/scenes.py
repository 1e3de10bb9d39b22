"""The large clusters that autoscalers are timed on."""

from collections.abc import Iterable, Sequence
from typing import Unpack

from harness.environment.case import CaseEnvironment
from harness.kube.objects import Object
from harness.model.units import timestamp
from harness.scenario import HOSTNAME_LABEL, ZONE_LABEL, Cluster, Group, anti_affinity_to, bulk, spread_of
from harness.scenario.manifests import PodOptions

NODES = 1000
RUNNING_PODS = 30_000
NO_SCHEDULER = {"schedulerName": "absent"}
"""The real one would go on retrying thousands of pods, and take processor time from the subject."""

_PENDING_PER_NODE = 3
_THIRD_OF_A_NODE = "1300m"
_REPLICAS = 100


def replica_set(environment: CaseEnvironment, nodes: int = NODES) -> list[Group]:
    groups = _full_groups(environment, [4], nodes)
    store(environment, [_refused(environment, "web", nodes * _PENDING_PER_NODE, {}, cpu=_THIRD_OF_A_NODE)])
    return groups


def bare_pods(environment: CaseEnvironment) -> list[Group]:
    groups = _full_groups(environment, [4], NODES)
    pods = _refused(environment, "web", NODES * _PENDING_PER_NODE, {}, cpu=_THIRD_OF_A_NODE).pods
    bulk.store(environment, [], [pod | {"metadata": pod["metadata"] | {"ownerReferences": []}} for pod in pods])
    return groups


def many_shapes(environment: CaseEnvironment) -> list[Group]:
    groups = _full_groups(environment, range(4, 24), NODES)
    shapes = [(f"{300 + 11 * each}m", f"{256 + 37 * (each * 7 % 200)}Mi") for each in range(200)]
    store(environment, [_refused(environment, f"web-{cpu}", 15, {}, cpu=cpu, memory=memory) for cpu, memory in shapes])
    return groups


def anti_affinity(environment: CaseEnvironment) -> list[Group]:
    groups = _full_groups(environment, [4], NODES)
    names = [f"web-{each}" for each in range(_PENDING_PER_NODE)]
    store(
        environment,
        [_refused(environment, name, NODES, anti_affinity_to(name, HOSTNAME_LABEL), cpu=1) for name in names],
    )
    return groups


def zone_spread(environment: CaseEnvironment) -> list[Group]:
    """A hundred workloads, so that a single loop has many nodes to order although each may lead by only one pod."""
    groups = _full_groups(environment, [4, 4, 4], NODES)
    names = [f"web-{each}" for each in range(100)]
    store(
        environment,
        [_refused(environment, name, 30, spread_of(name, ZONE_LABEL), cpu=_THIRD_OF_A_NODE) for name in names],
    )
    return groups


def underused(environment: CaseEnvironment) -> None:
    """Every node is 37.5% used, by pods of 30 workloads."""
    nodes = [node.name for node in Cluster(environment).node_group("a", size=NODES, max=NODES).nodes]
    places = nodes * (RUNNING_PODS // NODES)
    starts = range(0, RUNNING_PODS, _REPLICAS)
    store(environment, [bulk.crowd(environment, f"web-{at}", places[at : at + _REPLICAS], cpu="50m") for at in starts])


def store(environment: CaseEnvironment, crowds: Sequence[bulk.Crowd]) -> None:
    bulk.store(environment, [each.owner for each in crowds], [pod for each in crowds for pod in each.pods])


def _full_groups(environment: CaseEnvironment, cores: Iterable[int], nodes: int) -> list[Group]:
    """A zone each. New machines never boot, so every measured loop meets the same cluster."""
    cluster, sizes = Cluster(environment), list(cores)
    groups, fillers = [], []
    for number, cpu in enumerate(sizes):
        size, name = len(range(number, nodes, len(sizes))), f"g{number}"
        faults = {"boot_delay": "forever"}
        group = cluster.node_group(
            name, zone=name, size=size, max=10_000, cpu=cpu, memory=f"{4 * cpu}Gi", faults=faults
        )
        groups.append(group)
        fillers.append(bulk.crowd(environment, f"filler-{name}", [node.name for node in group.nodes], cpu=cpu))
    store(environment, fillers)
    return groups


def _refused(
    environment: CaseEnvironment, name: str, replicas: int, constraints: Object, **options: Unpack[PodOptions]
) -> bulk.Crowd:
    options["spec"] = constraints | NO_SCHEDULER
    owner, pods = bulk.crowd(environment, name, [None] * replicas, **options)
    verdict = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": timestamp()}
    return bulk.Crowd(owner, [pod | {"status": pod["status"] | {"conditions": [verdict]}} for pod in pods])
