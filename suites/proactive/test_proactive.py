"""Most pods here name a scheduler that does not run. They stand for the pods that a busy scheduler has not reached."""

import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

from ..sources import pull

pytestmark = pytest.mark.ca

PROACTIVE = "--enable-proactive-scaleup"
UNJUDGED = {"schedulerName": "busy"}


def counted(autoscaler, kind):
    return autoscaler.metric("cluster_autoscaler_unschedulable_pods_count", type=kind)


@pull(7145, 8576)
@pytest.mark.parametrize(
    ("kind", "fields", "nodes"),
    [
        pytest.param("Deployment", {}, 4, id="deployment"),
        pytest.param("StatefulSet", {}, 4, id="parallel-set"),
        pytest.param("StatefulSet", {"podManagementPolicy": "OrderedReady"}, 1, id="ordered-set"),
        pytest.param("Job", {}, 4, id="work-queue"),
        pytest.param("Job", {"completions": 9}, 4, id="nine-completions"),
        pytest.param("Job", {"completions": 2}, 2, id="two-completions"),
        pytest.param("Job", {"completions": 1}, 1, id="one-completion"),
    ],
)
def test_one_pod_speaks_for_its_siblings(cluster, kind, fields, nodes):
    """The first unschedulable pod brings nodes for as many pods as its controller will run at once."""
    group = cluster.node_group("a", cpu=4)
    cluster.workload(kind, "work", replicas=4, fields=fields, cpu=3, spec=UNJUDGED).mark_unschedulable()

    cluster.autoscaler(PROACTIVE).settle()

    assert group.increases == [nodes]


def test_without_the_flag_each_pod_speaks_for_itself(cluster):
    """By default only the pod that was found unschedulable gets a node."""
    group = cluster.node_group("a", cpu=4)
    cluster.deployment("web", replicas=4, cpu=3, spec=UNJUDGED).mark_unschedulable()

    cluster.autoscaler().settle()

    assert group.increases == [1]


@pull(7944)
@pytest.mark.needs("proactive-running-sample")
def test_no_pod_has_to_be_unschedulable_yet(cluster):
    """Nodes are added while one replica runs and the scheduler has not reached the others."""
    group = cluster.node_group("a", cpu=4, size=1)
    cluster.deployment("web", replicas=4, cpu=3, spec=UNJUDGED).bind(group.nodes[0])

    cluster.autoscaler(PROACTIVE).settle()

    assert group.increases == [3]


@pull(8580)
def test_gated_pods_get_no_nodes(cluster):
    """A replica that waits behind a scheduling gate gets its node only when the gate is lifted."""
    group = cluster.node_group("a", cpu=4, size=1)
    web = cluster.deployment("web", replicas=4, cpu=3, spec={"schedulingGates": [{"name": "example.com/queue"}]})
    web.ungate()
    autoscaler = cluster.autoscaler(PROACTIVE).settle()
    assert group.added == 0, "gated pods got nodes"

    web.ungate()
    autoscaler.settle()

    assert group.added == 1, "gated pods got nodes"


@pytest.mark.source("https://github.com/kubernetes-sigs/cluster-autoscaler/pull/71")
def test_replicas_that_a_quota_forbids_get_no_nodes(cluster):
    """Only the pods that a ResourceQuota lets in get nodes, however many more the Deployment wants."""
    group = cluster.node_group("a", cpu=4)
    cluster.capacity.resource_quota("team", {"pods": 2})
    web = cluster.deployment("web", replicas=5, cpu=3)

    cluster.autoscaler(PROACTIVE).settle()

    assert web.running == 2
    assert group.added == 2, "pods that cannot be created got nodes"


@pull(7335, 7338)
def test_the_limit_caps_each_scale_up(cluster):
    """Real and injected pods together stay within the limit, and the metric counts the injected and the skipped."""
    group = cluster.node_group("a", cpu=4)
    autoscaler = cluster.autoscaler(PROACTIVE, "--pod-injection-limit=4").settle()
    cluster.deployment("web", replicas=10, cpu=3, spec=UNJUDGED).mark_unschedulable()

    autoscaler.loop()
    assert (counted(autoscaler, "injected"), counted(autoscaler, "skipped_injection")) == (3, 6)

    autoscaler.settle()
    assert group.increases == [4, 4, 2]


def test_the_limit_never_drops_a_real_pod(cluster):
    """With more unschedulable pods than the limit, all of those are served and none is injected."""
    group = cluster.node_group("a", cpu=4)
    cluster.deployment("real", replicas=3, cpu=3)
    cluster.deployment("web", replicas=3, cpu=3, spec=UNJUDGED).mark_unschedulable()

    cluster.autoscaler(PROACTIVE, "--pod-injection-limit=2").settle()

    assert group.increases == [4, 2]


@pull(7145)
def test_a_controller_that_cannot_be_helped_is_backed_off(cluster):
    """When no group suits its injected pods, a controller gets no more of them for five minutes."""
    cluster.node_group("a", cpu=4, size=1, min=1)
    autoscaler = cluster.autoscaler(PROACTIVE).settle()
    cluster.deployment("giant", replicas=4, cpu=64, spec=UNJUDGED).mark_unschedulable()
    autoscaler.loop()
    assert counted(autoscaler, "injected") == 3

    cluster.advance("4m30s")
    autoscaler.loop()
    assert counted(autoscaler, "injected") == 0, "there is no backoff"

    cluster.advance("1m")
    autoscaler.loop()
    assert counted(autoscaler, "injected") == 3


@pull(7275)
def test_only_real_pods_get_events(cluster):
    """A real pod still hears whether it caused a scale-up, and no event is about an injected one."""
    cluster.node_group("a", cpu=4)
    web, giant = (
        cluster.deployment(name, replicas=3, cpu=cpu, spec=UNJUDGED) for name, cpu in [("web", 3), ("giant", 64)]
    )
    web.mark_unschedulable()
    giant.mark_unschedulable()

    autoscaler = cluster.autoscaler(PROACTIVE)
    autoscaler.wait_until(lambda: web.events("TriggeredScaleUp") and giant.events("NotTriggerScaleUp"), "both events")
    autoscaler.settle()

    events = cluster.events("TriggeredScaleUp") + cluster.events("NotTriggerScaleUp")
    assert len({event["involvedObject"]["name"] for event in events}) == 2


@pull(8273)
def test_a_drain_evicts_no_injected_pod(cluster):
    """A node on which missing replicas were simulated is drained of its real pods alone, and says so."""
    group = cluster.node_group("a", cpu=4, size=2)
    drained, kept = group.nodes
    kept.annotate({"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"})
    cluster.deployment("web", replicas=7, cpu="100m", spec=UNJUDGED).bind(kept)
    real = cluster.replica_set("real", on=[drained], cpu="100m")
    (name,) = (pod["metadata"]["name"] for pod in real.pods)

    def announcement():
        return "".join(event["message"] for event in cluster.events("ScaleDown") if name in event["message"])

    cluster.autoscaler(PROACTIVE, SCALE_DOWN_AT_ONCE).wait_until(announcement, "the drain to be announced").settle()

    assert (group.removed, set(cluster.asked_for("pods/eviction"))) == ([drained.name], {name})
    assert "web" not in announcement(), "injected pods are listed as evicted"
