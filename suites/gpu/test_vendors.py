import pytest

from scalecheck.scenario import SOFT_TAINT

from ..sources import pull

pytestmark = pytest.mark.ca

LABEL = {"k8s.amazonaws.com/accelerator": "any"}
every_vendor = pytest.mark.parametrize(
    "resource",
    [
        pytest.param("amd.com/gpu", marks=[pull(8853), pytest.mark.needs("gaudi-and-amd")], id="amd"),
        pytest.param("habana.ai/gaudi", marks=[pull(8853), pytest.mark.needs("gaudi-and-amd")], id="gaudi"),
        pytest.param("gpu.intel.com/xe", marks=[pull(9040), pytest.mark.needs("intel-xe")], id="xe"),
    ],
)


@every_vendor
def test_a_labelled_node_is_ready_with_any_vendors_accelerator(cluster, resource):
    """It is not taken for one whose GPUs are late, and the pod for which it has none left gets a node."""
    group = cluster.node_group("gpu", size=1, resources={resource: 1}, labels=LABEL)
    cluster.deployment("training", replicas=2, resources={resource: 1})

    autoscaler = cluster.autoscaler().settle()

    assert (autoscaler.metric("cluster_autoscaler_nodes_count", state="ready"), group.increases) == (2, [1])


@every_vendor
def test_a_node_is_judged_by_any_vendors_accelerators(cluster, resource):
    """The share of them that is requested decides, however much CPU is."""
    machines = {"resources": {resource: 8}, "labels": LABEL}
    light, heavy = cluster.node_group("gpu", size=2, **machines).nodes
    cluster.node_group("spare", size=2, min=2, **machines)
    cluster.replica_set("light", on=[light], cpu="3900m", resources={resource: 3})
    cluster.replica_set("heavy", on=[heavy], cpu="100m", resources={resource: 5})

    cluster.autoscaler().settle()

    assert (light.has_taint(SOFT_TAINT), heavy.has_taint(SOFT_TAINT)) == (True, False)
