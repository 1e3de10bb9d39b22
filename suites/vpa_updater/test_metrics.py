"""An updater may clear its gauges as a loop begins, so these cases wait for a value rather than read it once."""

import pytest

from scalecheck.scenario.vertical import resources

from ..sources import pull

pytestmark = pytest.mark.vpa

SMALL, LARGE = resources("100m", "100Mi"), resources("200m", "200Mi")
# The gauges are then on show for most of the time, and a loop is not abandoned in the middle of a refusal.
UNHURRIED = "--updater-interval=200ms"


@pytest.fixture
def stuck(cluster, vpa):
    """Two pods that stay due for an update: without requests they cannot be resized, and a budget forbids eviction."""
    web = vpa.workload(replicas=2)
    cluster.disruption_budget(web, minAvailable=2)
    return web


def shows(updater, name, value):
    updater.wait_until(lambda: updater.metric(f"vpa_updater_{name}") == value, f"{name} to be {value}")


@pytest.mark.parametrize(
    ("mode", "gauge"),
    [("Recreate", "evictable_pods_total"), ("InPlaceOrRecreate", "in_place_updatable_pods_total")],
    ids=["eviction", "resize"],
)
def test_pods_that_are_due_are_shown_by_the_kind_of_update(vpa, stuck, mode, gauge):
    """Evictions and resizes each have their own gauge."""
    stuck.autoscale(mode).recommend(LARGE)

    shows(vpa.updater(UNHURRIED), gauge, 2)


@pull(8253)
def test_a_vpa_whose_pods_are_being_resized_is_shown(vpa):
    """While each loop resizes one more pod, the VPA counts in the gauge for resizes and not in that for evictions."""
    vpa.workload(replicas=12, requests=SMALL).autoscale("InPlaceOrRecreate").recommend(LARGE)

    updater = vpa.updater(UNHURRIED, "--eviction-tolerance=0")

    shows(updater, "vpas_with_in_place_updated_pods_total", 1)
    assert not updater.metric("vpa_updater_vpas_with_evicted_pods_total")


@pull(8136)
@pytest.mark.parametrize(
    ("mode", "counter"),
    [
        pytest.param("Recreate", "eviction", id="eviction", marks=pytest.mark.needs("failed-eviction-counter")),
        pytest.param(
            "InPlaceOrRecreate", "in_place_update", id="resize", marks=pytest.mark.needs("failed-resize-counter")
        ),
    ],
)
def test_failed_attempts_are_counted(vpa, stuck, mode, counter):
    """A refused eviction and a refused resize each raise their own counter."""
    stuck.autoscale(mode).recommend(LARGE)

    updater = vpa.updater().settle()

    assert updater.metric(f"vpa_updater_failed_{counter}_attempts_total")


@pull(9029)
def test_a_gauge_forgets_the_pods_of_a_deleted_vpa(vpa):
    """When the last VPA in one mode goes, its pods are no longer shown as controlled."""
    vpa.workload("kept", replicas=2, requests=SMALL).autoscale("Recreate").recommend(SMALL)
    doomed = vpa.workload("doomed", replicas=3, requests=SMALL).autoscale("Auto").recommend(SMALL)
    updater = vpa.updater()
    shows(updater, "controlled_pods_total", 5)

    doomed.delete()
    updater.settle()

    assert updater.metric("vpa_updater_controlled_pods_total") != 5, "the gauge is stale"
    shows(updater, "controlled_pods_total", 2)


@pull(9722)
@pytest.mark.needs("counters-from-zero")
def test_evictions_are_counted_from_zero(vpa):
    """The counter is there before the first eviction, so that a rate over it shows that one too."""
    web = vpa.workload(requests=SMALL)
    advice = web.autoscale(update={"minReplicas": 1}).recommend(SMALL)
    updater = vpa.updater().settle()
    assert updater.metric("vpa_updater_evicted_pods_total") == 0

    advice.recommend(LARGE)
    updater.settle()

    assert updater.metric("vpa_updater_evicted_pods_total") == 1
