import pytest

from scalecheck.scenario.vertical import resources

pytestmark = pytest.mark.vpa

SMALL, LARGE = resources("100m", "100Mi"), resources("200m", "200Mi")
KINDS = ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "Job", "CronJob"]


@pytest.mark.parametrize(
    ("mode", "evicts"),
    [("Off", False), ("Initial", False), ("Auto", True), (None, True)],
    ids=["Off", "Initial", "Auto", "unset"],
)
def test_only_some_modes_evict(vpa, mode, evicts):
    """Auto and no mode at all act as Recreate; Off and Initial never touch a running pod."""
    web = vpa.workload(replicas=2, requests=SMALL)
    web.autoscale(mode).recommend(LARGE)

    vpa.updater().settle()

    assert bool(web.evicted) == evicts


@pytest.mark.parametrize("kind", [*KINDS, "DaemonSet"])
def test_replicas_of_every_kind_are_evicted(cluster, vpa, kind):
    """In mode Recreate a pod that is far from its recommendation is evicted, whatever controls it."""
    cluster.node_group("pair", size=2)
    # A DaemonSet ignores cordons, so its pod would come straight back.
    web = vpa.workload(kind=kind, replicas=2, requests=SMALL, lingers=kind == "DaemonSet")
    web.autoscale().recommend(LARGE)

    vpa.updater().settle()

    assert web.evicted


@pytest.mark.parametrize("kind", KINDS)
def test_a_lone_pod_is_spared_unless_its_vpa_allows_it(vpa, kind):
    """A controller needs two live pods before one is evicted, or as many as `minReplicas` says."""
    spared, allowed = (vpa.workload(name, kind=kind, requests=SMALL) for name in ("spared", "allowed"))
    spared.autoscale().recommend(LARGE)
    allowed.autoscale(update={"minReplicas": 1}).recommend(LARGE)

    vpa.updater().settle()

    assert (len(spared.evicted), len(allowed.evicted)) == (0, 1)


def test_a_pod_without_a_controller_is_spared(vpa):
    """A bare pod would not come back, so it stays even if a VPA's selector matches it."""
    web = vpa.workload(replicas=2, requests=SMALL)
    bare = vpa.workload("bare", kind="Pod", requests=SMALL, labels=web.selector)
    web.autoscale(update={"minReplicas": 1}).recommend(LARGE)

    vpa.updater().settle()

    assert web.evicted
    assert bare.name in [pod.name for pod in web.replicas]


def test_the_oldest_vpa_rules(vpa):
    """Of two VPAs on one controller, the updater follows the older, as admission does."""
    web = vpa.workload(replicas=2, requests=SMALL)
    web.autoscale(name="a-newer").recommend(LARGE)
    older = web.autoscale(name="z-older").recommend(SMALL)
    older.age("1m")
    updater = vpa.updater().settle()
    assert not web.evicted

    older.delete()
    updater.settle()

    assert web.evicted


def test_switching_a_vpa_on_starts_evictions(vpa):
    """A running updater follows a change of mode."""
    web = vpa.workload(replicas=2, requests=SMALL)
    advice = web.autoscale("Off").recommend(LARGE)
    updater = vpa.updater().settle()

    advice.set_mode("Recreate")
    updater.settle()

    assert web.evicted


@pytest.mark.parametrize(
    ("flag", "evicted"), [("vpa-object-namespace", [False, True]), ("ignored-vpa-object-namespaces", [True, False])]
)
def test_namespaces_can_be_chosen_or_ignored(vpa, flag, evicted):
    """An updater can be held to one namespace, or kept out of some."""
    other = vpa.other_namespace()
    workloads = vpa.workload(replicas=2, requests=SMALL), vpa.workload(replicas=2, requests=SMALL, namespace=other)
    for web in workloads:
        web.autoscale().recommend(LARGE)

    vpa.updater(f"--{flag}={other}").settle()

    assert [bool(web.evicted) for web in workloads] == evicted


def test_an_eviction_is_announced_on_the_pod(vpa):
    """The evicted pod gets an EvictedByVPA event."""
    web = vpa.workload(replicas=2, requests=SMALL)
    web.autoscale().recommend(LARGE)

    updater = vpa.updater().wait_until(lambda: web.events("EvictedByVPA"), "an event on the pod")

    updater.settle()
    assert {event["involvedObject"]["name"] for event in web.events("EvictedByVPA")} <= set(web.evicted)
