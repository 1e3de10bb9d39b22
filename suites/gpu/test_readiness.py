import pytest

from ..sources import pull, report

pytestmark = [pytest.mark.ca, pull(2924)]

AWS = "k8s.amazonaws.com/accelerator"
GCE = "cloud.google.com/gke-accelerator"
AZURE = "kubernetes.azure.com/accelerator"
LATE_GPU = {"gpu_delay": "forever"}


@pytest.mark.parametrize("label", [AWS, GCE, AZURE], ids=["aws", "gce", "azure"])
def test_a_labelled_node_is_waited_for(cluster, label):
    """From zero, a node with the provider's GPU label causes no second scale-up while its GPU is late."""
    cluster.set_gpu_label(label)
    group = cluster.node_group("gpu", gpus=1, max=3, labels={label: "t4"}, faults=LATE_GPU)
    training = cluster.deployment("training", gpus=1)

    autoscaler = cluster.autoscaler().settle()
    assert (group.increases, training.pending) == ([1], 1)

    group.recover()
    autoscaler.settle()
    assert group.increases == [1]
    training.wait_running()


def test_a_labelled_node_is_waited_for_beside_a_busy_one(cluster):
    """The same holds when the template is a live node whose GPU is taken."""
    group = cluster.node_group("gpu", size=1, gpus=1, max=4, labels={AWS: "t4"}, faults=LATE_GPU)
    cluster.deployment("training", replicas=2, gpus=1)

    cluster.autoscaler().settle()

    assert group.increases == [1]


@report(1949)
@pytest.mark.parametrize("labels", [{}, {GCE: "t4"}], ids=["no-label", "another-providers-label"])
def test_an_unlabelled_node_causes_a_needless_scale_up(cluster, labels):
    """Without the provider's label the node looks ready and useless, so the group grows to its maximum."""
    cluster.set_gpu_label(AWS)
    group = cluster.node_group("gpu", gpus=1, max=3, labels=labels, faults=LATE_GPU)
    cluster.deployment("training", gpus=1)

    cluster.autoscaler().settle()

    assert group.increases == [1, 1, 1]


@pytest.mark.parametrize(("age", "increases"), [("14m", [1]), ("16m", [1, 1])], ids=["within-15m", "past-15m"])
def test_a_gpu_that_never_comes_is_given_up_on(cluster, age, increases):
    """Fifteen minutes after its creation a node without its GPU stops counting, and another is added."""
    group = cluster.node_group("gpu", gpus=1, max=3, labels={AWS: "t4"}, faults=LATE_GPU)
    cluster.deployment("training", gpus=1)
    autoscaler = cluster.autoscaler().settle()
    assert group.increases == [1]

    group.nodes[0].age(age)
    autoscaler.settle()

    assert group.increases == increases


def test_only_the_group_with_gpus_grows(cluster):
    """Three pods of one GPU each get two nodes of two GPUs, and no ordinary node."""
    groups = cluster.load_shape("gpu")
    training = cluster.deployment("training", replicas=3, gpus=1, tolerates=["nvidia.com/gpu:NoSchedule"])

    cluster.autoscaler().settle()

    assert (groups["gpu"].added, groups["general"].added) == (2, 0)
    training.wait_running()
