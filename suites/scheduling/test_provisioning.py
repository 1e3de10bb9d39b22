"""Volumes that the fake CSI driver provisions while the case runs."""

import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

pytestmark = pytest.mark.ca


def test_a_pod_follows_its_volume_to_its_zone(cluster):
    """When its node is lost, a pod gets a new one in the zone of its volume, although another zone wastes less."""
    cluster.storage_class()
    west = cluster.node_group("west", size=1, cpu=8, zone="west")
    db = cluster.deployment("db", cpu=3, spec=cluster.claim("data"))
    east = cluster.node_group("east", cpu=4, zone="east")
    autoscaler = cluster.autoscaler("--expander=least-waste").settle()

    west.lose(west.nodes[0])
    autoscaler.settle()

    assert (east.added, west.added) == (0, 1)
    db.wait_running()


@pytest.mark.parametrize(("spare_zone", "stays"), [("west", False), ("east", True)])
def test_a_node_goes_only_if_its_pod_can_reach_its_volume(cluster, spare_zone, stays):
    """Room in another zone is of no use to a pod with a zonal volume."""
    cluster.storage_class(zones=["west"], immediate=True)
    (node,) = cluster.node_group("a", size=1, zone="west").nodes
    db = cluster.deployment("db", spec=cluster.claim("data"))
    cluster.node_group("spare", size=1, min=1, zone=spare_zone)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert node.exists == stays
    db.wait_running()


def test_nodes_are_added_until_every_volume_is_attached(cluster):
    """With one attachment for each node, three small pods end up on three nodes."""
    cluster.storage_class(attach_limit=1, immediate=True)
    group = cluster.node_group("a", size=1)
    pods = [cluster.deployment(name, spec=cluster.claim(name)) for name in "abc"]

    cluster.autoscaler().settle()

    assert (group.size, [each.running for each in pods]) == (3, [1, 1, 1])
