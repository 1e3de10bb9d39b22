import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE, SOFT_TAINT, GroupOptions

pytestmark = pytest.mark.ca


def test_an_unneeded_node_is_marked_and_kept_for_now(cluster, node):
    """Within the default ten minutes, an empty node only gets the soft taint."""
    cluster.autoscaler().settle()

    assert node.has_taint(SOFT_TAINT)


def test_the_timer_restarts_when_a_node_is_needed_again(cluster):
    """A node goes only after being unneeded for the whole time without a break."""
    (node,) = cluster.node_group("a", size=1).nodes
    autoscaler = cluster.autoscaler("--scale-down-unneeded-time=5m").run_for("4m", every="4m")
    web = cluster.deployment("web", cpu=3)
    autoscaler.settle()

    web.scale(0)

    autoscaler.run_for("4m", every="4m").settle()
    assert node.exists
    autoscaler.run_for("2m", every="2m").settle()
    assert not node.exists


def test_a_groups_own_timer_outranks_the_flag(cluster):
    """A group with a longer unneeded time keeps its empty node while another loses its."""
    patient = cluster.node_group("patient", size=1, options=GroupOptions(scale_down_unneeded_time="1h"))
    plain = cluster.node_group("plain", size=1)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert (patient.size, plain.size) == (1, 0)


@pytest.mark.parametrize(
    ("flags", "sizes"),
    [
        pytest.param([], (1, 1), id="whole-cluster-waits"),
        pytest.param(["--scale-down-delay-after-add=0s"], (0, 0), id="no-delay"),
        pytest.param(["--scale-down-delay-type-local"], (1, 0), id="only-that-group-waits"),
    ],
)
def test_the_cool_down_after_a_scale_up(cluster, flags, sizes):
    """After one group has grown, nodes that fall idle stay for --scale-down-delay-after-add."""
    other = cluster.node_group("other", size=1, max=1)
    web = cluster.deployment("web", replicas=2, cpu=3)
    grown = cluster.node_group("grown")
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE, *flags).wait_until(lambda: grown.added, "a scale-up")
    web.wait_running()

    web.scale(0)
    autoscaler.settle()

    assert (grown.size, other.size) == sizes


@pytest.mark.parametrize(("delay", "size"), [("0s", 0), ("1h", 1)])
def test_the_cool_down_after_a_deletion(cluster, delay, size):
    """After one deletion, the next waits for --scale-down-delay-after-delete."""
    group = cluster.node_group("a", size=2)
    web = cluster.deployment("web", cpu=3)
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE, f"--scale-down-delay-after-delete={delay}").settle()
    assert group.size == 1

    web.scale(0)
    autoscaler.settle()

    assert group.size == size


@pytest.mark.parametrize(("recheck", "stays"), [("0s", False), ("1h", True)])
def test_an_unremovable_node_is_not_rechecked_at_once(cluster, node, scale_down, recheck, stays):
    """A node that was found blocked is looked at again only after --unremovable-node-recheck-timeout."""
    blocker = cluster.pod("blocker")
    autoscaler = scale_down(f"--unremovable-node-recheck-timeout={recheck}").settle()

    blocker.delete()
    autoscaler.settle()

    assert node.exists == stays


def test_a_needed_node_loses_its_soft_taint(cluster, node):
    """The soft taint comes off once the node is in use again."""
    autoscaler = cluster.autoscaler().settle()
    assert node.has_taint(SOFT_TAINT)

    cluster.deployment("web", cpu=3)
    autoscaler.settle()

    assert not node.has_taint(SOFT_TAINT)


@pytest.mark.parametrize("limit", [0, 2])
def test_soft_taints_are_rationed(cluster, limit):
    """One loop marks at most --max-bulk-soft-taint-count nodes."""
    group = cluster.node_group("a", size=3)

    cluster.autoscaler(f"--max-bulk-soft-taint-count={limit}").loop()

    assert sum(node.has_taint(SOFT_TAINT) for node in group.nodes) == limit
