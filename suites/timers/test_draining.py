import pytest

from scalecheck.scenario import DELETION_TAINT, SCALE_DOWN_AT_ONCE

pytestmark = pytest.mark.ca

# Upstream pauses for most of a second when its soft taint collides with the deletion taint.
AT_ONCE = SCALE_DOWN_AT_ONCE, "--max-bulk-soft-taint-count=0"


@pytest.fixture
def node(cluster):
    """The only node so far, so that every pod lands on it."""
    return cluster.node_group("a", size=1).nodes[0]


@pytest.fixture
def drain(cluster, node):
    """Adds a node for the pods to move to, and starts an autoscaler that marks `node` for deletion."""

    def start():
        cluster.node_group("spare", size=1, min=1)
        return cluster.autoscaler(*AT_ONCE).wait_until(lambda: node.has_taint(DELETION_TAINT), "a drain")

    return start


@pytest.fixture
def unevictable(cluster, node):
    """Each of two budgets allows the disruption, but the API refuses to evict a pod that is under two."""
    web = cluster.deployment("web")
    first = cluster.disruption_budget(web, maxUnavailable=1)
    cluster.create(first | {"metadata": {"name": "second"}})
    return web


def test_a_tainted_node_gets_five_seconds(cluster):
    """The scheduler has five seconds to hear of the deletion taint before the node goes."""
    group = cluster.node_group("a", size=1)
    autoscaler = cluster.autoscaler(*AT_ONCE, default_timers=True)
    before_the_taint = cluster.now
    autoscaler.loop()

    autoscaler.run_until(lambda: group.calls, "the node to be deleted", within="8s", every="2s")

    assert group.calls[0].at - before_the_taint >= 5


def test_a_refused_eviction_is_retried_every_ten_seconds(cluster, unevictable, drain):
    """Three attempts span twenty seconds."""
    start = cluster.now

    drain().run_until(lambda: unevictable.eviction_attempts >= 3, "three attempts", within="40s", every="5s")

    assert cluster.now - start >= 20


def test_a_refused_eviction_is_given_up_after_two_minutes(cluster, node, unevictable, drain):
    """Until then the drain goes on, and then it fails with an event."""
    autoscaler = drain().wait_until(lambda: unevictable.eviction_attempts, "an attempt to evict")

    def has_failed():
        return cluster.events("ScaleDownFailed", on=node.name)

    autoscaler.run_for("90s", every="45s")
    assert not has_failed()
    autoscaler.run_until(has_failed, "the drain to fail", within="1m", every="30s")


def test_a_pod_gets_ten_minutes_to_terminate(cluster, node, drain):
    """A pod that asks for an hour and ignores SIGTERM is killed after ten minutes, and only then does its node go."""
    web = cluster.deployment("web", lingers=True, spec={"terminationGracePeriodSeconds": 3600})
    autoscaler = drain().wait_until(lambda: web.terminating, "an eviction")

    autoscaler.run_for("9m30s", every="5m")
    assert (len(web.terminating), node.exists) == (1, True)
    autoscaler.run_until(lambda: not node.exists, "the node to go", within="1m", every="30s")


def test_a_pod_that_outlasts_its_grace_period_ends_the_drain(cluster, node, drain):
    """A pod that a finalizer holds is waited for until half a minute after those ten, and then the drain fails."""
    web = cluster.deployment("web", lingers=True)
    cluster.patch(web.pods[0], {"metadata": {"finalizers": ["example.com/stuck"]}})
    autoscaler = drain().wait_until(lambda: web.terminating, "an eviction")

    def has_failed():
        return cluster.events("ScaleDownFailed", on=node.name)

    autoscaler.run_for("10m", every="5m")
    assert not has_failed()
    autoscaler.run_until(has_failed, "the drain to fail", within="1m", every="30s")


def test_an_annotation_delays_deletion_for_two_minutes(node, drain):
    """A delay-deletion annotation that is never taken off holds the node that long."""
    node.annotate({"delay-deletion.cluster-autoscaler.kubernetes.io/backup": "stuck"})
    autoscaler = drain()

    autoscaler.run_for("90s", every="45s")
    assert node.exists
    autoscaler.run_until(lambda: not node.exists, "the node to go", within="1m", every="30s")


def test_the_wait_after_the_taint_can_be_set(cluster):
    """The node goes no sooner than --node-delete-delay-after-taint after its deletion taint."""
    group = cluster.node_group("a", size=1)
    autoscaler = cluster.autoscaler(*AT_ONCE, "--node-delete-delay-after-taint=2m")
    before_the_taint = cluster.now

    autoscaler.run_until(lambda: group.calls, "the node to be deleted", within="4m", every="45s")

    assert group.calls[0].at - before_the_taint >= 120


def test_the_wait_after_the_taint_can_follow_the_api_server(cluster):
    """With the dynamic delay, a node goes as soon as a quick API server has spread its taint."""
    group = cluster.node_group("a", size=1)
    flags = "--node-delete-delay-after-taint=1h", "--dynamic-node-delete-delay-after-taint-enabled"

    cluster.autoscaler(*AT_ONCE, *flags).settle()

    assert group.size == 0


def test_deletions_are_gathered_into_a_batch(cluster):
    """A node waits for --node-deletion-batcher-interval, and one that is picked meanwhile goes along with it."""
    group = cluster.node_group("a", size=2)
    holder = cluster.pod("holder", on=group.nodes[1])
    autoscaler = cluster.autoscaler(*AT_ONCE, "--node-deletion-batcher-interval=5m")
    assert len(autoscaler.next_batch()) == 1
    autoscaler.run_for("4m", every="2m")
    holder.delete()
    assert (len(autoscaler.next_batch()), group.calls) == (1, [])

    autoscaler.run_until(lambda: group.size == 0, "both nodes to go", within="3m30s", every="70s")
