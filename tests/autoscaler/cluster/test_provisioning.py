import random
from collections import Counter
from functools import partial

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.decide import expanders, provisioning
from scalecheck_autoscaler.cluster.decide.conditions import merged
from scalecheck_autoscaler.cluster.decide.provisioning import ATOMIC, BOUGHT, CHECK, FOUND, Retries, Room
from scalecheck_autoscaler.cluster.decide.scale_up import ScaleUpPlanner
from scalecheck_autoscaler.cluster.model.capacity import Request, condition
from scalecheck_autoscaler.cluster.options import Options
from scalecheck_autoscaler.runtime.objects import timestamp

from .worlds import HOSTNAME, Ask, World, fits_alone, machines, make_pod, plain_asks, replicated

START = 1e9
groups = st.lists(st.tuples(machines, st.integers(0, 2), st.integers(0, 6)), min_size=1, max_size=3)
findings = st.builds(
    condition, st.sampled_from(["Accepted", "Provisioned", "Failed", "BookingExpired"]), st.booleans(), st.just("Why")
)


def make_request(class_name=ATOMIC, **parameters):
    metadata = {"uid": "one", "creationTimestamp": timestamp(START)}
    spec = {"provisioningClassName": class_name, "parameters": parameters}
    return msgspec.convert({"metadata": metadata, "spec": spec}, Request)


def tell(request, wall, *found):
    request.status.conditions = merged(request.status.conditions or (), found, 1, wall, renew=True)


def ask_for(world, asks):
    """Books the pods as an atomic request would, and returns the answer and the scale-up."""
    world.look()
    pods = [make_pod(ask) for ask in asks]
    world.asks |= zip(pods, asks, strict=True)
    room, increases = Room(world.simulation, ()), {}
    choose = partial(expanders.choose, chain=[expanders.SELF_CONTAINED["least-waste"]], rng=random.Random(0))

    def buy(missing):
        planner = ScaleUpPlanner(world.simulation, world.cluster, world.template_of, world.options)
        increases.update(room.plan_for_all(missing, planner, choose))
        return bool(increases)

    return room.book_all(pods, buy), increases


@settings(max_examples=80)
@given(groups, replicated(plain_asks), st.integers(0, 8))
def test_a_request_gets_room_for_every_pod_or_changes_nothing(groups, asks, most_nodes):
    world = World(f"--max-nodes-total={most_nodes}")
    for machine, size, room in groups:
        world.group(size=size, max_size=size + room, **machine)

    answer, increases = ask_for(world, asks)

    layout = world.layout()
    placed = Counter(ask for there in layout.values() for ask in there)
    assert all(
        fits_alone(ask, node, there[:index]) for node, there in layout.items() for index, ask in enumerate(there)
    )
    assert bool(increases) == (answer == BOUGHT)
    if answer == BOUGHT:
        ((group, count),) = increases.items()
        assert group.target + count <= group.max_size
        assert not most_nodes or len(world.nodes) + count <= most_nodes
        for _ in range(count):
            world.simulation.add(world.template_of(group).host())
        assert Room(world.simulation, ()).book([make_pod(ask) for ask in (Counter(asks) - placed).elements()]) == []
    else:
        assert placed == (Counter(asks) if answer == FOUND else Counter())


def test_a_spread_that_a_new_node_opens_up_is_provisioned():
    world = World()
    group = world.group(size=1, max_size=2)

    answer, increases = ask_for(world, [Ask(cpu=100, spread=("web", HOSTNAME, 1, 2, "Ignore"))] * 4)

    assert (answer, increases) == (BOUGHT, {group: 1})


def test_a_draining_node_is_promised_to_nobody():
    world = World()
    world.group(size=1)
    world.look()

    assert Room(world.simulation, [world.nodes[0].name]).book_all([make_pod()]) is None
    assert Room(world.simulation, []).book_all([make_pod()]) == FOUND


@given(st.sampled_from([CHECK, ATOMIC, f"blue{CHECK}", "other"]), st.sampled_from(["", "blue", "green"]))
def test_no_request_has_two_instances(class_name, addressee):
    request = make_request(class_name, processorInstance=addressee)

    takers = [name for name in ("", "blue", "green") if provisioning.class_of(request, name)]

    assert len(takers) <= 1
    assert class_name != CHECK or takers == [addressee]


@given(st.integers(1, 100), st.integers(100, 1000), st.integers(1, 8))
def test_waits_double_up_to_the_longest(initial, longest, refusals):
    prefix = "--provisioning-request"
    retries = Retries(Options([f"{prefix}-initial-backoff-time={initial}s", f"{prefix}-max-backoff-time={longest}s"]))
    request, wall = make_request(), START
    for number in range(refusals):
        assert retries.due([request], wall) == [request]
        retries.note_refusal(request)
        tell(request, wall, provisioning.refusal(request, ATOMIC))
        wall += min(initial * 2**number, longest)
        assert retries.due([request], wall) == []
        wall += 1


@given(st.lists(findings, max_size=4))
def test_every_request_ends_and_is_deleted_a_week_after_that(found):
    request, week = make_request(), provisioning.LIFE_SECONDS
    tell(request, START, *found)
    assert provisioning.expiry(request, START + provisioning.BOOKING_SECONDS) is None
    assert not provisioning.is_obsolete(request, START + week)

    tell(request, START + week + 1, *filter(None, [provisioning.expiry(request, START + week + 1)]))

    assert not provisioning.is_open(request)
    assert not provisioning.is_booked(request)
    assert provisioning.is_obsolete(request, START + 2 * week + 2)


@given(st.lists(st.sampled_from([500, 1000, 3000]), min_size=1, max_size=8), st.integers(0, 8))
def test_each_consumer_frees_a_place_of_its_own_size(sizes, arrived):
    booked = [make_pod(Ask(cpu=size)) for size in sizes]

    left = provisioning.unclaimed(booked, [make_pod(Ask(cpu=size, tolerant=True)) for size in sizes[:arrived]])

    assert sorted(pod.shape.needs.cpu for pod in left) == sorted(sizes[arrived:])


@given(st.lists(findings, unique_by=lambda each: each.type), st.lists(findings, unique_by=lambda each: each.type))
def test_merging_loses_no_condition_and_dates_only_changes(old, new):
    before = merged((), old, 1, START)

    after = merged(before, new, 1, START + 60)

    assert {each.type: each.status for each in after} == {each.type: each.status for each in [*old, *new]}
    assert {each.type for each in set(after) - set(before)} == {each.type for each in set(new) - set(old)}
    assert merged(after, new, 1, START + 120) == after
