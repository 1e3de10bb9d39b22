"""The HTTPS server to which the real API server's aggregation layer forwards `metrics.k8s.io`."""

import base64
import re
from http import HTTPStatus

from ..kube.objects import Object
from ..kube.serving import HttpsServer, JsonHandler
from ..kube.tls import Identity
from ..model.network import Address
from .feed import Feed

GROUP, VERSION = "metrics.k8s.io", "v1beta1"
SERVICE_HOST = "metrics-server.kube-system.svc"
"""The name that the API server expects in the certificate."""

_ROOT = f"/apis/{GROUP}/{VERSION}"
_PODS = re.compile(re.escape(_ROOT) + r"(?:/namespaces/([^/]+))?/pods")
_RESOURCES = {
    "apiVersion": "v1",
    "kind": "APIResourceList",
    "groupVersion": f"{GROUP}/{VERSION}",
    "resources": [{"name": "pods", "singularName": "", "namespaced": True, "kind": "PodMetrics", "verbs": ["list"]}],
}


class MetricsServer(HttpsServer):
    """Serves until closed. It lasts as long as the control plane, and each case plugs in its own `feed`."""

    def __init__(self, address: Address, identity: Identity) -> None:
        self.feed: Feed | None = None
        super().__init__(address, identity, _Handler)
        self._host, self._authority = address.dial, identity.authority.read_bytes()

    def registration(self) -> list[Object]:
        """The objects that route the API here. Endpoints refuse a loopback address, and an ExternalName does not."""
        name, namespace, _ = SERVICE_HOST.split(".")
        service = {"name": name, "namespace": namespace}
        return [
            {
                "apiVersion": "v1",
                "kind": "Service",
                "metadata": service,
                "spec": {"type": "ExternalName", "externalName": self._host},
            },
            {
                "apiVersion": "apiregistration.k8s.io/v1",
                "kind": "APIService",
                "metadata": {"name": f"{VERSION}.{GROUP}"},
                "spec": {
                    "group": GROUP,
                    "version": VERSION,
                    "service": {**service, "port": self.server_address[1]},
                    "caBundle": base64.b64encode(self._authority).decode(),
                    "groupPriorityMinimum": 100,
                    "versionPriority": 100,
                },
            },
        ]


class _Handler(JsonHandler):
    server: MetricsServer

    def do_GET(self) -> None:  # noqa: N802 - the name that http.server calls
        path = self.path.partition("?")[0]
        if path == _ROOT:
            self.reply(HTTPStatus.OK, _RESOURCES)
        elif not (pods := _PODS.fullmatch(path)):
            self._refuse(HTTPStatus.NOT_FOUND, "only lists of pod metrics are served")
        elif (items := feed.read(pods[1]) if (feed := self.server.feed) else []) is None:
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, "the case has broken the metrics API")
        else:
            self.reply(HTTPStatus.OK, {"apiVersion": f"{GROUP}/{VERSION}", "kind": "PodMetricsList", "items": items})

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self.reply(
            status, {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": status, "message": message}
        )
