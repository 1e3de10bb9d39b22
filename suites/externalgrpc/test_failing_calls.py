"""One call fails for one group or one node, while the provider answers all others."""

import pytest

from scalecheck.scenario import DELETION_TAINT, SCALE_DOWN_AT_ONCE, SOFT_TAINT, GroupOptions

from ..sources import pull

pytestmark = [pytest.mark.ca, pytest.mark.provider("externalgrpc")]


@pull(8402)
def test_a_group_without_a_template_holds_up_no_scale_down(cluster, grpc_provider):
    """Another group still loses its empty node."""
    cluster.node_group("broken")
    spare = cluster.node_group("spare", size=1)

    with grpc_provider.failing("NodeGroupTemplateNodeInfo", group="broken"):
        cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert spare.size == 0


@pull(8402)
def test_a_group_without_a_template_holds_up_no_scale_up(cluster, grpc_provider):
    """The pod gets a node from the group that fits it less well."""
    snug, roomy = cluster.node_group("snug", cpu=4), cluster.node_group("roomy", cpu=8)
    cluster.deployment("web", cpu=3)

    with grpc_provider.failing("NodeGroupTemplateNodeInfo", group="snug"):
        cluster.autoscaler("--expander=least-waste").settle()

    assert (snug.added, roomy.added) == (0, 1)


@pull(9046)
def test_a_node_whose_group_is_unknown_does_not_end_the_loop(cluster, grpc_provider):
    """Another group's empty node is still found unneeded. Its removal may wait, since the limits count every node."""
    (node,) = cluster.node_group("a", size=1, min=1).nodes
    (spare,) = cluster.node_group("spare", size=1).nodes

    with grpc_provider.failing("NodeGroupForNode", node=node.name):
        cluster.autoscaler().settle()

    assert spare.has_taint(SOFT_TAINT)


@pytest.mark.parametrize("method", ["NodeGroupTargetSize", "NodeGroupNodes"])
def test_a_group_that_cannot_be_read_is_not_taken_for_empty(cluster, grpc_provider, method):
    """Its nodes are not ordered again or given up on, however long that lasts, and afterwards it grows as usual."""
    group = cluster.node_group("a", size=2, min=2)
    web = cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler("--enforce-node-group-min-size").settle()

    with grpc_provider.failing(method, group="a") as failing:
        autoscaler.run_for("40m", every="10m")
    assert failing.requests
    assert group.calls == []

    web.scale(3)
    autoscaler.settle()
    assert group.increases == [1]


def test_no_node_goes_while_its_groups_options_are_unknown(cluster, grpc_provider):
    """The options may protect it from the flags, as they do here. The other group loses its empty node."""
    protected = cluster.node_group("protected", size=1, options=GroupOptions(scale_down_unneeded_time="1h"))
    plain = cluster.node_group("plain", size=1)

    with grpc_provider.failing("NodeGroupGetOptions", group="protected"):
        cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert (protected.size, plain.size) == (1, 0)


def test_a_node_that_cannot_be_deleted_holds_up_no_other_group(cluster, grpc_provider):
    """It is given back to the scheduler, and the node that was picked along with it goes."""
    (stuck,) = cluster.node_group("a", size=1).nodes
    (other,) = cluster.node_group("b", size=1).nodes

    with grpc_provider.failing("NodeGroupDeleteNodes", node=stuck.name) as failing:
        autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE)
        autoscaler.wait_until(lambda: failing.requests and not other.exists, "both deletions to be tried")
        autoscaler.wait_until(lambda: not stuck.has_taint(DELETION_TAINT), "the taint to be taken off")
        autoscaler.wait_until(lambda: cluster.events("ScaleDownFailed", on=stuck.name), "the event ScaleDownFailed")

    assert stuck.exists


def test_an_increase_that_times_out_moves_on_to_another_group(cluster, grpc_provider):
    """A call that ends without an answer backs the group off, as a refusal does."""
    cluster.node_group("snug", cpu=4)
    roomy = cluster.node_group("roomy", cpu=8)
    cluster.deployment("web", cpu=3)

    with grpc_provider.failing("NodeGroupIncreaseSize", group="snug", status="DEADLINE_EXCEEDED") as failing:
        cluster.autoscaler("--expander=least-waste").settle()

    assert (len(failing.requests), roomy.added) == (1, 1)


def test_a_group_without_a_price_is_not_taken_for_free(cluster, grpc_provider):
    """The cheapest of the other groups wins."""
    groups = [cluster.node_group(name, price=price) for name, price in {"unknown": 0.1, "fair": 1, "dear": 5}.items()]
    cluster.deployment("web", cpu=3)

    with grpc_provider.failing("PricingNodePrice", group="unknown"):
        cluster.autoscaler("--expander=price").settle()

    assert [group.name for group in groups if group.added] == ["fair"]


@pull(8520)
@pytest.mark.parametrize(("allowed", "added"), [(False, 0), (True, 1)], ids=["off", "on"])
def test_a_cordoned_node_can_stand_in_for_a_missing_template(cluster, grpc_provider, allowed, added):
    """With --scale-from-unschedulable, new nodes are not expected to be cordoned like the group's only one."""
    group = cluster.node_group("a", size=1, min=1)
    group.nodes[0].cordon()
    cluster.deployment("web", cpu=3)

    with grpc_provider.failing("NodeGroupTemplateNodeInfo", status="UNIMPLEMENTED"):
        cluster.autoscaler(f"--scale-from-unschedulable={allowed}").settle()

    assert group.added == added
