import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

from ..sources import pull, report

pytestmark = [pytest.mark.ca, pytest.mark.provider("aws")]

LEAST_WASTE = "--expander=least-waste"
DELIVERS_NOTHING = {"stock": 0, "shortage": "silent"}


@pytest.fixture
def groups(cluster):
    """A snug group that delivers nothing, a roomy one, and a pod that needs a node."""
    made = cluster.node_group("snug", cpu=4, faults=DELIVERS_NOTHING), cluster.node_group("roomy", cpu=8)
    cluster.deployment("web", cpu=3)
    return made


@pytest.mark.parametrize(("when", "sizes"), [("before", (1, 0)), ("after", (0, 1))])
def test_only_a_failure_since_the_scale_up_counts(cluster, aws, groups, when, sizes):
    """A failed activity gives the order to the next group at once, unless it is older than the order."""
    snug, roomy = groups
    if when == "before":
        aws.failed_activity(snug)
    autoscaler = cluster.autoscaler(LEAST_WASTE).settle()
    if when == "after":
        aws.failed_activity(snug)

    cluster.advance("2m")
    autoscaler.settle()

    assert (snug.increases, (snug.size, roomy.size)) == ([1], sizes)


def test_a_failure_is_found_after_a_restart(cluster):
    """Capacity that failed to launch before the autoscaler started is given back."""
    group = cluster.node_group("a", size=1, faults={"stock": 0})
    cluster.pod("holder")
    group.resize(3)

    # Upstream looks at the instances of a group that it has not scaled only every two minutes.
    cluster.autoscaler().run_for("6m", every="1m").settle()

    assert (group.size, len(group.nodes)) == (1, 1)


def test_unreadable_activities_leave_the_timeout(cluster, aws, groups):
    """Without the permission to read activities, the next group is tried once the provisioning time is over."""
    snug, roomy = groups
    snug.fail(shortage="stockout")
    aws.fail("DescribeScalingActivities", "AccessDenied")
    autoscaler = cluster.autoscaler(LEAST_WASTE).settle()
    autoscaler.run_for("14m", every="7m")
    assert roomy.added == 0

    autoscaler.run_until(lambda: roomy.added, "the next group to grow", within="2m", every="20s")


@pull(6911)
def test_instances_that_come_late_are_not_terminated(cluster, aws):
    """If the missing instances arrive just after their failure was read, the desired capacity stays."""
    group = cluster.node_group("a", size=1, faults=DELIVERS_NOTHING)
    web = cluster.deployment("web", replicas=3, cpu=3)
    autoscaler = cluster.autoscaler().settle()

    aws.deliver_after_failure(group)
    aws.failed_activity(group)
    autoscaler.settle()

    assert (group.size, group.refusals, web.running) == (3, 0, 3)


@report(9877)
def test_a_terminating_instance_is_not_taken_for_the_new_one(cluster, aws):
    """While a lifecycle hook holds an old instance, a new one that is still booting is not ordered twice."""
    group = cluster.node_group("a", size=1, max=5, faults={"boot_delay": "forever"})
    aws.hold_terminations(group)
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()
    assert group.deletions_in_flight == 1

    cluster.deployment("web", cpu=3)
    autoscaler.settle()

    assert group.increases == [1]


def test_a_terminating_instance_is_not_terminated_again(cluster, aws):
    """While a lifecycle hook holds one instance, it gets no second call, and nor does the last one that is needed."""
    group = cluster.node_group("a", size=2, min=1)
    aws.hold_terminations(group)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle().run_for("30m", every="10m")

    assert aws.count("TerminateInstanceInAutoScalingGroup") == 1


def test_a_throttled_call_is_retried(cluster, aws):
    """One answer of Throttling does not fail a scale-up."""
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3)
    aws.allows_retries = True
    aws.fail("SetDesiredCapacity", times=1)

    cluster.autoscaler().settle()

    assert (group.increases, aws.count("SetDesiredCapacity")) == ([1], 2)


def test_lasting_throttling_backs_the_group_off(cluster, aws):
    """A scale-up that stays throttled is tried again only after the group's backoff."""
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3)
    aws.fail("SetDesiredCapacity")
    autoscaler = cluster.autoscaler().settle()
    aws.recover()
    autoscaler.settle()
    assert (group.added, aws.count("SetDesiredCapacity")) == (0, 1)

    cluster.advance("6m")
    autoscaler.settle()

    assert group.added == 1


def test_nothing_is_decided_on_a_failed_read(cluster, aws):
    """While reading the groups is throttled no node goes, and afterwards it does."""
    group = cluster.node_group("a", size=1)
    holder = cluster.pod("holder")
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()
    aws.fail("DescribeAutoScalingGroups")
    cluster.advance("2m")
    holder.delete()
    autoscaler.settle()
    assert group.size == 1

    aws.recover()
    autoscaler.settle()

    assert group.size == 0
