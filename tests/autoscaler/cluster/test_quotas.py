import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.decide.quotas import read_quota
from scalecheck_autoscaler.cluster.decide.scale_up import ScaleUpPlanner
from scalecheck_autoscaler.cluster.model.capacity import Quota

from .worlds import ZONE, Ask, World, zones


def limits_of(name, selector, **resources):
    spec = {"selector": selector, "limits": {"resources": resources}}
    return read_quota(msgspec.convert({"metadata": {"name": name}, "spec": spec}, Quota))


@settings(max_examples=80)
@given(
    st.lists(st.tuples(zones, st.integers(0, 2)), min_size=1, max_size=3),
    st.lists(st.tuples(st.none() | zones, st.integers(0, 6), st.integers(0, 30)), max_size=3),
    st.integers(1, 12),
    st.booleans(),
)
def test_growth_stops_at_a_quota_and_no_sooner(groups, quotas, pods, balanced):
    world = World(f"--balance-similar-node-groups={balanced}")
    zone_of = {world.group(size=size, zone=zone): zone for zone, size in groups}
    world.pod(Ask(cpu=3000), copies=pods)
    limits = [
        limit
        for number, (zone, nodes, cores) in enumerate(quotas)
        for limit in limits_of(str(number), {"matchLabels": {ZONE: zone} if zone else {}}, nodes=nodes, cpu=cores)
    ]

    def spare_nodes(where):
        return [
            min(nodes, cores // 4) - sum(group.target for group in zone_of if zone in (None, zone_of[group]))
            for zone, nodes, cores in quotas
            if zone in (None, where)
        ]

    for _ in range(pods + 1):
        world.look()
        planner = ScaleUpPlanner(world.simulation, world.cluster, world.template_of, world.options, quotas=limits)
        increases = planner.for_pods(world.homeless, lambda options: options[0]).increases
        for group, count in increases.items():
            group.target += count
            world.tracker.scaled_up(group, count, world.now.timer)
            assert min(spare_nodes(zone_of[group]), default=0) >= 0
        if not increases:
            break

    assert not world.homeless or all(min(spare_nodes(zone), default=1) <= 0 for zone in zone_of.values())


@pytest.mark.parametrize(
    ("expression", "limit", "cause"),
    [
        ({"key": "pool", "operator": "Gt", "values": ["1"]}, 1, "not an operator"),
        ({"key": "pool", "operator": "In"}, 1, "needs values"),
        ({"key": "pool", "operator": "Exists", "values": ["a"]}, 1, "takes no values"),
        ({"key": "a pool", "operator": "Exists"}, 1, "not the key"),
        ({"key": "pool", "operator": "In", "values": ["a b"]}, 1, "not the value"),
        ({"key": "example.com/pool", "operator": "In", "values": [""]}, "ten", "not a quantity"),
        ({"key": "pool", "operator": "Exists"}, -1, "negative"),
    ],
)
def test_an_invalid_quota_names_the_cause(expression, limit, cause):
    with pytest.raises(ValueError, match=cause):
        limits_of("budget", {"matchExpressions": [expression]}, nodes=limit)
