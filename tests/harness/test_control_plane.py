import ssl
from datetime import UTC, datetime

import kubernetes
import pytest
import urllib3

from scalecheck.environment import invariants
from scalecheck.kube.api import ApiError
from scalecheck.model.component import AUTOSCALER
from scalecheck.model.errors import CaseError, InputError
from scalecheck.scenario import GroupOptions


def pool_for(endpoint, identity=None):
    context = ssl.create_default_context(cafile=endpoint.identity.authority)
    if identity:
        context.load_cert_chain(identity.certificate, identity.key)
    return urllib3.HTTPSConnectionPool(endpoint.host, endpoint.port, ssl_context=context, retries=False)


def test_a_user_without_our_credentials_is_refused(scalecheck_environment):
    access = scalecheck_environment.plane.access

    assert pool_for(access.api).request("GET", "/version").status == 401
    for identity in (None, access.api.identity):
        with pytest.raises((urllib3.exceptions.SSLError, urllib3.exceptions.ProtocolError)):
            pool_for(access.etcd, identity).request("GET", "/version")
    assert pool_for(access.etcd, access.etcd.identity).request("GET", "/version").status == 200


def test_cleaning_leaves_nothing_for_the_api_server_to_list(cluster, scalecheck_environment):
    cluster.load_shape("kops-calico")
    cluster.deployment("web", replicas=3, cpu=1, priority_class=cluster.priority_class(5))
    scalecheck_environment.kubelets.worker.close()

    scalecheck_environment.plane.clean()

    def names(path):
        return [item["metadata"]["name"] for item in scalecheck_environment.plane.api.request("GET", path)["items"]]

    assert names("/api/v1/nodes") == names("/apis/apps/v1/daemonsets") == names("/apis/apps/v1/replicasets") == []
    assert all(name.startswith("system-") for name in names("/apis/scheduling.k8s.io/v1/priorityclasses"))
    assert "cluster-autoscaler" in names("/api/v1/namespaces/kube-system/serviceaccounts")


def test_pending_pods_are_aged_past_the_autoscalers_fixed_waits(cluster):
    cluster.pod("aged")
    cluster.pod("fresh", keep_fresh=True)

    pods = kubernetes.client.CoreV1Api(cluster.client).list_namespaced_pod(cluster.namespace).items

    created = {pod.metadata.name: pod.metadata.creation_timestamp for pod in pods}
    assert (created["fresh"] - created["aged"]).total_seconds() > 30
    assert created["fresh"] <= datetime.now(UTC)


def test_a_label_that_kubernetes_would_refuse_is_an_input_error(cluster):
    with pytest.raises(InputError, match=r"node group a: .*metadata\.labels"):
        cluster.node_group("a", size=1, labels={"pool": "two words"})


def test_deleting_a_pod_instead_of_evicting_it_breaks_an_invariant(cluster, scalecheck_environment, monkeypatch):
    environment = scalecheck_environment
    path = environment.plane.api.path(cluster.pod("web").object)
    subject = {"Authorization": f"Bearer {environment.plane.token(AUTOSCALER.account)}"}

    assert pool_for(environment.plane.api.endpoint).request("DELETE", path, headers=subject).status == 403

    (fault,) = invariants.faults(environment)
    assert "tried to delete pod web instead of evicting it" in str(fault)
    monkeypatch.setattr(environment.audit, "requests", list)  # Or this test would fail by the same check.


def test_a_misspelt_field_in_a_manifest_is_not_dropped(cluster):
    with pytest.raises(ApiError, match="nodeSelecter"):
        cluster.pod("web", spec={"nodeSelecter": {"pool": "web"}})


def test_a_cluster_is_at_rest_only_once_pending_pods_have_met_the_new_nodes(cluster):
    """Without a node, the scheduler backs a pod off for a second or more."""
    group = cluster.node_group("a", cpu=4)
    web = cluster.deployment("web", replicas=5, cpu=3)

    group.resize(3)

    assert (web.running, web.pending) == (3, 2)
    verdicts = [each["message"] for pod in web.pods for each in pod["status"]["conditions"] if each.get("reason")]
    assert any(verdict.startswith("0/3 nodes are available: 3 Insufficient cpu") for verdict in verdicts)


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        (lambda cluster: cluster.node_group("a", cpus=4), r"Did you mean cpu\?.* memory, pods"),
        (lambda cluster: cluster.node_group("a", faults={"boot": "1s"}), "refuse_increase, stock"),
        (lambda cluster: cluster.node_group("a").fail(stok=1), r"Did you mean stock\?"),
        (lambda cluster: cluster.node_group("a").fail(shortage="none"), "stockout, quota"),
        (lambda cluster: cluster.deployment("web", selector={}), r"Did you mean node_selector\?"),
        (lambda cluster: cluster.workload("deployment", "web"), "DaemonSet, Deployment"),
        (lambda cluster: cluster.disruption_budget(cluster.pod("a"), min_available=1), "minAvailable, maxUnavailable"),
        (lambda _: GroupOptions(unneeded_time="1m"), "scale_down_unneeded_time"),
        (lambda cluster: cluster.autoscaler("--scale-down-uneeded-time=0s"), "mean --scale-down-unneeded-time"),
    ],
)
def test_a_wrong_argument_to_a_fixture_names_the_valid_ones(cluster, mistake, named):
    with pytest.raises((CaseError, ValueError), match=named):
        mistake(cluster)


def test_a_pending_pod_never_takes_the_room_of_pods_that_were_loaded_with_it(cluster):
    nodes = cluster.node_group("a", size=60, max=60, cpu=4).nodes

    crowd = cluster.crowd("web", on=nodes * 8, pending=20, cpu="500m")

    assert crowd.pending == 20
    assert not [entry for entry in cluster.story().entries if "probe" in entry.text]


def test_a_watch_that_names_no_version_starts_after_writes_of_another_kind(cluster):
    cluster.node_group("a", size=1)
    cluster.config_map("later", {})

    watch = kubernetes.watch.Watch().stream(kubernetes.client.CoreV1Api(cluster.client).list_node, timeout_seconds=60)

    assert next(watch)["type"] == "ADDED"
