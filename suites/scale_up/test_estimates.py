"""How many nodes one scale-up asks for."""

import pytest

from scalecheck.scenario import HOSTNAME_LABEL, ZONE_LABEL, anti_affinity_to, spread_of

from ..sources import pull

pytestmark = pytest.mark.ca

FAST_PATH = "--fastpath-binpacking-enabled"


@pull(8181)
@pytest.mark.parametrize("size", [0, 1], ids=["from-zero", "beside-a-node"])
def test_a_host_spread_comes_back_to_earlier_nodes(cluster, size):
    """Six small replicas that want three hosts end up with three, because each host then takes a second one."""
    group = cluster.node_group("a", size=size)
    web = cluster.deployment("web", replicas=6, cpu="100m", spec=spread_of("web", HOSTNAME_LABEL, minDomains=3))

    cluster.autoscaler().settle()

    assert group.size == 3
    web.wait_running()


@pull(9145)
@pytest.mark.parametrize(
    ("pods", "maximum", "nodes"),
    [
        pytest.param({"replicas": 7, "cpu": "1500m"}, 100, 4, id="cpu"),
        pytest.param({"replicas": 7, "memory": "5Gi"}, 100, 3, id="memory"),
        pytest.param({"replicas": 7, "cpu": "1500m"}, 2, 2, id="capped"),
        pytest.param({"replicas": 3, "spec": anti_affinity_to("web", HOSTNAME_LABEL)}, 100, 3, id="one-per-host"),
        pytest.param({"replicas": 3, "cpu": 3, "spec": anti_affinity_to("web", ZONE_LABEL)}, 100, 1, id="one-per-zone"),
    ],
)
def test_the_fast_path_asks_for_the_same_nodes(cluster, pods, maximum, nodes):
    """Extrapolating from one node gives what packing every pod would, and is not used where it would be wrong."""
    group = cluster.node_group("a", zone="a", max=maximum)
    cluster.deployment("web", **pods)

    cluster.autoscaler(FAST_PATH).settle()

    assert group.increases == [nodes]


@pull(9145)
def test_the_fast_path_fills_the_gaps_that_other_pods_leave(cluster):
    """Of six small pods, two fit beside the large ones, and the rest need two more nodes."""
    group = cluster.node_group("a")
    cluster.deployment("large", replicas=2, cpu="2200m")
    cluster.deployment("small", replicas=6, cpu="1500m")

    cluster.autoscaler(FAST_PATH).settle()

    assert group.increases[0] == 4


@pytest.mark.parametrize(("limit", "is_whole"), [("10s", True), ("1ns", False)])
def test_packing_a_group_has_a_time_limit(cluster, limit, is_whole):
    """Once --max-nodegroup-binpacking-duration is over, no further node is added to the estimate."""
    cluster.node_group("a")
    cluster.deployment("web", replicas=5, cpu=3)

    asked = cluster.autoscaler(f"--max-nodegroup-binpacking-duration={limit}").next_scale_up()

    assert (asked == {"a": 5}) == is_whole
