import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

from ..sources import pull

pytestmark = [pytest.mark.ca, pytest.mark.provider("aws")]

DISCOVERY = "--node-group-auto-discovery=asg:tag="


def pinned_pods(cluster, *names):
    """An empty group of each name, and for each a pod that fits no other."""
    groups = [cluster.node_group(name, labels={"pool": name}) for name in names]
    for name in names:
        cluster.deployment(name, cpu=3, node_selector={"pool": name})
    return groups


def test_a_group_needs_every_tag(cluster, aws):
    """Auto-discovery takes the groups that have all of its tags, with the value where one is given."""
    groups = pinned_pods(cluster, "both", "wrong-value", "no-key", "untagged")
    for group, tags in zip(
        groups, [{"owned": "", "env": "a"}, {"owned": "", "env": "b"}, {"env": "a"}, {}], strict=True
    ):
        aws.tag(group, tags)

    cluster.autoscaler(f"{DISCOVERY}owned,env=a").settle()

    assert [group.added for group in groups] == [1, 0, 0, 0]


def test_groups_come_and_go_with_their_tags(cluster, aws):
    """Without a restart, a group that gains the tag is scaled and one that loses it is left alone."""
    gains, loses = cluster.node_group("gains", size=1), cluster.node_group("loses", size=1)
    aws.tag(loses, {"mine": "yes"})
    holder = cluster.pod("holder", on=loses.nodes[0])
    autoscaler = cluster.autoscaler(f"{DISCOVERY}mine", SCALE_DOWN_AT_ONCE).settle()
    assert gains.size == 1

    aws.tag(gains, {"mine": "yes"})
    aws.tag(loses, {"mine": None})
    holder.delete()
    autoscaler.settle()

    assert (gains.size, loses.size) == (0, 1)


def test_named_groups_keep_to_the_flags_bounds(cluster):
    """With --nodes only the named groups are scaled, and within the flag's bounds where the group's are wider."""
    grows = cluster.node_group("grows", labels={"pool": "grows"})
    shrinks, unnamed = cluster.node_group("shrinks", size=3), cluster.node_group("unnamed", size=1)
    cluster.deployment("web", replicas=5, cpu=3, node_selector={"pool": "grows"})

    autoscaler = cluster.autoscaler("--nodes=0:2:grows", "--nodes=1:5:shrinks", SCALE_DOWN_AT_ONCE).settle()
    cluster.advance("11m")
    autoscaler.settle()

    assert (grows.size, shrinks.size, unnamed.size) == (2, 1, 1)


@pytest.mark.parametrize("flags", [[], [f"--nodes=0:1:{name}" for name in "abcde"]], ids=["by-tag", "by-name"])
def test_every_page_is_read(cluster, aws, flags):
    """Groups on the second and third page of an answer are scaled too."""
    aws.page_size = 2
    groups = pinned_pods(cluster, *"abcde")

    cluster.autoscaler(*flags).settle()

    assert [group.added for group in groups] == [1] * 5


def test_more_groups_than_one_call_may_name(cluster):
    """AWS takes 100 names in a call, and the 101st group is scaled all the same."""
    groups = [cluster.node_group(f"g{number}", labels={"pool": f"g{number}"}) for number in range(101)]
    for name in ("g0", "g100"):
        cluster.deployment(name, cpu=3, node_selector={"pool": name})

    cluster.autoscaler(*(f"--nodes=0:1:{group.name}" for group in groups)).settle()

    assert [group.name for group in groups if group.added] == ["g0", "g100"]


@pytest.mark.parametrize("flag", ["--nodes=3:1:a", "--nodes=a", "--node-group-auto-discovery=asg:name=a"])
def test_a_malformed_choice_of_groups_is_refused(cluster, flag):
    """It exits, and does not run on with no groups."""
    cluster.node_group("a")

    assert cluster.autoscaler(flag).refuses_to_start()


def test_groups_are_not_read_in_every_loop(cluster, aws):
    """An account's requests are rationed, so loops at rest make none until a minute has passed."""
    cluster.node_group("a", size=1, min=1)
    autoscaler = cluster.autoscaler().settle()
    before = aws.count("DescribeAutoScalingGroups")

    autoscaler.loop(10)
    at_rest = aws.count("DescribeAutoScalingGroups") - before
    cluster.advance("61s")
    autoscaler.loop(2)

    # On a slow machine one minute may pass by itself.
    assert at_rest <= 1
    assert aws.count("DescribeAutoScalingGroups") > before + at_rest


@pull(8047)
def test_a_hybrid_node_is_left_alone(cluster):
    """A node whose id is not of EC2 stops no scale-up, is not removed, and causes no warning."""
    group = cluster.node_group("a")
    ready = {"conditions": [{"type": "Ready", "status": "True"}]}
    parts = {"metadata": {"name": "on-premises"}, "spec": {"providerID": "eks-hybrid:///us-east-1/prod/mi-0"}}
    cluster.create({"apiVersion": "v1", "kind": "Node", "status": ready} | parts)
    cluster.deployment("web", cpu=3)

    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert (group.added, len(cluster.objects("Node"))) == (1, 2)
    assert not any("on-premises" in warning for warning in autoscaler.warnings), "it warns about the hybrid node"
