from collections import Counter

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.decide.eviction import eviction_stages
from scalecheck_autoscaler.cluster.decide.scale_down import InFlight
from scalecheck_autoscaler.cluster.model import wire
from scalecheck_autoscaler.cluster.model.nodes import HOSTNAME, PREFIX
from scalecheck_autoscaler.cluster.options import Options

from .worlds import Ask, World, asks, fits, machines, make_pod, replicated

groups = st.lists(st.tuples(machines, st.integers(1, 4), st.integers(0, 2)), min_size=1, max_size=3)
WIDE = "--max-scale-down-parallelism=99", "--max-drain-parallelism=99"


def world_of(groups, running, *flags):
    world = World("--scale-down-utilization-threshold=0.8", *flags)
    for machine, size, minimum in groups:
        world.group(size=size, min_size=minimum, **machine)
    world.fill(running)
    return world


@settings(max_examples=150)
@given(groups, replicated(asks))
def test_every_pod_of_a_removed_node_has_a_place_that_stays(groups, running):
    world = world_of(groups, running, *WIDE)
    world.look()
    assign = world.simulation.assign

    def judged(host, pods):
        for pod in pods:
            assert fits(world.asks[pod], host.node, world.layout())
        assign(host, pods)

    world.simulation.assign = judged
    world.planner.survey(world.simulation, world.snapshot, world.cluster, world.in_flight, world.now)
    staying = [host for name, host in world.simulation.hosts.items() if name not in world.planner.unneeded]
    assert Counter(pod for host in staying for pod in host.pods) == Counter(world.pods)
    assert all(host.cpu >= 0 and host.memory >= 0 for host in staying)


@given(groups, replicated(asks), st.integers(0, 20), st.integers(1, 5), st.integers(1, 2))
def test_minimums_and_parallelism_hold_while_removals_are_in_flight(groups, running, cores, width, drains):
    flags = f"--cores-total={cores}:999", f"--max-scale-down-parallelism={width}", f"--max-drain-parallelism={drains}"
    world = world_of(groups, running, *flags)
    leaving = world.in_flight.removals
    while nodes := world.scale_down():
        leaving.update((node.name, world.planner.unneeded[node.name]) for node in nodes)
        assert len(leaving) <= width
        assert sum(bool(removal.drain.moving) for removal in leaving.values()) <= drains
        assert all(g.target - n >= g.min_size for g, n in Counter(r.group for r in leaving.values()).items())
        assert sum(node.capacity["cpu"] for node in world.nodes if node.name not in leaving) >= cores * 1000


@pytest.mark.parametrize(
    ("flags", "wave"),
    [
        ([], 10),
        (["--max-empty-bulk-delete=25"], 25),
        (["--max-empty-bulk-delete=3"], 3),
        (["--max-scale-down-parallelism=3"], 3),
        (["--max-empty-bulk-delete=10", "--max-scale-down-parallelism=3"], 10),
    ],
)
def test_either_parallelism_flag_sets_the_wave(flags, wave):
    world = World(*flags)
    world.group(size=30)
    assert len(world.scale_down()) == wave


def test_nodes_cut_from_a_wave_keep_their_timers():
    world = World()
    group = world.group(size=15)
    group.options = group.options._replace(unneeded_time=600)
    assert not world.scale_down()
    world.wait(600)
    for node in world.scale_down():
        world.nodes.remove(node)
    assert len(world.scale_down()) == 5


def one_pod_to_move(*flags, ask=Ask(), **details):  # noqa: B008
    world = World(*flags)
    world.group(size=1)
    world.group(size=1, min_size=1)
    world.pod(ask, on=world.nodes[0], **details).created = world.now.wall
    return world


@pytest.mark.parametrize(("cpu", "threshold", "removed"), [(2000, 0.5, True), (2001, 0.5, False), (0, 0, True)])
def test_a_node_at_the_threshold_goes(cpu, threshold, removed):
    world = one_pod_to_move(f"--scale-down-utilization-threshold={threshold}", ask=Ask(cpu=cpu))
    assert bool(world.scale_down()) == removed


def noted(**annotations):
    return {"annotations": {PREFIX + key.replace("_", "-"): value for key, value in annotations.items()}}


SCRATCH = {"volumes": [{"name": "scratch", "emptyDir": {}}]}


@pytest.mark.parametrize(
    ("details", "flag", "removed"),
    [
        ({}, "--v=0", True),
        ({"owner": None}, "--v=0", False),
        ({"owner": None, **noted(safe_to_evict="true")}, "--v=0", True),
        ({"owner": None, "priority": -11}, "--v=0", True),
        ({"owner": "Job", **noted(safe_to_evict="true")}, "--v=0", False),
        ({"owner": "Custom"}, "--v=0", False),
        ({"owner": "Custom"}, "--skip-nodes-with-custom-controller-pods=false", True),
        ({}, "--min-replica-count=3", True),
        ({}, "--min-replica-count=4", False),
        (noted(safe_to_evict="false"), "--v=0", False),
        (noted(safe_to_evict="on-completion"), "--v=0", False),
        ({"namespace": "kube-system"}, "--v=0", False),
        ({"namespace": "kube-system"}, "--skip-nodes-with-system-pods=false", True),
        (SCRATCH, "--v=0", False),
        (SCRATCH, "--skip-nodes-with-local-storage=false", True),
        (SCRATCH | noted(safe_to_evict_local_volumes="other,scratch"), "--v=0", True),
        ({"volumes": [{"name": "ram", "emptyDir": {"medium": "Memory"}}]}, "--v=0", True),
        ({"resourceClaims": [{"name": "gpu"}]}, "--v=0", False),
    ],
)
def test_pods_that_hold_a_node(details, flag, removed):
    assert bool(one_pod_to_move(flag, **details).scale_down()) == removed


@pytest.mark.parametrize("allowed", [0, 1, 2])
def test_a_disruption_budget_is_shared_among_nodes(allowed):
    world = World(*WIDE)
    world.group(size=3)
    for node in world.nodes:
        world.pod(on=node)
    world.group(size=1, min_size=1)
    budget = {"metadata": {"namespace": "default"}, "spec": {"selector": {}}, "status": {"disruptionsAllowed": allowed}}
    world.extras["budgets"] = [msgspec.convert(budget, wire.DisruptionBudget)]
    assert len(world.scale_down()) == allowed


@pytest.mark.parametrize(("policy", "removed"), [("Honor", True), ("Ignore", False)])
def test_a_draining_node_still_counts_for_a_spread_that_ignores_taints(policy, removed):
    world = World()
    world.group(size=3)
    for node in world.nodes:
        world.pod(Ask(cpu=100, spread=("web", HOSTNAME, 1, 1, policy)), on=node)
    assert bool(world.scale_down()) == removed


def test_room_is_kept_for_the_replacement_of_an_evicted_pod():
    world = World()
    world.group(size=1)
    world.in_flight = InFlight({}, evicted=[make_pod(node="gone")])
    assert not world.scale_down()


def test_a_zero_or_max_group_goes_whole_or_not_at_all():
    world = World("--max-scale-down-parallelism=2")
    world.group(size=3, zero_or_max=True)
    world.pod(on=world.nodes[0], owner=None)
    assert not world.scale_down()
    world.pods.clear()
    world.wait(301)
    assert len(world.scale_down()) == 3


def test_a_drain_by_priority_starts_with_the_lowest():
    high, low, lowest = (make_pod(priority=priority) for priority in (1000, 999, -5))
    stages = eviction_stages([high, low, lowest], Options(["--drain-priority-config=1000:20,0:60"]), wall=0)
    assert [(stage.longest_grace, stage.awaited) for stage in stages] == [(60, [low, lowest]), (20, [high])]


@pytest.mark.parametrize(("moved", "goes"), [("timer", True), ("wall", False)])
def test_unneeded_time_runs_on_the_timer_clock(moved, goes):
    world = World()
    group = world.group(1)
    group.options = group.options._replace(unneeded_time=600)
    assert world.scale_down() == []

    world.now = world.now._replace(**{moved: getattr(world.now, moved) + 600})

    assert bool(world.scale_down()) == goes
