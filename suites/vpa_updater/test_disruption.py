import pytest

from scalecheck.scenario.vertical import resources

from ..sources import pull

pytestmark = pytest.mark.vpa

SMALL, LARGE = resources("100m", "100Mi"), resources("1", "100Mi")


@pytest.fixture
def ranked(vpa):
    """Pods with distinct requests, which stay Terminating once evicted.

    An updater's next loop can begin before it hears of its own evictions. It then picks these same pods again,
    where among equal or vanished ones it could pick others.
    """

    def create(*millicores):
        web = vpa.workload(kind="ReplicaSet", replicas=0, lingers=True)
        return web, [web.add_replica(resources(f"{each}m", "100Mi")).name for each in millicores]

    return create


@pytest.mark.parametrize(
    ("replicas", "flags", "evicted"),
    [
        pytest.param(4, [], 2, id="half"),
        pytest.param(3, [], 1, id="rounded-down"),
        pytest.param(4, ["--eviction-tolerance=0.75"], 3, id="flag"),
        pytest.param(3, ["--eviction-tolerance=0"], 1, id="at-least-one"),
    ],
)
def test_only_a_share_of_the_replicas_is_down_at_once(vpa, ranked, replicas, flags, evicted):
    """While replacements stay Pending, no more than half of the replicas are evicted, the most starved first."""
    web, names = ranked(*range(100, 100 * replicas + 1, 100))
    web.autoscale().recommend(LARGE)

    vpa.updater(*flags).settle()

    assert sorted(web.evicted) == sorted(names[:evicted])


def test_growing_comes_before_shrinking(vpa, ranked):
    """A pod that needs a little more goes before one that wastes a lot."""
    web, (_, starved) = ranked(9000, 900)
    web.autoscale().recommend(LARGE)

    vpa.updater().settle()

    assert web.evicted == [starved]


def test_replicas_that_are_already_missing_count(cluster, vpa):
    """With two of four replicas unschedulable, the tolerance is used up until they are no longer wanted."""
    cluster.node_group("tight", size=1, cpu="250m")
    web = vpa.workload(replicas=4, requests=SMALL)
    web.autoscale().recommend(LARGE)

    updater = vpa.updater().settle()
    assert (web.running, web.evicted) == (2, [])

    web.scale(2)
    updater.settle()

    assert web.evicted


@pull(10141)
def test_a_daemon_set_with_no_ready_pod_is_still_updated(cluster, vpa):
    """Pods that all fail for want of resources are the ones that most need more."""
    cluster.node_group("pair", size=2)
    agent = vpa.workload(kind="DaemonSet", requests=SMALL, lingers=True)
    agent.report_ready(False)
    agent.autoscale().recommend(LARGE)

    vpa.updater().settle()

    assert agent.evicted, "no pod was evicted"


@pytest.mark.parametrize(
    ("replicas", "flag", "update", "evicts"),
    [
        pytest.param(1, 1, {}, True, id="lowered"),
        pytest.param(2, 3, {}, False, id="raised"),
        pytest.param(2, 1, {"minReplicas": 3}, False, id="overridden"),
    ],
)
def test_the_least_number_of_replicas_is_a_flag(vpa, replicas, flag, update, evicts):
    """`--min-replicas` applies to the VPAs that set no `minReplicas` of their own."""
    web = vpa.workload(replicas=replicas, requests=SMALL)
    web.autoscale(update=update).recommend(LARGE)

    vpa.updater(f"--min-replicas={flag}").settle()

    assert bool(web.evicted) == evicts


def test_a_disruption_budget_holds_evictions_back(cluster, vpa):
    """Nothing goes while a PodDisruptionBudget forbids it, and then only what it allows."""
    web = vpa.workload(replicas=4, requests=SMALL)
    budget = cluster.disruption_budget(web, minAvailable=4)
    web.autoscale().recommend(LARGE)
    updater = vpa.updater().settle()
    assert web.refused_evictions
    assert not web.evicted

    cluster.patch(budget, {"spec": {"minAvailable": 3}})
    updater.wait_until(lambda: web.evicted, "an eviction").settle()

    assert web.running == 3


@pytest.mark.parametrize("burst", [1, 2])
def test_evictions_are_rate_limited(vpa, burst):
    """With a rate of next to nothing, only the burst is evicted."""
    web = vpa.workload(replicas=6, requests=SMALL)
    web.autoscale().recommend(LARGE)

    vpa.updater("--eviction-rate-limit=0.0001", f"--eviction-rate-burst={burst}").settle()

    assert web.eviction_attempts == burst


@pytest.mark.parametrize("last_renewed", [None, "61s"], ids=["absent", "stale"])
def test_nothing_goes_until_the_admission_controller_is_alive(vpa, last_renewed):
    """Without a lease renewed in the last minute pods would come back unchanged, so evictions wait for one."""
    web = vpa.workload(replicas=2, requests=SMALL)
    web.autoscale().recommend(LARGE)
    if last_renewed:
        vpa.renew_admission_lease(ago=last_renewed)
    updater = vpa.updater(heeds_lease=True).settle()
    assert not web.evicted

    vpa.renew_admission_lease(ago="20s")

    updater.wait_until(lambda: web.evicted, "an eviction")
