import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE
from scalecheck.scenario.vertical import resources, steady

pytestmark = [pytest.mark.ca, pytest.mark.vpa]

ONE_CORE = resources(1, "1Gi")
WHOLE_CPUS = {"vpa-post-processor.kubernetes.io/main_integerCPU": "true"}


def test_nodes_follow_a_pinned_pod_up_and_down(cluster, vpa):
    """Usage rises, the pod returns Guaranteed with whole CPUs and needs a new node; usage falls, and the node goes."""
    small = cluster.node_group("small", size=1, min=1, max=1, cpu=2)
    large = cluster.node_group("large", size=0, cpu=8)
    web = vpa.workload(requests=ONE_CORE, limits=ONE_CORE)
    web.autoscale(update={"minReplicas": 1}, annotations=WHOLE_CPUS, policy={"controlledResources": ["cpu"]})
    web.use(steady(cpu="3200m", during="2h"))
    recommender = vpa.recommender("--cpu-integer-post-processor-enabled").settle()
    vpa.admission()

    updater = vpa.updater().settle()
    (pod,) = web.replicas
    assert (pod.requests().cpu, pod.limits().cpu, pod.qos_class, web.pending) == (4000, 4000, "Guaranteed", 1)

    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE, "--scale-down-delay-after-add=0s").settle()
    assert web.node_names == [node.name for node in large.nodes]

    web.use(steady(cpu="300m", during="48h"))
    recommender.settle()
    updater.settle()
    autoscaler.settle()

    assert [pod.requests() for pod in web.replicas] == [ONE_CORE]
    assert (web.node_names, large.size) == ([small.nodes[0].name], 0)


def test_a_resize_that_the_node_cannot_hold_brings_a_larger_node(cluster, vpa):
    """An infeasible resize ends in eviction, and the larger replacement makes the Cluster Autoscaler add a node."""
    cluster.node_group("small", size=1, min=1, max=1, cpu=2)
    large = cluster.node_group("large", size=0, cpu=8)
    web = vpa.workload(requests=ONE_CORE)
    web.answer_resizes("infeasible")
    web.autoscale("InPlaceOrRecreate", update={"minReplicas": 1}).recommend(resources(6, "1Gi"))
    vpa.admission()
    vpa.updater().settle()

    cluster.autoscaler().settle()

    assert (large.added, web.running, web.replicas[0].requests().cpu) == (1, 1, 6000)
