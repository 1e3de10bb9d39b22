"""The large clusters that autoscalers are timed on."""

from collections.abc import Iterable, Sequence
from typing import Unpack

from harness.kube.objects import Object
from harness.model.units import timestamp
from harness.scenario import HOSTNAME_LABEL, ZONE_LABEL, Cluster, Group, anti_affinity_to, bulk, spread_of
from harness.scenario.manifests import PodOptions
from harness.scenario.stage import Stage

NODES = 1000
RUNNING_PODS = 30_000
NO_SCHEDULER = {"schedulerName": "absent"}
"""The real one would go on retrying thousands of pods, and take processor time from the subject."""

_PENDING_PER_NODE = 3
_THIRD_OF_A_NODE = "1300m"
_REPLICAS = 100


def replica_set(stage: Stage, nodes: int = NODES) -> list[Group]:
    groups = _full_groups(stage, [4], nodes)
    store(stage, [_refused(stage, "web", nodes * _PENDING_PER_NODE, {}, cpu=_THIRD_OF_A_NODE)])
    return groups


def bare_pods(stage: Stage) -> list[Group]:
    groups = _full_groups(stage, [4], NODES)
    pods = _refused(stage, "web", NODES * _PENDING_PER_NODE, {}, cpu=_THIRD_OF_A_NODE).pods
    bulk.store(stage, [], [pod | {"metadata": pod["metadata"] | {"ownerReferences": []}} for pod in pods])
    return groups


def many_shapes(stage: Stage) -> list[Group]:
    groups = _full_groups(stage, range(4, 24), NODES)
    shapes = [(f"{300 + 11 * each}m", f"{256 + 37 * (each * 7 % 200)}Mi") for each in range(200)]
    store(stage, [_refused(stage, f"web-{cpu}", 15, {}, cpu=cpu, memory=memory) for cpu, memory in shapes])
    return groups


def anti_affinity(stage: Stage) -> list[Group]:
    groups = _full_groups(stage, [4], NODES)
    names = [f"web-{each}" for each in range(_PENDING_PER_NODE)]
    store(stage, [_refused(stage, name, NODES, anti_affinity_to(name, HOSTNAME_LABEL), cpu=1) for name in names])
    return groups


def zone_spread(stage: Stage) -> list[Group]:
    """A hundred workloads, so that a single loop has many nodes to order although each may lead by only one pod."""
    groups = _full_groups(stage, [4, 4, 4], NODES)
    names = [f"web-{each}" for each in range(100)]
    store(stage, [_refused(stage, name, 30, spread_of(name, ZONE_LABEL), cpu=_THIRD_OF_A_NODE) for name in names])
    return groups


def underused(stage: Stage) -> None:
    """Every node is 37.5% used, by pods of 30 workloads."""
    nodes = [node.name for node in Cluster(stage).node_group("a", size=NODES, max=NODES).nodes]
    places = nodes * (RUNNING_PODS // NODES)
    starts = range(0, RUNNING_PODS, _REPLICAS)
    store(stage, [bulk.crowd(stage, f"web-{at}", places[at : at + _REPLICAS], cpu="50m") for at in starts])


def store(stage: Stage, crowds: Sequence[bulk.Crowd]) -> None:
    bulk.store(stage, [each.owner for each in crowds], [pod for each in crowds for pod in each.pods])


def _full_groups(stage: Stage, cores: Iterable[int], nodes: int) -> list[Group]:
    """A zone each. New machines never boot, so every measured loop meets the same cluster."""
    cluster, sizes = Cluster(stage), list(cores)
    groups, fillers = [], []
    for number, cpu in enumerate(sizes):
        size, name = len(range(number, nodes, len(sizes))), f"g{number}"
        faults = {"boot_delay": "forever"}
        group = cluster.node_group(
            name, zone=name, size=size, max=10_000, cpu=cpu, memory=f"{4 * cpu}Gi", faults=faults
        )
        groups.append(group)
        fillers.append(bulk.crowd(stage, f"filler-{name}", [node.name for node in group.nodes], cpu=cpu))
    store(stage, fillers)
    return groups


def _refused(stage: Stage, name: str, replicas: int, constraints: Object, **options: Unpack[PodOptions]) -> bulk.Crowd:
    options["spec"] = constraints | NO_SCHEDULER
    owner, pods = bulk.crowd(stage, name, [None] * replicas, **options)
    verdict = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": timestamp()}
    return bulk.Crowd(owner, [pod | {"status": pod["status"] | {"conditions": [verdict]}} for pod in pods])
