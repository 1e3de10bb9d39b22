import pytest

from scalecheck.scenario import Devices

from ..sources import pull

pytestmark = [pytest.mark.ca, pytest.mark.needs("dra")]

MISMATCHES = "cluster_autoscaler_dra_node_template_resources_mismatch"
# The machine boots after a provider's cache has expired, as a real one does. Until then its group is not known.
LATE_DRIVER = {"boot_delay": "90s", "driver_delay": "forever"}


@pull(8109, 8911)
@pytest.mark.parametrize("slices", [1, 2], ids=["whole", "split"])
def test_a_node_whose_devices_are_late_is_waited_for(cluster, slices):
    """A new node that is Ready before its driver has published anything causes no second scale-up."""
    devices = [Devices(count=2, slices=slices)]
    group = cluster.node_group("gpu", size=1, max=4, devices=devices, faults=LATE_DRIVER)
    training = cluster.deployment("training", replicas=4, spec=cluster.device_claim("gpu"))

    autoscaler = cluster.autoscaler().settle().run_for("2m", every="70s").settle()
    assert (group.increases, training.pending) == ([1], 2)

    group.recover()
    autoscaler.settle()
    assert group.increases == [1]
    training.wait_running()


def test_devices_that_never_come_are_given_up_on(cluster):
    """Fifteen minutes after its creation a node without its devices stops counting, and another is added."""
    group = cluster.node_group("gpu", size=1, max=4, devices=[Devices()], faults=LATE_DRIVER)
    cluster.deployment("training", replicas=2, spec=cluster.device_claim("gpu"))
    autoscaler = cluster.autoscaler().settle().run_for("2m", every="70s").settle()
    assert group.increases == [1]

    group.nodes[1].age("16m")
    autoscaler.settle()

    assert group.increases == [1, 1]


@pull(9245)
@pytest.mark.provider("clusterapi")
def test_a_node_whose_pool_is_split_is_ready(cluster):
    """The template has one slice and the node two. That node is ready, so it is copied for a pod that has no device."""
    group = cluster.node_group("gpu", size=1, devices=[Devices(count=2, slices=2)])
    cluster.deployment("training", replicas=3, spec=cluster.device_claim("gpu"))

    autoscaler = cluster.autoscaler().settle()

    nodes = autoscaler.status()["clusterWide"]["health"]["nodeCounts"]["registered"]
    assert (nodes["ready"], group.increases) == (2, [1])


@pull(9352)
@pytest.mark.needs("dra-mismatch-metric")
@pytest.mark.parametrize(
    ("change", "kind"),
    [
        pytest.param({"devices": [{"name": "gpu-0"}]}, "mismatch", id="fewer-devices"),
        pytest.param(
            {"devices": [{"name": f"gpu-{n}", "attributes": {"ecc": {"bool": True}}} for n in range(2)]},
            "mismatch",
            id="other-attributes",
        ),
        pytest.param(None, "extra", id="another-pool"),
    ],
)
def test_a_node_that_departs_from_its_template_is_counted(cluster, change, kind):
    """A metric tells the operator of a new node whose pools are not those that were simulated."""
    group = cluster.node_group("gpu", size=1, devices=[Devices(count=2)])
    group.resize(2)
    autoscaler = cluster.autoscaler().settle()
    assert not autoscaler.metric(MISMATCHES)

    (found,) = (each for each in cluster.objects("ResourceSlice") if each["spec"]["nodeName"] == group.nodes[1].name)
    if change:
        cluster.patch(found, {"spec": change})
    else:
        pool = found["spec"]["pool"] | {"name": "another"}
        cluster.create(found | {"metadata": {"name": "another"}, "spec": found["spec"] | {"pool": pool}})
    autoscaler.settle()

    assert autoscaler.metric(MISMATCHES) == autoscaler.metric(MISMATCHES, mismatch_type=kind) == 1
