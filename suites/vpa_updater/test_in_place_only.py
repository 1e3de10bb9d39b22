"""Mode InPlace, behind its gate: pods are resized, and never evicted."""

import pytest

from scalecheck.scenario.vertical import resources

from ..sources import pull, report

pytestmark = pytest.mark.vpa

GATE = "--feature-gates=InPlace=true"
SMALL, MEDIUM, LARGE, HUGE = (resources(f"{n}m", f"{n}Mi") for n in (100, 200, 300, 400))
# A kubelet's answer must reach the updater before its next loop, as it does with a minute between them.
UNHURRIED = "--updater-interval=100ms"


def requests_of(web):
    return [pod.requests() for pod in web.replicas]


@pytest.fixture
def lone(vpa):
    """A StatefulSet's only pod, whose VPA allows it to be disturbed and wants it LARGE."""
    web = vpa.workload(kind="StatefulSet", requests=SMALL)
    return web, web.autoscale("InPlace", update={"minReplicas": 1}).recommend(LARGE)


@pytest.mark.parametrize(("gate", "requests"), [("true", LARGE), ("false", SMALL)], ids=["on", "off"])
def test_pods_are_resized_only_behind_the_gate(vpa, gate, requests):
    """With the gate off they are left alone, rather than evicted."""
    web = vpa.workload(replicas=2, requests=SMALL)
    web.autoscale("InPlace").recommend(LARGE)

    vpa.updater(f"--feature-gates=InPlace={gate}").settle()

    assert (requests_of(web), web.evicted) == ([requests] * 2, [])


@report(8720)
@pytest.mark.parametrize("outcome", ["infeasible", "error", "deferred", "in-progress"])
def test_a_resize_that_is_stuck_never_ends_in_eviction(cluster, vpa, lone, outcome):
    """The resize is asked for, and the pod is still there two hours later."""
    web, _ = lone
    web.answer_resizes(outcome)
    updater = vpa.updater(GATE).settle()

    cluster.advance("2h")
    updater.settle()

    assert (requests_of(web), web.evicted) == ([LARGE], [])


def test_a_resize_that_the_api_refuses_never_ends_in_eviction(vpa):
    """A pod without requests cannot be resized, and stays; in mode InPlaceOrRecreate its twin is evicted."""
    kept, twin = vpa.workload("kept", replicas=2), vpa.workload("twin", replicas=2)
    kept.autoscale("InPlace").recommend(LARGE)
    twin.autoscale("InPlaceOrRecreate").recommend(LARGE)

    vpa.updater(GATE, "--updater-interval=200ms").wait_until(lambda: twin.evicted, "an eviction").loop(2)

    assert not kept.evicted


def test_after_an_infeasible_resize_only_a_smaller_one_is_tried(vpa, lone):
    """A node that cannot hold one size cannot hold a larger."""
    web, advice = lone
    web.answer_resizes("infeasible")
    updater = vpa.updater(GATE, UNHURRIED).settle()

    advice.recommend(HUGE)
    updater.settle()
    assert requests_of(web) == [LARGE]

    advice.recommend(MEDIUM)
    updater.wait_until(lambda: requests_of(web) == [MEDIUM], "the smaller resize")


@pull(10094)
@report(10093)
def test_a_passing_error_does_not_hold_back_later_resizes(vpa, lone):
    """Once the kubelet has recovered and done the resize, a higher target is applied like any other."""
    web, advice = lone
    web.answer_resizes("error")
    updater = vpa.updater(GATE).settle()
    assert requests_of(web) == [LARGE]

    web.answer_resizes("done")
    advice.recommend(HUGE)
    updater.settle()

    assert requests_of(web) == [HUGE], "the pod keeps the size that met the error"


@pull(9655)
@pytest.mark.parametrize(
    ("flags", "requests"), [([], SMALL), (["--in-place-skip-disruption-budget"], LARGE)], ids=["default", "flag"]
)
def test_a_lone_pod_is_resized_under_the_flag(vpa, flags, requests):
    """The flag that exempts harmless resizes from the minimum of replicas covers this mode too."""
    web = vpa.workload(requests=SMALL)
    web.autoscale("InPlace").recommend(LARGE)

    vpa.updater(GATE, *flags).settle()

    assert requests_of(web) == [requests]
