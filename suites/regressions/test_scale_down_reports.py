"""Public reports of a scale-down that is blocked, or that harms pods."""

import pytest

from scalecheck.scenario import DELETION_TAINT, HOSTNAME_LABEL, SCALE_DOWN_AT_ONCE, SOFT_TAINT, spread_of

from ..sources import report

pytestmark = pytest.mark.ca

NOT_EVICTABLE = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}


@report(5790, 7269, 4223)
@pytest.mark.parametrize(
    ("occupied", "latecomer"),
    [
        pytest.param(False, True, id="empty"),
        pytest.param(True, True, id="occupied"),
        pytest.param(True, False, id="nobody-comes"),
    ],
)
def test_5790_a_pod_that_lands_after_the_decision(cluster, occupied, latecomer):
    """A node stays if a pod that must not be evicted is bound to it before the scheduler has heard of its taint."""
    (node,) = cluster.node_group("a", size=1).nodes
    cluster.deployment("web", replicas=int(occupied))
    cluster.node_group("spare", size=1, min=1)
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE, "--node-delete-delay-after-taint=2m")
    autoscaler.wait_until(lambda: node.has_taint(DELETION_TAINT), "the deletion taint")

    job = cluster.replica_set("job", on=[node] if latecomer else [], annotations=NOT_EVICTABLE)
    autoscaler.run_until(lambda: not autoscaler.nodes_being_removed, "the removal to end", within="3m", every="1m")

    assert (node.exists, job.evicted) == (latecomer, [])


@report(5048, 5657)
def test_5048_a_restart_gives_a_cordoned_node_back(cluster):
    """A new process takes both the taint and the cordon off a node that its predecessor had begun to drain."""
    cordoning = "--cordon-node-before-terminating=true"
    (node,) = cluster.node_group("a", size=1).nodes
    web = cluster.deployment("web", lingers=True)
    cluster.node_group("spare", size=1, min=1)
    cluster.autoscaler(SCALE_DOWN_AT_ONCE, cordoning).wait_until(lambda: web.terminating, "an eviction").kill()
    assert node.is_cordoned

    # Older releases clean up one interval after their start, whether or not they have heard of any node by then.
    cluster.autoscaler(cordoning, default_interval=True).run_until(
        lambda: not node.has_taint(DELETION_TAINT), "the taint to be taken off", within="5m"
    )

    assert not node.is_cordoned


@report(5117)
def test_5117_a_long_drain_holds_up_no_empty_node(cluster):
    """A node that becomes empty goes while another is still waiting for its pod to end."""
    (draining,) = cluster.node_group("a", size=1).nodes
    slow = cluster.deployment("slow", lingers=True, spec={"terminationGracePeriodSeconds": 600})
    (other,) = cluster.node_group("b", size=1, taints=["batch:NoSchedule"]).nodes
    job = cluster.pod("job", on=other)
    cluster.node_group("spare", size=1, min=1)
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).wait_until(lambda: slow.terminating, "an eviction")

    job.delete()
    autoscaler.run_until(lambda: not other.exists, "the empty node to go", within="1m", every="20s")

    assert draining.has_taint(DELETION_TAINT)


@report(8258, 3409)
def test_8258_a_stuck_scale_up_holds_up_no_scale_down(cluster):
    """Once the cool-down is over, an idle node goes although a pod still waits for another group's node."""
    (idle,) = cluster.node_group("idle", size=1).nodes
    stuck = cluster.node_group("stuck", labels={"pool": "batch"}, faults={"boot_delay": "forever"})
    job = cluster.deployment("job", node_selector={"pool": "batch"})
    autoscaler = cluster.autoscaler().settle()

    cluster.advance("11m")
    autoscaler.settle()

    assert (idle.exists, stuck.increases, job.pending) == (False, [1], 1)


@report(2181)
def test_2181_pending_daemons_hold_up_no_scale_down(cluster):
    """Idle nodes go although each has a DaemonSet's pod that cannot be scheduled."""
    group = cluster.node_group("a", size=3, min=1, cpu=4)
    agent = cluster.daemon_set("agent", cpu=8)
    assert agent.pending == 3

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert (group.size, group.added) == (1, 0)


@report(9111)
@pytest.mark.parametrize(("allowed", "size"), [(1, 3), (0, 5)], ids=["one-at-a-time", "none"])
def test_9111_a_budget_and_a_spread_allow_consolidation(cluster, allowed, size):
    """A spread workload on every node is consolidated as long as its budget allows one disruption at a time."""
    group = cluster.node_group("a", size=5, min=3)
    spread = spread_of("web", HOSTNAME_LABEL, nodeTaintsPolicy="Honor")
    web = cluster.replica_set("web", on=group.nodes, cpu="100m", spec=spread)
    cluster.disruption_budget(web, maxUnavailable=allowed)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).run_for("1m", every="15s").settle()

    assert (group.size, web.running) == (size, 5)


@report(2666)
def test_2666_a_pod_is_not_moved_to_an_empty_node(cluster):
    """If the node that a pod was to move to becomes empty, that node goes instead and nothing is evicted."""
    group = cluster.node_group("a", size=2, min=1)
    workload_on = {node.name: cluster.replica_set(f"web-{i}", on=[node], cpu=1) for i, node in enumerate(group.nodes)}
    autoscaler = cluster.autoscaler().settle()
    destination, first_choice = sorted(group.nodes, key=lambda node: node.has_taint(SOFT_TAINT))
    assert first_choice.has_taint(SOFT_TAINT)

    cluster.advance("5m")
    workload_on[destination.name].scale(0)
    autoscaler.settle().run_for("12m", every="6m").settle()

    assert (group.removed, workload_on[first_choice.name].evicted) == ([destination.name], [])


@report(3407, 227)
@pytest.mark.parametrize("deleted", [True, False], ids=["terminating", "running"])
def test_3407_pods_that_never_end_hold_no_dead_node(cluster, deleted):
    """A full node that is unready is unneeded once its pod has been deleted, although the pod stays Terminating."""
    (dead,) = cluster.node_group("a", size=1, cpu=4).nodes
    database = cluster.pod("database", on=dead, cpu=3, lingers=True)
    cluster.node_group("spare", size=1, min=1)
    dead.report("Ready", False)
    # The finalizer stands for the kubelet that is no longer there to confirm the deletion.
    cluster.patch(database.object, {"metadata": {"finalizers": ["example.com/stuck"]}})
    if deleted:
        database.delete()

    cluster.advance("5m")
    cluster.autoscaler().settle()

    assert (len(database.terminating), dead.has_taint(SOFT_TAINT)) == (int(deleted), deleted)


@report(5691)
@pytest.mark.provider("externalgrpc")
def test_5691_a_group_above_its_maximum_loses_only_unneeded_nodes(cluster):
    """The maximum stops growth, and is no reason to remove a node that is in use."""
    group = cluster.node_group("a", size=1, max=1)
    group.resize(3)
    web = cluster.deployment("web", replicas=2, cpu=3)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert (group.size, web.evicted, web.running) == (2, [], 2)
