import pytest

from scalecheck.scenario import HOSTNAME_LABEL, SCALE_DOWN_AT_ONCE, GroupOptions, anti_affinity_to

from ..sources import pull

pytestmark = pytest.mark.ca

MIRROR = {"kubernetes.io/config.mirror": "hash"}


@pytest.mark.parametrize(
    ("requests", "flags", "stays"),
    [
        pytest.param({"cpu": "1999m", "memory": "8191Mi"}, [], False, id="both-under-half"),
        pytest.param({"cpu": "2001m"}, [], True, id="cpu-over-half"),
        pytest.param({"memory": "8193Mi"}, [], True, id="memory-over-half"),
        pytest.param({"cpu": "2999m"}, ["--scale-down-utilization-threshold=0.75"], False, id="under-raised"),
        pytest.param({"cpu": "1001m"}, ["--scale-down-utilization-threshold=0.25"], True, id="over-lowered"),
    ],
)
def test_utilisation_threshold(cluster, node, scale_down, requests, flags, stays):
    """A node goes only if both its CPU and its memory requests are under the threshold; its pod runs again."""
    web = cluster.deployment("web", **requests)

    scale_down(*flags).settle()

    assert node.exists == stays
    web.wait_running(1)


def test_a_groups_own_threshold_outranks_the_flag(cluster, scale_down):
    """Of two equally used nodes, the one whose group has a higher threshold goes."""
    eager = cluster.node_group("eager", size=1, options=GroupOptions(scale_down_utilization_threshold=0.8))
    plain = cluster.node_group("plain", size=1)
    cluster.deployment("web", replicas=2, cpu=3)

    scale_down().settle()

    assert (eager.size, plain.size) == (0, 1)


@pytest.mark.parametrize(
    ("flags", "stays"), [([], True), (["--ignore-mirror-pods-utilization"], False)], ids=["counted", "ignored"]
)
def test_static_pods_count_as_utilisation(cluster, node, scale_down, flags, stays):
    """A large static pod keeps its node, unless such pods are ignored."""
    cluster.pod("static", on=node, cpu=3, annotations=MIRROR)

    scale_down(*flags).settle()

    assert node.exists == stays


def test_ignored_daemons_leave_the_denominator_too(cluster, node, scale_down):
    """A 1100m pod beside an ignored 2-core daemon uses 55% of what is left of 4 cores, and one of 900m uses 45%."""
    cluster.daemon_set("agent", cpu=2)
    web = cluster.deployment("web", cpu="1100m")
    autoscaler = scale_down("--ignore-daemonsets-utilization").settle()
    assert node.exists

    web.delete()
    cluster.replica_set("smaller", on=[node], cpu="900m")
    autoscaler.settle()
    assert not node.exists


@pytest.mark.parametrize(("value", "stays"), [("true", True), ("false", False)])
def test_a_node_can_opt_out(node, scale_down, value, stays):
    """An empty node stays if it is annotated with scale-down-disabled=true."""
    node.annotate({"cluster-autoscaler.kubernetes.io/scale-down-disabled": value})

    scale_down().settle()

    assert node.exists == stays


@pull(9749)
def test_scale_down_can_be_switched_off(cluster, node, scale_down):
    """With --scale-down-enabled=false even an empty node stays, until a process without the flag takes over."""
    scale_down("--scale-down-enabled=false").settle().kill()
    assert node.exists

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()
    assert not node.exists


@pytest.mark.parametrize(
    ("minimum", "flags", "size"),
    [
        pytest.param(0, [], 0, id="down-to-zero"),
        pytest.param(2, [], 2, id="group-minimum"),
        pytest.param(0, ["--cores-total=8:100"], 2, id="at-core-minimum"),
        pytest.param(0, ["--cores-total=9:100"], 3, id="past-core-minimum"),
        pytest.param(0, ["--memory-total=16:1000"], 1, id="memory-minimum"),
    ],
)
def test_empty_nodes_go_down_to_the_minimum(cluster, minimum, flags, size):
    """Of four empty nodes, as many go as the group's and the cluster's minimums allow."""
    group = cluster.node_group("a", size=4, min=minimum, cpu=4, memory="16Gi")
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE, *flags)

    # The next case has the loops that run while deletions are under way.
    autoscaler.next_batch()
    autoscaler.finish_removals().settle()

    assert group.size == size


def test_the_core_minimum_holds_while_deletions_are_in_flight(cluster):
    """Nodes that the cloud is still deleting do not count towards the cluster's minimum."""
    group = cluster.node_group("a", size=4, cpu=4, faults={"delete_delay": "forever"})

    cluster.autoscaler(SCALE_DOWN_AT_ONCE, "--cores-total=8:100").settle()

    assert group.deletions_in_flight == 2


def test_shrinking_beside_unmanaged_nodes(cluster, node):
    """Pods may move to a node that the provider does not know, and such nodes stay even when empty."""
    web = cluster.deployment("web", cpu=1)
    unmanaged = cluster.node_group("static", size=2, managed=False)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert (node.exists, unmanaged.size) == (False, 2)
    web.wait_running(1)


@pytest.mark.parametrize(
    ("pod", "spare"),
    [
        pytest.param({"cpu": "1001m"}, {"cpu": 1}, id="no-room"),
        pytest.param({"node_selector": {"pool": "web"}}, {}, id="selector"),
        pytest.param({}, {"taints": ["team=b:NoSchedule"]}, id="taint"),
    ],
)
def test_a_pod_with_nowhere_to_go_keeps_its_node(cluster, pod, spare):
    """A barely used node stays until there is another node that can take its pod."""
    group = cluster.node_group("a", size=1, labels={"pool": "web"})
    cluster.deployment("web", **pod)
    cluster.node_group("spare", size=1, min=1, **spare)
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()
    assert group.removed == []

    cluster.node_group("fitting", size=1, min=1, labels={"pool": "web"})
    autoscaler.settle()
    assert group.size == 0


@pytest.mark.parametrize(
    "pod", [{"host_port": 8080}, {"spec": anti_affinity_to("web", HOSTNAME_LABEL)}], ids=["host-port", "anti-affinity"]
)
def test_replicas_that_cannot_share_keep_their_nodes(cluster, pod):
    """Two barely used nodes stay while their pods exclude each other."""
    group = cluster.node_group("a", size=2)
    web = cluster.deployment("web", replicas=2, **pod)
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()
    assert group.removed == []

    web.scale(1)
    autoscaler.settle()
    assert group.size == 1


def test_one_free_slot_is_promised_only_once(cluster):
    """If two nodes' pods would each fit into the same gap, only one node goes, and no node has to come back."""
    group = cluster.node_group("a", size=2, pods=1)
    web = cluster.deployment("web", replicas=2, cpu=1)
    spare = cluster.node_group("spare", size=1, min=1, pods=1)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE, "--max-drain-parallelism=2").settle()

    assert (len(group.removed), group.added + spare.added) == (1, 0)
    web.wait_running(2)


@pytest.mark.parametrize(("priority", "stays"), [(-11, False), (-10, True)], ids=["expendable", "ordinary"])
def test_expendable_pods_hold_no_node(cluster, node, priority, stays):
    """A full node goes if its pod is expendable, even though the pod has nowhere to go."""
    cluster.deployment("filler", cpu=4, priority_class=cluster.priority_class(priority))

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert node.exists == stays
