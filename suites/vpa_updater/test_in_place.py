import pytest

from scalecheck.scenario.vertical import resources

from ..sources import pull, report

pytestmark = pytest.mark.vpa

IN_PLACE = "InPlaceOrRecreate"
SMALL, LARGE = resources("100m", "100Mi"), resources("200m", "200Mi")
SKIP_BUDGET = "--in-place-skip-disruption-budget"


def requests_of(web, container="main"):
    return [pod.requests(container) for pod in web.replicas]


@pytest.mark.parametrize(("old", "new"), [(SMALL, LARGE), (LARGE, SMALL)], ids=["up", "down"])
def test_pods_are_resized_where_they_run(vpa, old, new):
    """Every replica gets the target without an eviction, and is marked as resized."""
    web = vpa.workload(replicas=2, requests=old)
    web.autoscale(IN_PLACE).recommend(new)

    vpa.updater().settle()

    assert (requests_of(web), web.evicted) == ([new, new], [])
    assert all("vpaInPlaceUpdated" in pod.annotations for pod in web.replicas)


@pytest.mark.needs("resize-event")
def test_a_resize_is_told_in_an_event(vpa):
    """A pod that was resized in place gets an event."""
    web = vpa.workload(replicas=2, requests=SMALL)
    web.autoscale(IN_PLACE).recommend(LARGE)

    vpa.updater().wait_until(lambda: web.events("InPlaceResizedByVPA"), "an event on a resized pod")


def test_every_container_is_resized_with_its_limits(vpa):
    """One resize covers all containers, and keeps each limit in ratio."""
    web = vpa.workload(replicas=2, requests=SMALL, limits=LARGE, sidecars={"proxy": LARGE})
    web.autoscale(IN_PLACE).recommend(LARGE).recommend(resources("300m", "300Mi"), container="proxy")

    vpa.updater().settle()

    pod = web.replicas[0]
    assert (pod.requests(), pod.limits()) == (LARGE, resources("400m", "400Mi"))
    assert (pod.requests("proxy"), pod.limits("proxy")) == (resources("300m", "300Mi"), resources("600m", "600Mi"))


@pytest.mark.parametrize(
    ("outcome", "evicts"), [("infeasible", True), ("error", True), ("deferred", False), ("in-progress", False)]
)
def test_a_resize_that_cannot_succeed_ends_in_eviction(vpa, outcome, evicts):
    """A pod is evicted at once if its kubelet refuses the resize, and given time if that only asks for patience."""
    web = vpa.workload(replicas=2, requests=SMALL)
    web.answer_resizes(outcome)
    web.autoscale(IN_PLACE).recommend(LARGE)

    vpa.updater().settle()

    assert bool(web.evicted) == evicts
    assert evicts or LARGE in requests_of(web)


@pytest.mark.parametrize(("outcome", "not_yet", "further"), [("deferred", "4m", "2m"), ("in-progress", "59m", "2m")])
def test_patience_with_a_resize_runs_out(cluster, vpa, outcome, not_yet, further):
    """A pod is evicted once its resize has been deferred for five minutes, or in progress for an hour."""
    web = vpa.workload(replicas=2, requests=SMALL)
    web.answer_resizes(outcome)
    web.autoscale(IN_PLACE).recommend(LARGE)
    updater = vpa.updater().settle()
    cluster.advance(not_yet)
    updater.settle()
    assert not web.evicted

    cluster.advance(further)
    updater.settle()

    assert web.evicted, "the pod outlasted the updater's patience"


@pull(8303)
def test_a_resize_that_the_api_refuses_ends_in_eviction(vpa):
    """A resize may not change the QoS class, so a pod without requests is evicted instead."""
    web = vpa.workload(replicas=2)
    web.autoscale(IN_PLACE).recommend(LARGE)

    # A loop may be abandoned when its interval is up, and this one must outlast the refusal.
    vpa.updater("--updater-interval=200ms").wait_until(lambda: web.evicted, "an eviction")


@pull(9180)
@pytest.mark.parametrize(
    ("flags", "on_resize", "requests"),
    [
        pytest.param([], "NotRequired", SMALL, id="default"),
        pytest.param([SKIP_BUDGET], "NotRequired", LARGE, id="flag"),
        pytest.param([SKIP_BUDGET], "RestartContainer", SMALL, id="flag-but-it-would-restart"),
    ],
)
def test_a_lone_pod_is_resized_only_if_that_is_free(vpa, flags, on_resize, requests):
    """A resize counts as a disruption, unless the flag exempts those that restart nothing."""
    policy = [{"resourceName": "memory", "restartPolicy": on_resize}]
    web = vpa.workload(requests=SMALL, container={"resizePolicy": policy})
    web.autoscale(IN_PLACE).recommend(LARGE)

    vpa.updater(*flags).settle()

    assert (requests_of(web), web.evicted) == ([requests], [])


@pull(9115)
def test_a_resize_stands_although_the_pod_cannot_be_marked(vpa):
    """A policy that refuses the annotation after a resize is no reason to evict the pod."""
    web = vpa.workload(replicas=2, requests=SMALL)
    web.autoscale(IN_PLACE).recommend(LARGE)
    vpa.forbid_pod_edits()

    # With a short interval, a slow machine would have the loop abandoned just before its one chance to evict.
    updater = vpa.updater(default_interval=True)
    updater.run_until(lambda: updater.loops >= 3, "three loops", within="1h", every="30s")

    assert not web.evicted, "a resized pod was evicted"
    assert requests_of(web) == [LARGE, LARGE]


@report(10181)
def test_eviction_requirements_do_not_hold_back_a_resize(vpa):
    """A VPA that allows evictions only for shrinking still grows its pods in place."""
    web = vpa.workload(replicas=2, requests=SMALL)
    requirement = {"resources": ["cpu", "memory"], "changeRequirement": "TargetLowerThanRequests"}
    web.autoscale(IN_PLACE, update={"evictionRequirements": [requirement]}).recommend(LARGE)

    vpa.updater().settle()

    assert requests_of(web) == [LARGE, LARGE], "the pods were not resized"


@pytest.mark.parametrize(
    ("change", "evicts"), [("TargetLowerThanRequests", False), ("TargetHigherThanRequests", True)], ids=["unmet", "met"]
)
def test_eviction_requirements_hold_back_the_fall_back(vpa, change, evicts):
    """After an infeasible resize, a pod is evicted only if its VPA allows an eviction in that direction."""
    web = vpa.workload(replicas=2, requests=SMALL)
    web.answer_resizes("infeasible")
    requirement = {"resources": ["cpu"], "changeRequirement": change}
    web.autoscale(IN_PLACE, update={"evictionRequirements": [requirement]}).recommend(LARGE)

    vpa.updater().settle()

    assert bool(web.evicted) == evicts
