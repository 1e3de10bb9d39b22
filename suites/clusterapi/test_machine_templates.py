"""What Cluster API's templates, rather than annotations, say about the first node of an empty group."""

import pytest

pytestmark = [pytest.mark.ca, pytest.mark.provider("clusterapi")]

CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/"
INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io"
BY_VERSION = {"apiVersion": f"{INFRASTRUCTURE}/v1beta1"}


@pytest.fixture
def start(cluster):
    """Starts an autoscaler beside an empty group that only its templates describe. Its nodes never boot."""

    def start(*, reference=BY_VERSION, status=None, labels=None, taints=()):
        cluster.node_group("busy", size=1, min=1, max=1, cpu=1)
        cluster.node_group("a", faults={"boot_delay": "forever"})
        named = {"kind": "FakeMachineTemplate", "name": "machine"}
        status = {"capacity": {"cpu": "4", "memory": "16Gi"}} | (status or {})
        cluster.create(BY_VERSION | {"kind": named["kind"], "metadata": {"name": named["name"]}, "status": status})
        autoscaler = cluster.autoscaler()
        (deployment,) = (each for each in cluster.objects("MachineDeployment") if each["metadata"]["name"] == "a")
        annotations = {key: None for key in deployment["metadata"]["annotations"] if key.startswith(CAPACITY)}
        machine = {"metadata": {"labels": labels}, "spec": {"infrastructureRef": reference | named, "taints": taints}}
        cluster.patch(deployment, {"metadata": {"annotations": annotations}, "spec": {"template": machine}})
        return autoscaler.settle()

    return start


@pytest.mark.parametrize("reference", [BY_VERSION, {"apiGroup": INFRASTRUCTURE}], ids=["by-version", "by-group"])
def test_the_infrastructure_template_gives_the_capacity(cluster, start, reference):
    """The template is found even if its kind lacks the preferred version of its API group."""
    autoscaler = start(reference=reference)

    cluster.deployment("web", replicas=2, cpu=3)
    autoscaler.settle()

    assert cluster.groups["a"].increases == [2]


@pytest.mark.parametrize(("wanted", "added"), [("arm64", 1), ("amd64", 0)])
def test_the_infrastructure_template_gives_the_architecture(cluster, start, wanted, added):
    """A group of arm64 machines grows for a pod that needs those, and for no other."""
    autoscaler = start(status={"nodeInfo": {"architecture": "arm64", "operatingSystem": "linux"}})

    cluster.deployment("web", cpu=3, node_selector={"kubernetes.io/arch": wanted})
    autoscaler.settle()

    assert cluster.groups["a"].added == added


@pytest.mark.parametrize(("label", "added"), [("node.cluster.x-k8s.io/pool", 1), ("pool", 0)], ids=["copied", "kept"])
def test_the_machine_template_gives_the_labels_that_reach_the_node(cluster, start, label, added):
    """Cluster API copies a Machine's labels to its node only in a few domains."""
    autoscaler = start(labels={label: "batch"})

    cluster.deployment("web", cpu=3, node_selector={label: "batch"})
    autoscaler.settle()

    assert cluster.groups["a"].added == added


@pytest.mark.parametrize(("tolerates", "added"), [(["team=a:NoSchedule"], 1), ([], 0)], ids=["tolerated", "not"])
def test_the_machine_template_gives_the_taints(cluster, start, tolerates, added):
    """A group whose machines are tainted grows only for a pod that tolerates them."""
    autoscaler = start(taints=[{"key": "team", "value": "a", "effect": "NoSchedule", "propagation": "Always"}])

    cluster.deployment("web", cpu=3, tolerates=tolerates)
    autoscaler.settle()

    assert cluster.groups["a"].added == added
