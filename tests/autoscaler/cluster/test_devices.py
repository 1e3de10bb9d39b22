"""DRA in the simulation: selectors, the search for devices, and the claims of pods that move."""

import itertools

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.decide.allocator import Offer, allocate
from scalecheck_autoscaler.cluster.decide.device_selectors import selects
from scalecheck_autoscaler.cluster.model import device_wire
from scalecheck_autoscaler.cluster.model.devices import Device, Pool, Traits, gather_pools, read_slice
from scalecheck_autoscaler.cluster.model.snapshot import Devices

from .worlds import Ask, World

CLASSES = {"any": device_wire.DeviceClass()}


def slice_of(*devices, generation=1, count=1, **spec):
    pool = {"name": "pool", "generation": generation, "resourceSliceCount": count}
    found = {"spec": {"driver": "gpu", "pool": pool, "nodeName": "node", "devices": devices} | spec}
    return read_slice(msgspec.convert(found, device_wire.Slice))


def wanting(*choices, matching=None):
    requests = tuple(device_wire.Request(name=f"r{n}", exactly=choice) for n, choice in enumerate(choices))
    constraints = (device_wire.Constraint(match_attribute=matching),) if matching else ()
    return device_wire.Wanted(requests=requests, constraints=constraints)


def choice(count=1, model=None, **more):
    cel = device_wire.Expression(expression=f'device.attributes["gpu"].model == {model}')
    selectors = () if model is None else (device_wire.Selector(cel=cel),)
    return device_wire.Choice(device_class_name="any", count=count, selectors=selectors, **more)


def offers_of(devices):
    made = [
        Device(f"d{n}", Traits("gpu", (("gpu/model", model), ("gpu/numa", numa))))
        for n, (model, numa, _) in enumerate(devices)
    ]
    pool = Pool("gpu", "pool", tuple(made))
    return [Offer(pool, device, is_free) for device, (*_, is_free) in zip(made, devices, strict=True)]


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ('device.driver == "gpu" && device.attributes["gpu"].ecc == false', True),
        ('device.attributes["other.io"].cores > 7', True),
        ('"model" in device.attributes["absent.io"]', False),
        ('device.attributes["gpu"].model == "t4"', None),
        ('device.attributes["gpu"].?model.orValue("") == "t4"', False),
        ('device.capacity["gpu"].memory == quantity("16384Mi")', True),
        ('device.capacity["gpu"].memory.isLessThan(quantity("17G"))', False),
        ('device.attributes["gpu"].release.compareTo(semver("1.10.0")) < 0', True),
        ('device.attributes["gpu"].release.isGreaterThan(semver("1.10.0-rc.2"))', True),
        ('device.attributes["gpu"].release.minor() == 10', True),
        ('device.capacity["gpu"].memory == quantity("much")', None),
        ("device.driver", None),
        ("unheardOf(device)", None),
    ],
)
def test_selectors(expression, result):
    attributes = {"ecc": {"bool": False}, "other.io/cores": {"int": 8}, "release": {"version": "1.10.0-rc.10"}}
    _, pool = slice_of({"name": "a", "attributes": attributes, "capacity": {"memory": {"value": "16Gi"}}})

    assert selects(expression, pool.devices[0].traits) is result


def test_only_a_pools_newest_generation_counts():
    old, new = slice_of({"name": "old"}), [slice_of({"name": name}, generation=2, count=2) for name in "ab"]

    (partial,), (whole,) = (gather_pools([old, *new[:count]])["node"] for count in (1, 2))

    assert (partial.is_complete, whole.is_complete, [each.name for each in whole.devices]) == (False, True, ["a", "b"])


@pytest.mark.parametrize(
    ("device", "is_allocated"),
    [
        ({}, True),
        ({"taints": [{}]}, False),
        ({"consumesCounters": [{}]}, False),
        ({"allowMultipleAllocations": True}, False),
    ],
)
def test_a_device_with_rules_that_are_not_simulated_is_never_counted_on(device, is_allocated):
    _, pool = slice_of({"name": "a"} | device)

    assert bool(allocate([wanting(choice())], [Offer(pool, pool.devices[0], True)], CLASSES)) == is_allocated


small = st.integers(0, 1)


@given(
    st.lists(st.tuples(small, small, st.sampled_from([True, True, False])), max_size=5),
    st.lists(st.tuples(st.integers(1, 2), st.none() | small), min_size=1, max_size=3),
    st.booleans(),
)
def test_devices_are_found_exactly_if_some_assignment_would_do(devices, requests, is_aligned):
    offers, slots = offers_of(devices), [model for count, model in requests for _ in range(count)]

    def will_do(taken):
        return all(
            is_free and wanted in (None, model) for (model, _, is_free), wanted in zip(taken, slots, strict=True)
        ) and (not is_aligned or len({numa for _, numa, _ in taken}) == 1)

    claim = wanting(*(choice(*each) for each in requests), matching="gpu/numa" if is_aligned else None)
    grants = allocate([claim], offers, CLASSES)

    assert (grants is not None) == any(map(will_do, itertools.permutations(devices, len(slots))))
    if grants:
        places = [offers.index(grant.offer) for grant in grants]
        assert len(set(places)) == len(places)
        assert will_do([devices[place] for place in places])


def test_a_hopeless_search_ends():
    offers = offers_of([(0, 0, True)] * 128)

    assert allocate([wanting(choice(32), choice(model=1))], offers, CLASSES) is None


def with_devices(world, count, **group):
    made = world.group(**group)
    plain = world.machines[made]

    def machine():
        node = plain()
        node.pools = (
            Pool("gpu", node.name, tuple(Device(f"d{n}", Traits("gpu")) for n in range(count)), node=node.name),
        )
        return node

    world.machines[made] = machine
    return made


def claiming(world, count, on=None, first=0):
    """A pod with a claim of its own, which holds devices from number `first` on if the pod has a node."""
    pod = world.pod(Ask(cpu=1), on=on, resourceClaims=[{"name": "gpu", "resourceClaimTemplateName": f"for-{count}"}])
    pod.own_claims = (("gpu", pod.name),)
    results = [{"driver": "gpu", "pool": on.name, "device": f"d{first + n}"} for n in range(count)] if on else []
    status = {"allocation": {"devices": {"results": results}}, "reservedFor": [{"name": pod.name}]} if on else {}
    claim = msgspec.convert({"metadata": {"namespace": "default"}, "status": status}, device_wire.Claim)
    claim.spec.devices = wanting(choice(count))
    world.extras.setdefault("devices", Devices(classes=CLASSES)).claims[pod.key] = claim


@given(st.integers(1, 8), st.integers(1, 9), st.integers(1, 12))
def test_a_scale_up_buys_just_the_devices_that_are_claimed(on_a_node, in_a_claim, pods):
    world = World()
    group = with_devices(world, on_a_node)
    for _ in range(pods):
        claiming(world, in_a_claim)

    world.scale_up()

    assert group.target == (-(-pods // (on_a_node // in_a_claim)) if in_a_claim <= on_a_node else 0)
    assert not world.scale_up().increases


@given(st.lists(st.integers(0, 4), min_size=2, max_size=6))
def test_a_scale_down_leaves_just_enough_devices(claimed):
    world = World("--max-drain-parallelism=10", "--scale-down-utilization-threshold=1")
    group = with_devices(world, 4)
    for count in claimed:
        group.target += 1
        node = world.boot(group)
        for first in range(count):
            claiming(world, 1, node, first)

    assert len(claimed) - len(world.scale_down()) == -(-sum(claimed) // 4)
