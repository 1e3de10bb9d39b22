import pytest

from scalecheck.scenario.vertical import MI, resources, steady

from ..sources import pull, report

pytestmark = pytest.mark.vpa

CPU_TARGET = {"idle": 25, "500m": 587, "2": 2406}


def test_a_running_recommender_follows_a_rise(vpa):
    """New samples move a recommendation that has already been published."""
    web = vpa.workload()
    web.use(steady(cpu="500m"))
    advice = web.autoscale()
    recommender = vpa.recommender().settle()
    assert advice.target().cpu == CPU_TARGET["500m"]

    web.use(steady(cpu=2, during="10m"))
    recommender.settle()

    assert advice.target().cpu == CPU_TARGET["2"]


def test_a_repeated_reading_counts_once(vpa):
    """The metrics API repeats a reading until it has a new one, and that adds no weight."""
    web = vpa.workload()
    web.use(steady(cpu="500m", during="19m") + steady(cpu=2, during="1m"))
    advice = web.autoscale()

    vpa.recommender().settle().loop(5)

    assert advice.target().cpu == CPU_TARGET["500m"]


def test_replicas_pool_their_history(vpa):
    """One busy replica among calm ones sets the target for all."""
    web = vpa.workload(replicas=3)
    for pod, cpu in zip(web.replicas, ["500m", "2", "500m"], strict=True):
        web.use(steady(cpu=cpu), pod=pod)
    advice = web.autoscale()

    vpa.recommender().settle()

    assert advice.target().cpu == CPU_TARGET["2"]


def test_a_sample_weighs_the_same_whatever_the_request(vpa):
    """A few samples from a pod that asks for much do not outweigh many from one that asks for little."""
    web = vpa.workload(kind="ReplicaSet", replicas=0)
    modest, greedy = web.add_replica(resources(cpu="100m")), web.add_replica(resources(cpu=10))
    web.use(steady(cpu="500m", during="95m"), pod=modest)
    web.use(steady(cpu=2, during="5m"), pod=greedy)
    advice = web.autoscale()

    vpa.recommender().settle()

    assert advice.target().cpu == CPU_TARGET["500m"]


def test_history_outlives_its_pod(vpa):
    """A replacement's first calm samples join those of the pod before it."""
    web = vpa.workload()
    web.use(steady(cpu=2, during="30m"))
    advice = web.autoscale()
    recommender = vpa.recommender().settle()
    upper = advice.upper().cpu

    web.recreate()
    web.use(steady(cpu="500m", during="30m"))
    recommender.settle()

    assert advice.target().cpu == CPU_TARGET["2"]
    assert advice.upper().cpu < upper


@pull(8052)
@pytest.mark.parametrize(("flags", "level"), [([], "2"), (["--memory-saver"], "idle")], ids=["default", "memory-saver"])
def test_a_new_vpa_starts_from_what_its_pods_already_used(vpa, flags, level):
    """History is kept for pods without a VPA too, except to save memory."""
    web = vpa.workload()
    web.use(steady(cpu=2))
    recommender = vpa.recommender(*flags).settle()
    web.fall_silent()

    advice = web.autoscale()
    recommender.settle()

    assert advice.target().cpu == CPU_TARGET[level]


def test_namesakes_in_another_namespace_stay_apart(vpa):
    """Pods with the same labels elsewhere add nothing to a VPA's history."""
    here, there = vpa.workload(), vpa.workload(namespace=vpa.other_namespace())
    here.use(steady(cpu="500m"))
    there.use(steady(cpu=2))
    advice = here.autoscale(), there.autoscale()

    vpa.recommender().settle()

    assert [each.target().cpu for each in advice] == [CPU_TARGET["500m"], CPU_TARGET["2"]]


def test_a_metrics_outage_loses_nothing(vpa):
    """While the metrics API fails the recommendation stands, and afterwards it moves again."""
    web = vpa.workload()
    web.use(steady(cpu="500m"))
    advice = web.autoscale()
    recommender = vpa.recommender().settle()
    before = advice.estimates()

    with vpa.metrics_outage():
        web.use(steady(cpu=2))
        recommender.settle()
        assert advice.estimates() == before
    recommender.settle()

    assert advice.target().cpu == CPU_TARGET["2"]


@pytest.mark.parametrize(
    ("flags", "policy", "level"),
    [
        pytest.param(["--memory-aggregation-interval=1h"], {}, "2", id="eight-windows"),
        pytest.param(
            ["--memory-aggregation-interval=1h", "--memory-aggregation-interval-count=1"], {}, "idle", id="one-window"
        ),
        pytest.param(
            ["--feature-gates=PerVPAConfig=true"],
            {"memoryAggregationIntervalSeconds": 3600, "memoryAggregationIntervalCount": 1},
            "idle",
            id="the-vpas-own-window",
            marks=pytest.mark.needs("per-vpa-windows"),
        ),
    ],
)
def test_history_without_pods_is_dropped_after_so_many_windows(vpa, flags, policy, level):
    """Usage that ended two hours ago survives the hourly clean-up only if the windows together are longer than that."""
    web = vpa.workload()
    web.use(steady(cpu=2, during="4h", every="2h"))
    advice = web.autoscale(policy=policy)
    recommender = vpa.recommender(*flags).settle()

    web.scale(0)
    recommender.settle().run_for("61m", every="61m").settle()
    web.scale(1)
    recommender.settle()

    assert advice.target().cpu == CPU_TARGET[level]


@report(6744, 3467)
def test_a_renamed_container_does_not_share_the_floor_with_its_old_name(cluster, vpa):
    """The pod still has one container, so that one gets the whole of the pod's floor."""
    web = vpa.workload()
    web.use(steady())
    advice = web.autoscale()
    recommender = vpa.recommender().settle()
    (container,) = web.object["spec"]["template"]["spec"]["containers"]

    cluster.patch(web.object, {"spec": {"template": {"spec": {"containers": [container | {"name": "renamed"}]}}}})
    recommender.wait_until(lambda: "renamed" in advice.containers, "a recommendation for the new name").settle()

    assert advice.target("renamed") == (25, 250 * MI)
