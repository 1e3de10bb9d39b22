"""How much one loop may ask of the cloud."""

import pytest

from ..sources import pull

pytestmark = pytest.mark.ca

SALVO = "--salvo-scale-up"


@pytest.fixture
def three_pools(cluster):
    """Three empty groups, each with two pods that can go nowhere else."""
    for name in "abc":
        cluster.node_group(name, labels={"pool": name})
        cluster.deployment(name, replicas=2, cpu=3, node_selector={"pool": name})


@pull(9606)
@pytest.mark.parametrize(
    ("flags", "shares"),
    [
        pytest.param([], [2], id="default"),
        pytest.param([SALVO], [2, 2, 2], id="salvo"),
        pytest.param([SALVO, "--salvo-scale-up-budget=0s"], [2], id="no-budget"),
        pytest.param([SALVO, "--max-nodes-total=3"], [1, 2], id="node-limit"),
        pytest.param([SALVO, "--cores-total=0:14"], [1, 2], id="core-limit"),
    ],
)
def test_a_salvo_serves_several_groups_in_one_loop(cluster, three_pools, flags, shares):
    """It goes on while it has time, and each step counts the nodes of the earlier ones towards the limits."""
    assert sorted(cluster.autoscaler(*flags).next_scale_up().values()) == shares


@pull(9606)
def test_a_salvo_ends_at_a_pod_that_nothing_helps(cluster, three_pools):
    """Every other pod gets its node, and none gets two."""
    cluster.deployment("giant", cpu=64)

    cluster.autoscaler(SALVO).settle()

    assert [group.increases for group in cluster.groups.values()] == [[2], [2], [2]]


@pytest.mark.parametrize(("parallel", "asked"), [(False, 1), (True, 3)], ids=["in-turn", "parallel"])
def test_a_refusal_stops_a_balanced_scale_up_unless_it_is_parallel(cluster, parallel, asked):
    """With --parallel-scale-up, every group is asked for its share before any answer is known."""
    for name in "abc":
        cluster.node_group(name, faults={"refuse_increase": True})
    cluster.deployment("web", replicas=3, cpu=3)

    autoscaler = cluster.autoscaler("--balance-similar-node-groups", f"--parallel-scale-up={parallel}")

    assert len(autoscaler.next_scale_up()) == asked


def test_a_parallel_scale_up_keeps_the_shares_that_were_granted(cluster):
    """Only the group that refused is backed off, and the other one makes up for it."""
    broken, sound = cluster.node_group("a", faults={"refuse_increase": True}), cluster.node_group("b")
    web = cluster.deployment("web", replicas=4, cpu=3)

    cluster.autoscaler("--balance-similar-node-groups", "--parallel-scale-up").settle()

    assert (broken.refusals, sound.increases) == (1, [2, 2])
    web.wait_running()
