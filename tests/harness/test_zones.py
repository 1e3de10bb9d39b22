"""A group that spans zones."""

import pytest

from scalecheck.model.machine import ZONE_LABEL, Machine
from scalecheck.model.shape import NodeGroup, Template

DRIVER_LABEL = "topology.ebs.csi.aws.com/zone"


def test_new_machines_even_the_zones_out(cluster):
    group = cluster.node_group("wide", size=4, zones=["a", "b", "c"], labels={DRIVER_LABEL: "a"})

    group.resize(6)

    labels = [node["metadata"]["labels"] for node in cluster.objects("Node")]
    assert sorted(each[ZONE_LABEL] + each[DRIVER_LABEL] for each in labels) == ["aa", "aa", "bb", "bb", "cc", "cc"]


def test_the_template_is_in_the_first_zone_and_may_know_of_no_disk():
    disk = {"ephemeral-storage": "1Gi"}
    group = NodeGroup(name="a", zones=["x", "y"], resources=disk, reserved=disk, template=Template(resources={}))

    node = Machine.template(group).node()

    assert node["metadata"]["labels"][ZONE_LABEL] == "x"
    assert "ephemeral-storage" not in node["status"]["allocatable"]


def test_zone_and_zones_exclude_each_other():
    with pytest.raises(ValueError, match="exclude each other"):
        NodeGroup(name="a", zone="x", zones=["y"])
