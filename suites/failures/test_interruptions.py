import pytest

from scalecheck.scenario import DELETION_TAINT, SCALE_DOWN_AT_ONCE

pytestmark = pytest.mark.ca


def test_a_restart_in_mid_scale_up_adds_nothing(cluster):
    """A new process waits for the nodes that its predecessor asked for."""
    group = cluster.node_group("a", size=1, faults={"boot_delay": "forever"})
    web = cluster.deployment("web", replicas=3, cpu=3)
    cluster.autoscaler().settle().kill()

    cluster.autoscaler().settle()
    assert group.increases == [2]

    group.recover()
    web.wait_running()


def test_a_restart_in_mid_drain(cluster):
    """A new process takes the deletion taint off a half-drained node."""
    (node,) = cluster.node_group("a", size=1).nodes
    web = cluster.deployment("web", cpu=1, lingers=True)
    cluster.node_group("spare", size=1, min=1)
    cluster.autoscaler(SCALE_DOWN_AT_ONCE).wait_until(lambda: web.terminating, "an eviction").kill()
    assert node.has_taint(DELETION_TAINT)
    web.release()

    # Older releases clean up one interval after their start, whether or not they have heard of any node by then.
    cluster.autoscaler(default_interval=True).run_until(
        lambda: not node.has_taint(DELETION_TAINT), "the taint to be taken off", within="5m"
    )

    web.wait_running()


def test_an_api_outage_is_survived(cluster):
    """Pods that came while the API server was out of reach get their node once it is back."""
    group = cluster.node_group("a", size=1)
    link = cluster.api_link()
    autoscaler = cluster.autoscaler(through=link).settle()

    link.cut()
    web = cluster.deployment("web", replicas=2, cpu=3)
    link.restore()
    autoscaler.wait_until(lambda: group.added, "a scale-up").settle()

    assert (group.increases, group.removed) == ([1], [])
    web.wait_running()
