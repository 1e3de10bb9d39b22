import pytest

from scalecheck.scenario import DELETION_TAINT, SCALE_DOWN_AT_ONCE

from ..sources import pull
from .status import health, target

pytestmark = [pytest.mark.ca, pytest.mark.provider("azure")]

FAILURE = "InternalExecutionError"
PAST_THE_NEXT_POLL = "11s"


def after_a_deletion(cluster, azure):
    """An autoscaler that has asked for a deletion, has heard how that is going, and has had time to report it."""
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE)
    return autoscaler.wait_until(lambda: azure.calls("poll"), "a deletion's operation to be polled").loop(5)


@pytest.mark.parametrize("is_strict", [None, pytest.param(True, marks=pytest.mark.needs("azure-strict-cache"))])
def test_a_slow_deletion_keeps_the_minimum(cluster, azure, is_strict):
    """While Azure deletes one of two empty nodes, the other is kept for the minimum."""
    group = cluster.node_group("a", size=2, min=1)
    azure.configure(strictCacheUpdates=is_strict)
    azure.scale_set("a").holds_deletions = True

    after_a_deletion(cluster, azure)

    assert len(azure.scale_set("a").deleting) == 1
    azure.finish_deletions()
    assert group.size == 1


@pull(7481)
@pytest.mark.needs("azure-strict-cache")
@pytest.mark.parametrize(("is_strict", "meanwhile"), [(None, 0), (True, 1)], ids=["default", "strict"])
def test_when_a_deletion_lowers_the_target(cluster, azure, is_strict, meanwhile):
    """The target drops once Azure has accepted a deletion or, with strictCacheUpdates, once that has succeeded."""
    cluster.node_group("a", size=1)
    azure.configure(strictCacheUpdates=is_strict)
    azure.scale_set("a").holds_deletions = True

    autoscaler = after_a_deletion(cluster, azure)
    assert target(autoscaler) == meanwhile

    azure.finish_deletions()
    cluster.advance(PAST_THE_NEXT_POLL)
    autoscaler.wait_until(lambda: target(autoscaler) == 0, "the target to drop")


@pull(9867)
def test_a_vm_that_is_being_deleted_is_not_ready(cluster, azure):
    """While Azure deletes a VM, the status counts its node as being deleted."""
    cluster.node_group("a", size=2, min=1)
    azure.scale_set("a").holds_deletions = True

    registered = health(after_a_deletion(cluster, azure))["nodeCounts"]["registered"]

    assert (registered["ready"], registered.get("beingDeleted", 0)) == (1, 1)


@pull(9779)
def test_a_failed_deletion_restores_the_target(cluster, azure):
    """When the operation of a deletion fails, the VM counts again without waiting for the cache to expire."""
    cluster.node_group("a", size=1)
    azure.scale_set("a").deletion_errors = [FAILURE] * 100

    assert target(after_a_deletion(cluster, azure)) == 1


@pull(9779)
def test_failing_to_delete_a_failed_vm_is_survived(cluster, azure):
    """The autoscaler goes on asking until Azure does delete a failed VM."""
    group = cluster.node_group("a", faults={"stock": 0})
    azure.configure(enableFastDeleteOnFailedProvisioning=True)
    azure.scale_set("a").deletion_errors = [FAILURE] * 3
    cluster.deployment("web", cpu=3)

    autoscaler = cluster.autoscaler("--force-delete-failed-nodes")
    autoscaler.wait_until(lambda: group.removed, "the failed VM to be deleted").settle()

    assert (len(azure.calls("delete VMs")), group.size) == (4, 0)


def test_a_node_whose_deletion_failed_is_not_left_tainted(cluster, azure):
    """After the operation of a deletion has failed, the node is deleted again or is given back to the scheduler."""
    (node,) = cluster.node_group("a", size=1).nodes
    azure.scale_set("a").deletion_errors = [FAILURE]

    after_a_deletion(cluster, azure).run_for("30m", every="2m")

    is_stranded = node.exists and node.has_taint(DELETION_TAINT)
    assert not is_stranded


@pull(9505)
def test_a_preempted_deletion_is_repeated(cluster, azure):
    """A deletion that Azure gave up for another operation on the set is asked for again."""
    group = cluster.node_group("a", size=1)
    azure.scale_set("a").deletion_errors = ["OperationPreempted"]

    after_a_deletion(cluster, azure).run_for("1m", every="20s")

    assert (len(azure.calls("delete VMs")), group.size) == (2, 0)


@pytest.mark.parametrize(
    ("is_forced", "sku", "sent"),
    [(None, "Standard_D4s_v3", False), (True, "Standard_D4s_v3", True), (True, "Standard_F72s_v2", False)],
    ids=["default", "forced", "isolated-sku"],
)
def test_a_forced_deletion(cluster, azure, is_forced, sku, sent):
    """With enableForceDelete a VM gets no time to shut down, unless its SKU has a host to itself."""
    group = cluster.node_group("a", size=1)
    azure.scale_set("a").sku = sku
    azure.configure(enableForceDelete=is_forced)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    (deletion,) = azure.calls("delete VMs")
    assert (deletion.query.get("forceDeletion") == "true", group.size) == (sent, 0)
