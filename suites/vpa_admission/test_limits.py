import pytest

from scalecheck.scenario.vertical import resources

from ..sources import pull, report

pytestmark = pytest.mark.vpa

OLD, DOUBLE = resources("100m", "100Mi"), resources("200m", "200Mi")


@pytest.fixture
def admit(vpa):
    def recreated(web, target, policy=(), **others):
        advice = web.autoscale(policy=policy).recommend(target)
        for container, its_target in others.items():
            advice.recommend(its_target, container=container)
        vpa.admission()
        return web.recreate()

    return recreated


@pytest.fixture
def web(vpa):
    return vpa.workload(kind="ReplicaSet", requests=OLD, limits=DOUBLE)


def test_a_guaranteed_pod_stays_guaranteed(vpa, admit):
    """Limits that equal the requests go on doing so."""
    target = resources("333m", "123456789")

    pod = admit(vpa.workload(requests=OLD, limits=OLD), target)

    assert (pod.requests(), pod.limits(), pod.qos_class) == (target, target, "Guaranteed")


def test_each_limit_keeps_its_ratio(vpa, admit):
    """CPU and memory limits are scaled apart, and cut down to a whole millicore."""
    web = vpa.workload(requests=OLD, limits=resources("150m", "300Mi"))

    assert admit(web, resources("251m", "200Mi")).limits() == resources("376m", "600Mi")


def test_a_resource_without_a_limit_gets_none(vpa, admit):
    """A memory limit is scaled while CPU stays unlimited."""
    web = vpa.workload(requests=OLD, limits=resources(memory="200Mi"))

    assert admit(web, DOUBLE).limits() == resources(memory="400Mi")


@pytest.mark.parametrize(
    ("target", "requests"),
    [(resources("150m", "50Mi"), resources("150m", "50Mi")), (resources(1, "1Gi"), DOUBLE)],
    ids=["within-the-limits", "above-them"],
)
def test_requests_only_leaves_the_limits(web, admit, target, requests):
    """With RequestsOnly the limits stay, and a request stops at its limit."""
    pod = admit(web, target, {"controlledValues": "RequestsOnly"})

    assert (pod.requests(), pod.limits()) == (requests, DOUBLE)


def test_a_container_maximum_holds_the_scaled_limit(vpa, web, admit):
    """The request stops where its limit reaches the LimitRange's maximum."""
    vpa.limit_range("Container", max={"cpu": "300m", "memory": "1Gi"})

    pod = admit(web, resources("250m", "2Gi"))

    assert (pod.requests(), pod.limits()) == (resources("150m", "512Mi"), resources("300m", "1Gi"))


def test_a_container_minimum_raises_the_request(vpa, web, admit):
    """A target below the LimitRange's minimum is raised to it."""
    vpa.limit_range("Container", min={"cpu": "75m", "memory": "50Mi"})

    pod = admit(web, resources("10m", "10Mi"))

    assert (pod.requests(), pod.limits()) == (resources("75m", "50Mi"), resources("150m", "100Mi"))


def test_the_tightest_of_several_limit_ranges_binds(vpa, web, admit):
    """Each resource is held to the lowest of the maximums."""
    vpa.limit_range("Container", max={"cpu": "300m", "memory": "2Gi"})
    vpa.limit_range("Container", max={"cpu": "900m", "memory": "1Gi"})

    assert admit(web, resources(4, "4Gi")).limits() == resources("300m", "1Gi")


def test_a_default_limit_is_scaled_like_any_other(vpa, admit):
    """A limit that comes from a LimitRange keeps its ratio to the request."""
    web = vpa.workload(requests=OLD)
    vpa.limit_range("Container", default={"cpu": "300m", "memory": "200Mi"})

    assert admit(web, DOUBLE).limits() == resources("600m", "400Mi")


@report(1812)
def test_a_request_stays_within_the_allowed_ratio_to_its_limit(vpa, web, admit):
    """Under RequestsOnly a request falls no further than `maxLimitRequestRatio` allows, or no pod could start."""
    vpa.limit_range("Container", maxLimitRequestRatio={"cpu": 4})

    pod = admit(web, resources("10m", "10Mi"), {"controlledValues": "RequestsOnly"})

    assert (pod.requests(), pod.limits()) == (resources("50m", "10Mi"), DOUBLE)


@pull(8946)
@pytest.mark.parametrize(
    ("bound", "main", "proxy"),
    [
        pytest.param({"max": {"memory": "400Mi"}}, ("300m", "150Mi"), ("100m", "50Mi"), id="memory-max"),
        pytest.param({"max": {"cpu": "400m"}}, ("150m", "300Mi"), ("50m", "100Mi"), id="cpu-max"),
        pytest.param({"min": {"memory": "800Mi"}}, ("300m", "600Mi"), ("100m", "200Mi"), id="memory-min"),
        pytest.param({"min": {"cpu": "801m"}}, ("601m", "300Mi"), ("201m", "100Mi"), id="cpu-min-rounds-up"),
    ],
)
def test_a_pod_bound_is_shared_in_proportion(vpa, admit, bound, main, proxy):
    """All containers are scaled by one factor until their sum fits the pod LimitRange."""
    web = vpa.workload(kind="ReplicaSet", requests=OLD, limits=DOUBLE, sidecars={"proxy": OLD})
    vpa.limit_range("Pod", **bound)

    pod = admit(web, resources("300m", "300Mi"), proxy=OLD)

    assert (pod.requests(), pod.requests("proxy")) == (resources(*main), resources(*proxy))
