import pytest

from scalecheck.providers.aws.account import InstanceType, Requirements
from scalecheck.scenario import ZONE_LABEL

from ..sources import report

pytestmark = [pytest.mark.ca, pytest.mark.provider("aws")]

TAGS = "k8s.io/cluster-autoscaler/node-template/"
ASKS_EC2 = "--aws-use-static-instance-list=false"
NEVER_BOOTS = {"boot_delay": "forever"}
"""The template alone then decides how many nodes are ordered."""


def ordered(cluster, group, *flags, **pods):
    """How many nodes it orders for these pods. By default that is 6 of four CPUs, or 3 of eight."""
    cluster.deployment("web", **{"replicas": 6, "cpu": 3} | pods)
    cluster.autoscaler(*flags).settle()
    return group.added


@pytest.fixture
def group(cluster):
    return cluster.node_group("a", faults=NEVER_BOOTS)


@pytest.mark.parametrize(("use", "nodes"), [("$Default", 6), ("$Latest", 0), ("2", 3)], ids=["default", "latest", "2"])
def test_the_version_of_the_launch_template_decides(cluster, aws, group, use, nodes):
    """An empty group's nodes are of the type in the version that it launches."""
    aws.launch_template(group, "m5.xlarge", "m5.2xlarge", "m5.large", use=use)

    assert ordered(cluster, group) == nodes


def test_a_launch_configuration_decides(cluster, aws, group):
    """A group without a launch template has the type of its launch configuration."""
    aws.launch_configuration(group, "m5.2xlarge")

    assert ordered(cluster, group) == 3


@pytest.mark.parametrize(("overrides", "nodes"), [(["m5.2xlarge", "m5.large"], 3), ([], 6)], ids=["first", "none"])
def test_the_first_of_mixed_instances_decides(cluster, aws, group, overrides, nodes):
    """The first override outranks the launch template, which counts only if there is none."""
    aws.launch_template(group, "m5.xlarge")
    aws.mixed_instances(group, *overrides)

    assert ordered(cluster, group) == nodes


@pytest.mark.parametrize("place", ["override", "template"])
def test_required_cpus_decide(cluster, aws, group, place):
    """A group that selects types by attribute is counted on for the least that it requires."""
    least = Requirements(cpus=7, memory_mib=1024)
    aws.launch_template(group, least if place == "template" else "m5.large")
    aws.mixed_instances(group, *[least] * (place == "override"))

    assert ordered(cluster, group, cpu=2) == 2


@report(10167)
@pytest.mark.parametrize("mebibytes", [2047, 8192])
def test_required_memory_decides(cluster, aws, group, mebibytes):
    """Two pods that each need two fifths of the required memory share a node, even from 2 GiB up."""
    aws.mixed_instances(group, Requirements(cpus=2, memory_mib=mebibytes))

    assert ordered(cluster, group, cpu="100m", memory=f"{mebibytes * 2 // 5}Mi") == 3


@pytest.mark.parametrize("choice", ["g4dn.xlarge", Requirements(4, 1024, gpus=1)], ids=["type", "requirements"])
def test_gpus_are_known_without_a_tag(cluster, aws, group, choice):
    """A type with one GPU, or the requirement of one, gives a node for each pod that needs a GPU."""
    aws.mixed_instances(group, choice)

    assert ordered(cluster, group, replicas=2, cpu=1, gpus=1) == 2


@pytest.mark.needs("aws-g7e")
def test_a_recent_type_is_known(cluster, aws, group):
    """A g7e.2xlarge has eight CPUs, even for an autoscaler that uses its built-in list of types."""
    aws.launch_template(group, "g7e.2xlarge")

    assert ordered(cluster, group) == 3


def test_a_new_type_is_learnt_from_ec2(cluster, aws, group):
    """A type that no release can know is described by EC2, on whichever page of its answer."""
    aws.page_size = 2
    aws.instance_types["z9.huge"] = InstanceType(cpus=10, memory_mib=4096)
    aws.launch_template(group, "z9.huge")

    assert ordered(cluster, group, ASKS_EC2) == 2


def test_every_call_goes_to_the_configured_endpoint(cluster, aws, group):
    """A ServiceOverride for EC2 holds for the list of instance types too."""
    aws.launch_template(group, "m5.2xlarge")
    assert ordered(cluster, group, ASKS_EC2) == 3

    assert {request.action for request in aws.requests if not request.is_overridden} == set()


def test_an_unknown_type_stops_only_its_own_group(cluster, aws, group):
    """A group of a type that does not exist cannot grow, and another does."""
    aws.launch_template(unknown := cluster.node_group("unknown", faults=NEVER_BOOTS), "z0.none")

    assert (ordered(cluster, group), unknown.added) == (6, 0)


def test_the_type_gives_the_architecture(cluster, aws):
    """A pod that needs arm64 gets a node of the Graviton group."""
    groups = [cluster.node_group(name, faults=NEVER_BOOTS) for name in ("intel", "graviton")]
    for group, kind in zip(groups, ("m5.xlarge", "m6g.xlarge"), strict=True):
        aws.launch_template(group, kind)
        aws.untag(group, "label")

    assert (ordered(cluster, groups[1], node_selector={"kubernetes.io/arch": "arm64"}), groups[0].added) == (6, 0)


@pytest.mark.parametrize("label", [ZONE_LABEL, "topology.ebs.csi.aws.com/zone"], ids=["kubernetes", "ebs"])
def test_the_zone_is_known_without_a_tag(cluster, aws, label):
    """A pod that needs a zone, by either label, gets a node of the group in that zone."""
    groups = [cluster.node_group(name, zone=f"us-east-1{name}", faults=NEVER_BOOTS) for name in "ab"]
    for group in groups:
        aws.untag(group, "label")

    assert (ordered(cluster, groups[1], node_selector={label: "us-east-1b"}), groups[0].added) == (6, 0)


@pytest.mark.parametrize(("cpu", "nodes"), [("10", 2), ("many", 3)], ids=["valid", "malformed"])
def test_a_resource_tag_outranks_the_type(cluster, aws, group, cpu, nodes):
    """The tag for CPU replaces the type's number, unless it is no quantity."""
    aws.launch_template(group, "m5.2xlarge")
    aws.tag(group, {f"{TAGS}resources/cpu": cpu})

    assert ordered(cluster, group) == nodes


@pytest.mark.parametrize(("value", "nodes"), [("db:NoSchedule", 0), ("db", 6)], ids=["valid", "no-effect"])
def test_a_taint_tag_needs_an_effect(cluster, aws, group, value, nodes):
    """A tag of the form value:Effect keeps pods off the group, and any other is no taint."""
    aws.tag(group, {f"{TAGS}taint/dedicated": value})

    assert ordered(cluster, group) == nodes


@pytest.mark.parametrize(
    "selector",
    [{"team": "a"}, {"eks.amazonaws.com/nodegroup": "a"}, {"eks.amazonaws.com/capacityType": "SPOT"}],
    ids=["own", "name", "capacity-type"],
)
def test_eks_gives_a_managed_group_its_labels(cluster, aws, group, selector):
    """An empty managed node group has the labels that EKS reports, with no tag for them."""
    aws.managed_node_group(group, labels={"team": "a"}, capacity_type="SPOT")
    aws.managed_node_group(other := cluster.node_group("b", faults=NEVER_BOOTS))

    assert (ordered(cluster, group, node_selector=selector), other.added) == (6, 0)


@pytest.mark.parametrize("taint", ["dedicated=db:NoSchedule", "dedicated:NoSchedule"], ids=["value", "no-value"])
def test_eks_gives_a_managed_group_its_taints(cluster, aws, group, taint):
    """Of two pods, only the one that tolerates the taint which EKS reports gets a node."""
    aws.managed_node_group(group, taints=[taint])
    cluster.deployment("intolerant", cpu=3)

    assert ordered(cluster, group, replicas=1, tolerates=[taint]) == 1


def test_a_managed_groups_tags_outrank_its_auto_scaling_groups(cluster, aws, group):
    """A resource tag on the managed node group replaces the one on its Auto Scaling group."""
    aws.managed_node_group(group, tags={f"{TAGS}resources/cpu": "10"})

    assert ordered(cluster, group) == 2


def test_a_managed_group_grows_without_the_permission_for_eks(cluster, aws, group):
    """If EKS refuses to describe the group, its Auto Scaling group's tags are used."""
    aws.managed_node_group(group)
    aws.fail("DescribeNodegroup", "AccessDeniedException")

    assert (ordered(cluster, group), aws.count("DescribeNodegroup") > 0) == (6, True)
