"""The time that one loop may spend on each step of a scale-down."""

import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE, SOFT_TAINT

from ..sources import pull

pytestmark = pytest.mark.ca


@pytest.mark.parametrize(("budget", "tainted"), [("3s", True), ("0s", False)])
def test_soft_tainting_has_a_time_limit(cluster, budget, tainted):
    """No soft taint is set once --max-bulk-soft-taint-time is over."""
    (node,) = cluster.node_group("a", size=1).nodes

    cluster.autoscaler(f"--max-bulk-soft-taint-time={budget}").settle()

    assert node.has_taint(SOFT_TAINT) == tainted


@pytest.mark.parametrize(("budget", "size"), [("30s", 0), ("0s", 1)])
def test_the_simulation_has_a_time_limit(cluster, budget, size):
    """A node that was not simulated within --scale-down-simulation-timeout stays."""
    group = cluster.node_group("a", size=1)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE, f"--scale-down-simulation-timeout={budget}").settle()

    assert group.size == size


@pull(8614)
@pytest.mark.parametrize(("budget", "is_skipped"), [("30s", False), ("0s", True)])
def test_a_metric_says_how_long_a_node_has_been_skipped(cluster, budget, is_skipped):
    """It grows with the clock while the simulation never gets to the node."""
    cluster.node_group("a", size=1)
    flags = "--max-node-skip-eval-time-tracker-enabled", f"--scale-down-simulation-timeout={budget}"
    autoscaler = cluster.autoscaler(*flags).settle()

    cluster.advance("5m")
    autoscaler.settle()

    assert (autoscaler.metric("cluster_autoscaler_max_node_skip_eval_duration_seconds") >= 300) == is_skipped
