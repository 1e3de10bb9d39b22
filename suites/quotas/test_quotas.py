import pytest

from scalecheck.scenario import ATOMIC_SCALE_UP

from ..sources import pull

pytestmark = pytest.mark.ca

QUOTAS = "--capacity-quotas-enabled"


def in_force(cluster, name, **spec):
    """A quota that an earlier run has found valid, so that it holds from the first loop."""
    quota = cluster.capacity.quota(name, **spec)
    quota.report("Valid")
    return quota


def pool(name):
    return {"matchLabels": {"pool": name}}


@pull(8949)
@pytest.mark.parametrize(
    ("limit", "size"),
    [({"nodes": 3}, 3), ({"cpu": 12}, 3), ({"cpu": 11}, 2), ({"memory": "48Gi", "cpu": 100}, 3)],
    ids=["nodes", "cpu", "cpu-short", "memory"],
)
def test_a_quota_caps_growth_until_it_goes(cluster, limit, size):
    """Nodes that exist count against a quota, the pods that are left are told of it, and they are served without it."""
    group = cluster.node_group("a", cpu=4, memory="16Gi", size=1)
    quota = in_force(cluster, "budget", **limit)
    web = cluster.deployment("web", replicas=5, cpu=3)

    autoscaler = cluster.autoscaler(QUOTAS).settle()
    assert group.size == size
    autoscaler.wait_until(
        lambda: any("budget" in event["message"] for event in web.events("NotTriggerScaleUp")), "an event that names it"
    )

    quota.delete()
    autoscaler.wait_until(lambda: group.size == 5, "the rest of the scale-up")


def test_a_quota_counts_every_node_that_it_selects(cluster):
    """Unmanaged and booting nodes count, virtual ones and those of other pools do not, and the tightest quota holds."""
    labels = {"pool": "spot"}
    cluster.node_group("static", size=1, managed=False, labels=labels, taints=["static=true:NoSchedule"])
    virtual = labels | {"type": "virtual-kubelet"}
    cluster.node_group("virtual", size=1, managed=False, labels=virtual, taints=["virtual=true:NoSchedule"])
    spot = cluster.node_group("spot", cpu=4, labels=labels, faults={"boot_delay": "5m"})
    other = cluster.node_group("other", cpu=4, labels={"pool": "other"})
    in_force(cluster, "spot", selector=pool("spot"), nodes=3)
    in_force(cluster, "everything", nodes=100)
    cluster.deployment("batch", replicas=4, cpu=3, node_selector=labels)
    cluster.deployment("web", replicas=4, cpu=3, node_selector={"pool": "other"})

    cluster.autoscaler(QUOTAS).settle()

    assert (spot.added, other.added) == (2, 4)


@pull(9494)
@pytest.mark.parametrize("room", [0, 1])
def test_balancing_stays_within_a_quota(cluster, room):
    """A similar group gets no more than its quota allows, and the other group takes the rest."""
    free = cluster.node_group("free", cpu=4, size=1, labels={"pool": "free"})
    capped = cluster.node_group("capped", cpu=4, size=1, labels={"pool": "capped"})
    cluster.expander_priorities("10: ['.*free']\n1: ['.*']")
    in_force(cluster, "budget", selector=pool("capped"), nodes=1 + room)
    cluster.deployment("web", replicas=8, cpu=3)

    flags = "--balance-similar-node-groups", "--balancing-ignore-label=pool", "--expander=priority"
    cluster.autoscaler(QUOTAS, *flags).settle()

    assert (free.added, capped.added) == (6 - room, room)


def test_a_quota_outranks_a_minimum(cluster):
    """A group under its minimum grows only as far as its quota allows."""
    group = cluster.node_group("a", size=1, min=4)
    in_force(cluster, "budget", nodes=2)

    cluster.autoscaler(QUOTAS, "--enforce-node-group-min-size").settle()

    assert group.size == 2


def test_a_quota_holds_against_an_atomic_request(cluster):
    """A request that would break a quota buys nothing, and one that just fills it is served."""
    group = cluster.node_group("a", cpu=4)
    in_force(cluster, "budget", nodes=2)
    cluster.capacity.template("worker", cpu=3)
    over, within = (cluster.capacity.request(f"for-{count}", ATOMIC_SCALE_UP, {"worker": count}) for count in (3, 2))

    autoscaler = cluster.autoscaler(QUOTAS, "--enable-provisioning-requests")
    autoscaler.wait_until(lambda: over.is_answered and within.is_answered, "two answers")

    assert (over.is_provisioned, within.is_provisioned, group.increases) == (False, True, [2])


@pull(9674)
def test_the_status_follows_the_nodes(cluster):
    """A quota reports what its nodes add up to as they come and are relabelled, and removes none that is over it."""
    group = cluster.node_group("a", cpu=4, memory="16Gi", size=1, labels={"pool": "a"})
    cluster.node_group("b", size=1, labels={"pool": "b"})
    quota = cluster.capacity.quota("budget", selector=pool("a"), nodes=1, cpu=100, memory="1Ti")
    whole = cluster.capacity.quota("whole", nodes=100)
    autoscaler = cluster.autoscaler(QUOTAS).wait_until(lambda: quota.used and whole.used, "the usage")
    assert (quota.used, whole.used) == ({"nodes": 1, "cpu": 4, "memory": 16 << 30}, {"nodes": 2})
    assert quota.conditions == {"Valid": True, "Reconciled": True}

    group.resize(3)
    autoscaler.wait_until(lambda: quota.used["cpu"] == 12, "the new nodes to be counted")
    cluster.patch(group.nodes[0].object, {"metadata": {"labels": {"pool": "b"}}})
    autoscaler.wait_until(lambda: quota.used["nodes"] == 2, "the relabelled node to be left out").settle()

    assert group.size == 3


@pull(9788)
def test_an_invalid_quota_is_reported_and_not_enforced(cluster):
    """A quota whose selector makes no sense stops nothing, and it holds once that is mended."""
    group = cluster.node_group("a", cpu=4, size=1, labels={"pool": "a"})
    expression = {"key": "pool", "operator": "Among", "values": ["a"]}
    quota = cluster.capacity.quota("budget", selector={"matchExpressions": [expression]}, nodes=1)
    web = cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler(QUOTAS).wait_until(lambda: quota.conditions, "a status").settle()
    assert (quota.conditions, group.size) == ({"Valid": False, "Reconciled": False}, 2)
    assert "Among" in quota.message("Valid")

    quota.change(selector={"matchExpressions": [expression | {"operator": "In"}]})
    autoscaler.wait_until(lambda: quota.conditions["Valid"], "the quota to be valid").settle()
    web.scale(3)
    autoscaler.settle()

    assert group.size == 2
