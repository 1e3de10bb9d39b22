import pytest

from scalecheck.scenario import DELETION_TAINT, SCALE_DOWN_AT_ONCE

from ..sources import pull

pytestmark = pytest.mark.ca

EVICT_DAEMON = "cluster-autoscaler.kubernetes.io/enable-ds-eviction"
DELAY = "delay-deletion.cluster-autoscaler.kubernetes.io/backup"


def test_the_machine_outlives_its_pods(cluster, scale_down):
    """The node is tainted before its pod is evicted, and deleted only once the pod has ended."""
    group = cluster.node_group("a", size=1)
    web = cluster.deployment("web", lingers=True)
    autoscaler = scale_down().wait_until(lambda: web.terminating, "an eviction").loop(3)
    assert (group.nodes[0].has_taint(DELETION_TAINT), group.calls) == (True, [])

    web.release()
    autoscaler.settle()

    assert group.size == 0


def test_pods_under_one_budget_leave_one_at_a_time(cluster, node, scale_down):
    """A node with two replicas, of which one may be missing, is still drained."""
    web = cluster.deployment("web", replicas=2)
    cluster.disruption_budget(web, maxUnavailable=1)

    scale_down().run_until(lambda: not node.exists, "the node to go", within="90s", every="5s")

    assert len(web.evicted) == 2
    web.wait_running(2)


def test_a_drain_that_cannot_evict_gives_the_node_back(cluster, node, scale_down):
    """If the API keeps refusing an eviction, the drain is abandoned and the pod is not deleted by other means."""
    web = cluster.deployment("web")
    # Each budget allows the disruption, but the API refuses to evict a pod that is under two.
    first = cluster.disruption_budget(web, maxUnavailable=1)
    cluster.create(first | {"metadata": {"name": "second"}})

    scale_down("--max-pod-eviction-time=30s").run_until(
        lambda: cluster.events("ScaleDownFailed", on=node.name), "the drain to fail", within="80s", every="20s"
    )

    assert web.node_names == [node.name]


@pytest.mark.parametrize(("wanted", "granted"), [(20, 20), (90, 60)], ids=["shorter", "longer"])
def test_the_grace_period_is_capped(cluster, node, scale_down, wanted, granted):
    """An evicted pod gets its own grace period, up to --max-graceful-termination-sec."""
    web = cluster.deployment("web", lingers=True, spec={"terminationGracePeriodSeconds": wanted})

    scale_down("--max-graceful-termination-sec=60").wait_until(lambda: web.terminating, "an eviction")

    assert web.terminating[0]["metadata"]["deletionGracePeriodSeconds"] == granted


@pytest.mark.parametrize(
    ("flags", "at_once"),
    [
        pytest.param([], 1, id="default"),
        pytest.param(["--max-drain-parallelism=2"], 2, id="raised"),
        pytest.param(["--max-drain-parallelism=3", "--max-scale-down-parallelism=2"], 2, id="overall-limit"),
    ],
)
def test_drain_parallelism(cluster, scale_down, flags, at_once):
    """No more nodes are drained at once than either parallelism limit allows."""
    cluster.node_group("a", size=3, pods=1)
    web = cluster.deployment("web", replicas=3, lingers=True)

    autoscaler = scale_down(*flags).wait_until(lambda: web.terminating, "an eviction").loop(4)

    assert len(autoscaler.nodes_being_removed) == at_once


@pytest.mark.parametrize(
    ("occupied", "flags", "annotation", "evicted"),
    [
        pytest.param(True, [], None, True, id="occupied"),
        pytest.param(True, ["--daemonset-eviction-for-occupied-nodes=false"], None, False, id="occupied-flag-off"),
        pytest.param(True, [], "false", False, id="occupied-opted-out"),
        pytest.param(False, [], None, False, id="empty"),
        pytest.param(False, ["--daemonset-eviction-for-empty-nodes"], None, True, id="empty-flag-on"),
        pytest.param(False, [], "true", True, id="empty-opted-in"),
    ],
)
def test_daemon_eviction(cluster, node, scale_down, occupied, flags, annotation, evicted):
    """Daemons are evicted from occupied nodes and not from empty ones, unless a flag or the pod says otherwise."""
    agent = cluster.daemon_set("agent", annotations={EVICT_DAEMON: annotation} if annotation else {})
    if occupied:
        cluster.deployment("web")

    scale_down(*flags).settle()

    assert (node.exists, bool(agent.evicted)) == (False, evicted)


@pytest.mark.parametrize("cordon", [True, False])
def test_cordoning(cluster, scale_down, cordon):
    """A node on its way out is cordoned as well as tainted if --cordon-node-before-terminating says so."""
    (node,) = cluster.node_group("a", size=1, faults={"delete_delay": "forever"}).nodes

    scale_down(f"--cordon-node-before-terminating={str(cordon).lower()}").settle()

    assert (node.has_taint(DELETION_TAINT), node.is_cordoned) == (True, cordon)


def test_an_annotation_delays_deletion(node, scale_down):
    """A node with a delay-deletion annotation is deleted only once that is taken off."""
    node.annotate({DELAY: "running"})
    autoscaler = scale_down().wait_until(lambda: node.has_taint(DELETION_TAINT), "the deletion taint").loop(4)
    assert node.exists

    node.annotate({DELAY: None})
    autoscaler.settle()

    assert not node.exists


def test_the_delay_has_a_limit(node, scale_down):
    """After --node-deletion-delay-timeout the node goes despite the annotation."""
    node.annotate({DELAY: "stuck"})

    scale_down("--node-deletion-delay-timeout=30s").run_until(
        lambda: not node.exists, "the node to go", within="80s", every="20s"
    )


def test_a_node_on_its_way_out_is_no_capacity(cluster):
    """A pod that arrives while the only free node is being deleted gets a new node."""
    leaving = cluster.node_group("leaving", size=1, max=1, faults={"delete_delay": "forever"})
    other = cluster.node_group("other")
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()
    assert leaving.deletions_in_flight == 1

    web = cluster.deployment("web", cpu=3)
    autoscaler.settle()

    assert other.added == 1
    web.wait_running()


@pull(6725)
def test_a_terminating_pod_of_a_drained_node_needs_no_room(cluster):
    """Its replacement has found a place, so no node is added until a further replica comes."""
    leaving = cluster.node_group("a", size=1, max=1, cpu=8)
    spare = cluster.node_group("spare", size=1, min=1, cpu=4, labels={"pool": "web"})
    # The selector keeps it off the node that releases before 1.36 expect in place of the one that leaves.
    web = cluster.replica_set("web", on=leaving.nodes, cpu=3, node_selector={"pool": "web"}, lingers=True)

    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).wait_until(lambda: web.terminating, "an eviction").loop(4)
    assert (spare.added, web.running) == (0, 1)

    web.scale(2)
    autoscaler.loop(4)
    assert spare.added == 1


@pytest.mark.parametrize(
    ("annotations", "options"),
    [({}, {}), ({"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}, {"cpu": 3})],
    ids=["blocking", "evictable"],
)
def test_a_pod_that_lands_on_a_tainted_empty_node_saves_it(cluster, node, scale_down, annotations, options):
    """A pod that the scheduler bound just before it heard of the taint is not taken down with the machine."""
    autoscaler = scale_down("--node-delete-delay-after-taint=1m", "--max-bulk-soft-taint-count=0")
    autoscaler.wait_until(lambda: node.has_taint(DELETION_TAINT), "the deletion taint")
    late = cluster.pod("late", on=node, annotations=annotations, **options)

    autoscaler.run_until(
        lambda: not node.has_taint(DELETION_TAINT), "the taint to be taken off", within="2m", every="40s"
    )

    assert (late.node_names, node.is_cordoned) == ([node.name], False)
