"""The HTTPS server that the API server calls, and the chores beside it."""

import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...runtime import clock, log, monitoring
from ...runtime.client import ApiError, Client
from ...runtime.kubeconfig import ConfigError
from ...runtime.metrics import Registry
from ..process import Surroundings
from ..sizing import allowances
from . import presence
from .options import Options
from .review import Namespace, Review, answer

_LARGEST_REVIEW = 8 * 2**20  # the API server takes objects of 3 MiB, and a review holds two
_CHORE_SECONDS = 0.2


class Identity(NamedTuple):
    """The contents of the certificate files, and the TLS settings made from them."""

    files: tuple[bytes, ...]
    context: ssl.SSLContext

    @property
    def authority(self) -> bytes:
        return self.files[-1]


def load_identity(options: Options, current: Identity | None = None) -> Identity:
    paths = [options.tls_cert_file, options.tls_private_key, *[options.client_ca_file] * options.register_webhook]
    try:
        files = tuple(Path(path).read_bytes() for path in paths)
        if current and current.files == files:
            return current
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion["TLSv1_3" if options.min_tls_version == "tls1_3" else "TLSv1_2"]
        context.load_cert_chain(options.tls_cert_file, options.tls_private_key)
    except OSError as error:
        raise ConfigError(f"cannot use {', '.join(paths)}: {error}") from None
    return Identity(files, context)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1
    timeout = 120  # longer than the API server keeps an idle connection
    server: Any

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or len(length) > 9 or int(length) > _LARGEST_REVIEW:
            self.send_error(413, f"A Content-Length of at most {_LARGEST_REVIEW} is required")
            return
        try:
            review = msgspec.json.decode(self.rfile.read(int(length)), type=Review)
        except (msgspec.DecodeError, RecursionError):
            self.send_error(400, "The body is not an AdmissionReview")
            return
        response = self.server.respond(review)
        body = msgspec.json.encode(
            {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
        )
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        log.info(format % args, v=5)


class Webhook:
    def __init__(self, options: Options, surroundings: Surroundings, registry: Registry) -> None:
        self.identity = load_identity(options)
        self._options, self._surroundings = options, surroundings
        self._latency = registry.histogram("admission_latency_seconds", "Time that a review takes", "resource")
        self._limit_ranges = surroundings.watch_limit_ranges()
        surroundings.wait_for([self._limit_ranges])

    def listen(self, host: str, port: int) -> None:
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise ConfigError(f"cannot listen on --port {port}: {error}") from None

        def accept() -> None:
            while True:
                with suppress(OSError):
                    threading.Thread(target=self._converse, args=listener.accept(), daemon=True).start()

        threading.Thread(target=accept, name="webhook", daemon=True).start()

    def respond(self, review: Review) -> dict[str, Any]:
        request = review.request
        with self._latency.labels(request.resource.resource).time():
            try:
                return answer(request, self._namespace, self._options)
            except (ApiError, ValueError) as error:
                # A pod with its old requests is better than no pod.
                log.error(f"Admitting an object in {request.namespace} unchanged: {error}")
                return {"uid": request.uid, "allowed": True}

    def _namespace(self, name: str) -> Namespace:
        return Namespace(
            [vpa for vpa in self._surroundings.vpas() if vpa.metadata.namespace == name],
            allowances(each for each in self._limit_ranges.items() if each.metadata.namespace == name)[name],
            self._surroundings.controllers.current,
        )

    def _converse(self, connection: socket.socket, peer: Any) -> None:
        connection.settimeout(Handler.timeout)
        with suppress(OSError), connection, self.identity.context.wrap_socket(connection, server_side=True) as secured:
            Handler(secured, peer, self)  # type: ignore[arg-type]


def _attempt(what: str, chore: Callable[..., object], *arguments: object) -> bool:
    try:
        chore(*arguments)
    except ApiError as error:
        log.error(f"Failed to {what}: {error}")
        return False
    return True


def _keep_up(webhook: Webhook, client: Client, options: Options, stop: threading.Event) -> None:
    registered, due, complaint = None, 0.0, ""
    while True:
        if options.reload_cert:
            try:
                previous, webhook.identity = webhook.identity, load_identity(options, webhook.identity)
                due = due if previous is webhook.identity else 0.0
            except ConfigError as error:
                # A certificate and its key are seldom replaced in the same instant.
                if complaint != (complaint := str(error)):
                    log.warning(f"Keeping the old certificate: {error}")
        if clock.timer() >= due:
            due, authority = clock.timer() + presence.RENEWAL_SECONDS, webhook.identity.authority
            must_register = options.register_webhook and registered != authority
            # The Lease invites evictions, so it waits until the API server knows of the webhook.
            if not must_register or _attempt("register the webhook", presence.register, client, options, authority):
                registered = authority
                _attempt("renew the Lease", presence.renew_lease, client)
        if clock.sleep_until(min(due, clock.timer() + _CHORE_SECONDS) if options.reload_cert else due, stop):
            return


def main(options: Options, stop: threading.Event) -> None:
    registry, surroundings = Registry("vpa_admission_controller"), Surroundings(options)
    monitoring.serve(options.address, registry, monitoring.Health(surroundings.unsynced))
    webhook = Webhook(options, surroundings, registry)
    webhook.listen(options.address[0], options.port)
    _keep_up(webhook, surroundings.client.sibling(), options, stop)
