import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

pytestmark = pytest.mark.ca


def broken_group(cluster, *, unready, size):
    group = cluster.node_group("broken", size=size, max=size, cpu=1)
    for node in group.nodes[:unready]:
        node.report("Ready", False)
    return group


@pytest.mark.parametrize(("age", "increases"), [("14m", [1]), ("16m", [1, 1])], ids=["within-15m", "past-15m"])
def test_a_node_that_boots_unready(cluster, age, increases):
    """An unready new node is waited for until it is fifteen minutes old, and then another is added."""
    group = cluster.node_group("a", size=1, faults={"boot_unready": True})
    cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler().settle()
    assert group.increases == [1]

    group.nodes[1].age(age)
    autoscaler.settle()

    assert group.increases == increases


def test_a_lost_node_is_replaced(cluster):
    """When the cloud takes a machine away, its pods get a new one."""
    group = cluster.node_group("a", size=2)
    web = cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler().settle()

    group.lose(group.nodes[0])
    autoscaler.settle()

    assert group.increases == [1]
    web.wait_running(2)


@pytest.mark.parametrize(
    ("condition", "holds"), [("Ready", False), ("DiskPressure", True), ("NetworkUnavailable", True)]
)
def test_growth_with_one_broken_node(cluster, condition, holds):
    """An old node that is broken is no capacity, and does not stop its group from growing."""
    group = cluster.node_group("a", size=2)
    group.nodes[0].report(condition, holds)
    web = cluster.deployment("web", replicas=2, cpu=3)

    cluster.autoscaler().settle()

    assert group.increases == [1]
    web.wait_running()


@pytest.mark.parametrize(
    ("unready", "size", "flags", "added"),
    [
        pytest.param(3, 3, [], 1, id="three-are-always-fine"),
        pytest.param(4, 8, [], 0, id="four-of-eight"),
        pytest.param(4, 9, [], 1, id="four-of-nine"),
        pytest.param(2, 3, ["--ok-total-unready-count=1"], 0, id="lower-count"),
        pytest.param(4, 8, ["--max-total-unready-percentage=50"], 1, id="at-raised-percentage"),
    ],
)
def test_an_unhealthy_cluster_halts(cluster, unready, size, flags, added):
    """Scale-up stops once unready nodes exceed both the count of 3 and the share of 45%."""
    broken_group(cluster, unready=unready, size=size)
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3)

    cluster.autoscaler(*flags).settle()

    assert group.added == added


def test_the_halt_covers_scale_down_and_ends_with_recovery(cluster):
    """A mostly broken cluster reports ClusterUnhealthy and loses no node until it has recovered."""
    broken = broken_group(cluster, unready=4, size=4)
    spare = cluster.node_group("spare", size=1)
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()
    autoscaler.wait_until(lambda: cluster.events("ClusterUnhealthy"), "the event ClusterUnhealthy")
    assert spare.removed == []

    broken.nodes[0].report("Ready", True)
    autoscaler.settle()

    assert spare.size == 0


def test_an_unhealthy_group_is_passed_over(cluster):
    """A group that is mostly unready does not grow, even while the cluster as a whole is healthy."""
    snug = cluster.node_group("snug", size=4, cpu=3)
    for node in snug.nodes:
        node.report("Ready", False)
    cluster.node_group("bystanders", size=6, max=6, cpu=1)
    roomy = cluster.node_group("roomy", cpu=8)
    cluster.deployment("web", cpu=3)

    cluster.autoscaler("--expander=least-waste").settle()

    assert (snug.added, roomy.added) == (0, 1)


@pytest.mark.parametrize(
    ("flags", "survivors"),
    [
        pytest.param([SCALE_DOWN_AT_ONCE], {"unready"}, id="ready-timer"),
        pytest.param(["--scale-down-unready-time=0s"], {"ready"}, id="unready-timer"),
        pytest.param(
            ["--scale-down-unready-time=0s", "--scale-down-unready-enabled=false"], {"ready", "unready"}, id="disabled"
        ),
    ],
)
def test_unready_nodes_have_their_own_timer(cluster, flags, survivors):
    """Of an empty ready node and an empty unready one, each goes by its own timer."""
    nodes = dict(zip(["ready", "unready"], cluster.node_group("a", size=2).nodes, strict=True))
    nodes["unready"].report("Ready", False)

    cluster.autoscaler(*flags).settle()

    assert {state for state, node in nodes.items() if node.exists} == survivors
