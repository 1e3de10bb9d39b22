"""The `/metrics` and `/health-check` endpoints."""

import socket
import socketserver
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from http import HTTPStatus

from prometheus_client import MetricsHandler

from . import clock, log
from .kubeconfig import ConfigError
from .metrics import Registry


class Health:
    """Unhealthy until the first lists are in, and when loops stop running or stop succeeding.

    `unsynced` names the resources that have not been listed yet. A standby, which runs no loop, is healthy.
    """

    def __init__(
        self,
        unsynced: Callable[[], Sequence[str]],
        max_inactivity: float = float("inf"),
        max_failing_time: float = float("inf"),
        max_startup_time: float = 0,
    ) -> None:
        self._unsynced = unsynced
        self._usual_limits = max_inactivity, max_failing_time
        self._limits = max(max_inactivity, max_startup_time), max(max_failing_time, max_startup_time)
        self._active_at: float | None = None
        self._succeeded_at = 0.0

    def loop_started(self) -> None:
        if self._active_at is None:
            self._succeeded_at = clock.timer()
        self._active_at = clock.timer()

    def loop_succeeded(self) -> None:
        self._active_at = self._succeeded_at = clock.timer()
        self._limits = self._usual_limits

    def problem(self) -> str | None:
        if unsynced := self._unsynced():
            return f"Error: not yet listed: {', '.join(unsynced)}"
        if self._active_at is None:
            return None
        max_inactivity, max_failing_time = self._limits
        idle, failing = clock.timer() - self._active_at, clock.timer() - self._succeeded_at
        if idle > max_inactivity or failing > max_failing_time:
            return f"Error: last activity {idle:.1f}s ago, last success {failing:.1f}s ago"
        return None


def serve(
    address: tuple[str, int], metrics: Registry, health: Health, pages: Mapping[str, Callable[[], str]] | None = None
) -> socketserver.TCPServer:
    """Listen on `address` (see `flags.parse_address`) in the background. Raises `ConfigError` if it is taken.

    `pages` has the text of further paths.
    """

    class Handler(MetricsHandler):
        registry = metrics
        timeout = 10

        def do_GET(self) -> None:  # noqa: N802 - the name that http.server calls
            match self.path.partition("?")[0]:
                case "/metrics":
                    super().do_GET()
                case "/health-check":
                    problem = health.problem()
                    self._reply(HTTPStatus.INTERNAL_SERVER_ERROR if problem else HTTPStatus.OK, problem or "OK")
                case path if pages and path in pages:
                    self._reply(HTTPStatus.OK, pages[path]())
                case _:
                    self._reply(HTTPStatus.NOT_FOUND, "404 page not found\n")

        def _reply(self, status: HTTPStatus, text: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.end_headers()
            self.wfile.write(text.encode())

    class Server(socketserver.ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        allow_reuse_address = daemon_threads = True
        request_queue_size = 128

        def handle_error(self, request: object, client_address: object) -> None:
            log.info(f"Failed to answer {client_address}: {sys.exception()}", v=2)

    try:
        server = Server(address, Handler)
    except OSError as error:
        raise ConfigError(f"cannot listen on --address {address[0]}:{address[1]}: {error}") from None
    threading.Thread(target=server.serve_forever, name="monitoring", daemon=True).start()
    return server
