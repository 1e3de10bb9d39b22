import pytest

pytestmark = pytest.mark.ca


def container(name, cpu, **fields):
    return {"name": name, "image": "none", "resources": {"requests": {"cpu": cpu}}, **fields}


@pytest.mark.parametrize(
    ("requests", "added"),
    [
        pytest.param({"cpu": "3500m"}, 1, id="all-cpu"),
        pytest.param({"cpu": "3501m"}, 0, id="one-millicore-more"),
        pytest.param({"memory": 15 * 2**30}, 1, id="all-memory"),
        pytest.param({"memory": 15 * 2**30 + 1}, 0, id="one-byte-more"),
    ],
)
def test_a_pod_must_fit_what_is_allocatable(cluster, requests, added):
    """A node is added for a pod that takes all that is allocatable, and not for one that asks for more."""
    group = cluster.node_group("a", **cluster.room(cpu=4), memory="16Gi", reserved={"cpu": "500m", "memory": "1Gi"})
    web = cluster.deployment("web", **requests)

    cluster.autoscaler().settle()

    assert group.added == added
    web.wait_running(added)


@pytest.mark.parametrize(
    ("spec", "nodes"),
    [
        pytest.param({"containers": [container("a", "1"), container("b", "1001m")]}, 2, id="containers-add-up"),
        pytest.param({"initContainers": [container("a", "2001m")]}, 2, id="larger-init-container-decides"),
        pytest.param(
            {"initContainers": [container("a", "2"), container("b", "2")]}, 1, id="init-containers-take-turns"
        ),
        pytest.param({"initContainers": [container("a", "1001m", restartPolicy="Always")]}, 2, id="sidecar-adds"),
        pytest.param(
            {"initContainers": [container("a", "500m", restartPolicy="Always"), container("b", "1501m")]},
            2,
            id="sidecar-runs-beside-later-init-container",
        ),
    ],
)
def test_a_pods_request_is_its_peak(cluster, spec, nodes):
    """Two pods with a 1-core main container share a 4-core node only if each peaks at 2 cores or less."""
    group = cluster.node_group("a", **cluster.room(cpu=4))
    web = cluster.deployment("web", replicas=2, cpu=1, spec=spec)

    cluster.autoscaler().settle()

    assert group.increases == [nodes]
    web.wait_running()


def test_runtime_overhead_counts(cluster):
    """The overhead of a pod's RuntimeClass adds to its request."""
    runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "sandboxed"}}
    cluster.create(runtime | {"handler": "sandbox", "overhead": {"podFixed": {"cpu": "1m"}}})
    group = cluster.node_group("a", **cluster.room(cpu=4))
    web = cluster.deployment("web", replicas=2, cpu=2, spec={"runtimeClassName": "sandboxed"})

    cluster.autoscaler().settle()

    assert group.increases == [2]
    web.wait_running()


@pytest.mark.parametrize(
    ("resource", "offered", "requested"), [("example.com/fpga", 2, 1), ("ephemeral-storage", "20Gi", "10Gi")]
)
def test_other_resources_choose_and_size_the_group(cluster, resource, offered, requested):
    """Only the group that offers a resource grows, by as many nodes as that resource calls for."""
    plain = cluster.node_group("plain", cpu=1)
    special = cluster.node_group("special", resources={resource: offered})
    web = cluster.deployment("web", replicas=3, cpu="100m", resources={resource: requested})

    cluster.autoscaler("--expander=least-waste").settle()

    assert (plain.increases, special.increases) == ([], [2])
    web.wait_running()


def test_the_pod_count_limits_a_node(cluster):
    """Pods that request nothing still need a slot each."""
    group = cluster.node_group("a", **cluster.room(pods=2))
    web = cluster.deployment("web", replicas=5)

    cluster.autoscaler().settle()

    assert group.increases == [3]
    web.wait_running()


def test_large_pods_are_packed_first(cluster):
    """For three pods of 1 core and three of 3 cores the estimate is three 4-core nodes; unsorted it would be four."""
    group = cluster.node_group("a", **cluster.room(cpu=4), faults={"boot_delay": "forever"})
    cluster.deployment("a-small", replicas=3, cpu=1)
    cluster.deployment("b-large", replicas=3, cpu=3)

    cluster.autoscaler().wait_until(lambda: group.added, "a scale-up")

    assert group.increases[0] == 3
