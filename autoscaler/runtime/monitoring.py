"""The `/metrics` and `/health-check` endpoints."""

import socket
import threading
from contextlib import suppress
from typing import Any

from . import clock
from .kubeconfig import ConfigError
from .metrics import Registry


class Health:
    """Unhealthy when loops stop running, or stop succeeding. Always healthy before the first, as a standby is."""

    def __init__(self, max_inactivity: float, max_failing_time: float) -> None:
        self._max_inactivity, self._max_failing_time = max_inactivity, max_failing_time
        self._active_at: float | None = None
        self._succeeded_at = 0.0

    def loop_started(self) -> None:
        if self._active_at is None:
            self._succeeded_at = clock.timer()
        self._active_at = clock.timer()

    def loop_succeeded(self) -> None:
        self._active_at = self._succeeded_at = clock.timer()

    def problem(self) -> str | None:
        if self._active_at is None:
            return None
        idle, failing = clock.timer() - self._active_at, clock.timer() - self._succeeded_at
        if idle > self._max_inactivity or failing > self._max_failing_time:
            return f"Error: last activity {idle:.1f}s ago, last success {failing:.1f}s ago"
        return None


def serve(address: tuple[str, int], registry: Registry, health: Health) -> socket.socket:
    """Listen on `address` (see `flags.parse_address`) in the background. Raises `ConfigError` if it is taken."""
    try:
        listener = socket.create_server(address, family=socket.AF_INET6 if ":" in address[0] else socket.AF_INET)
    except OSError as error:
        raise ConfigError(f"cannot listen on --address {address[0]}:{address[1]}: {error}") from None

    def accept() -> None:
        while listener.fileno() >= 0:
            with suppress(OSError):
                threading.Thread(target=_answer, args=(*listener.accept(), registry, health), daemon=True).start()

    threading.Thread(target=accept, name="monitoring", daemon=True).start()
    return listener


def _answer(connection: socket.socket, peer: Any, registry: Registry, health: Health) -> None:
    # Imported by the first request, not at start-up.
    from http.server import BaseHTTPRequestHandler

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            match self.path.partition("?")[0]:
                case "/metrics":
                    status, body = 200, registry.exposition()
                case "/health-check":
                    problem = health.problem()
                    status, body = (500, problem.encode()) if problem else (200, b"OK")
                case _:
                    status, body = 404, b"404 page not found\n"
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with connection, suppress(OSError):
        Handler(connection, peer, None)  # type: ignore[arg-type]
