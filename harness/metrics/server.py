"""The HTTPS server to which the real API server's aggregation layer forwards `metrics.k8s.io`."""

import base64
import contextlib
import re
import socket
import ssl
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import msgspec

from ..kube.objects import Object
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


class MetricsServer(ThreadingHTTPServer):
    """Serves until closed. It lasts as long as the control plane, and each case plugs in its own `feed`."""

    def __init__(self, address: Address, identity: Identity) -> None:
        super().__init__((address.listen, 0), _Handler)
        self.feed: Feed | None = None
        self._host, self._authority = address.dial, identity.authority.read_bytes()
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(identity.certificate, identity.key)
        threading.Thread(target=self._accept, name="metrics", daemon=True).start()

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

    def close(self) -> None:
        self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()

    def finish_request(self, request: Any, client_address: Any) -> None:
        # The handshake happens here, in the connection's own thread. A reader may be killed at any moment.
        with contextlib.suppress(OSError), self._tls.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, client_address)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                self.process_request(*self.get_request())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    server: MetricsServer

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if path == _ROOT:
            self._reply(HTTPStatus.OK, _RESOURCES)
        elif not (pods := _PODS.fullmatch(path)):
            self._refuse(HTTPStatus.NOT_FOUND, "only lists of pod metrics are served")
        elif (items := feed.read(pods[1]) if (feed := self.server.feed) else []) is None:
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, "the case has broken the metrics API")
        else:
            self._reply(HTTPStatus.OK, {"apiVersion": f"{GROUP}/{VERSION}", "kind": "PodMetricsList", "items": items})

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._reply(
            status, {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": status, "message": message}
        )

    def _reply(self, status: HTTPStatus, body: Object) -> None:
        content = msgspec.json.encode(body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)
