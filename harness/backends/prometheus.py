"""A real Prometheus from conda-forge. It scrapes nothing, and holds only what is written to it."""

import contextlib
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import urllib3

from ..model.errors import HarnessError
from ..process.ports import LOOPBACK, free_port
from ..process.supervisor import Process
from . import conda

_PACKAGE = "prometheus=2.34"
# With one block for all time, old samples are not refused as out of bounds, and nothing is compacted.
_STORAGE = "--storage.tsdb.min-block-duration=20y", "--storage.tsdb.retention.time=20y"
_HTTP_TIMEOUT = 60
_WRITE_HEADERS = {"Content-Type": "application/x-protobuf", "Content-Encoding": "snappy"}


class PrometheusServer:
    """Runs on loopback until closed, with its data in `folder`."""

    def __init__(self, folder: Path, log: Path, on_exit: Callable[[], None]) -> None:
        self._programs, port = conda.fetch([_PACKAGE], ["prometheus"]), free_port()
        (folder / "empty.yaml").touch()
        command = [
            str(self._programs / "prometheus"),
            f"--config.file={folder / 'empty.yaml'}",
            f"--storage.tsdb.path={folder / 'data'}",
            f"--web.listen-address={LOOPBACK}:{port}",
            "--web.enable-remote-write-receiver",
            *_STORAGE,
        ]
        self._pool = urllib3.HTTPConnectionPool(LOOPBACK, port, timeout=_HTTP_TIMEOUT, retries=False)
        try:
            self._process = Process("Prometheus", command, log, on_exit=on_exit)
        except OSError as error:
            conda.discard_if_damaged(self._programs)
            raise HarnessError(f"cannot run {command[0]}: {error.strerror}") from None

    def is_ready(self) -> bool:
        with contextlib.suppress(urllib3.exceptions.HTTPError):
            return self.request("GET", "/-/ready").status == HTTPStatus.OK
        return False

    def check(self) -> None:
        if self._process.status is not None:
            conda.discard_if_damaged(self._programs)
            raise HarnessError(self._process.describe_exit())

    def write(self, message: bytes) -> None:
        """Stores a message of the remote-write protocol."""
        response = self.request("POST", "/api/v1/write", message, _WRITE_HEADERS)
        if response.status != HTTPStatus.NO_CONTENT:
            raise HarnessError(f"Prometheus refused the case's usage: {response.data.decode(errors='replace')}")

    def request(
        self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None
    ) -> urllib3.BaseHTTPResponse:
        return self._pool.urlopen(method, path, body, headers)

    def close(self) -> None:
        self._pool.close()
        self._process.kill()
