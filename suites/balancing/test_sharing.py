import pytest

pytestmark = pytest.mark.ca


@pytest.mark.parametrize(
    ("sizes", "maxima", "new_nodes", "expected"),
    [
        pytest.param([1, 3, 6], [9, 9, 9], 4, [4, 4, 6], id="smallest-first"),
        pytest.param([1, 1], [1, 9], 3, [1, 4], id="full-group-skipped"),
        pytest.param([0, 0], [1, 9], 4, [1, 3], id="group-fills-up"),
        pytest.param([0, 0], [1, 2], 5, [1, 2], id="cut-to-the-room-left"),
    ],
)
def test_new_nodes_go_to_the_smallest_group_with_room(cluster, sizes, maxima, new_nodes, expected):
    """Nodes are dealt one by one to the smallest similar group that is not full."""
    groups = [
        cluster.node_group(name, size=size, max=maximum)
        for name, size, maximum in zip("abc", sizes, maxima, strict=False)
    ]
    cluster.deployment("web", replicas=sum(sizes) + new_nodes, cpu=3)

    cluster.autoscaler("--balance-similar-node-groups").settle()

    assert [group.size for group in groups] == expected


def test_three_zones_grow_evenly(cluster):
    """Six nodes for the shipped three-zone shape, whose machines differ slightly in memory, come two to a zone."""
    groups = cluster.load_shape("three-zones").values()
    web = cluster.deployment("web", replicas=9, cpu=3)

    cluster.autoscaler("--balance-similar-node-groups").settle()

    assert [group.added for group in groups] == [2, 2, 2]
    web.wait_running()
