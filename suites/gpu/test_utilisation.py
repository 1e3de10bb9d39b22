import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE, SOFT_TAINT

from ..sources import pull

pytestmark = pytest.mark.ca

GPU_NODE = {"cpu": 4, "gpus": 8, "labels": {"k8s.amazonaws.com/accelerator": "t4"}}


@pytest.mark.parametrize(
    ("requests", "flags", "unneeded"),
    [
        pytest.param({"gpus": 3, "cpu": "3900m"}, [], True, id="few-gpus-much-cpu"),
        pytest.param({"gpus": 5, "cpu": "100m"}, [], False, id="many-gpus-little-cpu"),
        pytest.param({"gpus": 5}, ["--scale-down-gpu-utilization-threshold=0.7"], True, id="own-threshold"),
        pytest.param({"gpus": 5}, ["--scale-down-utilization-threshold=0.7"], False, id="general-threshold"),
    ],
)
def test_a_gpu_node_is_judged_by_its_gpus_alone(cluster, requests, flags, unneeded):
    """Only the share of GPUs requested counts, against the GPU threshold."""
    (node,) = cluster.node_group("gpu", size=1, **GPU_NODE).nodes
    cluster.node_group("spare", size=1, min=1, **GPU_NODE)
    cluster.replica_set("training", on=[node], **requests)

    cluster.autoscaler(*flags).settle()

    assert node.has_taint(SOFT_TAINT) == unneeded


@pull(8412)
def test_an_idle_gpu_node_is_removed(cluster):
    """When its job ends, a GPU group shrinks to zero."""
    group = cluster.node_group("gpu", size=1, **GPU_NODE)
    training = cluster.deployment("training", gpus=8)
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()
    assert group.size == 1

    training.scale(0)
    autoscaler.settle()

    assert group.size == 0
