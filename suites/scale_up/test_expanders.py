import pytest

from ..sources import pull

pytestmark = pytest.mark.ca

PRIORITY = "--expander=priority"


def sizes(*groups):
    return {group.name: group.added for group in groups if group.added}


@pytest.mark.parametrize(
    ("requests", "winner"), [({"cpu": 7, "memory": "7Gi"}, "compute"), ({"cpu": 3, "memory": "30Gi"}, "memory")]
)
def test_least_waste(cluster, requests, winner):
    """The group that leaves the least CPU and memory unused wins."""
    groups = [
        cluster.node_group("compute", cpu=8, memory="8Gi"),
        cluster.node_group("memory", cpu=4, memory="32Gi"),
        cluster.node_group("huge", cpu=16, memory="64Gi"),
    ]
    cluster.deployment("web", **requests)

    cluster.autoscaler("--expander=least-waste").settle()

    assert sizes(*groups) == {winner: 1}


def test_most_pods(cluster):
    """The group that takes the most pods wins, although another would waste less."""
    groups = cluster.node_group("snug", cpu="1500m", memory="1Gi"), cluster.node_group("roomy", cpu=32)
    cluster.deployment("small", cpu=1, memory="1Gi")
    cluster.deployment("large", cpu=2)

    cluster.autoscaler("--expander=most-pods").settle()

    assert sizes(*groups) == {"roomy": 1}


@pull(6792)
def test_least_nodes(cluster):
    """The group that needs the fewest nodes wins, although another would waste less."""
    groups = cluster.node_group("snug", cpu="1500m", memory="1Gi"), cluster.node_group("roomy", cpu=32)
    cluster.deployment("web", replicas=3, cpu=1, memory="1Gi")

    cluster.autoscaler("--expander=least-nodes").settle()

    assert sizes(*groups) == {"roomy": 1}


@pytest.mark.parametrize("cheapest", ["a", "c"])
def test_price(cluster, cheapest):
    """Among equal machines, the cheapest wins."""
    groups = [cluster.node_group(name, price=0.1 if name == cheapest else 1) for name in "abc"]
    cluster.deployment("web", cpu=3)

    cluster.autoscaler("--expander=price").settle()

    assert sizes(*groups) == {cheapest: 1}


def test_random_picks_one_group_that_fits(cluster):
    """The whole scale-up goes to a single group, and never to one that is too small."""
    groups = cluster.node_group("a"), cluster.node_group("b"), cluster.node_group("tiny", cpu=1)
    cluster.deployment("web", replicas=2, cpu=3)

    cluster.autoscaler("--expander=random").settle()

    assert sizes(*groups) in ({"a": 2}, {"b": 2})


@pytest.fixture
def fleet(cluster):
    """Three groups, of which least-waste would take `on-demand`, and one pending pod."""
    groups = [cluster.node_group(name, cpu=cpu) for name, cpu in [("on-demand", 4), ("spot-m", 8), ("spot-xl", 16)]]
    cluster.deployment("web", cpu=3)
    return groups


@pytest.mark.parametrize(
    ("priorities", "winner"),
    [
        pytest.param("9: [on-demand]\n10: [spot-xl]", "spot-xl", id="highest-number"),
        pytest.param("1: ['.*']\n2: ['^s.*-m$']", "spot-m", id="regular-expression"),
        pytest.param("1: [spot-xl]\n2: [gone]", "spot-xl", id="highest-that-matches"),
        pytest.param("5: [spot]", "spot-m", id="next-expander-breaks-a-tie"),
    ],
)
def test_priority(cluster, fleet, priorities, winner):
    """The groups that match the highest priority go on to the next expander in the chain."""
    cluster.expander_priorities(priorities)

    cluster.autoscaler(f"{PRIORITY},least-waste").settle()

    assert sizes(*fleet) == {winner: 1}


def test_an_earlier_expander_outranks_a_later_one(cluster, fleet):
    """In a chain, a later expander only chooses among what the earlier one left."""
    cluster.expander_priorities("10: [spot-xl]")

    cluster.autoscaler("--expander=least-waste,priority").settle()

    assert sizes(*fleet) == {"on-demand": 1}


@pytest.mark.parametrize(
    ("priorities", "event"),
    [
        pytest.param(None, None, id="missing"),
        pytest.param("10: ['(']", "PriorityConfigMapInvalid", id="invalid"),
        pytest.param("10: [gone]", "PriorityConfigMapNoGroupMatched", id="no-match"),
    ],
)
def test_useless_priorities_keep_every_option(cluster, fleet, priorities, event):
    """Without usable priorities the scale-up still happens, and a ConfigMap that is to blame gets an event."""
    if priorities:
        cluster.expander_priorities(priorities)

    autoscaler = cluster.autoscaler(f"{PRIORITY},least-waste").settle()

    assert sizes(*fleet) == {"on-demand": 1}
    if event:
        autoscaler.wait_until(lambda: cluster.events(event), f"the event {event}")


def test_priorities_are_reloaded(cluster, fleet):
    """A change to the ConfigMap applies without a restart."""
    config_map = cluster.expander_priorities("10: [spot-m]")
    autoscaler = cluster.autoscaler(PRIORITY).settle()

    cluster.patch(config_map, {"data": {"priorities": "10: [spot-xl]"}})
    cluster.deployment("batch", cpu=7)
    autoscaler.settle()

    assert sizes(*fleet) == {"spot-m": 1, "spot-xl": 1}
