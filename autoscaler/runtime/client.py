"""A small, thread-safe Kubernetes client: JSON over pooled HTTP/1.1 connections, bytes in and out."""

import http.client
import os
import select
import threading
from collections.abc import Iterator, Mapping
from urllib.parse import urlencode, urlsplit

import msgspec

from . import clock
from .kubeconfig import Credentials, load_credentials

MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"

_REQUEST_TIMEOUT = 30.0
_IDLE_CONNECTIONS = 16


class ApiError(Exception):
    """A request failed. `status` is the HTTP status, or 0 if no answer came."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{message} (HTTP {status})" if status else message)
        self.status = status


class Status(msgspec.Struct):
    code: int = 0
    message: str = ""


class RateLimiter:
    """A token bucket, on whichever clock its caller reads. A rate that is not positive means no limit."""

    def __init__(self, qps: float, burst: int) -> None:
        self.qps, self.burst = qps, burst
        self._tokens, self._counted_at = float(burst), 0.0
        self._lock = threading.Lock()

    def reserve(self, now: float, patience: float = float("inf")) -> float:
        """Take a token, and return how long to wait before using it: infinity, taking none, if over `patience`."""
        if self.qps <= 0:
            return 0
        with self._lock:
            self._tokens = min(self.burst, self._tokens + max(0, now - self._counted_at) * self.qps) - 1
            self._counted_at = max(now, self._counted_at)
            if -self._tokens / self.qps > patience:
                self._tokens += 1
                return float("inf")
            return max(0, -self._tokens / self.qps)


class Client:
    """Every method takes a path such as `/api/v1/nodes`, returns the JSON body and raises only `ApiError`."""

    def __init__(self, credentials: Credentials, qps: float = 5, burst: int = 10) -> None:
        self._credentials = credentials
        self._server = urlsplit(credentials.server)
        self._limiter = RateLimiter(qps, burst)
        self._idle: list[http.client.HTTPConnection] = []

    @classmethod
    def connect(cls, kubeconfig: str, qps: float, burst: int) -> "Client":
        """Raises `ConfigError`. Sends nothing yet."""
        return cls(load_credentials(kubeconfig), qps, burst)

    def sibling(self) -> "Client":
        """The same client with a rate budget of its own, for traffic that must not starve the rest or be starved."""
        return Client(self._credentials, self._limiter.qps, self._limiter.burst)

    def get(self, path: str, query: Mapping[str, str] | None = None) -> bytes:
        return self.request("GET", f"{path}?{urlencode(query)}" if query else path)

    def post(self, path: str, body: object) -> bytes:
        return self.request("POST", path, body)

    def put(self, path: str, body: object) -> bytes:
        return self.request("PUT", path, body)

    def patch(self, path: str, body: object, kind: str = MERGE_PATCH) -> bytes:
        return self.request("PATCH", path, body, kind)

    def delete(self, path: str) -> bytes:
        return self.request("DELETE", path)

    def request(self, method: str, path: str, body: object = None, kind: str = "application/json") -> bytes:
        if delay := self._limiter.reserve(clock.transport()):
            clock.pause(delay)
        connection = self._reused() or self._opened(_REQUEST_TIMEOUT)
        try:
            response = self._send(connection, method, path, None if body is None else msgspec.json.encode(body), kind)
            content = response.read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise ApiError(0, f"{method} {path}: {error}") from None
        if len(self._idle) < _IDLE_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()
        if response.status >= 300:
            raise _refusal(response.status, content)
        return content

    def stream(self, path: str, query: Mapping[str, str], timeout: float) -> Iterator[bytes]:
        """The lines of a watch, until the server ends it or is silent for `timeout`."""
        connection = self._reused() or self._opened(timeout)
        try:
            if connection.sock:
                connection.sock.settimeout(timeout)
            response = self._send(connection, "GET", f"{path}?{urlencode(query)}", None, "application/json")
            if response.status >= 300:
                raise _refusal(response.status, response.read())
            partial = b""
            while chunk := response.read1(1 << 18):
                *lines, partial = (partial + chunk).split(b"\n")
                yield from filter(None, lines)
        except (OSError, http.client.HTTPException) as error:
            raise ApiError(0, f"watch of {path}: {error}") from None
        finally:
            connection.close()

    def _send(
        self, connection: http.client.HTTPConnection, method: str, path: str, body: bytes | None, kind: str
    ) -> http.client.HTTPResponse:
        headers = {"Accept": "application/json", "Content-Type": kind, "User-Agent": "scalecheck-autoscaler"}
        if token := self._credentials.token():
            headers["Authorization"] = f"Bearer {token}"
        connection.request(method, self._server.path.rstrip("/") + path, body, headers)
        return connection.getresponse()

    def _reused(self) -> http.client.HTTPConnection | None:
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return None
            if connection.sock:
                # An idle connection has something to read only if the server closed it.
                closed = select.poll()
                closed.register(connection.sock, select.POLLIN)
                if not closed.poll(0):
                    return connection
            connection.close()

    def _opened(self, timeout: float) -> http.client.HTTPConnection:
        host, port, tls = self._server.hostname or "", self._server.port, self._credentials.tls
        if self._server.scheme == "http":
            return http.client.HTTPConnection(host, port, timeout=timeout)
        if not (proxy := https_proxy(host)):
            return http.client.HTTPSConnection(host, port, timeout=timeout, context=tls)
        via = urlsplit(proxy if "//" in proxy else f"//{proxy}")
        connection = http.client.HTTPSConnection(via.hostname or "", via.port or 80, timeout=timeout, context=tls)
        connection.set_tunnel(host, port or 443)
        return connection


def is_loopback(host: str) -> bool:
    return host in ("localhost", "::1") or (host.startswith("127.") and host.replace(".", "").isdecimal())


def https_proxy(host: str) -> str | None:
    """The proxy that the environment names for `host`. Loopback never goes through one."""
    proxy = os.environ.get("HTTPS_PROXY") or os.environ.get("https_proxy")
    if not proxy or is_loopback(host):
        return None
    from urllib.request import proxy_bypass

    return None if proxy_bypass(host) else proxy


def _refusal(status: int, content: bytes) -> ApiError:
    try:
        return ApiError(status, msgspec.json.decode(content, type=Status).message)
    except msgspec.DecodeError:
        return ApiError(status, content[:200].decode(errors="replace").strip())
