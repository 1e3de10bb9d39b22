import pytest

from ..sources import pull
from .status import health

pytestmark = [pytest.mark.ca, pytest.mark.provider("azure")]

NEWEST_ON_AZURE_STACK = "2020-06-01"


def test_only_the_named_sets_are_scaled(cluster):
    """With --nodes, a set has the bounds of the flag, and one that is not named is left alone."""
    named, other = cluster.node_group("named"), cluster.node_group("other")
    cluster.deployment("web", replicas=3, cpu=3)

    cluster.autoscaler("--nodes=0:2:named").settle()

    assert (named.size, other.size) == (2, 0)


def test_sets_are_found_by_their_tags(cluster, azure):
    """Only a set with all the tags that discovery asks for is scaled."""
    groups = [cluster.node_group(name, max=1) for name in ("both", "one")]
    azure.scale_set("both").tags |= {"cluster": "blue", "scaled": "yes"}
    azure.scale_set("one").tags |= {"cluster": "blue", "scaled": "no"}
    cluster.deployment("web", replicas=2, cpu=3)

    cluster.autoscaler("--node-group-auto-discovery=label:cluster=blue,scaled=yes").settle()

    assert [group.size for group in groups] == [1, 0]


def test_a_new_set_is_found(cluster):
    """A set that is made while the autoscaler runs is scaled within a few refreshes."""
    cluster.node_group("old", size=1, max=1)
    web = cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler().settle()

    new = cluster.node_group("new")
    autoscaler.run_until(lambda: new.added, "the new set to grow", within="3m", every="1m")

    web.wait_running()


@pull(7708)
def test_a_missing_set_is_survived(cluster):
    """The autoscaler starts although --nodes names a set that does not exist."""
    cluster.node_group("a", size=1)

    assert not cluster.autoscaler("--nodes=0:5:a", "--nodes=0:5:gone").refuses_to_start()


def test_a_missing_set_does_not_stop_the_others(cluster):
    """A set that exists grows although --nodes also names one that does not."""
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3)

    cluster.autoscaler("--nodes=0:5:a", "--nodes=0:5:gone").settle()

    assert group.added == 1


@pull(8625)
@pytest.mark.needs("azure-hosted-pools")
def test_a_set_in_the_hosted_subscription_is_scaled(cluster, azure):
    """With hostedSubscriptionID, sets are sought there and not in the cluster's own subscription."""
    group = cluster.node_group("a")
    azure.host_in_another_subscription()
    cluster.deployment("web", cpu=3)

    cluster.autoscaler().settle()

    assert group.added == 1


def test_vms_beyond_the_first_page_belong_to_their_set(cluster):
    """Azure lists 100 VMs at a time, and all 120 are counted."""
    cluster.node_group("a", size=120, min=120, max=120)

    counts = health(cluster.autoscaler().settle())["nodeCounts"]

    assert counts["registered"]["ready"] == 120


def test_azure_is_not_asked_in_every_loop(cluster, azure):
    """The sets are listed again only after a minute."""
    cluster.node_group("a", size=1, min=1)
    autoscaler = cluster.autoscaler().settle()
    at_first = len(azure.calls("list sets"))

    autoscaler.run_for("30s")
    assert len(azure.calls("list sets")) == at_first

    autoscaler.run_for("40s")
    assert len(azure.calls("list sets")) == at_first + 1


def test_a_throttled_increase_is_made_later(cluster, azure):
    """An increase that gets 429 is not repeated within its Retry-After, and succeeds afterwards."""
    group = cluster.node_group("a")
    azure.throttle("set capacity", retry_after=120)
    web = cluster.deployment("web", cpu=3)

    # Some builds pause in the middle of a loop after a 429, so the clock has to move then too.
    autoscaler = cluster.autoscaler(default_interval=True)
    autoscaler.run_until(lambda: azure.calls("set capacity"), "an increase", within="1m").run_for("90s")
    assert len(azure.calls("set capacity")) == 1

    azure.stop_throttling()
    autoscaler.run_until(lambda: group.added, "the set to grow", within="15m", every="30s")
    web.wait_running()


@pytest.mark.parametrize("is_throttled", [False, True], ids=["answered", "throttled"])
def test_a_throttled_list_of_vms_does_not_stop_scaling(cluster, azure, is_throttled):
    """While the list of a set's VMs gets 429, the last one is used, and a pending pod still gets its node."""
    group = cluster.node_group("a", size=1, min=1, max=2)
    autoscaler = cluster.autoscaler(default_interval=True)
    autoscaler.run_until(lambda: autoscaler.loops > 1, "a first loop", within="1m")
    if is_throttled:
        azure.throttle("list VMs", retry_after=3600)
    earlier = len(azure.calls("list VMs"))
    autoscaler.run_until(lambda: len(azure.calls("list VMs")) > earlier, "another list", within="8m", every="1m")

    cluster.deployment("web", replicas=2, cpu=3)
    autoscaler.run_for("5m", every="30s")

    assert group.added == 1


@pull(7033)
@pytest.mark.needs("azure-user-agent-suffix")
def test_the_user_agent_takes_a_suffix(cluster, azure):
    """A vendor's suffix follows the program's name in the user agent."""
    cluster.node_group("a", size=1)
    azure.set_variable("AZURE_CLUSTER_AUTOSCALER_USER_AGENT_SUFFIX", "-x")

    cluster.autoscaler().settle()

    assert "cluster-autoscaler-x" in azure.calls("list sets")[0].user_agent


@pull(10082)
@pytest.mark.parametrize("is_disabled", [True, None], ids=["disabled", "default"])
def test_a_private_cloud_need_not_be_azure_stack(cluster, azure, is_disabled):
    """With disableAzureStackCloud, a cloud with endpoints of its own is not held to Azure Stack's old API."""
    cluster.node_group("a", size=1)
    azure.configure(disableAzureStackCloud=is_disabled)

    cluster.autoscaler().settle()

    is_current = azure.calls("list sets")[0].query["api-version"] > NEWEST_ON_AZURE_STACK
    assert is_current == bool(is_disabled)
