import pytest

from ..sources import pull

pytestmark = [pytest.mark.ca, pytest.mark.provider("azure")]

LEAST_WASTE = "--expander=least-waste"
FORCE = "--force-delete-failed-nodes"
SHORT_TIMEOUT = "--max-node-provision-time=5m"


def snug_and_roomy(cluster, **faults):
    """The expander asks `snug` first for the pending pod."""
    groups = cluster.node_group("snug", cpu=4, faults=faults), cluster.node_group("roomy", cpu=8)
    cluster.deployment("web", cpu=3)
    return groups


def test_a_slow_operation_is_waited_for(cluster, azure):
    """While the operation of an increase goes on, the capacity is not raised again."""
    group = cluster.node_group("a", faults={"boot_delay": "4m"})
    web = cluster.deployment("web", cpu=3)

    autoscaler = cluster.autoscaler().run_for("3m", every="30s")
    assert (group.increases, web.pending) == ([1], 1)
    autoscaler.run_for("2m", every="30s").settle()

    assert len(azure.calls("set capacity")) == 1
    web.wait_running()


def test_a_failed_operation_backs_the_set_off(cluster, azure):
    """If Azure accepts an increase and its operation then fails, the next set is tried."""
    snug, roomy = snug_and_roomy(cluster)
    azure.scale_set("snug").increase_errors = ["OverconstrainedAllocationRequest"] * 2

    # The provider may go on believing in the failed increase until its cache expires.
    autoscaler = cluster.autoscaler(LEAST_WASTE)
    autoscaler.run_until(lambda: snug.added + roomy.added, "an increase that succeeds", within="10m", every="30s")

    assert (len(azure.calls("set capacity")), roomy.added) == (2, 1)


@pull(7531)
@pytest.mark.needs("azure-fast-delete-switch")
@pytest.mark.parametrize(("is_fast", "sizes"), [(None, (1, 0)), (True, (0, 1))], ids=["default", "fast"])
def test_a_failed_vm_goes_at_once_only_on_request(cluster, azure, is_fast, sizes):
    """Only with enableFastDeleteOnFailedProvisioning is a failed VM replaced before the provisioning time is over."""
    snug, roomy = snug_and_roomy(cluster, stock=0)
    azure.configure(enableFastDeleteOnFailedProvisioning=is_fast)

    cluster.autoscaler(LEAST_WASTE).settle()

    assert (snug.size, roomy.size) == sizes


@pull(7750)
def test_a_failed_vm_goes_after_the_provisioning_time(cluster, azure):
    """By default a failed VM is deleted like one that never registers, and the next set serves the pod."""
    snug, roomy = snug_and_roomy(cluster, stock=0)

    autoscaler = cluster.autoscaler(LEAST_WASTE, SHORT_TIMEOUT).settle()
    autoscaler.run_until(lambda: snug.removed and roomy.added, "the VM to be replaced", within="8m", every="20s")

    assert (snug.increases, snug.size, roomy.increases) == ([1], 0, [1])


@pull(7526)
@pytest.mark.parametrize(
    ("switch", "sizes"),
    [
        ("file", (0, 1)),
        pytest.param("variable", (0, 1), marks=pull(7326)),
        ("none", (1, 0)),
    ],
    ids=["file", "variable", "none"],
)
def test_a_vm_whose_set_up_failed_is_replaced(cluster, azure, switch, sizes):
    """With detailed extension messages, a running VM whose set-up script has failed is replaced at once."""
    snug, roomy = snug_and_roomy(cluster, boot_delay="forever")
    azure.scale_set("snug").extension_fails = True
    if switch == "file":
        azure.configure(enableDetailedCSEMessage=True)
    if switch == "variable":
        azure.set_variable("AZURE_ENABLE_DETAILED_CSE_MESSAGE", "true")

    cluster.autoscaler(LEAST_WASTE).settle()

    assert (snug.size, roomy.size) == sizes


@pull(8387)
@pytest.mark.parametrize(("flags", "size"), [([], 1), ([FORCE], 0)], ids=["kept", "forced"])
def test_a_failed_vm_at_the_minimum(cluster, azure, flags, size):
    """A failed VM that a set needs for its minimum is deleted only by force."""
    group = cluster.node_group("a", min=1, faults={"stock": 0})
    azure.configure(enableFastDeleteOnFailedProvisioning=True)
    cluster.deployment("web", cpu=3)

    cluster.autoscaler(*flags).settle()

    assert (group.increases, group.size) == ([1], size)


@pull(9783)
@pytest.mark.needs("azure-etag")
@pytest.mark.parametrize(("outside", "size"), [(1, 2), (5, 5)], ids=["unchanged", "grown"])
def test_an_increase_does_not_undo_a_concurrent_one(cluster, azure, outside, size):
    """With enableVMSSEtag, a capacity that someone has raised since the last refresh is not written over."""
    group = cluster.node_group("a", size=1, faults={"boot_delay": "forever"})
    azure.configure(enableVMSSEtag=True)
    azure.expires_caches = False
    autoscaler = cluster.autoscaler().settle()

    group.resize(outside)
    cluster.deployment("web", replicas=2, cpu=3)
    autoscaler.settle()

    assert (len(azure.calls("set capacity")), group.size) == (1, size)


@pull(7579)
def test_an_evicted_spot_vm_is_replaced(cluster, azure):
    """When Azure takes a Spot VM back and lowers the capacity, its pod gets a new node."""
    group = cluster.node_group("a", size=2, max=2)
    azure.scale_set("a").is_spot = True
    web = cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler().settle()

    group.lose(group.nodes[0])
    autoscaler.run_for("2m", every="1m").settle()

    assert (group.increases, group.size) == ([1], 2)
    web.wait_running()
