import pytest

from scalecheck.scenario import SOFT_TAINT

pytestmark = [pytest.mark.ca, pytest.mark.source("https://github.com/kubernetes/kops/pull/8987")]


@pytest.fixture
def nodes_with(cluster, tmp_path):
    """Builds a shape with this `networking` and one group of nodes with 4 cores for pods, and returns the group."""

    def build(networking, size=0):
        shape = tmp_path / "shape.yaml"
        cpu = 4 if size else cluster.room(cpu=4)["cpu"]
        shape.write_text(
            f"version: 1\nnetworking: {{{networking}}}\nnodeGroups: [{{name: a, cpu: {cpu}, size: {size}}}]"
        )
        return cluster.load_shape(shape)["a"]

    return build


@pytest.mark.parametrize(
    ("networking", "cpu", "added"),
    [
        pytest.param("calico: {}", "3900m", 1, id="calico-default-fits"),
        pytest.param("calico: {}", "3901m", 0, id="calico-default-too-big"),
        pytest.param("calico: {cpuRequest: 90m}", "3910m", 1, id="calico-90m-fits"),
        pytest.param("calico: {cpuRequest: 90m}", "3911m", 0, id="calico-90m-too-big"),
        pytest.param("canal: {}", "3901m", 0, id="canal-default-too-big"),
        pytest.param("canal: {cpuRequest: 250m}", "3750m", 1, id="canal-250m-fits"),
        pytest.param("canal: {cpuRequest: 250m}", "3751m", 0, id="canal-250m-too-big"),
    ],
)
def test_the_request_decides_what_fits_on_a_new_node(cluster, nodes_with, networking, cpu, added):
    """A node is added only for a pod that fits beside calico-node, to the millicore."""
    group = nodes_with(networking)
    web = cluster.deployment("web", cpu=cpu)

    cluster.autoscaler().settle()

    assert group.added == added
    web.wait_running(added)


@pytest.mark.parametrize(("cni_cpu", "added"), [("100m", 1), ("101m", 3)])
def test_the_request_decides_how_many_nodes_are_needed(cluster, nodes_with, cni_cpu, added):
    """Pods of 1950m go two to a node beside 100m of calico-node, and one to a node beside 101m, in one scale-up."""
    group = nodes_with(f"calico: {{cpuRequest: {cni_cpu}}}", size=1)
    web = cluster.deployment("web", replicas=4, cpu="1950m")

    cluster.autoscaler().settle()

    assert group.increases == [added]
    web.wait_running()


@pytest.mark.parametrize(
    ("cni_cpu", "flags", "unneeded"),
    [
        pytest.param("99m", [], True, id="just-under-half"),
        pytest.param("101m", [], False, id="just-over-half"),
        pytest.param("101m", ["--ignore-daemonsets-utilization"], True, id="daemonsets-ignored"),
    ],
)
def test_the_request_counts_as_utilisation(cluster, nodes_with, cni_cpu, flags, unneeded):
    """Beside a pod of 1900m, calico-node's request tips a 4-core node over the threshold, unless it is ignored."""
    (node,) = nodes_with(f"calico: {{cpuRequest: {cni_cpu}}}", size=1).nodes
    cluster.node_group("spare", size=1, min=1)
    cluster.replica_set("web", on=[node], cpu="1900m")

    cluster.autoscaler(*flags).settle()

    assert node.has_taint(SOFT_TAINT) == unneeded
