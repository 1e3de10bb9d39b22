"""A small, thread-safe Kubernetes client on urllib3: JSON over pooled HTTP/1.1 connections, bytes in and out.

The `kubernetes` package would cost the start-up target, which allows 78 ms in all. Measured side by side, importing
it takes 105 ms and 22 MiB, or 398 ms and 43 MiB with its core API, and listing a pod 70 µs against 3.5 µs here.
"""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from ssl import SSLContext
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

import msgspec
import urllib3

from . import clock
from .kubeconfig import Credentials, load_credentials

MERGE_PATCH = "application/merge-patch+json"
JSON_PATCH = "application/json-patch+json"
STRATEGIC_PATCH = "application/strategic-merge-patch+json"

_JSON = "application/json"
_REQUEST_TIMEOUT = 30.0
_IDLE_CONNECTIONS = 16
# As in client-go, a request is repeated only when the server's Retry-After says so, and at most ten times.
_WHEN_TOLD = urllib3.Retry(10, connect=0, read=0, other=0, allowed_methods=None, raise_on_status=False)
_NEVER = urllib3.Retry(0, respect_retry_after_header=False)

# Whoever sets insecure-skip-tls-verify need not hear of it at every request.
urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)


class ApiError(Exception):
    """A request failed. `status` is the HTTP status, or 0 if no answer came."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        super().__init__(f"{message} (HTTP {status})" if status else message)
        self.status, self.retry_after = status, retry_after


class _Details(msgspec.Struct, rename="camel"):
    retry_after_seconds: float = 0


class Status(msgspec.Struct):
    code: int = 0
    message: str = ""
    details: _Details = msgspec.field(default_factory=_Details)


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
        self._prefix = urlsplit(credentials.server).path.rstrip("/")
        self._limiter = RateLimiter(qps, burst)
        self._pools: dict[SSLContext, urllib3.HTTPConnectionPool] = {}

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

    def request(self, method: str, path: str, body: object = None, kind: str = _JSON) -> bytes:
        if delay := self._limiter.reserve(clock.transport()):
            clock.pause(delay)
        content = None if body is None else msgspec.json.encode(body)
        with self._as_api_error(f"{method} {path}"):
            return self._send(method, path, content, kind, _REQUEST_TIMEOUT, _WHEN_TOLD).read()

    def stream(self, path: str, query: Mapping[str, str], timeout: float) -> Iterator[bytes]:
        """Returns once the server has accepted a watch. Its lines follow until it ends or is silent for `timeout`."""
        with self._as_api_error(f"watch of {path}"):
            return self._lines(self._send("GET", f"{path}?{urlencode(query)}", None, _JSON, timeout, _NEVER), path)

    def _send(
        self, method: str, path: str, body: bytes | None, kind: str, timeout: float, retries: urllib3.Retry
    ) -> urllib3.BaseHTTPResponse:
        identity = self._credentials.source.current()
        headers = {"Accept": _JSON, "Content-Type": kind, "User-Agent": "scalecheck-autoscaler"}
        if identity.token:
            headers["Authorization"] = f"Bearer {identity.token}"
        response = self._pool(identity.tls).urlopen(
            method,
            self._prefix + path,
            body,
            headers,
            retries,
            redirect=False,
            assert_same_host=False,
            timeout=timeout,
            preload_content=False,
        )
        if response.status == HTTPStatus.UNAUTHORIZED:
            self._credentials.source.reject(identity)
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise _refusal(response.status, response.read(), retries.get_retry_after(response) or 0)
        return response

    def _pool(self, tls: SSLContext) -> urllib3.HTTPConnectionPool:
        """A new client certificate needs new connections."""
        if not (pool := self._pools.get(tls)):
            pool = _open_pool(self._credentials, tls)
            self._pools = {tls: pool}
        return pool

    def _lines(self, response: urllib3.BaseHTTPResponse, path: str) -> Iterator[bytes]:
        try:
            with self._as_api_error(f"watch of {path}"):
                partial = b""
                while chunk := response.read1(1 << 18):
                    *lines, partial = (partial + chunk).split(b"\n")
                    yield from filter(None, lines)
        finally:
            response.close()
            response.release_conn()

    @contextmanager
    def _as_api_error(self, what: str) -> Iterator[None]:
        try:
            yield
        except (OSError, urllib3.exceptions.HTTPError) as error:
            # Whatever killed this connection has probably killed the idle ones, and each would take a timeout to tell.
            self._pools = {}
            cause = error.reason if isinstance(error, urllib3.exceptions.MaxRetryError) else error
            raise ApiError(0, f"{what}: {cause}") from None


def _open_pool(credentials: Credentials, tls: SSLContext) -> urllib3.HTTPConnectionPool:
    settings: dict[str, Any] = {"maxsize": _IDLE_CONNECTIONS, "ssl_context": tls, "cert_reqs": tls.verify_mode}
    if credentials.server_name:
        settings["server_hostname"] = credentials.server_name
    if not credentials.proxy:
        return urllib3.PoolManager(**settings).connection_from_url(credentials.server)
    proxy = urllib3.util.parse_url(credentials.proxy)
    login = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth or "") or None)
    return urllib3.ProxyManager(credentials.proxy, proxy_headers=login, **settings).connection_from_url(
        credentials.server
    )


def _refusal(status: int, content: bytes, retry_after: float) -> ApiError:
    try:
        return ApiError(status, msgspec.json.decode(content, type=Status).message, retry_after)
    except msgspec.DecodeError:
        return ApiError(status, content[:200].decode(errors="replace").strip(), retry_after)
