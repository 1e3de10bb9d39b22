import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

from ..sources import pull

pytestmark = pytest.mark.ca

METRIC = "cluster_autoscaler_"


def test_events_of_a_scale_up(cluster):
    """The pod learns which group grows for it, and the scale-up is recorded."""
    cluster.node_group("workers")
    web = cluster.deployment("web", cpu=3)

    cluster.autoscaler().wait_until(
        lambda: web.events("TriggeredScaleUp") and cluster.events("ScaledUpGroup"), "TriggeredScaleUp and ScaledUpGroup"
    )

    assert "workers" in web.events("TriggeredScaleUp")[0]["message"]


def test_a_pod_learns_why_no_node_comes(cluster):
    """A pod that fits no group gets NotTriggerScaleUp, which names the scarce resource."""
    cluster.node_group("a", size=1)
    giant = cluster.deployment("giant", cpu=64)

    cluster.autoscaler().wait_until(lambda: giant.events("NotTriggerScaleUp"), "NotTriggerScaleUp")

    assert "cpu" in giant.events("NotTriggerScaleUp")[0]["message"].lower()


def test_events_of_a_drain(cluster):
    """Both the drained node and its evicted pod get ScaleDown."""
    (node,) = cluster.node_group("a", size=1).nodes
    web = cluster.deployment("web")
    cluster.node_group("spare", size=1, min=1)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).wait_until(
        lambda: web.events("ScaleDown") and cluster.events("ScaleDown", on=node.name), "ScaleDown on the pod and node"
    )

    assert web.events("ScaleDown")[0]["type"] == "Normal"


def test_the_event_of_an_empty_nodes_removal(cluster):
    """ScaleDownEmpty names the node."""
    (node,) = cluster.node_group("a", size=1).nodes

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).wait_until(lambda: cluster.events("ScaleDownEmpty"), "ScaleDownEmpty")

    assert node.name in cluster.events("ScaleDownEmpty")[0]["message"]


def test_the_status_counts_nodes(cluster):
    """The status gives each group's bounds, target and nodes by readiness."""
    group = cluster.node_group("a", size=3, min=3, max=7)
    group.nodes[0].report("Ready", False)

    status = cluster.autoscaler().settle().status()

    (health,) = [each["health"] for each in status["nodeGroups"]]
    registered = health["nodeCounts"]["registered"]
    assert (status["autoscalerStatus"], status["clusterWide"]["health"]["status"]) == ("Running", "Healthy")
    assert (health["minSize"], health["cloudProviderTarget"], health["maxSize"]) == (3, 3, 7)
    assert (registered["total"], registered["ready"], registered["unready"]["total"]) == (3, 2, 1)


@pytest.mark.parametrize(
    ("faults", "state"),
    [({}, "NoActivity"), ({"boot_delay": "forever"}, "InProgress"), ({"refuse_increase": True}, "Backoff")],
    ids=["done", "booting", "refused"],
)
def test_the_status_follows_a_scale_up(cluster, faults, state):
    """A group's status tells a finished scale-up from a running and a failed one."""
    cluster.node_group("a", size=1, faults=faults)
    cluster.deployment("web", replicas=2, cpu=3)

    (group,) = cluster.autoscaler().settle().status()["nodeGroups"]

    assert group["scaleUp"]["status"] == state


def test_the_status_counts_candidates(cluster):
    """The status says how many nodes are waiting to be removed."""
    cluster.node_group("a", size=3)
    cluster.deployment("web", cpu=3)

    scale_down = cluster.autoscaler().settle().status()["clusterWide"]["scaleDown"]

    assert (scale_down["status"], scale_down["candidates"]) == ("CandidatesPresent", 2)


def test_the_status_reports_an_unhealthy_cluster(cluster):
    """With most nodes unready, the cluster's health is Unhealthy."""
    for node in cluster.node_group("a", size=5).nodes[:4]:
        node.report("Ready", False)

    assert cluster.autoscaler().settle().status()["clusterWide"]["health"]["status"] == "Unhealthy"


@pytest.mark.parametrize(
    ("flags", "places"),
    [
        pytest.param(["--namespace=default", "--status-config-map-name=ca-status"], ["default/ca-status"], id="moved"),
        pytest.param(["--write-status-configmap=false"], [], id="off"),
    ],
)
def test_where_the_status_goes(cluster, flags, places):
    """Flags move the status ConfigMap, or switch it off."""
    cluster.node_group("a", size=1)

    cluster.autoscaler(*flags).settle()

    written = [each["metadata"] for each in cluster.objects("ConfigMap") if "status" in each.get("data", {})]
    assert [f"{metadata['namespace']}/{metadata['name']}" for metadata in written] == places


def test_metrics_of_a_scale_up(cluster):
    """The metrics count added nodes, ready nodes and the pods that are still pending."""
    cluster.node_group("a", size=1, max=3)
    web = cluster.deployment("web", replicas=4, cpu=3)
    autoscaler = cluster.autoscaler().settle()
    web.wait_running(3)
    autoscaler.settle()

    assert autoscaler.metric(METRIC + "scaled_up_nodes_total") == 2
    assert autoscaler.metric(METRIC + "nodes_count", state="ready") == 3
    assert autoscaler.metric(METRIC + "unschedulable_pods_count") == 1


def test_metrics_of_a_scale_down(cluster):
    """The metrics count removed nodes by reason."""
    cluster.node_group("a", size=3, min=1)

    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert autoscaler.metric(METRIC + "scaled_down_nodes_total", reason="empty") == 2


def test_metrics_of_a_failure(cluster):
    """The metrics count failed scale-ups."""
    cluster.node_group("a", faults={"refuse_increase": True})
    cluster.deployment("web", cpu=3)

    assert cluster.autoscaler().settle().metric(METRIC + "failed_scale_ups_total") == 1


@pytest.mark.parametrize(("flags", "maximum"), [([], None), (["--emit-per-nodegroup-metrics"], 7)], ids=["off", "on"])
def test_metrics_per_group_are_opt_in(cluster, flags, maximum):
    """A group's bounds are exported only on request."""
    cluster.node_group("a", size=1, max=7)

    assert cluster.autoscaler(*flags).settle().metric(METRIC + "node_group_max_count") == maximum


@pull(7667)
@pytest.mark.needs("node-limit-events")
def test_events_of_a_cluster_at_its_node_limit(cluster):
    """The limit is recorded, and the pod that it keeps waiting gets NotTriggerScaleUp."""
    cluster.node_group("a", size=1)
    web = cluster.deployment("web", replicas=2, cpu=3)

    cluster.autoscaler("--max-nodes-total=1").wait_until(
        lambda: web.events("NotTriggerScaleUp") and cluster.events("MaxNodesTotalReached"), "both events"
    )

    assert "max total nodes" in web.events("NotTriggerScaleUp")[0]["message"].lower()


@pull(9346)
@pytest.mark.parametrize(("simulated", "cause"), [(False, "max node group size"), (True, "cpu")], ids=["off", "on"])
def test_a_full_group_can_be_judged_for_the_pods_event(cluster, simulated, cause):
    """A pod that would not fit a full group's nodes anyway is told so, if skipped groups are simulated."""
    cluster.node_group("a", size=1, max=1)
    giant = cluster.deployment("giant", cpu=64)

    cluster.autoscaler(f"--scaleup-simulation-for-skipped-node-groups-enabled={simulated}").wait_until(
        lambda: giant.events("NotTriggerScaleUp"), "NotTriggerScaleUp"
    )

    assert cause in giant.events("NotTriggerScaleUp")[0]["message"].lower()
