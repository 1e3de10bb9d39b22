"""The gate CPUStartupBoost: the updater takes back what admission gave."""

import pytest

from scalecheck.scenario.vertical import resources

from ..sources import pull

pytestmark = pytest.mark.vpa

GATE = "--feature-gates=CPUStartupBoost=true"
OWN, TARGET = resources("100m", "100Mi"), resources("200m", "100Mi")
TRIPLE = {"type": "Factor", "factor": 3}


def lasting(seconds):
    return TRIPLE | {"durationSeconds": seconds}


def cpu_of(web, container="main"):
    return [pod.requests(container).cpu for pod in web.replicas]


@pytest.mark.parametrize(("mode", "boosted", "after"), [("Initial", 600, 200), ("Off", 300, 100)])
def test_a_lone_pod_gives_its_boost_back_in_place(vpa, mode, boosted, after):
    """A ready pod is resized to its target, or in mode Off to its own request, in modes that otherwise touch none."""
    web = vpa.workload(requests=OWN, limits=resources("200m", "100Mi"))
    web.autoscale(mode, boost=TRIPLE).recommend(TARGET)
    vpa.admission(GATE)
    assert web.recreate().requests().cpu == boosted

    vpa.updater(GATE).settle()

    assert (cpu_of(web), web.replicas[0].limits().cpu, web.evicted) == ([after], 2 * after, [])


@pull(9318)
def test_a_boost_lasts_until_the_pod_is_ready(vpa):
    """Even without a duration, the boost stays while the pod fails its readiness probe."""
    web = vpa.workload(requests=OWN)
    web.autoscale("Initial", boost=TRIPLE).recommend(TARGET)
    vpa.admission(GATE)
    web.recreate()
    web.report_ready(False)
    updater = vpa.updater(GATE).settle()
    assert cpu_of(web) == [600]

    web.report_ready(True)
    updater.settle()

    assert cpu_of(web) == [200]


@pull(9508)
def test_each_container_keeps_its_boost_for_its_own_duration(vpa):
    """Durations count from readiness, and each container returns to its own request."""
    web = vpa.workload(requests=OWN, sidecars={"slow": resources("50m", "100Mi")})
    web.autoscale("Off", boost=lasting(300), policy={"containerName": "slow", "startupBoost": {"cpu": lasting(900)}})
    vpa.admission(GATE)
    web.recreate()
    updater, seen = vpa.updater(GATE).settle(), []

    for minutes in (4, 2, 10):
        web.age(f"{minutes}m")
        updater.settle()
        seen.append((*cpu_of(web), *cpu_of(web, "slow")))

    assert seen == [(300, 150), (100, 150), (100, 50)]


def test_a_boosted_pod_is_not_evicted_for_being_above_its_bounds(vpa):
    """Its replacement would be boosted again. Pods that are as far off without a boost are evicted."""
    boosted, plain = (
        vpa.workload("boosted", replicas=2, requests=OWN),
        vpa.workload("plain", replicas=2, requests=resources("600m", "100Mi")),
    )
    boosted.autoscale(boost=lasting(3600)).recommend(TARGET)
    plain.autoscale().recommend(TARGET)
    vpa.admission(GATE)
    boosted.recreate()

    vpa.updater(GATE).settle()

    assert (cpu_of(boosted), boosted.evicted, bool(plain.evicted)) == ([600, 600], [], True)


def test_a_boost_ends_although_only_memory_is_controlled(vpa):
    """With no CPU target to go to, the container returns to its own request."""
    web = vpa.workload(requests=OWN)
    web.autoscale("Initial", boost=TRIPLE, policy={"controlledResources": ["memory"]}).recommend(
        resources(memory="100Mi")
    )
    vpa.admission(GATE)
    assert web.recreate().requests().cpu == 300

    vpa.updater(GATE).settle()

    assert cpu_of(web) == [100], "the pod is still boosted"
