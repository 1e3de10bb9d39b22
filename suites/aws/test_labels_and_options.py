import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

from ..sources import pull

pytestmark = [pytest.mark.ca, pytest.mark.provider("aws")]

OPTIONS = "k8s.io/cluster-autoscaler/node-template/autoscaling-options/"
NAMING_LABELS = [
    *("alpha.eksctl.io/instance-id", "alpha.eksctl.io/nodegroup-name", "eks.amazonaws.com/nodegroup"),
    *("k8s.amazonaws.com/eniConfig", "lifecycle", "topology.ebs.csi.aws.com/zone"),
]


@pytest.mark.parametrize(
    ("labels", "split"),
    [
        pytest.param(NAMING_LABELS, [3, 3], id="names"),
        pytest.param(["topology.k8s.aws/zone-id"], [3, 3], id="zone-id", marks=pull(8910)),
        pytest.param(["eks.amazonaws.com/capacityType"], [0, 6], id="capacity-type"),
    ],
)
def test_labels_of_aws_do_not_keep_groups_apart(cluster, labels, split):
    """Groups are balanced although they differ in the labels that name a group or a zone, but not in another."""
    groups = [cluster.node_group(name, size=1, labels=dict.fromkeys(labels, name)) for name in "ab"]
    cluster.deployment("web", replicas=8, cpu=3)

    cluster.autoscaler("--balance-similar-node-groups").settle()

    assert sorted(group.added for group in groups) == split


@pytest.mark.parametrize(
    "gpu", [pytest.param("nvidia-l4", marks=pull(7097)), pytest.param("nvidia-l40s", marks=pull(7181))]
)
def test_a_gpu_type_is_named_in_the_metrics(cluster, gpu):
    """A new node with this GPU is counted under the GPU's name."""
    cluster.node_group("a", gpus=1, labels={"k8s.amazonaws.com/accelerator": gpu})
    cluster.deployment("training", gpus=1)

    autoscaler = cluster.autoscaler().settle()

    assert autoscaler.metric("cluster_autoscaler_scaled_up_gpu_nodes_total", gpu_name=gpu) == 1


def test_an_option_tag_outranks_the_flag(cluster, aws):
    """Each tag holds for its own group, and a malformed one leaves the flag in force."""
    tags = {
        "patient": {"scaledownunneededtime": "1h"},
        "malformed": {"scaledownunneededtime": "soon"},
        "counts-daemons": {},
        "ignores-daemons": {"ignoredaemonsetsutilization": "true"},
    }
    groups = [cluster.node_group(name, size=1, labels={"daemons": str("daemons" in name)}) for name in tags]
    for group in groups:
        aws.tag(group, {OPTIONS + key: value for key, value in tags[group.name].items()})
    cluster.daemon_set("agent", cpu=3, node_selector={"daemons": "True"})

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert [group.name for group in groups if group.size] == ["patient", "counts-daemons"]
