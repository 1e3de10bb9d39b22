"""What Cluster API's templates, rather than annotations, say about the first node of an empty group."""

import pytest

from scalecheck.providers.clusterapi.provider import ClusterApi

from ..sources import pull

pytestmark = [pytest.mark.ca, pytest.mark.provider("clusterapi")]

CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/"
INFRASTRUCTURE = "infrastructure.cluster.x-k8s.io"
CURRENT_KIND, OLDER_KIND = "FakeMachineTemplate", "OlderMachineTemplate"
BY_GROUP = pytest.mark.needs("infrastructure-by-group")


@pytest.fixture
def start(cluster):
    """Starts an autoscaler beside an empty group that only its templates describe. Its nodes never boot."""

    def start(*, kind=CURRENT_KIND, status=None, labels=None, taints=(), annotations=None):
        cluster.node_group("busy", size=1, min=1, max=1, cpu=1)
        cluster.node_group("a", faults={"boot_delay": "forever"})
        head = {"apiVersion": f"{INFRASTRUCTURE}/v1beta1", "kind": kind}
        status = {"capacity": {"cpu": "4", "memory": "16Gi"}} | (status or {})
        cluster.create(head | {"metadata": {"name": "machine"}, "status": status})
        autoscaler = cluster.autoscaler()
        (deployment,) = (each for each in cluster.objects("MachineDeployment") if each["metadata"]["name"] == "a")
        own = {key: None for key in deployment["metadata"]["annotations"] if key.startswith(CAPACITY)}
        own |= {CAPACITY + key: value for key, value in (annotations or {}).items()}
        reference = {"kind": kind, "name": "machine"}
        machine = {"metadata": {"labels": labels}, "spec": {"infrastructureRef": reference, "taints": taints}}
        cluster.patch(deployment, {"metadata": {"annotations": own}, "spec": {"template": machine}})
        return autoscaler.settle()

    return start


@pull(8410, 9458)
@pytest.mark.parametrize(
    ("version", "kind"),
    [
        pytest.param("v1beta1", OLDER_KIND, id="by-version"),
        pytest.param("v1beta2", CURRENT_KIND, id="preferred-version", marks=BY_GROUP),
        pytest.param("v1beta2", OLDER_KIND, id="by-group", marks=BY_GROUP),
    ],
)
def test_the_infrastructure_template_gives_the_capacity(cluster, start, version, kind):
    """The template is found even if its kind lacks the preferred version of its API group."""
    cluster.provider(ClusterApi).pin_version(version)
    autoscaler = start(kind=kind)

    cluster.deployment("web", replicas=2, cpu=3)
    autoscaler.settle()

    assert cluster.groups["a"].increases == [2]


@BY_GROUP
def test_an_annotation_outranks_the_infrastructure_template(cluster, start):
    """The annotation gives the CPU and the template the memory, so two pods share the one new node."""
    autoscaler = start(annotations={"cpu": "8"})

    cluster.deployment("web", replicas=2, cpu=3, memory="6Gi")
    autoscaler.settle()

    assert cluster.groups["a"].increases == [1]


@BY_GROUP
@pytest.mark.parametrize(("wanted", "added"), [("linux", 1), ("windows", 0)])
def test_a_template_that_names_no_platform_is_taken_for_linux(cluster, start, wanted, added):
    """`status.nodeInfo` is optional, and without it the default operating system holds."""
    autoscaler = start()

    cluster.deployment("web", cpu=3, node_selector={"kubernetes.io/os": wanted})
    autoscaler.settle()

    assert cluster.groups["a"].added == added


@pytest.mark.needs("machine-architecture")
@pytest.mark.parametrize(("wanted", "added"), [("arm64", 1), ("amd64", 0)])
def test_the_infrastructure_template_gives_the_architecture(cluster, start, wanted, added):
    """A group of arm64 machines grows for a pod that needs those, and for no other."""
    autoscaler = start(status={"nodeInfo": {"architecture": "arm64", "operatingSystem": "linux"}})

    cluster.deployment("web", cpu=3, node_selector={"kubernetes.io/arch": wanted})
    autoscaler.settle()

    assert cluster.groups["a"].added == added


@pull(8713)
@pytest.mark.needs("machine-labels")
@pytest.mark.parametrize(("label", "added"), [("node.cluster.x-k8s.io/pool", 1), ("pool", 0)], ids=["copied", "kept"])
def test_the_machine_template_gives_the_labels_that_reach_the_node(cluster, start, label, added):
    """Cluster API copies a Machine's labels to its node only in a few domains."""
    autoscaler = start(labels={label: "batch"})

    cluster.deployment("web", cpu=3, node_selector={label: "batch"})
    autoscaler.settle()

    assert cluster.groups["a"].added == added


@pytest.mark.needs("machine-taints")
@pytest.mark.parametrize(("tolerates", "added"), [(["team=a:NoSchedule"], 1), ([], 0)], ids=["tolerated", "not"])
def test_the_machine_template_gives_the_taints(cluster, start, tolerates, added):
    """A group whose machines are tainted grows only for a pod that tolerates them."""
    autoscaler = start(taints=[{"key": "team", "value": "a", "effect": "NoSchedule", "propagation": "Always"}])

    cluster.deployment("web", cpu=3, tolerates=tolerates)
    autoscaler.settle()

    assert cluster.groups["a"].added == added
