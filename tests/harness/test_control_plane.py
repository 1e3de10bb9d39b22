import ssl
from datetime import UTC, datetime

import kubernetes
import pytest
import urllib3

from scalecheck.environment import invariants
from scalecheck.kube.api import ApiError
from scalecheck.model.component import AUTOSCALER
from scalecheck.model.errors import InputError, SubjectError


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

    with pytest.raises(SubjectError, match="tried to delete pod web instead of evicting it"):
        invariants.check(environment)
    monkeypatch.setattr(environment.audit, "requests", list)  # Or this test would fail by the same check.


def test_a_misspelt_field_in_a_manifest_is_not_dropped(cluster):
    with pytest.raises(ApiError, match="nodeSelecter"):
        cluster.pod("web", spec={"nodeSelecter": {"pool": "web"}})
