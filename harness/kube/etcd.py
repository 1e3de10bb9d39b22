"""The few etcd calls that the harness needs, through etcd's own JSON gateway."""

from collections.abc import Iterable, Iterator, Mapping
from http import HTTPStatus

import msgspec
import urllib3

from ..model.errors import HarnessError
from .tls import Connection, Endpoint

_EVERY_KEY = {"key": b"\0", "range_end": b"\0"}
_WRITES_PER_TRANSACTION = 128  # etcd's default limit.


class Record(msgspec.Struct):
    key: bytes
    mod_revision: int
    value: bytes = b""
    """Empty once the key is deleted."""


class _Header(msgspec.Struct):
    revision: int


class _Reply(msgspec.Struct):
    header: _Header
    kvs: list[Record] = []
    succeeded: bool = False


class _Event(msgspec.Struct):
    kv: Record


class _Events(msgspec.Struct):
    events: list[_Event] = []
    canceled: bool = False


class _WatchReply(msgspec.Struct):
    result: _Events | None = None


class Etcd:
    def __init__(self, endpoint: Endpoint) -> None:
        self.connection = Connection(endpoint)

    def revision(self) -> int:
        return self._call("range", {"key": b"\0"}).header.revision

    def everything(self) -> tuple[list[Record], int]:
        reply = self._call("range", _EVERY_KEY)
        return reply.kvs, reply.header.revision

    def get(self, key: bytes) -> Record | None:
        return next(iter(self._call("range", {"key": key}).kvs), None)

    def put(self, values: Mapping[bytes, bytes]) -> None:
        self._write([{"request_put": {"key": key, "value": value}} for key, value in values.items()])

    def delete(self, keys: Iterable[bytes]) -> None:
        self._write([{"request_delete_range": {"key": key}} for key in keys])

    def replace(self, record: Record, value: bytes) -> bool:
        """Writes the value, unless someone changed the record since it was read."""
        unchanged = {"key": record.key, "target": "MOD", "mod_revision": record.mod_revision}
        write = {"request_put": {"key": record.key, "value": value}}
        return self._call("txn", {"compare": [unchanged], "success": [write]}).succeeded

    def watch(self, after_revision: int) -> Iterator[list[Record]]:
        """Every later change, in order. It ends only by raising."""
        request = {"create_request": {**_EVERY_KEY, "start_revision": after_revision + 1}}
        response = self.connection.send("POST", "/v3/watch", request, stream=True)
        assert isinstance(response, urllib3.HTTPResponse)
        try:
            for line in response:
                result = msgspec.json.decode(line, type=_WatchReply, strict=False).result
                if result is None or result.canceled:
                    raise HarnessError(f"etcd ended the watch: {line.decode()}")
                yield [event.kv for event in result.events]
        except urllib3.exceptions.HTTPError as error:
            raise HarnessError(f"lost the connection to etcd: {error}") from None
        finally:
            response.close()
        raise HarnessError("etcd closed the watch")

    def _write(self, operations: list[dict[str, dict[str, bytes]]]) -> None:
        # The last write gets a revision of its own: a cache that has reached it has seen all the others.
        leading, last = operations[:-1], operations[-1:]
        starts = range(0, len(leading), _WRITES_PER_TRANSACTION)
        for batch in filter(None, [*(leading[start : start + _WRITES_PER_TRANSACTION] for start in starts), last]):
            self._call("txn", {"success": batch})

    def _call(self, method: str, request: object) -> _Reply:
        response = self.connection.send("POST", f"/v3/kv/{method}", request)
        if response.status != HTTPStatus.OK:
            raise HarnessError(f"etcd refused a {method}: {response.data.decode()}")
        return msgspec.json.decode(response.data, type=_Reply, strict=False)
