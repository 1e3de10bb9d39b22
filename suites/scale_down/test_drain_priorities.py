"""`--drain-priority-config` lists PRIORITY:SECONDS. A pod belongs to the highest entry that is not above it."""

import pytest

from ..sources import pull

pytestmark = pytest.mark.ca

PRIORITIES = "--drain-priority-config=1000:300,0:120"


@pull(8219)
def test_a_higher_priority_is_evicted_once_the_lower_has_gone(cluster, node, scale_down):
    """The important pod runs on while the other terminates."""
    batch = cluster.deployment("batch", lingers=True, spec={"terminationGracePeriodSeconds": 100})
    proxy = cluster.deployment("proxy", priority_class=cluster.priority_class(1000))
    autoscaler = scale_down(PRIORITIES).wait_until(lambda: batch.terminating, "an eviction")
    autoscaler.run_for("20s", every="10s")
    assert proxy.evicted == []

    batch.release()
    autoscaler.run_until(lambda: not node.exists, "the node to go", within="30s", every="5s")

    assert len(proxy.evicted) == 1


@pull(8219)
@pytest.mark.parametrize(("priority", "granted"), [(-5, 120), (999, 120), (1000, 300), (5000, 300)])
def test_each_priority_has_its_own_grace_period(cluster, node, scale_down, priority, granted):
    """A pod that asks for an hour gets the seconds of its entry, or of the lowest if it is below them all."""
    spec = {"terminationGracePeriodSeconds": 3600}
    web = cluster.deployment("web", lingers=True, priority_class=cluster.priority_class(priority), spec=spec)

    scale_down(PRIORITIES).wait_until(lambda: web.terminating, "an eviction")

    assert web.terminating[0]["metadata"]["deletionGracePeriodSeconds"] == granted


@pull(8219)
def test_an_evicted_daemon_is_waited_for(cluster, node, scale_down):
    """With drain priorities, a daemon gets the time to end before its machine goes."""
    cluster.deployment("web")
    agent = cluster.daemon_set("agent", lingers=True, spec={"terminationGracePeriodSeconds": 100})
    autoscaler = scale_down(PRIORITIES).wait_until(lambda: agent.evicted, "the daemon's eviction")
    autoscaler.run_for("20s", every="10s")
    assert node.exists

    agent.release()

    autoscaler.run_until(lambda: not node.exists, "the node to go", within="30s", every="5s")


@pull(8219)
@pytest.mark.parametrize(
    "flags",
    [
        pytest.param([PRIORITIES, "--max-graceful-termination-sec=60"], id="with-one-grace-period"),
        pytest.param(["--drain-priority-config=1000"], id="no-seconds"),
        pytest.param(["--drain-priority-config=high:60"], id="no-number"),
        pytest.param(["--drain-priority-config=0:1m"], id="a-duration"),
    ],
)
def test_an_invalid_drain_configuration_stops_it(cluster, flags):
    """The program ends with a failure that names the flag."""
    autoscaler = cluster.autoscaler(*flags)

    assert autoscaler.refuses_to_start()
    assert "drain-priority-config" in autoscaler.log
