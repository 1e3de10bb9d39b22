import pytest

from scalecheck.scenario.vertical import resources

from ..sources import pull, report

pytestmark = pytest.mark.vpa

REQUESTS = resources("1", "1Gi")
WIDE = {"lower": resources("1m", "1Mi"), "upper": resources("99", "99Gi")}


def cpu(amount):
    return resources(amount, "1Gi")


@pytest.fixture
def web(vpa):
    return vpa.workload(kind="ReplicaSet", replicas=2, requests=REQUESTS)


@pytest.mark.parametrize(
    ("lower", "target", "upper", "evicts"),
    [
        pytest.param("1000m", "2", "3", False, id="at-the-lower-bound"),
        pytest.param("1001m", "2", "3", True, id="below-it"),
        pytest.param("100m", "500m", "1000m", False, id="at-the-upper-bound"),
        pytest.param("100m", "500m", "999m", True, id="above-it"),
    ],
)
def test_a_young_pod_goes_only_when_outside_the_bounds(vpa, web, lower, target, upper, evicts):
    """However far the target is, a request on a bound is still within it."""
    web.autoscale().recommend(cpu(target), lower=cpu(lower), upper=cpu(upper))

    vpa.updater().settle()

    assert bool(web.evicted) == evicts


@pytest.mark.parametrize(
    ("age", "target", "flags", "evicts"),
    [
        pytest.param("12h1s", cpu("1100m"), [], True, id="a-tenth"),
        pytest.param("12h1s", cpu("1099m"), [], False, id="under-a-tenth"),
        pytest.param("11h55m", cpu("2"), [], False, id="under-twelve-hours"),
        pytest.param("12h1s", resources("1060m", "963Mi"), [], True, id="resources-add-up"),
        pytest.param("12h1s", cpu("1400m"), ["--pod-update-threshold=0.5"], False, id="threshold-flag"),
        pytest.param(
            "61m", cpu("2"), ["--in-recommendation-bounds-eviction-lifetime-threshold=1h"], True, id="lifetime-flag"
        ),
    ],
)
def test_within_the_bounds_it_takes_age_and_a_real_difference(vpa, web, age, target, flags, evicts):
    """A pod within its bounds goes once it is 12 hours old and its requests are off by a tenth in all."""
    web.age(age)
    web.autoscale().recommend(target, **WIDE)

    vpa.updater(*flags).settle()

    assert bool(web.evicted) == evicts


@pytest.mark.parametrize(
    ("lived", "target", "flags", "evicts"),
    [
        pytest.param("9m59s", "1025Mi", [], True, id="quick"),
        pytest.param("10m", "2Gi", [], False, id="after-ten-minutes"),
        pytest.param("1m", "1Gi", [], False, id="nothing-would-change"),
        pytest.param("30m", "2Gi", ["--evict-after-oom-threshold=1h"], True, id="flag"),
    ],
)
def test_a_quick_oom_kill_cannot_wait(vpa, web, lived, target, flags, evicts):
    """A pod whose container ran out of memory within ten minutes goes for any change at all."""
    web.oom_kill(after=lived)
    web.autoscale().recommend(resources("1", target), **WIDE)

    vpa.updater(*flags).settle()

    assert bool(web.evicted) == evicts


def test_another_quick_crash_can_wait(vpa, web):
    """Only running out of memory makes an update urgent."""
    starved = vpa.workload("starved", replicas=2, requests=REQUESTS)
    web.crash(after="1m")
    starved.oom_kill(after="1m")
    for each in (web, starved):
        each.autoscale().recommend(resources("1", "2Gi"), **WIDE)

    vpa.updater().settle()

    assert (bool(web.evicted), bool(starved.evicted)) == (False, True)


@pytest.mark.needs("per-vpa-oom-threshold")
@pytest.mark.parametrize(
    ("lived", "seconds", "gate", "evicts"),
    [
        pytest.param("30m", 3600, "true", True, id="longer"),
        pytest.param("2m", 60, "true", False, id="shorter"),
        pytest.param("30m", 3600, "false", False, id="gate-off"),
    ],
)
def test_a_vpa_can_say_how_quick_a_kill_must_be(vpa, web, lived, seconds, gate, evicts):
    """Behind the gate PerVPAConfig, `evictAfterOOMSeconds` replaces the ten minutes."""
    web.oom_kill(after=lived)
    web.autoscale(update={"evictAfterOOMSeconds": seconds}).recommend(resources("1", "2Gi"), **WIDE)

    vpa.updater(f"--feature-gates=PerVPAConfig={gate}").settle()

    assert bool(web.evicted) == evicts


def test_a_missing_request_is_outside_any_bounds(vpa):
    """A pod that asks for no memory at all is evicted to get a request."""
    web = vpa.workload(replicas=2, requests=resources(cpu=1))
    web.autoscale().recommend(REQUESTS, **WIDE)

    vpa.updater().settle()

    assert web.evicted


def test_nothing_goes_without_a_recommendation(vpa):
    """Even an old pod without requests stays while its VPA has no recommendation."""
    web = vpa.workload(replicas=2)
    web.age("24h")
    advice = web.autoscale()
    updater = vpa.updater().settle()
    assert not web.evicted

    advice.recommend(REQUESTS)
    updater.settle()

    assert web.evicted


@pytest.mark.parametrize(("observed", "evicts"), [("main", False), ("main, proxy", True)], ids=["injected", "declared"])
def test_an_injected_sidecar_is_no_reason_to_evict(vpa, observed, evicts):
    """A container that admission never saw would come back unchanged, so its recommendation is ignored."""
    annotations = {"vpaObservedContainers": observed}
    web = vpa.workload(replicas=2, requests=REQUESTS, sidecars={"proxy": REQUESTS}, annotations=annotations)
    web.autoscale().recommend(REQUESTS).recommend(cpu("2"), container="proxy")

    vpa.updater().settle()

    assert bool(web.evicted) == evicts


@pytest.mark.parametrize(
    ("scope", "bound", "target"),
    [("Container", "max", "2"), ("Container", "min", "500m"), ("Pod", "max", "2"), ("Pod", "min", "500m")],
    ids=["container-max", "container-min", "pod-max", "pod-min"],
)
def test_a_pod_held_back_by_a_limit_range_stays(vpa, scope, bound, target):
    """A pod that is already as near its target as a LimitRange allows is not evicted in vain."""
    web = vpa.workload(kind="ReplicaSet", replicas=2, requests=REQUESTS, limits=REQUESTS)
    vpa.limit_range(scope, **{bound: {"cpu": "1"}})
    free = vpa.workload(kind="ReplicaSet", replicas=2, requests=REQUESTS, namespace=vpa.other_namespace())
    for each in (web, free):
        each.autoscale().recommend(cpu(target))

    vpa.updater().settle()

    assert (bool(web.evicted), bool(free.evicted)) == (False, True)


def test_a_pod_at_its_vpas_maximum_stays(vpa, web):
    """The updater caps a recommendation itself, so a stale one above `maxAllowed` evicts nothing."""
    advice = web.autoscale(policy={"maxAllowed": {"cpu": 1}}).recommend(cpu("2"))
    updater = vpa.updater().settle()
    assert not web.evicted

    advice.set_policy({"maxAllowed": {"cpu": 2}})
    updater.settle()

    assert web.evicted


HIGHER, LOWER = "TargetHigherThanRequests", "TargetLowerThanRequests"


@pytest.mark.parametrize(
    ("requirements", "evicts"),
    [
        pytest.param([(["cpu"], HIGHER)], False, id="unmet"),
        pytest.param([(["cpu"], LOWER)], True, id="met"),
        pytest.param([(["cpu", "memory"], HIGHER)], True, id="any-resource"),
        pytest.param([(["cpu"], LOWER), (["memory"], LOWER)], False, id="every-requirement"),
    ],
)
def test_eviction_requirements_choose_the_direction(vpa, web, requirements, evicts):
    """With CPU to shrink and memory to grow, every requirement must hold for one of its resources."""
    listed = [{"resources": names, "changeRequirement": change} for names, change in requirements]
    web.autoscale(update={"evictionRequirements": listed}).recommend(resources("500m", "2Gi"))

    vpa.updater().settle()

    assert bool(web.evicted) == evicts


@pull(7640)
@pytest.mark.parametrize(("change", "evicts"), [(HIGHER, False), (LOWER, True)], ids=["unmet", "met"])
def test_a_container_without_a_recommendation_meets_no_requirement(vpa, change, evicts):
    """A sidecar that the VPA says nothing about does not open the way for an eviction in the wrong direction."""
    web = vpa.workload(replicas=2, requests=REQUESTS, sidecars={"proxy": REQUESTS})
    requirement = {"resources": ["cpu"], "changeRequirement": change}
    web.autoscale(update={"evictionRequirements": [requirement]}).recommend(cpu("500m"))

    vpa.updater().settle()

    assert bool(web.evicted) == evicts


@report(9486)
def test_a_missing_request_overrides_the_requirements(vpa, web):
    """A pod without a memory request is evicted to get one, although its CPU would move in the forbidden direction."""
    partial = vpa.workload("partial", replicas=2, requests=resources(cpu=1))
    for each in (web, partial):
        requirement = {"resources": ["cpu"], "changeRequirement": HIGHER}
        each.autoscale(update={"evictionRequirements": [requirement]}).recommend(cpu("500m"))

    vpa.updater().settle()

    assert (bool(web.evicted), bool(partial.evicted)) == (False, True)
