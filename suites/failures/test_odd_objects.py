"""Objects that the API accepts and few people write. Each may cost only itself."""

import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

pytestmark = pytest.mark.ca

PREFIX = "cluster-autoscaler.kubernetes.io/"
ENORMOUS = "1e102"


def test_an_odd_pod_still_holds_its_node(cluster):
    """A pod with an enormous request is as safe from eviction as any other."""
    held, idle = cluster.node_group("a", size=2).nodes
    protected = {PREFIX + "safe-to-evict": "false"}
    cluster.pod("odd", on=held, resources={"ephemeral-storage": ENORMOUS}, annotations=protected)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert (held.exists, idle.exists) == (True, False)


def test_an_odd_node_is_still_registered(cluster):
    """A node with an enormous capacity is not deleted as an instance that never joined."""
    group = cluster.node_group("a", size=2)
    odd, idle = group.nodes
    cluster.pod("web", on=odd)
    amounts = {"example.com/widgets": ENORMOUS}
    cluster.patch(odd.object, {"status": {"capacity": amounts, "allocatable": amounts}}, "status")

    cluster.autoscaler(SCALE_DOWN_AT_ONCE, "--max-node-provision-time=1ms").settle()

    assert group.removed == [idle.name]


def test_an_odd_claim_does_not_keep_other_pods_waiting(cluster):
    """A pod gets its node although another's claim asks for an enormous volume."""
    group = cluster.node_group("a")
    local = {"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer"}
    cluster.create({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "local"}} | local)
    alike = {"storageClassName": "local", "accessModes": ["ReadWriteOnce"]}
    volume = alike | {"capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"}}
    cluster.create({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "small"}, "spec": volume})
    claim = alike | {"resources": {"requests": {"storage": ENORMOUS}}}
    cluster.create({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "odd"}, "spec": claim})
    cluster.deployment("odd", spec={"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "odd"}}]})
    web = cluster.deployment("web", cpu=3)

    cluster.autoscaler().settle()

    assert group.increases == [1]
    web.wait_running()
