import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

pytestmark = [pytest.mark.ca, pytest.mark.provider("clusterapi")]

CLUSTER_API = "cluster.x-k8s.io/v1beta2"


@pytest.mark.needs("machine-rollouts")
def test_no_node_goes_while_its_machine_deployment_rolls_out(cluster):
    """With Cluster API, scale-down waits until the old MachineSet of a rollout has no Machine left."""
    (node,) = cluster.node_group("a", size=1).nodes
    # It holds the node until the scene is built, since the MachineSets appear only with the autoscaler.
    holder = cluster.pod("holder")
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()
    (current,) = (each for each in cluster.objects("MachineSet") if each["metadata"]["name"] == "a")
    metadata = {key: current["metadata"][key] for key in ("labels", "ownerReferences")}
    metadata |= {"name": "a-old", "annotations": {"machinedeployment.clusters.x-k8s.io/revision": "0"}}
    parts = {"metadata": metadata, "spec": current["spec"] | {"replicas": 0}, "status": {"replicas": 1}}
    old = cluster.create({"apiVersion": CLUSTER_API, "kind": "MachineSet"} | parts)
    autoscaler.settle()

    holder.delete()
    autoscaler.settle()
    assert node.exists

    cluster.patch(old, {"status": {"replicas": 0}})
    autoscaler.settle()
    assert not node.exists
