"""A TCP relay that can be cut, to stage an outage for one client alone."""

import contextlib
import socket
import socketserver
import threading

from .ports import LOOPBACK


class Relay(socketserver.ThreadingTCPServer):
    """Passes connections on to a port until it is cut."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, host: str, port: int, *, listen: str = LOOPBACK) -> None:
        super().__init__((listen, 0), socketserver.BaseRequestHandler)
        self.port = self.server_address[1]
        self._upstream = (host, port)
        self._open: set[socket.socket] = set()
        self._is_cut = False
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.05,), name="relay", daemon=True).start()

    def finish_request(self, request: socket.socket | tuple[bytes, socket.socket], client_address: object) -> None:
        assert isinstance(request, socket.socket)
        with contextlib.suppress(OSError), socket.create_connection(self._upstream) as upstream:
            with self._lock:
                if self._is_cut:
                    return
                self._open.add(request)
            answers = threading.Thread(target=_pump, args=(upstream, request), daemon=True)
            answers.start()
            _pump(request, upstream)
            answers.join()

    def cut(self) -> None:
        with self._lock:
            self._is_cut = True
            while self._open:
                _hang_up(self._open.pop())

    def restore(self) -> None:
        self._is_cut = False

    def close(self) -> None:
        self.cut()
        self.shutdown()
        self.server_close()


def _pump(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while chunk := source.recv(65536):
            sink.sendall(chunk)
    _hang_up(sink)


def _hang_up(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
