import pytest

from scalecheck.scenario.vertical import Resources, resources, steady

pytestmark = pytest.mark.vpa

START = resources("100m", "100Mi")
USAGE, TARGET = steady(cpu=1, memory="1Gi"), Resources(1168, 1_238_659_775)


def requests_of(web):
    return [pod.requests() for pod in web.replicas]


def start_all(vpa):
    recommender = vpa.recommender().settle()
    vpa.admission()
    return recommender, vpa.updater().settle()


@pytest.mark.parametrize(("mode", "evicts"), [("Recreate", True), ("InPlaceOrRecreate", False)])
def test_requests_follow_usage(vpa, mode, evicts):
    """Every replica reaches the target, and again when CPU and memory use grow."""
    web = vpa.workload(replicas=2, requests=START)
    web.use(USAGE)
    web.autoscale(mode)
    recommender, updater = start_all(vpa)
    assert requests_of(web) == [TARGET] * 2

    web.use(steady(cpu=2, memory="4Gi", during="3h"))
    recommender.settle()
    updater.settle()

    assert requests_of(web) == [(2406, 4_992_073_454)] * 2
    assert bool(web.evicted) == evicts


@pytest.mark.parametrize(
    ("recommender", "requests"), [("default", TARGET), ("unknown", START)], ids=["default", "unknown"]
)
def test_a_vpa_acts_only_if_its_recommender_runs(vpa, recommender, requests):
    """Naming the default recommender changes nothing; naming one that is not there stops everything."""
    web = vpa.workload(replicas=2, requests=START)
    web.use(USAGE)
    web.autoscale(recommender=recommender)

    start_all(vpa)

    assert requests_of(web) == [requests] * 2


def test_mode_initial_waits_for_a_restart(vpa):
    """Running pods keep their requests, and their replacements get the target."""
    web = vpa.workload(replicas=2, requests=START)
    web.use(USAGE)
    web.autoscale("Initial")

    start_all(vpa)

    assert requests_of(web) == [START] * 2
    assert web.recreate().requests() == TARGET


def test_memory_grows_with_every_oom_kill(vpa):
    """Each quick kill has the pod recreated with more than it died with."""
    web = vpa.workload(requests=resources(memory="1Gi"), limits=resources(memory="1Gi"))
    web.use(steady(memory="1Gi", during="5m"))
    web.autoscale(update={"minReplicas": 1}, policy={"controlledResources": ["memory"]})
    recommender = vpa.recommender()
    vpa.admission()
    limits = []

    for _ in range(2):
        # The pod lives for a minute, in which a recommender gets to know it.
        recommender.settle()
        web.oom_kill()
        recommender.settle()
        # An updater that was running already would evict before the recommender has seen the kill.
        vpa.updater().settle().kill()
        limits.append(web.replicas[0].limits().memory)

    assert limits == [1_555_165_137, 2_162_292_018]


def test_evictions_stop_when_the_new_size_fits_nowhere(cluster, vpa):
    """Replacements that stay Pending use up the tolerance, so half of the replicas keep running."""
    cluster.node_group("small", size=1, cpu=4)
    web = vpa.workload(kind="ReplicaSet", replicas=0, lingers=True)
    for millicores in (100, 200, 300, 400):
        web.add_replica(resources(f"{millicores}m", "100Mi"))
    web.autoscale().recommend(resources(9, "100Mi"))
    vpa.admission()

    vpa.updater().settle()

    assert (web.running, web.pending) == (2, 2)


@pytest.mark.parametrize(
    ("scope", "bound", "cpu"),
    [("Container", {"max": {"cpu": 1}}, 500), ("Pod", {"min": {"cpu": 2}}, 2000)],
    ids=["container-max", "pod-min"],
)
def test_updater_and_admission_agree_under_a_limit_range(vpa, scope, bound, cpu):
    """Pods move as far as the LimitRange lets them, and then the evictions end."""
    web = vpa.workload(replicas=2, requests=resources("100m"), limits=resources("200m"))
    vpa.limit_range(scope, **bound)
    web.autoscale().recommend(resources(cpu=1))
    vpa.admission()

    vpa.updater().settle()

    assert [each.cpu for each in requests_of(web)] == [cpu] * 2
    assert len(web.evicted) == 2
