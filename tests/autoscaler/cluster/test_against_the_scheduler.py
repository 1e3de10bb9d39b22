"""A seeded sample of the planner's random worlds, run for real: Kubernetes' scheduler judges the autoscaler."""

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from .worlds import ZONE, fits_alone, machines, make_node, plain_asks

worlds = st.tuples(
    st.lists(machines, min_size=2, max_size=3),
    st.lists(st.tuples(plain_asks, st.integers(1, 5)), min_size=2, max_size=4),
)


def sample(count):
    drawn = []

    @seed(1)
    @settings(max_examples=10 * count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(worlds)
    def draw(world):
        drawn.append(world)

    draw()
    return drawn[9::10]  # The first examples are the dullest.


@pytest.mark.parametrize("index", range(10))
def test_every_pod_that_can_run_is_bound_on_no_more_nodes_than_needed(cluster, index):
    kinds, wishes = sample(10)[index]
    groups = [
        cluster.node_group(
            f"group-{number}",
            cpu=f"{kind['cpu']}m",
            memory=kind["memory"],
            zone=kind["zone"],
            taints=["special:NoSchedule"] * kind["tainted"],
            faults={"boot_delay": "forever"},
        )
        for number, kind in enumerate(kinds)
    ]
    workloads = {}
    for number, (ask, replicas) in enumerate(wishes):
        deployment = cluster.deployment(
            f"app-{number}",
            replicas=replicas,
            cpu=f"{ask.cpu}m",
            memory=f"{ask.memory}Gi",
            host_port=ask.port,
            node_selector={ZONE: ask.zone} if ask.zone else {},
            tolerates=["special:NoSchedule"] * ask.tolerant,
        )
        workloads[deployment] = replicas if any(fits_alone(ask, make_node(**kind), []) for kind in kinds) else 0

    autoscaler = cluster.autoscaler().settle()
    ordered = sum(group.added for group in groups)
    for group in groups:
        group.recover()
    # The scheduler packs in its own order, and may leave a pod over for a further scale-up.
    autoscaler.wait_until(
        lambda: all(each.running == can_run for each, can_run in workloads.items()), "the pods to run"
    )

    # No order may be larger than that which gives each workload nodes to itself.
    def most_nodes(ask, replicas):
        nodes = [node for kind in kinds if fits_alone(ask, node := make_node(**kind), [])]
        per_node = [
            next((n for n in range(replicas) if not fits_alone(ask, node, [ask] * n)), replicas) for node in nodes
        ]
        return -(-replicas // min(per_node)) if per_node else 0

    assert ordered <= sum(most_nodes(*wish) for wish in wishes)
