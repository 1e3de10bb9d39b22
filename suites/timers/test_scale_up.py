import pytest

from scalecheck.scenario import Template

from ..sources import pull

pytestmark = pytest.mark.ca

LEAST_WASTE = "--expander=least-waste"
REFUSES = {"refuse_increase": True}


def test_the_backoff_doubles_from_five_minutes_to_thirty(cluster, around):
    """A group that keeps refusing is asked again after 5, 10, 20 and then every 30 minutes."""
    group = cluster.node_group("a", faults=REFUSES)
    cluster.deployment("web", cpu=3)
    autoscaler = cluster.autoscaler().settle()

    attempts = [around(autoscaler, minutes, lambda: group.refusals) for minutes in (5, 10, 20, 30)]

    assert attempts == [(1, 2), (2, 3), (3, 4), (4, 5)]


@pytest.mark.parametrize(("calm", "retries"), [("2h59m", 0), ("3h1m", 1)], ids=["within-3h", "past-3h"])
def test_the_backoff_starts_afresh_after_three_hours(cluster, calm, retries):
    """A second refusal doubles the backoff, unless three hours have passed since the first."""
    group = cluster.node_group("a", faults=REFUSES)
    web = cluster.deployment("web", cpu=3)
    autoscaler = cluster.autoscaler().settle()
    web.scale(0)
    cluster.advance(calm)
    autoscaler.settle()
    web.scale(1)
    autoscaler.settle()
    assert group.refusals == 2

    cluster.advance("6m")
    autoscaler.settle()

    assert group.refusals == 2 + retries


def test_a_scale_up_has_fifteen_minutes(cluster, around):
    """A group that delivers nothing is waited for that long, and then the next one grows."""
    cluster.node_group("snug", cpu=4, size=1, faults={"stock": 0, "shortage": "silent"})
    roomy = cluster.node_group("roomy", cpu=8)
    cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler(LEAST_WASTE).settle()

    assert around(autoscaler, 15, lambda: roomy.added) == (0, 1)


def test_a_slow_machine_is_waited_for(cluster):
    """A machine that takes fourteen minutes to boot is the only one ordered, and its pod then runs."""
    group = cluster.node_group("a", size=1, faults={"boot_delay": "14m"})
    web = cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler().run_for("13m", every="5m")
    assert web.running == 1

    autoscaler.run_for("4m", every="2m")

    assert (group.increases, group.removed, web.running) == ([1], [], 2)


def test_an_instance_has_fifteen_minutes_to_register(cluster, around):
    """An instance that never becomes a node is deleted after that long."""
    group = cluster.node_group("a", size=1, faults={"boot_delay": "forever"})
    cluster.deployment("web", cpu=3)
    group.resize(2)
    autoscaler = cluster.autoscaler().settle()

    assert around(autoscaler, 15, lambda: len(group.removed)) == (0, 1)


def test_a_node_has_fifteen_minutes_to_become_ready(cluster, around):
    """A node that has registered but is not ready counts as on its way for that long, and then another is added."""
    group = cluster.node_group("a", size=1, faults={"boot_unready": True})
    cluster.deployment("web", replicas=2, cpu=3)
    # Otherwise the scale-up would time out at the same moment, and the group be backed off.
    autoscaler = cluster.autoscaler("--max-node-provision-time=1h").settle()

    assert around(autoscaler, 15, lambda: group.added) == (1, 2)


@pytest.mark.parametrize(("further", "added"), [("23h", 1), ("25h", 0)], ids=["within-10y", "past-10y"])
def test_a_groups_last_node_is_remembered_for_ten_years(cluster, further, added):
    """What an empty group's nodes were like outranks the provider's template for 87,600 hours."""
    group = cluster.node_group("a", size=1, cpu=4, template=Template(cpu=2))
    autoscaler = cluster.autoscaler().settle()
    group.resize(0)
    autoscaler.settle()

    cluster.advance("87576h")
    cluster.advance(further)
    cluster.deployment("web", cpu=3)
    autoscaler.settle()

    assert group.added == added


@pull(8543, 9074)
def test_the_time_to_become_ready_can_be_set(cluster, around):
    """A node that is not ready counts as on its way for --max-node-startup-time, and then another is added."""
    group = cluster.node_group("a", size=1, faults={"boot_unready": True})
    cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler("--max-node-startup-time=4m").settle()

    assert around(autoscaler, 4, lambda: group.added) == (1, 2)
