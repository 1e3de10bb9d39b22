"""The HTTPS server to which the real API server's aggregation layer forwards the two metrics APIs."""

import base64
import re
from http import HTTPStatus
from urllib.parse import parse_qsl, urlencode, urlsplit

from ..kube.api import Api, ApiError
from ..kube.objects import Object, name_of, namespace_of
from ..kube.serving import HttpsServer, JsonHandler
from ..kube.tls import Identity
from ..model.component import RECOMMENDER
from ..model.network import Address
from .external import EXTERNAL_GROUP
from .feed import Feed
from .live import LiveUsage

GROUP, VERSION = "metrics.k8s.io", "v1beta1"
_SERVICE = {"name": "metrics-server", "namespace": "kube-system"}
SERVICE_HOST = "{name}.{namespace}.svc".format(**_SERVICE)
"""The name that the API server expects in the certificate."""

_ROOT = f"/apis/{GROUP}/{VERSION}"
_PATH = re.compile(re.escape(_ROOT) + r"(?:/namespaces/(?P<namespace>[^/]+))?/(?P<of>pods|nodes)(?:/(?P<name>[^/]+))?")
_EXTERNAL_ROOT = f"/apis/{EXTERNAL_GROUP}/{VERSION}"
_EXTERNAL_PATH = re.compile(re.escape(_EXTERNAL_ROOT) + r"/namespaces/(?P<namespace>[^/]+)/(?P<metric>[^/]+)")
_POD_TERM = re.compile(r"(?:^|,)pod=([^,]*)")
_KINDS = {"pods": "PodMetrics", "nodes": "NodeMetrics"}
_RESOURCES = {
    "apiVersion": "v1",
    "kind": "APIResourceList",
    "groupVersion": f"{GROUP}/{VERSION}",
    "resources": [
        {"name": name, "singularName": "", "namespaced": name == "pods", "kind": kind, "verbs": ["get", "list"]}
        for name, kind in _KINDS.items()
    ],
}
_EXTERNAL_RESOURCES = _RESOURCES | {
    "groupVersion": f"{EXTERNAL_GROUP}/{VERSION}",
    "resources": [
        {"name": "usage", "singularName": "", "namespaced": True, "kind": "ExternalMetricValueList", "verbs": ["get"]}
    ],
}


class MetricsServer(HttpsServer):
    """Serves until closed. It lasts as long as the control plane, and each case plugs in its own `feed`.

    Only the recommender reads that, because its reads are counted as loops. Anyone else gets the `live` usage.
    """

    def __init__(self, address: Address, identity: Identity, api: Api) -> None:
        self.feed: Feed | None = None
        self.live: LiveUsage | None = None
        self.api = api
        super().__init__(address, identity, _Handler)
        self._host, self._authority = address.dial, identity.authority.read_bytes()

    def registration(self) -> list[Object]:
        """The objects that route the API here. Endpoints refuse a loopback address, and an ExternalName does not."""
        spec = {"type": "ExternalName", "externalName": self._host}
        return [{"apiVersion": "v1", "kind": "Service", "metadata": _SERVICE, "spec": spec}, self.api_service(GROUP)]

    def api_service(self, group: str) -> Object:
        return {
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "metadata": {"name": f"{VERSION}.{group}"},
            "spec": {
                "group": group,
                "version": VERSION,
                "service": {**_SERVICE, "port": self.server_address[1]},
                "caBundle": base64.b64encode(self._authority).decode(),
                "groupPriorityMinimum": 100,
                "versionPriority": 100,
            },
        }


class _Handler(JsonHandler):
    server: MetricsServer

    def do_GET(self) -> None:  # noqa: N802 - the name that http.server calls
        url = urlsplit(self.path)
        if url.path == _ROOT:
            self.reply(HTTPStatus.OK, _RESOURCES)
            return
        if url.path == _EXTERNAL_ROOT:
            self.reply(HTTPStatus.OK, _EXTERNAL_RESOURCES)
            return
        if asked := _EXTERNAL_PATH.fullmatch(url.path):
            self._answer_external(asked["namespace"], asked["metric"], dict(parse_qsl(url.query)))
            return
        if not (asked := _PATH.fullmatch(url.path)):
            self._refuse(HTTPStatus.NOT_FOUND, "only the metrics of pods and nodes are served")
            return
        try:
            items = self._items(asked["of"], asked["namespace"], url.query)
        except ApiError as error:
            self._refuse(HTTPStatus(error.status), str(error))
            return
        head = {"apiVersion": f"{GROUP}/{VERSION}"}
        if items is None:
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, "the case has broken the metrics API")
        elif not asked["name"]:
            self.reply(HTTPStatus.OK, head | {"kind": f"{_KINDS[asked['of']]}List", "items": items})
        elif named := [each for each in items if name_of(each) == asked["name"]]:
            self.reply(HTTPStatus.OK, head | named[0])
        else:
            self._refuse(HTTPStatus.NOT_FOUND, f"there are no metrics for {asked['name']}")

    def _items(self, of: str, namespace: str | None, query: str) -> list[Object] | None:
        feed, live = self.server.feed, self.server.live
        scripted: list[Object] | None = []
        if feed and of == "pods" and self.headers.get("X-Remote-User", "").endswith(f":{RECOMMENDER.account}"):
            scripted = feed.read(namespace)
        if scripted is None or live is None:
            return scripted
        # The API server knows the syntax of selectors, so it is asked which objects match.
        selectors = urlencode([pair for pair in parse_qsl(query) if pair[0] in ("labelSelector", "fieldSelector")])
        scope = f"/namespaces/{namespace}" if namespace else ""
        matching = self.server.api.request("GET", f"/api/v1{scope}/{of}?{selectors}")["items"]
        wanted = {*map(_place, matching)} - {*map(_place, scripted)}
        unscripted = live.pod_metrics() if of == "pods" else live.node_metrics()
        return [*scripted, *(each for each in unscripted if _place(each) in wanted)]

    def _answer_external(self, namespace: str, metric: str, query: dict[str, str]) -> None:
        """Each series has its pod's labels, and the pod's name as `pod`."""
        feed, selector = self.server.feed, query.get("labelSelector", "")
        wanted = {
            "labelSelector": _POD_TERM.sub("", selector).lstrip(","),
            "fieldSelector": ",".join(f"metadata.name={name}" for name in _POD_TERM.findall(selector)),
        }
        try:
            pods = self.server.api.request("GET", f"/api/v1/namespaces/{namespace}/pods?{urlencode(wanted)}")["items"]
        except ApiError as error:
            self._refuse(HTTPStatus(error.status), str(error))
            return
        if feed and feed.broken:
            self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, "the case has broken the metrics API")
            return
        items = []
        if feed and feed.adapter:
            items = feed.adapter.values(metric, [reading for pod in pods for reading in feed.newest(pod)])
        head = {"apiVersion": f"{EXTERNAL_GROUP}/{VERSION}", "kind": "ExternalMetricValueList"}
        self.reply(HTTPStatus.OK, head | {"items": items})

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self.reply(
            status, {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": status, "message": message}
        )


def _place(item: Object) -> tuple[str, str]:
    return namespace_of(item), name_of(item)
