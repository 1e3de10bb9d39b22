import pytest

from ..sources import pull

pytestmark = pytest.mark.ca

PREFIX = "cluster-autoscaler.kubernetes.io/"
SAFE = PREFIX + "safe-to-evict"
SAFE_VOLUMES = PREFIX + "safe-to-evict-local-volumes"
SCRATCH = {"name": "scratch", "emptyDir": {}}
LOGS = {"name": "logs", "hostPath": {"path": "/var/log"}}


@pytest.mark.parametrize("kind", ["StatefulSet", "Job", "ReplicationController"])
def test_pods_of_known_controllers_are_evicted(cluster, node, scale_down, kind):
    """Besides a ReplicaSet's pods, those of Kubernetes' other controllers may be moved."""
    web = cluster.workload(kind, "web", cpu=1)

    scale_down().settle()

    assert (node.exists, len(web.evicted)) == (False, 1)


@pytest.mark.parametrize(
    ("kind", "annotations", "stays"),
    [
        pytest.param("Pod", {}, True, id="bare"),
        pytest.param("Pod", {SAFE: "true"}, False, id="bare-but-safe"),
        pytest.param("Deployment", {SAFE: "false"}, True, id="replicated-but-unsafe"),
    ],
)
def test_safe_to_evict(cluster, node, scale_down, kind, annotations, stays):
    """A pod without a controller holds its node, and the annotation overrules in both directions."""
    cluster.workload(kind, "web", annotations=annotations)

    scale_down().settle()

    assert node.exists == stays


@pytest.mark.needs("on-completion")
def test_a_pod_may_ask_to_finish_first(cluster, node, scale_down):
    """With safe-to-evict=on-completion the pod is never evicted, and the node goes when it is done."""
    job = cluster.workload("Job", "job", annotations={SAFE: "on-completion"})
    autoscaler = scale_down().settle()
    assert job.evicted == []

    job.finish()
    autoscaler.settle()

    assert not node.exists


def test_a_finished_pod_holds_no_node(cluster, node, scale_down):
    """A bare pod that has run to completion is no obstacle."""
    cluster.pod("job", spec={"restartPolicy": "Never"}).finish()

    scale_down().settle()

    assert not node.exists


def test_a_static_pod_holds_no_node(cluster, node, scale_down):
    """A static pod goes with its node, without an eviction."""
    static = cluster.pod("static", on=node, annotations={"kubernetes.io/config.mirror": "hash"})

    scale_down().settle()

    assert (node.exists, static.evicted) == (False, [])


@pytest.mark.parametrize(
    ("annotations", "flags", "stays"),
    [
        pytest.param({}, [], True, id="default"),
        pytest.param({}, ["--skip-nodes-with-custom-controller-pods=false"], False, id="flag-off"),
        pytest.param({PREFIX + "daemonset-pod": "true"}, [], False, id="declared-a-daemon"),
    ],
)
def test_a_custom_controllers_pod(cluster, node, scale_down, annotations, flags, stays):
    """A pod of an unknown kind of controller holds its node, unless the flag or the pod says otherwise."""
    owner = cluster.config_map("operator", {})
    reference = {"apiVersion": "v1", "kind": "ConfigMap", "name": "operator", "uid": owner["metadata"]["uid"]}
    pod = cluster.pod("web", annotations=annotations)
    cluster.patch(pod.object, {"metadata": {"ownerReferences": [reference | {"controller": True}]}})

    scale_down(*flags).settle()

    assert node.exists == stays


@pytest.mark.parametrize(
    ("volumes", "annotations", "flags", "stays"),
    [
        pytest.param([SCRATCH], {}, [], True, id="emptyDir"),
        pytest.param([LOGS], {}, [], True, id="hostPath"),
        pytest.param([{"name": "cache", "emptyDir": {"medium": "Memory"}}], {}, [], False, id="emptyDir-in-memory"),
        pytest.param([SCRATCH], {}, ["--skip-nodes-with-local-storage=false"], False, id="flag-off"),
        pytest.param([SCRATCH, LOGS], {SAFE_VOLUMES: "scratch,logs"}, [], False, id="all-declared-safe"),
        pytest.param([SCRATCH, LOGS], {SAFE_VOLUMES: "scratch"}, [], True, id="one-declared-safe"),
    ],
)
def test_local_storage(cluster, node, scale_down, volumes, annotations, flags, stays):
    """Data on the node's disk holds the node, unless all of it is declared expendable."""
    cluster.deployment("web", annotations=annotations, spec={"volumes": volumes})

    scale_down(*flags).settle()

    assert node.exists == stays


@pytest.mark.parametrize(
    ("budget", "flags", "stays"),
    [
        pytest.param(False, [], True, id="default"),
        pytest.param(True, [], False, id="with-budget"),
        pytest.param(False, ["--skip-nodes-with-system-pods=false"], False, id="flag-off"),
    ],
)
def test_system_pods(cluster, node, scale_down, budget, flags, stays):
    """A pod in kube-system holds its node, unless it has a disruption budget or the flag is off."""
    dns = cluster.deployment("dns", namespace="kube-system")
    if budget:
        cluster.disruption_budget(dns, maxUnavailable=1)

    scale_down(*flags).settle()

    assert node.exists == stays


@pytest.mark.parametrize(("age", "stays"), [("29m", True), ("31m", False)])
def test_system_pods_block_only_while_young(cluster, node, scale_down, age, stays):
    """A pod in kube-system stops holding its node once it is older than the timeout."""
    cluster.deployment("dns", namespace="kube-system").age(age)

    scale_down("--blocking-system-pod-distruption-timeout=30m").settle()

    assert node.exists == stays


@pytest.mark.parametrize(("replicas", "stays"), [(1, True), (2, False)])
def test_min_replica_count(cluster, node, scale_down, replicas, stays):
    """Pods of a ReplicaSet with fewer replicas than --min-replica-count hold their node."""
    cluster.deployment("web", replicas=replicas)

    scale_down("--min-replica-count=2").settle()

    assert node.exists == stays


def test_a_disruption_budget_forbids_and_then_allows(cluster, node, scale_down):
    """No eviction is even tried while the budget has no room, and the drain follows once it has."""
    web = cluster.deployment("web")
    budget = cluster.disruption_budget(web, minAvailable=1)
    autoscaler = scale_down().settle()
    assert (node.exists, web.refused_evictions) == (True, 0)

    cluster.patch(budget, {"spec": {"minAvailable": 0}})
    autoscaler.settle()

    assert not node.exists
    web.wait_running(1)


def test_a_budget_outranks_safe_to_evict(cluster, node, scale_down):
    """Even a pod that calls itself safe to evict is not removed against its budget."""
    web = cluster.deployment("web", annotations={SAFE: "true"})
    budget = cluster.disruption_budget(web, minAvailable=1)
    autoscaler = scale_down().loop(5)
    assert (node.exists, web.evicted, web.running) == (True, [], 1)

    cluster.patch(budget, {"spec": {"minAvailable": 0}})

    autoscaler.run_until(lambda: not node.exists, "the node to go", within="1m")


@pytest.mark.parametrize(
    "kind", [pytest.param("StatefulSet", marks=pull(8011)), pytest.param("DaemonSet", marks=pull(6412))]
)
def test_a_known_kind_of_another_api_group_holds_no_node(cluster, node, scale_down, kind):
    """Such a controller is not looked for among Kubernetes' own, and then taken to have gone."""
    reference = {"apiVersion": "apps.example.com/v1", "kind": kind, "name": "web", "uid": "1", "controller": True}
    cluster.patch(cluster.pod("web").object, {"metadata": {"ownerReferences": [reference]}})

    scale_down().settle()

    assert not node.exists


def test_a_pod_that_is_stuck_terminating_stops_holding_its_node(cluster, node, scale_down):
    """A pod without a controller holds its node while it terminates, but not for long past its grace period."""
    stuck = cluster.pod("stuck", lingers=True)
    cluster.patch(stuck.object, {"metadata": {"finalizers": ["example.com/stuck"]}})
    autoscaler = scale_down("--max-graceful-termination-sec=10").settle()
    assert node.exists

    stuck.delete()

    autoscaler.run_until(lambda: not node.exists, "the node to go", within="5m", every="2m")
