import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

pytestmark = pytest.mark.ca

DRIVER = "disks.example.com"


def claim(cluster, name, *, mode="ReadWriteOnce", annotations=None, **spec):
    spec |= {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}}
    metadata = {"name": name, "annotations": annotations or {}}
    return cluster.create({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec})


def disk(cluster, name, mode="ReadWriteOnce"):
    """Creates a claim that is bound to a CSI volume."""
    bound = claim(cluster, name, mode=mode, annotations={"pv.kubernetes.io/bind-completed": "yes"}, volumeName=name)
    cluster.patch(bound, {"status": {"phase": "Bound"}}, "status")
    spec = {
        "capacity": {"storage": "1Gi"},
        "accessModes": [mode],
        "csi": {"driver": DRIVER, "volumeHandle": name},
        "claimRef": {key: bound["metadata"][key] for key in ("name", "namespace", "uid")},
    }
    cluster.create({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec})


def mounting(name):
    return {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]}


def limit_attachments(cluster, node, count):
    spec = {"drivers": [{"name": DRIVER, "nodeID": node.name, "allocatable": {"count": count}}]}
    cluster.create(
        {"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": node.name}, "spec": spec}
    )


@pytest.fixture
def host(cluster):
    """A node that cannot go, with one volume attached. A second volume awaits a pod."""
    (node,) = cluster.node_group("hosts", size=1, min=1, max=1).nodes
    disk(cluster, "first")
    disk(cluster, "second")
    cluster.replica_set("resident", on=[node], spec=mounting("first"))
    return node


@pytest.mark.parametrize(("limit", "stays"), [(1, True), (2, False)], ids=["full", "one-to-spare"])
def test_a_pod_moves_only_where_its_volume_can_be_attached(cluster, host, limit, stays):
    """A node stays if the only other one has reached its CSI driver's limit."""
    limit_attachments(cluster, host, limit)
    (node,) = cluster.node_group("a", size=1).nodes
    db = cluster.replica_set("db", on=[node], spec=mounting("second"))

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert node.exists == stays
    db.wait_running()


def test_a_pod_that_an_attach_limit_keeps_out_gets_a_node(cluster, host):
    """Free CPU and memory are of no use on a node that can attach no more volumes."""
    limit_attachments(cluster, host, 1)
    group = cluster.node_group("a")
    db = cluster.deployment("db", spec=mounting("second"))

    cluster.autoscaler().settle()

    assert group.increases == [1]
    db.wait_running()


@pytest.mark.parametrize(("mode", "added"), [("ReadWriteOncePod", 0), ("ReadWriteMany", 1)])
def test_no_node_is_added_for_a_claim_that_another_pod_has_to_itself(cluster, mode, added):
    """A second pod on a ReadWriteOncePod claim can run nowhere."""
    group = cluster.node_group("a", size=1)
    disk(cluster, "data", mode)
    cluster.deployment("first", cpu=3, spec=mounting("data"))
    cluster.deployment("second", cpu=3, spec=mounting("data"))

    cluster.autoscaler().settle()

    assert group.added == added


def test_a_pod_with_a_claim_to_itself_can_be_moved(cluster):
    """The pod that holds a ReadWriteOncePod claim does not stand in its own way."""
    (node,) = cluster.node_group("a", size=1).nodes
    disk(cluster, "data", "ReadWriteOncePod")
    db = cluster.deployment("db", spec=mounting("data"))
    cluster.node_group("spare", size=1, min=1)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert (node.exists, len(db.evicted)) == (False, 1)


@pytest.mark.parametrize(("selected", "added"), [(True, 0), (False, 1)], ids=["selected", "free"])
def test_no_node_is_added_for_a_claim_that_has_chosen_its_node(cluster, selected, added):
    """While a volume is being provisioned for one node, its pod can run on no other."""
    (node,) = cluster.node_group("small", size=1, max=1, cpu=1).nodes
    # Nothing here provisions volumes, so the scheduler could not finish binding: the node never boots.
    group = cluster.node_group("a", faults={"boot_delay": "forever"})
    late = {"provisioner": DRIVER, "volumeBindingMode": "WaitForFirstConsumer"}
    cluster.create({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "late"}} | late)
    annotations = {"volume.kubernetes.io/selected-node": node.name} if selected else {}
    claim(cluster, "data", annotations=annotations, storageClassName="late")
    cluster.deployment("db", cpu=3, spec=mounting("data"))

    cluster.autoscaler().settle()

    assert group.added == added
