import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE, SOFT_TAINT

from ..sources import pull

pytestmark = pytest.mark.ca

# Upstream pauses for most of a second when its soft taint collides with the deletion taint.
AT_ONCE = SCALE_DOWN_AT_ONCE, "--max-bulk-soft-taint-count=0"


@pytest.mark.parametrize(("ready", "minutes"), [(True, 10), (False, 20)], ids=["ready-10m", "unready-20m"])
def test_an_unneeded_node_is_kept_for_a_while(cluster, around, ready, minutes):
    """An empty node goes after ten minutes, or after twenty if it is not ready."""
    (node,) = cluster.node_group("a", size=1).nodes
    cluster.node_group("sound", size=1, min=1)
    node.report("Ready", ready)
    autoscaler = cluster.autoscaler().settle()

    assert around(autoscaler, minutes, lambda: node.exists) == (True, False)


def test_scale_down_waits_ten_minutes_after_a_scale_up(cluster, around):
    """A node that falls idle just after it was added stays until the cool-down is over."""
    group = cluster.node_group("a")
    web = cluster.deployment("web", cpu=3)
    autoscaler = cluster.autoscaler(*AT_ONCE).settle()
    web.scale(0)

    assert around(autoscaler, 10, lambda: group.size) == (1, 0)


@pytest.mark.parametrize(
    ("flags", "sizes"), [([], (0, 0)), (["--scale-down-delay-after-delete=5m"], (1, 0))], ids=["default", "5m"]
)
def test_scale_down_waits_after_a_deletion_only_if_told_to(cluster, around, flags, sizes):
    """By default the next node may go in the next loop, and with the flag only after that delay."""
    group = cluster.node_group("a", size=2)
    web = cluster.deployment("web", cpu=3)
    autoscaler = cluster.autoscaler(*AT_ONCE, *flags).settle()
    web.scale(0)
    autoscaler.settle()
    at_once = group.size

    assert (at_once, *around(autoscaler, 5, lambda: group.size)) == (sizes[0], *sizes)


def test_scale_down_waits_three_minutes_after_a_failure(cluster, around):
    """After the cloud has refused a deletion, that group is left alone until the cool-down is over."""
    group = cluster.node_group("a", size=1, faults={"refuse_delete": True})
    autoscaler = cluster.autoscaler(*AT_ONCE, "--scale-down-delay-type-local")
    autoscaler.wait_until(lambda: group.refusals, "an attempt to delete").settle()
    group.recover()

    assert around(autoscaler, 3, lambda: group.size) == (1, 0)


def test_an_unremovable_node_is_rechecked_after_five_minutes(cluster, around):
    """Once its blocking pod has gone, a node is found unneeded only at the next recheck."""
    (node,) = cluster.node_group("a", size=1).nodes
    blocker = cluster.pod("blocker")
    autoscaler = cluster.autoscaler(default_timers=True).settle()
    blocker.delete()

    assert around(autoscaler, 5, lambda: node.has_taint(SOFT_TAINT)) == (False, True)


def test_a_node_is_freed_when_its_job_has_run(cluster, around):
    """A node that a Job fills is not unneeded until the Job's pod has completed."""
    (node,) = cluster.node_group("a", size=1).nodes
    cluster.workload("Job", "job", cpu=3, runs_for="1h")
    autoscaler = cluster.autoscaler(*AT_ONCE).settle()

    assert around(autoscaler, 60, lambda: node.exists) == (True, False)


@pull(8971)
def test_an_unneeded_node_that_turns_unready_gets_the_longer_timer(cluster, around):
    """It goes twenty minutes after it was first found unneeded, and not after ten."""
    (node,) = cluster.node_group("a", size=1).nodes
    cluster.node_group("sound", size=1, min=1)
    autoscaler = cluster.autoscaler().settle()

    node.report("Ready", False)

    assert around(autoscaler, 20, lambda: node.exists) == (True, False)


def test_the_pause_after_a_failure_can_be_set(cluster, around):
    """After a refused deletion, the group is left alone for --scale-down-delay-after-failure."""
    group = cluster.node_group("a", size=1, faults={"refuse_delete": True})
    autoscaler = cluster.autoscaler(*AT_ONCE, "--scale-down-delay-type-local", "--scale-down-delay-after-failure=8m")
    autoscaler.wait_until(lambda: group.refusals, "an attempt to delete").settle()
    group.recover()

    assert around(autoscaler, 8, lambda: group.size) == (1, 0)


@pull(8057)
@pytest.mark.parametrize(("ttl", "minutes"), [("1h", 2), ("5m", 10), ("0s", 10)], ids=["fresh", "stale", "off"])
def test_a_soft_taint_carries_the_timer_over_a_restart(cluster, around, ttl, minutes):
    """A new process counts the eight minutes since the taint, if that is within --node-deletion-candidate-ttl."""
    (node,) = cluster.node_group("a", size=1).nodes
    first = cluster.autoscaler().settle()
    cluster.advance("8m")
    first.kill()

    second = cluster.autoscaler(f"--node-deletion-candidate-ttl={ttl}").settle()

    assert around(second, minutes, lambda: node.exists) == (True, False)
