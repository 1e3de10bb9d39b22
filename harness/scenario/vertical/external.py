"""Offers a case's usage to the recommender through the external metrics API."""

from ...environment.case import CaseEnvironment
from ...kube.api import ApiError
from ...kube.objects import name_of
from ...metrics.external import EXTERNAL_GROUP
from ...metrics.server import VERSION, MetricsServer
from ...model.component import RECOMMENDER
from ...model.errors import HarnessError

_RBAC = "rbac.authorization.k8s.io"


def open_external_api(environment: CaseEnvironment, server: MetricsServer) -> None:
    """Routes the API, and lets the recommender read it during this case. Upstream's own role does not allow that."""
    plane, route = environment.plane, server.api_service(EXTERNAL_GROUP)
    if not plane.mirror.get("APIService", name_of(route)):
        plane.keep(plane.api.create(route))
    head = {"apiVersion": f"{_RBAC}/v1", "metadata": {"name": "external-metrics-reader"}}
    rule = {"apiGroups": [EXTERNAL_GROUP], "resources": ["*"], "verbs": ["get", "list"]}
    environment.create(head | {"kind": "ClusterRole", "rules": [rule]})
    binding = {
        "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": name_of(head)},
        "subjects": [{"kind": "ServiceAccount", "name": RECOMMENDER.account, "namespace": "kube-system"}],
    }
    environment.create(head | {"kind": "ClusterRoleBinding"} | binding)
    question = {
        "user": f"system:serviceaccount:kube-system:{RECOMMENDER.account}",
        "resourceAttributes": {"group": EXTERNAL_GROUP, "resource": "any", "verb": "list"},
    }

    def is_open() -> bool:
        try:
            plane.api.request("GET", f"/apis/{EXTERNAL_GROUP}/{VERSION}/namespaces/{environment.namespace}/any")
        except ApiError:
            return False
        review = plane.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": question})
        return bool(review["status"]["allowed"])

    if not environment.waits.poll(is_open):
        raise HarnessError(f"the API server does not forward {EXTERNAL_GROUP} to the fake metrics server")
