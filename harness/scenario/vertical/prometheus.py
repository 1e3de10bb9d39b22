"""A case's handle on a real Prometheus, which a recommender reaches through a front that checks its credentials."""

import contextlib
import time
from http import HTTPStatus

from ...backends.prometheus import PrometheusServer
from ...environment.case import CaseEnvironment
from ...kube.serving import HttpServer, HttpsServer, JsonHandler
from ...kube.tls import Authority
from ...metrics.series import Naming, Series, label_series, usage_series, write_message
from ...metrics.usage import Usage
from ...model.component import RECOMMENDER
from ...model.errors import HarnessError, SubjectError
from .resources import MAIN
from .target import Target

__tracebackhide__ = True

_USUAL_NAMES = Naming()


class Prometheus:
    """It lasts as long as the case. With `tls`, its certificate is from an authority that nobody trusts."""

    def __init__(self, environment: CaseEnvironment, *, authorization: str | None, tls: bool) -> None:
        self.is_down = False
        """While this is set, every query fails."""
        self.answered = 0
        """How many queries have had the right credentials, and were passed on."""
        self._environment, self._authorization = environment, authorization
        self._labelled_until: dict[frozenset[tuple[str, str]], int] = {}
        scope = environment.scope
        folder, log = scope.private_folder(), environment.subjects.artefacts / "prometheus.log"
        self._server = PrometheusServer(folder, log, environment.plane.changes.notify)
        scope.callback(self._server.close)
        scope.watch(self._server.check)
        if not environment.waits.poll(self._server.is_ready):
            raise HarnessError("Prometheus does not become ready")
        address, handler = environment.subjects.site(RECOMMENDER).harness, self._handler()
        if tls:
            identity = Authority(folder, "prometheus-ca").issue("prometheus", address.dial)
            front: HttpServer = HttpsServer(address, identity, handler)
        else:
            front = HttpServer(address, handler)
        scope.enter_context(contextlib.closing(front))
        self.url = f"{'https' if tls else 'http'}://{address.dial}:{front.server_address[1]}"

    def record(self, target: Target, usage: Usage, *, container: str = MAIN, naming: Naming = _USUAL_NAMES) -> None:
        """Stores a script that ends now as the past of a container in each of the workload's pods."""
        if not target.pods:
            raise SubjectError(f"{target.name} has no pod")
        samples, series = usage.starting_at(int(time.time()) - usage.length), []
        self._environment.timeline.add("case", f"stores {len(samples)} samples for {target.name}/{container}")
        self._environment.timeline.add_usage(f"{target.name}/{container}", samples)
        for pod in target.pods:
            labels, points = label_series(pod, (each.second for each in samples), naming)
            # A pod's containers share this series, and Prometheus takes no point that is older than its last.
            key = frozenset(labels.items())
            points[:] = [point for point in points if point[0] > self._labelled_until.get(key, 0)]
            self._labelled_until[key] = max(samples[-1].second, self._labelled_until.get(key, 0))
            series += [*usage_series(pod, container, samples, naming), Series(labels, points)]
        self._server.write(write_message(series))

    def _handler(self) -> type[JsonHandler]:
        relay = self._relay

        class Handler(JsonHandler):
            def do_GET(self) -> None:  # noqa: N802 - the name that http.server calls
                relay(self)

            do_POST = do_GET  # noqa: N815 - likewise

        return Handler

    def _relay(self, request: JsonHandler) -> None:
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        if self.is_down:
            request.send(HTTPStatus.SERVICE_UNAVAILABLE, b"the case has taken Prometheus down", {})
        elif self._authorization not in (None, request.headers.get("Authorization")):
            request.send(HTTPStatus.UNAUTHORIZED, b"wrong credentials", {})
        else:
            kind = {"Content-Type": request.headers.get("Content-Type", "")}
            answer = self._server.request(request.command, request.path, body or None, kind)
            self.answered += 1
            request.send(HTTPStatus(answer.status), answer.data, {"Content-Type": "application/json"})
