"""The few etcd calls that the harness needs, through etcd's own JSON gateway."""

from collections.abc import Iterable, Iterator, Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any

import grpc
import msgspec
import urllib3
from google.protobuf import descriptor_pb2, message_factory

from ..model.errors import HarnessError
from .tls import Connection, Endpoint

_EVERY_KEY = {"key": b"\0", "range_end": b"\0"}
_WRITES_PER_TRANSACTION = 128  # etcd's default limit.
_FEW_WRITES, _WRITES_IN_FLIGHT = 8, 128
_PUT_TIMEOUT = 60

# The two fields of etcd's PutRequest that are needed.
_Field = descriptor_pb2.FieldDescriptorProto
_PUT_FIELDS = [_Field(name=name, number=n, type=_Field.TYPE_BYTES) for n, name in enumerate(("key", "value"), 1)]
_PUT_FILE = descriptor_pb2.FileDescriptorProto(
    name="put.proto", message_type=[descriptor_pb2.DescriptorProto(name="Put", field=_PUT_FIELDS)]
)
_PutRequest: Any = message_factory.GetMessages([_PUT_FILE])["Put"]


class Record(msgspec.Struct):
    """One key of etcd at one revision."""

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
    """A client for one etcd member."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.connection = Connection(endpoint)
        self._endpoint = endpoint

    def revision(self) -> int:
        return self._call("range", {"key": b"\0"}).header.revision

    def everything(self) -> tuple[list[Record], int]:
        reply = self._call("range", _EVERY_KEY)
        return reply.kvs, reply.header.revision

    def get(self, key: bytes) -> Record | None:
        return next(iter(self._call("range", {"key": key}).kvs), None)

    def put(self, values: Mapping[bytes, bytes]) -> None:
        """Writes each key in a revision of its own, and the last after all the others.

        The API server drops a watcher that a burst leaves behind. That one resumes after the last revision that it
        saw, so it would never hear of the rest of a transaction.
        """
        pairs = list(values.items())
        one_by_one = pairs if len(pairs) <= _FEW_WRITES else pairs[-1:]
        if at_once := pairs[: -len(one_by_one)]:
            self._put_at_once(at_once)
        for key, value in one_by_one:
            self._call("put", {"key": key, "value": value})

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

    def _put_at_once(self, pairs: list[tuple[bytes, bytes]]) -> None:
        """Through gRPC itself, which takes less than half the work of the gateway."""
        endpoint, files = self._endpoint, self._endpoint.identity
        credentials = grpc.ssl_channel_credentials(
            *map(Path.read_bytes, (files.authority, files.key, files.certificate))
        )
        with grpc.secure_channel(
            f"{endpoint.host}:{endpoint.port}", credentials, [("grpc.enable_http_proxy", 0)]
        ) as channel:
            put: grpc.UnaryUnaryMultiCallable[tuple[bytes, bytes], bytes]
            put = channel.unary_unary("/etcdserverpb.KV/Put", _put_request)
            try:
                for start in range(0, len(pairs), _WRITES_IN_FLIGHT):
                    for reply in [put.future(pair, _PUT_TIMEOUT) for pair in pairs[start : start + _WRITES_IN_FLIGHT]]:
                        reply.result()
            except grpc.RpcError as error:
                raise HarnessError(f"etcd refused a put: {error}") from None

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


def _put_request(pair: tuple[bytes, bytes]) -> bytes:
    return bytes(_PutRequest(key=pair[0], value=pair[1]).SerializeToString())
