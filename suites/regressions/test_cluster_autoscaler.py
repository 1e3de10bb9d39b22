import pytest

from scalecheck.scenario import HOSTNAME_LABEL, SCALE_DOWN_AT_ONCE, SOFT_TAINT, ZONE_LABEL, spread_of

from ..sources import pull, report

pytestmark = pytest.mark.ca


@report(5381)
@pytest.mark.parametrize(
    ("flags", "shares"), [([], [0, 3, 3]), (["--memory-difference-ratio=0.03"], [2, 2, 2])], ids=["default", "widened"]
)
def test_5381_a_zone_with_less_memory(cluster, flags, shares):
    """A zone whose machines have 2% less memory is left out of balancing until the ratio is widened."""
    memory = {"a": "15793828Ki", "b": "16116152Ki", "c": "16116152Ki"}
    groups = [cluster.node_group(zone, zone=zone, memory=memory[zone]) for zone in memory]
    cluster.expander_priorities("10: [b]")
    cluster.deployment("web", replicas=6, cpu=3)

    cluster.autoscaler("--balance-similar-node-groups", "--expander=priority", *flags).settle()

    assert [group.added for group in groups] == shares


@report(1949)
def test_1949_a_late_gpu_causes_no_second_node(cluster):
    """A labelled node whose GPUs come by themselves, many loops after it is Ready, is the only one added."""
    label = {"k8s.amazonaws.com/accelerator": "t4"}
    group = cluster.node_group("gpu", gpus=2, labels=label, faults={"gpu_delay": "3m"})
    training = cluster.deployment("training", replicas=2, gpus=1)

    cluster.autoscaler().run_for("4m", every="1m").settle()

    assert (group.increases, training.running) == ([1], 2)


@report(2085)
@pytest.mark.parametrize(("cpu", "added"), [(16, 0), (15, 1)])
def test_2085_daemons_make_a_pod_too_big(cluster, cpu, added):
    """Beside a 1-core daemon, a 16-core node is added for a pod of 15 cores and not for one of 16."""
    group = cluster.node_group("a", **cluster.room(cpu=16))
    cluster.daemon_set("agent", cpu=1)
    web = cluster.deployment("web", cpu=cpu)

    cluster.autoscaler().settle()

    assert group.added == added
    web.wait_running(added)


@report(4129)
def test_4129_zonal_spread_does_not_overshoot(cluster):
    """A hundred pods of 200m under a hard zone spread get one 8-core node in each zone, not one for each pod."""
    groups = [cluster.node_group(zone, zone=zone, size=1, cpu=8) for zone in "abc"]
    cluster.deployment("filler", replicas=3, cpu=8)
    web = cluster.deployment("web", replicas=100, cpu="200m", spec=spread_of("web", ZONE_LABEL))

    cluster.autoscaler().wait_until(lambda: web.running == 100, "the pods to run", extra_seconds=40).settle()

    assert [group.added for group in groups] == [1, 1, 1]


@pull(8164)
@report(8162)
def test_8162_hard_spread_allows_consolidation(cluster):
    """Under a host spread that honours taints, lightly used nodes go and every pod runs again."""
    group = cluster.node_group("a", size=5, min=3)
    spread = spread_of("web", HOSTNAME_LABEL, nodeTaintsPolicy="Honor")
    web = cluster.replica_set("web", on=group.nodes, cpu="100m", spec=spread)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert (group.size, group.added) == (3, 0)
    web.wait_running(5)


@pull(9288)
@report(9287)
def test_9287_hard_spread_causes_no_cycle(cluster):
    """If the drained node would still count as a domain, it is not removed only to be replaced."""
    group = cluster.node_group("a", size=3, faults={"delete_delay": "forever"})
    web = cluster.replica_set("web", on=group.nodes, cpu="100m", spec=spread_of("web", HOSTNAME_LABEL))

    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()
    assert group.added == 0
    web.wait_running(3)

    web.scale(0)
    autoscaler.settle()
    assert group.deletions_in_flight == 3


@report(4992)
def test_4992_the_next_priority_takes_over(cluster):
    """When the top group refuses every increase, the second serves the pod, and the third is not touched."""
    top = cluster.node_group("top", faults={"refuse_increase": True})
    second, third = cluster.node_group("second"), cluster.node_group("third")
    cluster.expander_priorities("30: [top]\n20: [second]\n10: [third]")
    web = cluster.deployment("web", cpu=3)

    cluster.autoscaler("--expander=priority").settle()

    assert (top.refusals, second.added, third.added) == (1, 1, 0)
    web.wait_running()


@report(5870)
@pytest.mark.parametrize("flag", ["max-empty-bulk-delete", "max-scale-down-parallelism"])
def test_5870_thirty_nodes_go_in_one_wave(cluster, flag):
    """With either flag at 30, thirty empty nodes are marked in one loop and all go."""
    group = cluster.node_group("a", size=30)
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE, "--max-bulk-soft-taint-count=0", f"--{flag}=30")

    assert len(autoscaler.next_batch()) == 30
    autoscaler.settle()
    assert group.size == 0


@pull(7954)
@report(7964)
def test_7964_soft_taints_do_not_stay_for_ever(cluster):
    """When a group is shrunk to its minimum from outside, the survivors lose their soft taints."""
    group = cluster.node_group("a", size=3, min=2)
    autoscaler = cluster.autoscaler().settle()
    assert any(node.has_taint(SOFT_TAINT) for node in group.nodes[:2])

    group.resize(2)
    autoscaler.settle()

    assert [node.has_taint(SOFT_TAINT) for node in group.nodes] == [False, False]


@pull(8975)
@report(8707)
def test_8707_a_zero_threshold_still_removes_empty_nodes(cluster):
    """At a threshold of 0 with daemons ignored, a node with only daemons goes and one with a real pod stays."""
    idle, busy = cluster.node_group("a", size=2).nodes
    cluster.daemon_set("agent", cpu="100m")
    cluster.replica_set("web", on=[busy], cpu="100m")

    flags = "--scale-down-utilization-threshold=0", "--ignore-daemonsets-utilization"
    cluster.autoscaler(SCALE_DOWN_AT_ONCE, *flags).settle()

    assert (idle.exists, busy.exists) == (False, True)


@pull(8975)
@report(8707)
def test_8707_a_node_exactly_at_the_threshold_is_unneeded(cluster):
    """A node that is used exactly half counts as a candidate."""
    (node,) = cluster.node_group("a", size=1, cpu=4).nodes
    cluster.deployment("web", cpu=2)
    cluster.node_group("spare", size=1, min=1)

    cluster.autoscaler().settle()

    assert node.has_taint(SOFT_TAINT)


@pull(6677)
@report(6676)
def test_6676_scale_up_without_group_options(cluster):
    """A provider that does not implement per-group options can still grow, and its failed instance is deleted."""
    group = cluster.node_group("a", faults={"options_unimplemented": True, "stock": 1})
    cluster.deployment("web", replicas=2, cpu=3)

    cluster.autoscaler().settle()

    assert (group.increases, group.size) == ([2], 1)


@pull(6677)
@report(6676)
def test_6676_an_unregistered_instance_goes_without_group_options(cluster):
    """With such a provider, an instance that never becomes a node is still deleted in time."""
    group = cluster.node_group("a", size=1, min=1, faults={"options_unimplemented": True, "boot_delay": "forever"})
    group.resize(2)

    cluster.autoscaler("--max-node-provision-time=2m").run_for("150s", every="150s").settle()

    assert (len(group.removed), group.size) == (1, 1)


@report(6037)
def test_6037_scale_down_without_group_options(cluster):
    """A provider that does not implement per-group options can still shrink."""
    group = cluster.node_group("a", size=1, faults={"options_unimplemented": True})

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert group.size == 0
