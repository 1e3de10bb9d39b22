import pytest

pytestmark = pytest.mark.ca

ACCELERATOR = "k8s.amazonaws.com/accelerator"


def test_a_group_stops_at_its_maximum(cluster):
    """A scale-up is cut to the room left in the group."""
    group = cluster.node_group("a", size=1, max=3)
    web = cluster.deployment("web", replicas=5, cpu=3)

    cluster.autoscaler().settle()

    assert group.increases == [2]
    web.wait_running(3)


def test_the_rest_spills_into_another_group(cluster):
    """What the preferred group has no room for goes to the next."""
    snug, roomy = cluster.node_group("snug", cpu=4, max=1), cluster.node_group("roomy", cpu=5)
    web = cluster.deployment("web", replicas=3, cpu=3)

    cluster.autoscaler("--expander=least-waste").settle()

    assert (snug.added, roomy.added) == (1, 2)
    web.wait_running()


@pytest.mark.parametrize(
    ("flag", "size"),
    [
        ("--max-nodes-total=3", 3),
        ("--max-nodes-total=1", 1),
        ("--cores-total=0:12", 3),
        ("--cores-total=0:11", 2),
        ("--memory-total=0:48", 3),
        ("--memory-total=0:47", 2),
        ("--gpu-total=t4:0:6", 3),
        ("--gpu-total=t4:0:5", 2),
        ("--gpu-total=a100:0:1", 4),
    ],
)
def test_cluster_wide_limits(cluster, flag, size):
    """Of the four nodes wanted, each of 4 cores, 16 GiB and two T4s, only whole nodes within the limit exist."""
    group = cluster.node_group("a", size=1, cpu=4, memory="16Gi", gpus=2, labels={ACCELERATOR: "t4"})
    cluster.deployment("web", replicas=4, cpu=3)

    cluster.autoscaler(flag).settle()

    assert group.size == size


@pytest.mark.parametrize("flag", ["--max-nodes-total=3", "--cores-total=0:12"])
def test_unmanaged_nodes_count_towards_limits(cluster, flag):
    """Limits are on the whole cluster, not on the managed part."""
    cluster.node_group("static", size=2, cpu=4, managed=False)
    group = cluster.node_group("a", cpu=4)
    cluster.deployment("web", replicas=5, cpu=3)

    cluster.autoscaler(flag).settle()

    assert group.size == 1


@pytest.mark.parametrize("flag", ["--max-nodes-total=2", "--cores-total=0:8"])
def test_booting_nodes_count_towards_limits(cluster, flag):
    """Nodes that are on their way use up a limit too."""
    group = cluster.node_group("a", cpu=4, faults={"boot_delay": "forever"})
    cluster.deployment("web", replicas=4, cpu=3)

    cluster.autoscaler(flag).settle()

    assert group.increases == [2]


def test_a_large_scale_up_is_made_in_steps(cluster):
    """No single request exceeds --max-nodes-per-scaleup."""
    group = cluster.node_group("a", faults={"boot_delay": "forever"})
    cluster.deployment("web", replicas=5, cpu=3)

    cluster.autoscaler("--max-nodes-per-scaleup=2").settle()

    assert group.increases == [2, 2, 1]


@pytest.mark.parametrize(
    ("flags", "size"),
    [
        pytest.param([], 1, id="default"),
        pytest.param(["--enforce-node-group-min-size"], 3, id="enforced"),
        pytest.param(["--enforce-node-group-min-size", "--cores-total=0:8"], 2, id="within-limits"),
    ],
)
def test_a_group_below_its_minimum(cluster, flags, size):
    """Without pending pods, a group is raised to its minimum only on request, and never past a limit."""
    group = cluster.node_group("a", size=1, min=3, cpu=4)

    cluster.autoscaler(*flags).settle()

    assert group.size == size
