import pytest

from scalecheck.model.units import seconds
from scalecheck.scenario import SOFT_TAINT

pytestmark = pytest.mark.ca


@pytest.fixture
def start_looping(cluster):
    """Starts an autoscaler with an interval of its own, and moves the clock until it has made a loop."""
    (node,) = cluster.node_group("a", size=1).nodes

    def start(*flags, every):
        autoscaler = cluster.autoscaler("--scale-down-unneeded-time=87600h", *flags, default_interval=True)
        within = f"{100 * seconds(every):.0f}s"
        return autoscaler.run_until(lambda: node.has_taint(SOFT_TAINT), "a first loop", within=within, every=every)

    return start


def test_loops_are_ten_seconds_apart(start_looping, three_loops):
    """Three loops span two intervals."""
    assert three_loops(start_looping(every="10s"), interval=10) >= 20


def test_the_health_check_fails_after_ten_minutes_without_a_loop(cluster, start_looping):
    """/health-check answers 200 until then, and 500 afterwards."""
    autoscaler = start_looping("--scan-interval=1h", every="1h")
    statuses = []

    for span in ("9m30s", "1m"):
        cluster.advance(span)
        statuses.append(autoscaler.http_status("/health-check"))

    assert statuses == [200, 500]


def test_the_health_check_fails_after_fifteen_minutes_of_failed_loops(cluster):
    """Loops that begin and fail keep /health-check at 200 for that long."""
    cluster.node_group("a", size=1, min=1)
    autoscaler = cluster.autoscaler().loop(2)

    with cluster.provider_outage():
        statuses = [autoscaler.run_for(span, every="8m").http_status("/health-check") for span in ("14m30s", "1m")]

    assert statuses == [200, 500]


@pytest.mark.parametrize("frequent", [True, False], ids=["on", "off"])
def test_a_scale_up_brings_the_next_loop_forward(cluster, frequent):
    """With --frequent-loops-enabled, the second of two groups does not wait a whole interval for its turn."""
    groups = [cluster.node_group(name, labels={"pool": name}) for name in "ab"]
    for name in "ab":
        cluster.deployment(name, cpu=3, node_selector={"pool": name})
    autoscaler = cluster.autoscaler(
        "--scan-interval=10m", f"--frequent-loops-enabled={frequent}", default_interval=True
    )

    autoscaler.run_until(lambda: all(group.calls for group in groups), "both groups to grow", within="40m", every="2m")

    first, second = sorted(group.calls[0].at for group in groups)
    assert (second - first < 7 * 60) == frequent
