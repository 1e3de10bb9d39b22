"""The metrics that alerts and service-level objectives are built on."""

import pytest

from ..sources import pull

pytestmark = pytest.mark.ca

METRIC = "cluster_autoscaler_"
LATENCY, TRACK_LATENCY = METRIC + "node_removal_latency_seconds", "--node-removal-latency-tracking-enabled"


@pull(7997)
def test_having_no_candidate_is_no_cool_down(cluster):
    """With every group at its minimum, scale-down still counts as active. Only a scale-up begins a cool-down."""
    cluster.node_group("a", size=1, min=1)
    autoscaler = cluster.autoscaler().settle()
    assert autoscaler.metric(METRIC + "scale_down_in_cooldown") == 0
    assert autoscaler.metric(METRIC + "last_activity", activity="scaleDown")

    cluster.deployment("web", replicas=2, cpu=3)
    autoscaler.settle()
    assert autoscaler.metric(METRIC + "scale_down_in_cooldown") == 1


@pull(8963)
@pytest.mark.needs("last-successful-loop")
@pytest.mark.provider("externalgrpc")  # With a cloud's own provider, it does not start during an outage.
def test_the_last_successful_loop_has_its_own_time(cluster):
    """Loops that fail set the time of the last loop, and not that of the last successful one."""
    cluster.node_group("a", size=1)

    def are_set():
        return [bool(autoscaler.metric(METRIC + "last_activity", activity=each)) for each in ("main", "mainSuccessful")]

    with cluster.provider_outage():
        autoscaler = cluster.autoscaler().loop(2)
        assert are_set() == [True, False]

    autoscaler.settle()
    assert are_set() == [True, True]


@pull(8972)
def test_a_node_that_is_needed_again_in_time_has_no_removal_latency(cluster):
    """Of two unneeded nodes, only the one that outlasts its timer is counted."""
    reused, _ = cluster.node_group("a", size=2).nodes
    autoscaler = cluster.autoscaler(TRACK_LATENCY).settle()
    cluster.pod("web", on=reused, cpu=3)
    autoscaler.settle()

    cluster.advance("11m")
    autoscaler.settle()

    assert [autoscaler.metric(LATENCY + "_count", deleted=each) or 0 for each in ("true", "false")] == [1, 0]


@pull(9065)
@pytest.mark.parametrize("deleted", ["true", "false"], ids=["removed", "needed-again"])
def test_the_removal_latency_begins_when_the_timer_ends(cluster, deleted):
    """A node that is unneeded for fifteen minutes was five minutes overdue, however that ends."""
    (node,) = cluster.node_group("a", size=1).nodes
    autoscaler = cluster.autoscaler(TRACK_LATENCY).settle()

    cluster.advance("15m")
    if deleted == "false":
        cluster.pod("web", on=node, cpu=3)
    autoscaler.settle()

    assert autoscaler.metric(LATENCY + "_count") == 1
    assert 300 <= autoscaler.metric(LATENCY + "_sum", deleted=deleted) < 600


@pull(9302, 9497)
@pytest.mark.needs("failed-node-creations")
def test_the_nodes_of_a_failed_scale_up_are_counted(cluster):
    """One refusal of three nodes is one failed scale-up and three failed creations."""
    cluster.node_group("a", faults={"refuse_increase": True})
    cluster.deployment("web", replicas=3, cpu=3)

    autoscaler = cluster.autoscaler().settle()

    failures = [autoscaler.metric(f"{METRIC}failed_{each}_total") for each in ("scale_ups", "node_creations")]
    assert failures == [1, 3]


@pytest.mark.parametrize(
    ("flag", "reason"), [("--cores-total=0:6", "CpuResourceLimit"), ("--memory-total=0:20", "MemoryResourceLimit")]
)
def test_a_scale_up_that_a_limit_prevents_is_counted(cluster, flag, reason):
    """The series names the limit."""
    cluster.node_group("a", size=1)
    cluster.deployment("web", replicas=2, cpu=3)

    autoscaler = cluster.autoscaler(flag).settle()

    skipped = METRIC + "skipped_scale_events_count"
    assert autoscaler.metric(skipped, direction="up") == autoscaler.metric(skipped, direction="up", reason=reason) > 0


def test_a_groups_backoff_is_exported(cluster):
    """With --emit-per-nodegroup-metrics, a refusal shows until the backoff is over."""
    group = cluster.node_group("a", size=1, faults={"refuse_increase": True})
    cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler("--emit-per-nodegroup-metrics").settle()

    def state():
        return [autoscaler.metric(f"{METRIC}node_group_{each}") for each in ("backoff_status", "target_count")]

    assert state() == [1, 1]

    group.recover()
    cluster.advance("6m")
    autoscaler.settle()
    assert state() == [0, 2]
