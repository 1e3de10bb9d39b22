"""Serves the fake Azure to one autoscaler over HTTPS."""

from http import HTTPStatus
from urllib.parse import parse_qsl

import msgspec

from ...kube.serving import HttpsServer, JsonHandler
from ...kube.tls import Identity
from ...model.errors import HarnessError
from ...model.network import Address
from .api import Api, HttpRequest, Reply, Traffic
from .subscription import ArmError, Subscription


class Server(HttpsServer):
    """Serves until it is closed."""

    def __init__(self, address: Address, identity: Identity, subscription: Subscription, traffic: Traffic) -> None:
        super().__init__(address, identity, _Handler)
        self.url = f"https://{address.dial}:{self.server_address[1]}"
        self.api = Api(self.url, subscription, traffic)
        self._failure: Exception | None = None

    def answer(self, request: HttpRequest) -> Reply:
        try:
            return self.api.answer(request)
        except ArmError as error:
            return Reply({"error": {"code": error.code, "message": str(error)}}, error.status, error.headers)
        except Exception as error:  # noqa: BLE001 - our own bug must not pass for a cloud's refusal
            self._failure = error
            return Reply(status=HTTPStatus.NOT_IMPLEMENTED)

    def check(self) -> None:
        if self._failure:
            raise HarnessError(f"the fake cloud failed: {self._failure!r}") from self._failure


class _Handler(JsonHandler):
    server: Server

    def _serve(self) -> None:
        path, _, query = self.path.partition("?")
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.answer(HttpRequest(self.command, path, dict(parse_qsl(query)), headers, body))
        content = b"" if reply.body is None else msgspec.json.encode(reply.body)
        self.send(reply.status, content, {"Content-Type": "application/json", **reply.headers})

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve  # noqa: N815 - the names that http.server calls
