"""Small HTTP and HTTPS servers, for the real API server and for subjects to call."""

import contextlib
import socket
import ssl
import threading
from collections.abc import Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import msgspec

from ..model.network import Address
from .objects import Object
from .tls import Identity


class JsonHandler(BaseHTTPRequestHandler):
    """A request handler that answers in JSON."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def reply(self, status: HTTPStatus, body: Object) -> None:
        self.send(status, msgspec.json.encode(body), {"Content-Type": "application/json"})

    def send(self, status: HTTPStatus, content: bytes, headers: Mapping[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class HttpServer(ThreadingHTTPServer):
    """Serves on a free port until closed."""

    request_queue_size = 128

    def __init__(self, address: Address, handler: type[JsonHandler]) -> None:
        super().__init__((address.listen, 0), handler)
        threading.Thread(target=self._accept, name=type(self).__name__, daemon=True).start()

    def close(self) -> None:
        self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()

    def finish_request(self, request: Any, client_address: Any) -> None:
        # A client may be killed at any moment.
        with contextlib.suppress(OSError):
            super().finish_request(request, client_address)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                self.process_request(*self.get_request())


class HttpsServer(HttpServer):
    """The same over TLS."""

    def __init__(self, address: Address, identity: Identity, handler: type[JsonHandler]) -> None:
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(identity.certificate, identity.key)
        super().__init__(address, handler)

    def finish_request(self, request: Any, client_address: Any) -> None:
        # The handshake happens here, in the connection's own thread.
        with contextlib.suppress(OSError), self._tls.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, client_address)
