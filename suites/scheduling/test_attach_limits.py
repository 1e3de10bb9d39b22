"""Scale-up that knows the volume limits of nodes which do not exist yet."""

import pytest

from ..sources import pull

pytestmark = [pytest.mark.ca, pull(8721)]

AWARE = "--enable-csi-node-aware-scheduling"


def pods_with_volumes(cluster, count):
    return [cluster.deployment(f"db-{n}", spec=cluster.claim(f"data-{n}")) for n in range(count)]


def test_all_the_nodes_that_the_volumes_need_are_added_at_once(cluster):
    """With two attachments for each node, seven small pods need three more nodes."""
    cluster.storage_class(attach_limit=2, immediate=True)
    group = cluster.node_group("a", size=1)
    pods = pods_with_volumes(cluster, 7)

    cluster.autoscaler(AWARE).settle()

    assert (group.increases, sum(each.running for each in pods)) == ([3], 7)


@pytest.mark.provider("clusterapi")
def test_an_empty_group_has_the_limit_of_its_annotation(cluster):
    """Cluster API names the drivers of a group that has no node, and their limits."""
    cluster.storage_class(attach_limit=2, immediate=True)
    cluster.node_group("small", size=1, max=1, taints=["other:NoSchedule"])
    group = cluster.node_group("a")
    pods_with_volumes(cluster, 5)

    cluster.autoscaler(AWARE).settle()

    assert group.increases == [3]


@pytest.mark.provider("clusterapi")
def test_a_node_whose_driver_is_late_has_not_started(cluster):
    """It counts as ready only once its CSINode lists the driver that the group's template has."""
    cluster.storage_class()
    group = cluster.node_group("a", size=1, faults={"driver_delay": "forever"})
    group.resize(2)

    autoscaler = cluster.autoscaler(AWARE).settle()
    assert autoscaler.metric("cluster_autoscaler_nodes_count", state="notStarted") == 1

    group.recover()
    autoscaler.settle()
    assert autoscaler.metric("cluster_autoscaler_nodes_count", state="ready") == 2
