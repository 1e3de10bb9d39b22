"""The gate CPUStartupBoost: what a new pod starts with."""

import pytest

from scalecheck.scenario.vertical import resources

from ..sources import pull

pytestmark = pytest.mark.vpa

GATE = "--feature-gates=CPUStartupBoost=true"
OWN, TARGET = resources("100m", "100Mi"), resources("200m", "200Mi")
TRIPLE, ONE_MORE_CORE = {"type": "Factor", "factor": 3}, {"type": "Quantity", "quantity": "1"}


@pytest.fixture
def web(vpa):
    return vpa.workload(kind="ReplicaSet", requests=OWN, limits=resources("400m", "100Mi"))


@pytest.mark.parametrize(
    ("boost", "flags", "cpu"),
    [
        pytest.param(TRIPLE, [GATE], 600, id="factor"),
        pytest.param(ONE_MORE_CORE, [GATE], 1200, id="quantity"),
        pytest.param(ONE_MORE_CORE, [GATE, "--max-allowed-cpu-boost=500m"], 500, id="capped-by-the-flag"),
        pytest.param(TRIPLE, ["--feature-gates=CPUStartupBoost=false"], 200, id="gate-off"),
    ],
)
def test_a_new_pod_starts_with_more_than_its_cpu_target(vpa, web, boost, flags, cpu):
    """The CPU target is multiplied or added to, past `maxAllowed`; the limit keeps its ratio and memory is as usual."""
    web.autoscale(boost=boost, policy={"maxAllowed": {"cpu": "200m"}}).recommend(TARGET)
    vpa.admission(*flags)

    pod = web.recreate()

    assert (pod.requests(), pod.limits().cpu) == ((cpu, TARGET.memory), 4 * cpu)


@pytest.mark.parametrize(("mode", "target"), [("Off", TARGET), ("Recreate", None)], ids=["off", "no-recommendation"])
def test_without_a_target_to_apply_the_pods_own_request_is_boosted(vpa, web, mode, target):
    """A boost works in mode Off, and before the first recommendation."""
    advice = web.autoscale(mode, boost=TRIPLE)
    if target:
        advice.recommend(target)
    vpa.admission(GATE)

    assert web.recreate().requests() == resources("300m", "100Mi")


def test_under_requests_only_a_boost_stops_just_short_of_the_limit(vpa, web):
    """At the limit the pod would be Guaranteed, and a resize back would be refused for changing its class."""
    web.autoscale(boost=ONE_MORE_CORE, policy={"controlledValues": "RequestsOnly"}).recommend(OWN)
    vpa.admission(GATE)

    pod = web.recreate()

    assert (pod.requests().cpu, pod.limits().cpu, pod.qos_class) == (399, 400, "Burstable")


def test_a_containers_boost_replaces_the_vpas(vpa):
    """One container has a boost of its own, one opts out with a factor of 1, and the third takes the VPA's."""
    web = vpa.workload(requests=OWN, sidecars={"own": OWN, "out": OWN})
    boosts = {"own": ONE_MORE_CORE, "out": {"type": "Factor", "factor": 1}}
    web.autoscale(boost=TRIPLE, policy=[{"containerName": n, "startupBoost": {"cpu": b}} for n, b in boosts.items()])
    vpa.admission(GATE)

    pod = web.recreate()

    assert [pod.requests(name).cpu for name in ("own", "out", "main")] == [1100, 100, 300]


@pull(9508)
def test_a_boost_for_one_container_works_in_mode_off(vpa):
    """A VPA that is Off, and has a boost only in a container policy, boosts that container alone."""
    web = vpa.workload(requests=OWN, sidecars={"proxy": OWN})
    web.autoscale("Off", policy={"containerName": "main", "startupBoost": {"cpu": TRIPLE}})
    vpa.admission(GATE)

    pod = web.recreate()

    assert (pod.requests().cpu, pod.requests("proxy").cpu) == (300, 100)
