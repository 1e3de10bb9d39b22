import pytest

from scalecheck.scenario import Devices, devices_of

from ..sources import pull, report

pytestmark = pytest.mark.ca
dra = pytest.mark.needs("dra")

GPU, NIC = "gpu.example.com", "nic.example.com"
SMALL = Devices(attributes={"model": "t4"}, versions={"driverVersion": "1.9.0"}, capacity={"memory": "16Gi"})
LARGE = Devices(attributes={"model": "a100"}, versions={"driverVersion": "1.10.0"}, capacity={"memory": "80Gi"})


@dra
def test_nodes_are_added_for_the_devices_that_pods_lack(cluster):
    """Of seven pods that claim a device each, two run on the one node, and the others get three nodes at once."""
    group, plain = cluster.node_group("gpu", size=1, devices=[Devices(count=2)]), cluster.node_group("plain", size=1)
    training = cluster.deployment("training", replicas=7, spec=cluster.device_claim("gpu"))

    cluster.autoscaler().settle()

    assert (group.increases, plain.increases) == ([3], [])
    training.wait_running()


@dra
@pytest.mark.parametrize(("count", "added"), [(2, 1), (3, 0)], ids=["as-many-as-a-node-has", "more"])
def test_no_node_is_added_for_more_devices_than_one_has(cluster, count, added):
    """A claim is served by one node, and a pod that no node could serve is told so."""
    group = cluster.node_group("gpu", size=1, devices=[Devices(count=2)])
    cluster.deployment("resident", spec=cluster.device_claim("one"))
    job = cluster.deployment("job", spec=cluster.device_claim("many", devices_of(count=count)))

    autoscaler = cluster.autoscaler().settle()

    assert group.added == added
    reason = "TriggeredScaleUp" if added else "NotTriggerScaleUp"
    autoscaler.wait_until(lambda: job.events(reason), f"the event {reason}")


@dra
@pytest.mark.parametrize(
    "where",
    [
        f'device.attributes["{GPU}"].model == "a100"',
        f'device.capacity["{GPU}"].memory.compareTo(quantity("40Gi")) >= 0',
        f'cel.bind(gpu, device.attributes["{GPU}"], gpu.driverVersion.isGreaterThan(semver("1.9.1")))',
    ],
    ids=["attribute", "capacity", "version"],
)
def test_the_group_grows_whose_devices_match(cluster, where):
    """A claim's selector decides between two groups whose devices are all taken, although the other wastes less."""
    small = cluster.node_group("small", size=1, devices=[SMALL])
    large = cluster.node_group("large", size=1, cpu=16, devices=[LARGE])
    cluster.deployment("resident", replicas=2, spec=cluster.device_claim("any"))
    job = cluster.deployment("job", cpu=1, spec=cluster.device_claim("large", devices_of(where=where)))

    cluster.autoscaler("--expander=least-waste").settle()

    assert (small.added, large.added) == (0, 1)
    job.wait_running()


@dra
@pytest.mark.parametrize(
    ("request_", "increases"), [(devices_of(count=2), [1]), (devices_of(count="all"), [3])], ids=["two", "all"]
)
def test_a_claim_for_all_devices_takes_a_whole_node(cluster, request_, increases):
    """Four pods on nodes of four devices need two nodes if each takes two, and four nodes if each takes all."""
    group = cluster.node_group("gpu", size=1, devices=[Devices(count=4)])
    training = cluster.deployment("training", replicas=4, spec=cluster.device_claim("gpu", request_))

    cluster.autoscaler().settle()

    assert group.increases == increases
    training.wait_running()


@dra
def test_a_second_choice_of_device_will_do(cluster):
    """A claim whose first choice no group has gets a node with its second."""
    group = cluster.node_group("small", size=1, devices=[SMALL])
    choices = [devices_of(where=f'device.attributes["{GPU}"].model == "{model}"') for model in ("a100", "t4")]
    training = cluster.deployment("training", replicas=2, spec=cluster.device_claim("gpu", choices))

    cluster.autoscaler().settle()

    assert group.increases == [1]
    training.wait_running()


@dra
@pytest.mark.parametrize(("matching", "increases"), [(None, [1]), ("example.com/numa", [3])], ids=["any", "aligned"])
def test_devices_that_must_match_are_counted_in_pairs(cluster, matching, increases):
    """Of a node's two GPUs and two network cards, only one of each lie on the same NUMA node."""
    sockets = [(GPU, 0), (GPU, 1), (NIC, 1), (NIC, 2)]
    devices = [Devices(driver=driver, attributes={"example.com/numa": numa}) for driver, numa in sockets]
    group = cluster.node_group("gpu", size=1, devices=devices)
    pair = cluster.device_claim("pair", devices_of(GPU), devices_of(cluster.device_class(NIC)), matching=matching)
    training = cluster.deployment("training", replicas=4, spec=pair)

    cluster.autoscaler().settle()

    assert group.increases == increases
    training.wait_running()


@dra
def test_pods_that_share_a_claim_get_one_node(cluster):
    """A shared claim ties its pods to one node, so the one for which that node has no room gets no other."""
    group = cluster.node_group("gpu", size=1, devices=[Devices()])
    cluster.deployment("resident", spec=cluster.device_claim("own"))
    workers = cluster.deployment("workers", replicas=4, cpu="1200m", spec=cluster.device_claim("gpu", shared=True))

    cluster.autoscaler().settle()

    assert group.increases == [1]
    workers.wait_running(3)


@dra
def test_a_daemons_device_is_not_counted_on(cluster):
    """If a DaemonSet claims one of each node's two devices, each pending pod needs a node of its own."""
    group = cluster.node_group("gpu", size=1, devices=[Devices(count=2)])
    cluster.daemon_set("agent", spec=cluster.device_claim("agent"))
    training = cluster.deployment("training", replicas=3, spec=cluster.device_claim("gpu"))
    group.fail(boot_delay="forever")

    cluster.autoscaler().settle()

    assert (group.increases, training.pending) == ([2], 2)


@dra
@pytest.mark.parametrize(("zone", "added"), [("west", 1), ("east", 0)])
def test_a_device_of_the_network_gets_a_node_that_reaches_it(cluster, zone, added):
    """A pool that belongs to no node is not multiplied by new ones, so only the pod that gets its device has a node."""
    term = {"matchExpressions": [{"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["west"]}]}
    pool = {"name": "rack", "generation": 1, "resourceSliceCount": 1}
    spec = {"driver": GPU, "pool": pool, "nodeSelector": {"nodeSelectorTerms": [term]}, "devices": [{"name": "one"}]}
    cluster.create(
        {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "rack"}, "spec": spec}
    )
    cluster.node_group("small", size=1, max=1, cpu=1)
    group = cluster.node_group("a", zone=zone)
    training = cluster.deployment("training", replicas=2, cpu=3, spec=cluster.device_claim("gpu"))

    cluster.autoscaler().settle()

    assert group.added == added
    training.wait_running(added)


@dra
def test_an_emptied_group_is_remembered_with_its_devices(cluster):
    """A group that has shrunk to zero grows again for a claim."""
    cluster.node_group("system", size=1, min=1)
    group = cluster.node_group("gpu", size=1, devices=[Devices(count=2)])
    autoscaler = cluster.autoscaler().settle()
    group.resize(0)

    training = cluster.deployment("training", replicas=3, spec=cluster.device_claim("gpu"))
    autoscaler.settle()

    assert group.increases == [2]
    training.wait_running()


@dra
@report(10199)
@pytest.mark.provider("clusterapi")
def test_an_empty_group_grows_for_the_devices_on_its_template(cluster):
    """Cluster API's annotations name the driver and the number of devices of a group that has never had a node."""
    cluster.node_group("system", size=1, min=1)
    group = cluster.node_group("gpu", devices=[Devices(count=2)])
    training = cluster.deployment("training", replicas=3, spec=cluster.device_claim("gpu"))

    cluster.autoscaler().settle()

    assert group.increases == [2]
    training.wait_running()


@pull(8598)
def test_a_pod_with_a_claim_does_not_stop_other_scale_ups(cluster):
    """Whether or not a release simulates devices, it survives a pending pod that has a claim."""
    cluster.node_group("gpu", size=1, max=1, cpu=1, devices=[Devices()])
    cluster.deployment("training", replicas=2, spec=cluster.device_claim("gpu"))
    group = cluster.node_group("a")
    web = cluster.deployment("web", cpu=3)

    cluster.autoscaler().settle()

    assert group.increases == [1]
    web.wait_running()
