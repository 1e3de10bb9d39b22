import pytest

pytestmark = pytest.mark.ca


def test_a_busy_worker_stays(cluster):
    """After ten minutes, a worker at 25% has gone and one at 60% has stayed."""
    quiet, busy = cluster.node_group("workers", cpu=4, size=2).nodes
    cluster.node_group("spare", cpu=16, size=1, min=1)
    cluster.replica_set("cron", on=[quiet], cpu=1)
    cluster.replica_set("web", on=[busy], cpu="2400m")
    autoscaler = cluster.autoscaler().settle()

    cluster.advance("11m")
    autoscaler.settle()

    assert (quiet.exists, busy.exists) == (False, True)


def test_a_restart_orders_no_worker_twice(cluster):
    """The autoscaler restarts while two workers boot, and waits for them."""
    workers = cluster.node_group("workers", cpu=4, size=1, faults={"boot_delay": "5m"})
    cluster.deployment("web", replicas=3, cpu=3)
    cluster.autoscaler().settle().kill()

    cluster.autoscaler().settle()

    assert workers.increases == [2]
