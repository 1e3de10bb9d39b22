import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE, SOFT_TAINT, Devices, devices_of

from ..sources import pull

pytestmark = [pytest.mark.ca, pytest.mark.needs("dra")]


@pytest.mark.parametrize(
    ("taken", "cpu", "unneeded"), [(1, "3900m", True), (3, "100m", False)], ids=["few-devices", "many-devices"]
)
def test_a_node_with_devices_is_judged_by_them_alone(cluster, taken, cpu, unneeded):
    """The share of its devices that are allocated counts against the threshold, and its CPU does not."""
    (node,) = cluster.node_group("gpu", size=1, devices=[Devices(count=4)]).nodes
    cluster.deployment("training", cpu=cpu, spec=cluster.device_claim("gpu", devices_of(count=taken)))
    cluster.node_group("spare", size=1, min=1, devices=[Devices(count=4)])

    cluster.autoscaler().settle()

    assert node.has_taint(SOFT_TAINT) == unneeded


@pytest.mark.parametrize(("spare", "stays"), [(2, False), (1, True)], ids=["enough", "one-short"])
def test_a_node_goes_only_if_its_pods_find_devices_elsewhere(cluster, spare, stays):
    """Two pods need two free devices on the other node."""
    (node,) = cluster.node_group("gpu", size=1, devices=[Devices(count=8)]).nodes
    training = cluster.deployment("training", replicas=2, spec=cluster.device_claim("gpu"))
    cluster.node_group("spare", size=1, min=1, max=1, devices=[Devices(count=spare)])

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert node.exists == stays
    training.wait_running(2)


def test_one_free_device_is_not_promised_twice(cluster):
    """Of two nodes whose pods could each take the one device that is to spare, only one goes."""
    groups = []
    for name in "ab":
        groups.append(cluster.node_group(name, size=1, cpu=1, devices=[Devices(count=4)]))
        cluster.deployment(name, cpu=1, spec=cluster.device_claim(name))
    cluster.node_group("spare", size=1, min=1, max=1, devices=[Devices()])

    cluster.autoscaler(SCALE_DOWN_AT_ONCE, "--max-drain-parallelism=2").settle()

    assert (sorted(group.size for group in groups), sum(group.added for group in groups)) == ([0, 1], 0)


@pytest.mark.parametrize(("spare_nodes", "cpu", "stays"), [(1, 4, False), (2, 2, True)], ids=["one-node", "two-nodes"])
def test_pods_that_share_a_claim_move_together(cluster, spare_nodes, cpu, stays):
    """Room for each of two pods on another node is of no use if they share a device."""
    (node,) = cluster.node_group("gpu", size=1, devices=[Devices(count=4)]).nodes
    cluster.deployment("workers", replicas=2, cpu=2, spec=cluster.device_claim("gpu", shared=True))
    cluster.node_group("spare", size=spare_nodes, min=spare_nodes, cpu=cpu, devices=[Devices()])

    cluster.autoscaler().settle()

    assert node.has_taint(SOFT_TAINT) != stays


@pull(8063)
@pytest.mark.parametrize(("admin_access", "stays"), [(True, False), (False, True)], ids=["monitor", "user"])
def test_a_monitor_of_all_devices_does_not_use_them(cluster, admin_access, stays):
    """A DaemonSet with administrative access to a node's devices leaves that node idle."""
    (namespace,) = (each for each in cluster.objects("Namespace") if each["metadata"]["name"] == cluster.namespace)
    cluster.patch(namespace, {"metadata": {"labels": {"resource.kubernetes.io/admin-access": "true"}}})
    (node,) = cluster.node_group("gpu", size=1, devices=[Devices(count=2)]).nodes
    cluster.daemon_set("agent", spec=cluster.device_claim("all", devices_of(count="all", admin_access=admin_access)))

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert node.exists == stays
