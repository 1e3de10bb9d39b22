import pytest

from scalecheck.scenario import GroupOptions

pytestmark = pytest.mark.ca

SLOW_BOOT = {"boot_delay": "forever"}


def test_many_small_pods_add_nodes_in_one_step(cluster):
    """Twelve 1-core pods on one 4-core node get two more nodes, in one request."""
    group = cluster.node_group("a", size=1, cpu=4)
    web = cluster.deployment("web", replicas=12, cpu=1)

    cluster.autoscaler().settle()

    assert group.increases == [2]
    web.wait_running()


def test_a_hopeless_pod_holds_up_no_other(cluster):
    """A pod that fits no group adds nothing, and the others still get their node, from zero."""
    group = cluster.node_group("a", cpu=4)
    cluster.deployment("giant", cpu=64)
    web = cluster.deployment("web", cpu=3)

    cluster.autoscaler().settle()

    assert group.increases == [1]
    web.wait_running()


def test_only_the_group_with_large_enough_nodes_grows(cluster):
    """Of a small and a large machine type, the one that fits is used."""
    small, large = cluster.node_group("small", size=1, cpu=2), cluster.node_group("large", size=1, cpu=8)
    web = cluster.deployment("web", replicas=2, cpu=6)

    cluster.autoscaler().settle()

    assert (small.added, large.added) == (0, 1)
    web.wait_running()


def test_each_workload_gets_its_own_group(cluster):
    """Pods that need different groups all get their nodes."""
    groups = [cluster.node_group(name, labels={"pool": name}) for name in ("a", "b")]
    for name, replicas in [("a", 1), ("b", 2)]:
        cluster.deployment(name, replicas=replicas, cpu=3, node_selector={"pool": name})

    cluster.autoscaler().settle()

    assert [group.increases for group in groups] == [[1], [2]]


def test_growth_beside_unmanaged_nodes(cluster):
    """Nodes that the provider does not know neither grow nor stand in the way."""
    unmanaged, group = cluster.node_group("static", size=2, managed=False), cluster.node_group("a")
    web = cluster.deployment("web", replicas=3, cpu=3)

    cluster.autoscaler().settle()

    assert (unmanaged.size, group.increases) == (2, [1])
    web.wait_running()


def test_a_cordoned_node_is_no_capacity(cluster):
    """A pod gets a new node although a cordoned one stands empty."""
    group = cluster.node_group("a", size=1)
    group.nodes[0].cordon()
    web = cluster.deployment("web", cpu=1)

    cluster.autoscaler().settle()

    assert group.increases == [1]
    web.wait_running()


@pytest.mark.parametrize(
    ("replicas", "increases"), [(1, [1]), (2, [1]), (3, [1, 1])], ids=["same-pods", "more-that-fit", "more-that-do-not"]
)
def test_booting_nodes_count_as_capacity(cluster, replicas, increases):
    """While a node boots, only pods that will not fit on it cause another scale-up."""
    group = cluster.node_group("a", cpu=5, faults=SLOW_BOOT)
    web = cluster.deployment("web", cpu=2)
    autoscaler = cluster.autoscaler().settle()

    web.scale(replicas)
    autoscaler.settle()
    assert group.increases == increases

    group.recover()
    web.wait_running()


def test_a_resize_from_outside_counts_as_capacity(cluster):
    """A node that an operator asked for is waited for like the autoscaler's own."""
    group = cluster.node_group("a", size=1, faults=SLOW_BOOT)
    group.resize(2)
    web = cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler().settle()
    assert group.increases == []

    web.scale(3)
    autoscaler.settle()
    assert group.increases == [1]


@pytest.mark.parametrize(
    ("taint", "flags", "increases"),
    [
        pytest.param("startup-taint.cluster-autoscaler.kubernetes.io/cni", ["--startup-taint=x"], [1], id="prefix"),
        pytest.param("ignore-taint.cluster-autoscaler.kubernetes.io/cni", [], [1], id="older-prefix"),
        pytest.param("example.com/cni", ["--startup-taint=example.com/cni"], [1], id="flag"),
        pytest.param("example.com/cni", [], [1, 1], id="undeclared"),
    ],
)
def test_a_start_up_taint_means_not_ready_yet(cluster, taint, flags, increases):
    """A node with a declared start-up taint is waited for; with any other taint it looks useless."""
    group = cluster.node_group("a", max=2, faults={"startup_taints": [f"{taint}:NoSchedule"]})
    web = cluster.deployment("web", cpu=3)

    cluster.autoscaler(*flags).settle()
    assert group.increases == increases

    group.recover()
    web.wait_running()


@pytest.mark.needs("zero-or-max")
def test_a_zero_or_max_group_grows_all_the_way(cluster):
    """A group that the provider marks as all-or-nothing goes to its maximum for a single pod."""
    group = cluster.node_group("a", max=3, options=GroupOptions(zero_or_max_node_scaling=True))
    cluster.deployment("web", cpu=3)

    cluster.autoscaler().settle()

    assert group.increases == [3]


@pytest.mark.parametrize(
    ("flags", "annotation"),
    [
        pytest.param(["--new-pod-scale-up-delay=10m"], None, id="flag"),
        pytest.param([], "10m", id="annotation"),
        pytest.param(["--new-pod-scale-up-delay=10m"], "1m", id="annotation-cannot-shorten"),
    ],
)
def test_pod_delays(cluster, flags, annotation):
    """A pod gets no node at 9 minutes of age under a delay of 10, and gets one at 11."""
    group = cluster.node_group("a")
    annotations = {"cluster-autoscaler.kubernetes.io/pod-scale-up-delay": annotation} if annotation else {}
    web = cluster.deployment("web", cpu=3, annotations=annotations, keep_fresh=True)
    web.age("9m")
    autoscaler = cluster.autoscaler(*flags).settle()
    assert group.added == 0

    web.age("2m")
    autoscaler.settle()

    assert group.added == 1


def test_a_fresh_gpu_pod_waits_for_company(cluster):
    """GPU nodes are dear, so a GPU pod gets none until it is 30 seconds old."""
    group = cluster.node_group("gpu", gpus=1)
    training = cluster.deployment("training", gpus=1, keep_fresh=True)
    training.age("5s")
    autoscaler = cluster.autoscaler().settle()
    assert group.added == 0

    training.age("26s")
    autoscaler.settle()

    assert group.added == 1
