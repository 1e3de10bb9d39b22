import pytest

from scalecheck_autoscaler.cluster.decide.health import State, plan_repairs
from scalecheck_autoscaler.cluster.model import wire
from scalecheck_autoscaler.cluster.model.groups import Failure, Instance
from scalecheck_autoscaler.cluster.model.nodes import PREFIX

from .worlds import GPU_LABEL, Ask, World

STOCK_OUT = Failure("STOCKOUT", "none left")


def health_after(world, group, seconds):
    world.wait(seconds)
    return world.look().groups[group.id]


def test_backoff_doubles_up_to_its_cap_and_is_forgotten():
    world = World()
    group = world.group()
    for pause, minutes in [(0, 5), (0, 10), (0, 20), (0, 30), (0, 30), (3 * 3600, 5)]:
        health_after(world, group, pause)
        world.tracker.failed(group, STOCK_OUT, world.now.timer)
        assert health_after(world, group, minutes * 60).backoff == STOCK_OUT
        assert health_after(world, group, 1).backoff is None


@pytest.mark.parametrize(("unready", "total", "healthy"), [(3, 3, True), (4, 8, False), (9, 20, True), (10, 20, False)])
def test_a_cluster_halts_only_past_both_bounds(unready, total, healthy):
    world = World()
    world.group(size=total)
    for node in world.nodes[:unready]:
        node.ready = False
    assert world.look().healthy == healthy


@pytest.mark.parametrize("flaw", ["gpu", "taint"])
def test_a_ready_node_that_is_not_usable_yet_is_on_its_way_until_the_startup_time(flaw):
    world = World()
    group = world.group(size=1, labels={GPU_LABEL: "t4"} if flaw == "gpu" else {})
    world.nodes[0].created = world.now.wall
    world.nodes[0].taints = (wire.Taint(f"startup-taint.{PREFIX}cni", effect="NoSchedule"),) * (flaw == "taint")
    assert health_after(world, group, 899).upcoming == 1
    late = health_after(world, group, 1)
    assert (late.upcoming, late.states[State.UNREADY]) == (0, 1)


def test_growth_ordered_before_a_restart_is_counted():
    world = World()
    world.group().target = 2
    world.pod(Ask(cpu=3000), copies=2)
    assert not world.scale_up().increases


def test_a_scale_up_that_times_out_is_taken_back_and_another_group_serves():
    world = World("--expander=least-nodes")
    stuck, spare = world.group(cpu=8000), world.group()
    world.pod(Ask(cpu=3000), copies=2)
    assert world.scale_up().increases == {stuck: 1}
    assert plan_repairs(health_after(world, stuck, 900), world.options).decrease == 0
    assert plan_repairs(health_after(world, stuck, 1), world.options).decrease == 1
    assert [failure.timed_out for failure in world.cluster.new_failures] == [True]
    assert world.scale_up().increases == {spare: 2}


def test_a_partial_delivery_keeps_what_is_coming_and_fails_once():
    world = World()
    group = world.group()
    world.pod(Ask(cpu=3000), copies=2)
    world.scale_up()
    group.instances += [Instance("coming"), failed := Instance("failed", failure=STOCK_OUT)]
    health = health_after(world, group, 1)
    assert (health.upcoming, health.backoff, len(world.cluster.new_failures)) == (1, STOCK_OUT, 1)
    assert plan_repairs(health, world.options).failed == [failed]
    assert not world.look().new_failures


@pytest.mark.parametrize(("force", "deleted"), [(False, 1), (True, 3)])
def test_unregistered_instances_go_down_to_the_minimum(force, deleted):
    world = World(f"--force-delete-unregistered-nodes={force}")
    group = world.group(size=3, min_size=2)
    world.nodes.clear()
    assert not plan_repairs(health_after(world, group, 0), world.options).unregistered
    assert len(plan_repairs(health_after(world, group, 901), world.options).unregistered) == deleted
