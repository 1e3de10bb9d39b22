from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.decide import demand, expanders
from scalecheck_autoscaler.cluster.decide.balancing import deal
from scalecheck_autoscaler.cluster.decide.scale_up import pack
from scalecheck_autoscaler.cluster.decide.templates import Templates
from scalecheck_autoscaler.cluster.kube.priorities import parse_priorities
from scalecheck_autoscaler.cluster.model.nodes import PREFIX
from scalecheck_autoscaler.cluster.model.pods import DaemonSet

from .worlds import GI, GPU_LABEL, ZONE, Ask, World, asks, fits, fits_alone, machines, make_pod, plain_asks, replicated

groups = st.lists(st.tuples(machines, st.integers(0, 2), st.integers(0, 6)), min_size=1, max_size=4)


def world_of(groups, pending, *flags):
    world = World(*flags)
    for machine, size, room in groups:
        world.group(size=size, max_size=size + room, **machine)
    for ask in pending:
        world.pod(ask)
    return world


@settings(max_examples=150)
@given(groups, replicated(asks), st.integers(1, 8))
def test_every_packed_pod_fits_and_every_new_node_is_used(groups, pending, most):
    world = world_of(groups, pending)
    world.look()
    assign = world.simulation.assign

    def judged(host, pods):
        for pod in pods:
            assert fits(world.asks[pod], host.node, world.layout())
            assign(host, [pod])

    world.simulation.assign = judged
    hosts = pack(world.simulation, world.template_of(world.groups[0]), world.homeless, most)
    assert len(hosts) <= most
    for index, host in enumerate(hosts):
        opener = world.asks[host.pods[0]]
        if not (opener.avoids or opener.seeks or opener.spread) and not any(ask.avoids for ask in pending):
            assert not any(fits_alone(opener, h.node, [world.asks[p] for p in h.pods]) for h in hosts[:index])


@settings(max_examples=100)
@given(groups, replicated(asks), st.integers(1, 12), st.integers(0, 50), st.integers(1, 4), st.booleans())
def test_no_sequence_of_scale_ups_passes_a_limit(groups, pending, nodes, cores, step, balance):
    limits = f"--max-nodes-total={nodes}", f"--cores-total=0:{cores}", f"--max-nodes-per-scaleup={step}"
    world = world_of(groups, pending, *limits, f"--balance-similar-node-groups={balance}")
    while increases := world.scale_up().increases:
        assert 0 < sum(increases.values()) <= step
        assert all(group.target <= group.max_size for group in world.groups)
        assert sum(group.target for group in world.groups) <= nodes
        assert sum(group.target * world.machines[group]().capacity["cpu"] for group in world.groups) <= cores * 1000


@given(groups, replicated(plain_asks))
def test_growth_stops_only_when_no_group_can_help(groups, pending):
    world = world_of(groups, pending)
    while world.scale_up().increases:
        pass
    open_machines = [world.machines[group]() for group in world.groups if group.target < group.max_size]
    assert not any(fits_alone(world.asks[pod], node, []) for pod in world.homeless for node in open_machines)


@given(machines, replicated(plain_asks))
def test_booting_nodes_are_not_ordered_twice(machine, pending):
    world = world_of([(machine, 0, 100)], pending)
    world.scale_up()
    assert not world.scale_up().increases


@given(groups, replicated(plain_asks))
@example([({"zone": zone, "cpu": 2000}, 0, 9) for zone in "aca"], [Ask(cpu=0), Ask(cpu=1900), Ask(cpu=300, zone="c")])
def test_no_pod_loses_its_booting_node_to_another(groups, pending):
    world, served = world_of(groups, pending), set()
    while (plan := world.scale_up()).increases:
        assert served.isdisjoint(plan.helped)
        served.update(plan.helped)


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), min_size=1, max_size=5), st.integers(0, 30))
def test_nodes_are_dealt_evenly(sizes, count):
    world = World()
    groups = [world.group(size=size, max_size=size + room) for size, room in sizes]
    shares = deal(count, groups)
    assert shares.total() == min(count, sum(room for _, room in sizes))
    final = {group: group.target + shares[group] for group in groups}
    assert all(final[group] <= group.max_size for group in groups)
    assert all(
        final[grown] <= final[other] + 1 for grown in shares for other in groups if final[other] < other.max_size
    )


@pytest.mark.parametrize(("memory", "split"), [(15_760_000_000, [3, 3]), (15_759_999_999, [6])])
def test_the_memory_tolerance_holds_to_the_byte(memory, split):
    world = World("--balance-similar-node-groups")
    world.group(memory=16_000_000_000)
    world.group(memory=memory, zone="b")
    world.pod(Ask(cpu=3000), copies=6)
    assert list(world.scale_up().increases.values()) == split


def test_a_similar_group_that_cannot_take_the_pods_gets_no_share():
    world = World("--balance-similar-node-groups")
    wanted, _ = world.group(zone="a", max_size=2), world.group(zone="b")
    world.pod(Ask(cpu=3000, zone="a"), copies=6)
    assert world.scale_up().increases == {wanted: 2}


def test_a_zonal_spread_takes_a_node_a_zone():
    world = World()
    for zone in "abc":
        world.group(size=1, cpu=8000, zone=zone)
        world.pod(Ask(cpu=8000, app="db"), on=world.nodes[-1])
    world.pod(Ask(cpu=200, spread=("web", ZONE, 1, 1, "Ignore")), copies=100)
    while world.scale_up().increases:
        pass
    assert [group.target for group in world.groups] == [2, 2, 2]


@pytest.mark.parametrize(("cpu", "grows"), [(15_000, True), (16_000, False)])
def test_daemon_sets_take_room_on_new_nodes(cpu, grows):
    world = World()
    world.group(cpu=16_000)
    world.extras["daemon_sets"] = [DaemonSet(make_pod(Ask(cpu=1000), owner="DaemonSet"), node_critical=False)]
    pod = world.pod(Ask(cpu=cpu))
    assert world.scale_up().refusals == ({} if grows else {pod.shape: "1 Insufficient cpu"})


def test_the_gpu_limit_counts_nodes_whose_gpus_are_late():
    world = World("--gpu-total=t4:0:6")
    group = world.group(size=1, labels={GPU_LABEL: "t4"}, **{"nvidia.com/gpu": 2})
    world.nodes[0].allocatable = {}
    world.pod(containers=[{"resources": {"limits": {"nvidia.com/gpu": "2"}}}], copies=5)
    assert world.scale_up().increases == {group: 2}


def test_a_zero_or_max_group_grows_all_the_way():
    world = World()
    group = world.group(max_size=5, zero_or_max=True)
    world.pod()
    assert world.scale_up().increases == {group: 5}


def by_the_core(price_of_big):
    return SimpleNamespace(
        node_price=lambda node: price_of_big if node.capacity["cpu"] == 8000 else 2.0,
        pod_price=lambda requests: requests["cpu"] / 1000,
    )


@pytest.mark.parametrize(
    ("expander", "winner"),
    [
        (expanders.SELF_CONTAINED["least-waste"], 0),
        (expanders.SELF_CONTAINED["least-nodes"], 1),
        (parse_priorities("10: [.*]\n20: [p-0]"), 0),
        (parse_priorities("-5:\n  - 1"), 1),
        (expanders.cheapest(by_the_core(100.0), 10, GPU_LABEL), 0),
        (expanders.cheapest(by_the_core(None), 10, GPU_LABEL), 0),
        (expanders.cheapest(by_the_core(1.0), 10, GPU_LABEL), 1),
    ],
)
def test_expanders_choose_as_named(expander, winner):
    world = World()
    world.group(cpu=2000, memory=GI)
    world.group(cpu=8000, memory=GI)
    world.pod(Ask(cpu=2000), copies=3)
    assert list(world.scale_up(expander).increases) == [world.groups[winner]]


@pytest.mark.parametrize("text", ["", "high: [a]", "10: a", "10: ['(']", "10: ["])
def test_a_bad_priority_table_is_refused(text):
    with pytest.raises(ValueError, match=r"."):
        parse_priorities(text)


@pytest.mark.parametrize(("annotation", "age", "counts"), [("1s", 5, False), ("1m", 30, False), ("soon", 11, True)])
def test_an_annotation_can_only_lengthen_the_delay(annotation, age, counts):
    pod = make_pod(annotations={f"{PREFIX}pod-scale-up-delay": annotation})
    assert demand.old_enough(pod, World("--new-pod-scale-up-delay=10s").options, wall=age) == counts


@pytest.mark.parametrize(("absence", "remembered"), [(60, True), (61, False)])
def test_a_departed_node_is_the_template_until_the_cache_expires(absence, remembered):
    world = World("--node-info-cache-expire-time=1m")
    group, templates = world.group(1), Templates(world.options)
    templates.learn(world.look(), {}, world.now)

    world.nodes.clear()
    world.wait(absence)
    templates.learn(world.look(), {}, world.now)

    assert bool(templates.build(group, world.cluster, {}, (), lambda _: None)) == remembered
