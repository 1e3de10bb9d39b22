"""A group that the provider marks as all-or-nothing loses all of its nodes at once, or none."""

import pytest

from scalecheck.scenario import GroupOptions

from ..sources import pull

pytestmark = [pytest.mark.ca, pytest.mark.needs("zero-or-max")]

WHOLE = GroupOptions(zero_or_max_node_scaling=True)


def test_one_needed_node_keeps_the_whole_group(cluster, scale_down):
    """The empty node stays until the other one is unneeded too, and then both go."""
    group = cluster.node_group("a", size=2, max=2, options=WHOLE)
    holder = cluster.pod("holder")
    autoscaler = scale_down().settle()
    assert group.size == 2

    holder.delete()
    autoscaler.settle()
    assert group.size == 0


@pull(8552)
@pytest.mark.parametrize("replicas", [0, 1], ids=["empty", "occupied"])
def test_an_instance_that_never_registered_does_not_keep_the_group(cluster, scale_down, replicas):
    """The group's one real node goes, although the target is two."""
    group = cluster.node_group("a", size=1, max=2, options=WHOLE, faults={"boot_delay": "forever"})
    (node,) = group.nodes
    web = cluster.deployment("web", replicas=replicas)
    group.resize(2)

    scale_down().settle()

    assert (node.exists, web.running) == (False, replicas)


def test_a_failed_instance_takes_the_whole_group_with_it(cluster):
    """If the cloud delivers only a part of the group, that part is given back too."""
    group = cluster.node_group("a", max=3, options=WHOLE, faults={"stock": 2, "boot_delay": "forever"})
    cluster.deployment("web", cpu=3)

    cluster.autoscaler().settle()

    assert (group.increases, group.size) == ([3], 0)


@pytest.mark.parametrize(("limit", "increases"), [(2, []), (3, [3])])
def test_the_whole_group_must_fit_the_node_limit(cluster, limit, increases):
    """It does not grow in part to stay within --max-nodes-total."""
    group = cluster.node_group("a", max=3, options=WHOLE)
    cluster.deployment("web", cpu=3)

    cluster.autoscaler(f"--max-nodes-total={limit}").settle()

    assert group.increases == increases
