"""A provider that was built for 1.35 or later, and so has none of the fields that embed Kubernetes' own types."""

import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE, GroupOptions

from ..sources import pull

pytestmark = [pytest.mark.ca, pytest.mark.provider("externalgrpc")]


@pytest.fixture
def start(cluster, grpc_provider):
    """The provider is upgraded under a running autoscaler, whose requests have shown by then which fields it knows."""

    def start(*flags):
        cluster.node_group("busy", size=1, max=1, cpu=1)
        cluster.pod("holder", cpu=1)
        autoscaler = cluster.autoscaler(*flags).settle()
        grpc_provider.use_only_new_fields()
        return autoscaler

    return start


@pull(8747)
def test_a_template_is_read_from_the_new_field(cluster, start):
    """An empty group grows by as many nodes as its template calls for."""
    autoscaler = start()
    group = cluster.node_group("a", cpu=8)

    cluster.deployment("web", replicas=4, cpu=3)
    autoscaler.settle()

    assert group.increases == [2]


@pull(8747)
def test_a_groups_timer_is_read_from_the_new_field(cluster, start):
    """An empty node stays for its group's five minutes, although the flag allows none."""
    autoscaler = start(SCALE_DOWN_AT_ONCE)
    group = cluster.node_group("a", size=1, options=GroupOptions(scale_down_unneeded_time="5m"))
    autoscaler.settle()

    cluster.advance("4m30s")
    autoscaler.settle()
    assert group.size == 1

    cluster.advance("1m")
    autoscaler.settle()
    assert group.size == 0


@pull(8660)
@pytest.mark.parametrize("cheapest", ["a", "c"])
def test_prices_are_asked_for_in_the_new_fields(cluster, start, cheapest):
    """The provider refuses a request that has its period or its pod only in the old fields."""
    autoscaler = start("--expander=price")
    groups = [cluster.node_group(name, price=0.1 if name == cheapest else 1) for name in "abc"]

    cluster.deployment("web", cpu=3)
    autoscaler.settle()

    assert [group.name for group in groups if group.added] == [cheapest]


@pull(8660)
@pytest.mark.needs("new-wire-fields")
def test_a_request_for_a_price_has_the_new_fields(cluster, grpc_provider):
    """It gives its period and its pod in them even to a provider that still answers in the old fields too."""
    cluster.node_group("a")
    cluster.deployment("web", cpu=3)

    with grpc_provider.failing("PricingPodPrice") as failing:
        cluster.autoscaler("--expander=price").wait_until(lambda: failing.requests, "a request for a pod's price")

    assert [failing.requests[0].HasField(name) for name in ("pod", "start", "end")] == [True, True, True]
