"""Which pending pods count, and when."""

import pytest

from ..sources import pull

pytestmark = pytest.mark.ca


@pull(8314)
@pytest.mark.parametrize(("priority", "added"), [(-11, 0), (-10, 1)], ids=["below", "at-the-cutoff"])
def test_a_pod_that_never_preempts_can_be_expendable(cluster, priority, added):
    """Only its priority decides."""
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3, priority_class=cluster.priority_class(priority, preempts=False))

    cluster.autoscaler().settle()

    assert group.added == added


@pull(8097)
def test_a_pod_that_names_its_node_adds_no_other(cluster):
    """No new node can have that name, so only the other pod gets one."""
    group = cluster.node_group("a", size=1)
    cluster.pod("holder", cpu=3)
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [group.nodes[0].name]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    cluster.deployment("pinned", cpu=3, spec={"affinity": affinity})
    cluster.deployment("web", cpu=3)

    cluster.autoscaler().settle()

    assert group.increases == [1]


@pull(8869)
@pytest.mark.parametrize(("allowed", "added"), [("batch", 0), ("batch,default-scheduler", 1)], ids=["other", "listed"])
def test_only_the_pods_of_allowed_schedulers_count(cluster, allowed, added):
    """With --allowed-scheduler-names, a pod that another scheduler found unschedulable adds no node."""
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3)

    cluster.autoscaler(f"--allowed-scheduler-names={allowed}").settle()

    assert group.added == added


@pull(8869)
def test_a_bypassed_scheduler_must_be_allowed(cluster):
    """Otherwise the program ends with a failure that names the flag."""
    autoscaler = cluster.autoscaler("--allowed-scheduler-names=default-scheduler", "--bypassed-scheduler-names=batch")

    assert autoscaler.refuses_to_start()
    assert "allowed-scheduler-names" in autoscaler.log


@pull(9296)
@pytest.mark.parametrize(
    ("prefix", "increases"), [("example.com/", [1]), ("example.org/", [1, 1])], ids=["its", "other"]
)
def test_a_start_up_taint_can_be_named_by_its_prefix(cluster, prefix, increases):
    """The pod waits for a new node whose taint begins with --startup-taint-prefix, and gets no second one."""
    group = cluster.node_group("a", max=2, faults={"startup_taints": ["example.com/installing:NoSchedule"]})
    cluster.deployment("web", cpu=3)

    cluster.autoscaler(f"--startup-taint-prefix={prefix}").settle()

    assert group.increases == increases


def test_a_cluster_without_nodes_can_be_left_alone(cluster):
    """With --scale-up-from-zero=false, pods get nodes only once some node is ready."""
    if cluster.objects("Node"):
        pytest.skip("this cluster has a real node")
    group = cluster.node_group("a")
    cluster.deployment("web", cpu=3)
    # Such a loop ends before it calls the provider, so the harness cannot count it.
    autoscaler = cluster.autoscaler("--scale-up-from-zero=false", default_interval=True)
    autoscaler.run_until(lambda: cluster.events("ClusterUnhealthy"), "the event ClusterUnhealthy", within="5m")
    autoscaler.run_for("20s")
    assert group.calls == []

    cluster.node_group("small", size=1, max=1, cpu=1)

    autoscaler.run_until(lambda: group.added, "a scale-up", within="1m")
