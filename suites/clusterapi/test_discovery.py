import pytest

pytestmark = [pytest.mark.ca, pytest.mark.provider("clusterapi")]

NAME = "cluster.x-k8s.io/deployment-name"


@pytest.mark.parametrize(
    ("filters", "grown"),
    [
        pytest.param(["clusterName=scalecheck"], "abc", id="cluster"),
        pytest.param(["clusterName=other"], "", id="other-cluster"),
        pytest.param(["namespace={namespace}"], "abc", id="namespace"),
        pytest.param(["namespace=default"], "", id="other-namespace"),
        pytest.param([f"{NAME}=b"], "b", id="label"),
        pytest.param([f"clusterName=other,{NAME}=b"], "", id="all-terms"),
        pytest.param([f"{NAME}=a", f"{NAME}=c"], "ac", id="any-flag"),
    ],
)
def test_only_discovered_groups_grow(cluster, filters, grown):
    """A group is managed if it meets every term of some --node-group-auto-discovery."""
    for name in "abc":
        cluster.node_group(name, labels={"pool": name})
        cluster.deployment(name, cpu=3, node_selector={"pool": name})
    flags = [f"--node-group-auto-discovery=clusterapi:{each.format(namespace=cluster.namespace)}" for each in filters]

    cluster.autoscaler(*flags).settle()

    assert "".join(name for name, group in cluster.groups.items() if group.added) == grown
