"""Load and timed faults, played on the shared control plane."""

import msgspec
import pytest

from scalecheck.repro.format import Scenario
from scalecheck.repro.replay import Manner, Replay, build


def workload(cpu, kind="Deployment", name="web", **more):
    container = {"name": "main", "resources": {"requests": {"cpu": str(cpu)}}}
    return {"kind": kind, "name": name, "template": {"spec": {"containers": [container]}}} | more


@pytest.fixture
def play(scalecheck_environment, vpa):
    def run(group, *workloads, manner=None, **more):
        head = {"format": "scalecheck-scenario", "version": 1, "timers": "real", "workloads": workloads}
        scenario = msgspec.convert(head | {"nodeGroups": [{"name": "a", "cpu": 4} | group]} | more, Scenario)
        return Replay(scalecheck_environment, build(scalecheck_environment, scenario), vpa).run(60, manner or Manner())

    return run


def steps(outcome):
    return [(step.after_seconds, step.change) for step in outcome.steps]


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_the_figures_of_a_short_peak(play, kind):
    outcome = play({"size": 1, "price": 2}, workload(3, kind, load={"replicas": {600: 2, 780: 1, 3600: 1}}))

    figures = outcome.figures
    assert steps(outcome) == [(600, 1), (1380, -1)]
    assert (figures.node_hours, figures.cost) == pytest.approx((1 + 780 / 3600, 2 + 2 * 780 / 3600), abs=0.001)
    assert (figures.waits.worst, figures.evictions, figures.short_lived_nodes) == (90, 0, 1)
    assert figures.utilisation["cpu"] == pytest.approx(3 * (3600 + 90) / (4 * (3600 + 690)), abs=0.001)


@pytest.mark.parametrize("every_loop", [False, True])
def test_skipping_keeps_the_rhythm_in_which_a_blocked_node_is_checked(play, every_loop):
    """The first node's pod finds room after 70 s. That is seen at the third check, and the node goes a minute later."""
    # These end between two loops. Which loop finds a short timer that ends just as one begins depends on the machine.
    flags = ["--unremovable-node-recheck-timeout=45s", "--scale-down-unneeded-time=55s"]
    small = workload(1, "ReplicaSet", "small", nodes=["a-1"])
    large = workload(0.9, "ReplicaSet", "large", replicas=4, nodes=["a-2"] * 4, load={"replicas": {70: 3, 200: 3}})

    outcome = play({"size": 2}, small, large, flags=flags, manner=Manner(every_loop=every_loop))

    assert (steps(outcome), outcome.figures.evictions, outcome.pending_pods) == ([(160, -1)], 1, 0)


def test_timed_faults_begin_and_end(play):
    events = [
        {"at": "1m", "group": "a", "faults": {"refuseIncrease": True}},
        {"at": "3m", "group": "a", "recover": True},
    ]
    flags = ["--initial-node-group-backoff-duration=295s"]

    outcome = play({"size": 1}, workload(3, load={"replicas": {120: 2}}), events=events, duration="10m", flags=flags)

    assert [(step.after_seconds, step.refused) for step in outcome.steps] == [(120, True), (420, False)]
    assert outcome.figures.waits.worst == 390


def test_an_instance_that_failed_is_deleted_within_the_loop(play):
    outcome = play({"faults": {"stock": 0}}, workload(3), duration="2m")

    assert steps(outcome) == [(0, 1), (10, -1)]


def test_a_job_that_ends_frees_its_node(play):
    assert steps(play({"size": 1}, workload(3, "Job", runsFor="30m"))) == [(2400, -1)]


def test_a_delay_of_scale_ups_counts_from_a_pods_creation(play):
    outcome = play(
        {}, workload(3, replicas=0, load={"replicas": {60: 1, 600: 1}}), flags=["--new-pod-scale-up-delay=45s"]
    )

    assert steps(outcome) == [(110, 1)]


def test_a_vpa_follows_the_usage_of_a_load(play):
    """A day of 200m for each pod comes first, and then twelve hours of two cores."""
    vpa = {
        "kind": "VerticalPodAutoscaler",
        "metadata": {"name": "web"},
        "spec": {"targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}},
    }
    usage = {"millicores": {0: 400, 600: 4000, 43800: 4000}}

    outcome = play({"size": 1}, workload(0.25, replicas=2, load=usage), objects=[vpa], duration="13h")

    assert outcome.recommendations["default/web/main"]["cpu"] == pytest.approx(2300, rel=0.06)
    assert (outcome.sizes, outcome.figures.evictions) == ({"a": 2}, 2)
