"""The few etcd calls that the harness needs. They go over gRPC, because the JSON gateway costs twice the work."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import grpc

from ..model.errors import HarnessError
from . import etcd_wire_pb2 as wire
from .etcd_wire_pb2 import Record
from .tls import Endpoint, UnreachableError

__all__ = ["Etcd", "Record"]

Item = TypeVar("Item")

_ZERO = b"\0"  # As the first key it is the lowest, and as the end it means that there is none.
_WRITES_PER_TRANSACTION = 128  # etcd's default limit.
_FEW_WRITES, _WRITES_IN_FLIGHT = 8, 128
_TIMEOUT = 60
_OPTIONS = (("grpc.enable_http_proxy", 0), ("grpc.enable_retries", 0), ("grpc.max_receive_message_length", -1))
_WATCH_IN_ONE_THREAD = ("SingleThreadedUnaryStream", 1)


class Etcd:
    """A client for a lone etcd member. That has applied each write that it has confirmed, so reads need no quorum."""

    def __init__(self, endpoint: Endpoint) -> None:
        files = endpoint.identity
        trust = grpc.ssl_channel_credentials(*map(Path.read_bytes, (files.authority, files.key, files.certificate)))
        channel = grpc.secure_channel(f"{endpoint.host}:{endpoint.port}", trust, [*_OPTIONS, _WATCH_IN_ONE_THREAD])
        self.close = channel.close
        self._range = channel.unary_unary("/etcdserverpb.KV/Range", wire.Keys.SerializeToString, wire.Found.FromString)
        self._put = channel.unary_unary("/etcdserverpb.KV/Put", wire.Put.SerializeToString, bytes)
        self._transact = channel.unary_unary(
            "/etcdserverpb.KV/Txn", wire.Transaction.SerializeToString, wire.Outcome.FromString
        )
        self._watch = channel.unary_stream(
            "/etcdserverpb.Watch/Watch", wire.Watch.SerializeToString, wire.Changes.FromString
        )

    def revision(self) -> int:
        return self._find(_ZERO).header.revision

    def everything(self) -> tuple[Sequence[Record], int]:
        found = self._find(_ZERO, end=_ZERO)
        return found.records, found.header.revision

    def get(self, key: bytes) -> Record | None:
        return next(iter(self._find(key).records), None)

    def put(self, values: Mapping[bytes, bytes]) -> None:
        """Writes each key in a revision of its own, and the last after all the others.

        The API server drops a watcher that a burst leaves behind. That one resumes after the last revision that it
        saw, so it would never hear of the rest of a transaction.
        """
        puts = [wire.Put(key=key, value=value) for key, value in values.items()]
        in_order = puts if len(puts) <= _FEW_WRITES else puts[-1:]
        with _answer_to("a put"):
            for batch in _batches(puts[: -len(in_order)], _WRITES_IN_FLIGHT):
                for reply in [self._put.future(put, _TIMEOUT) for put in batch]:
                    reply.result()
            for put in in_order:
                self._put(put, _TIMEOUT)

    def delete(self, keys: Iterable[bytes]) -> None:
        writes = [wire.Write(delete=wire.Keys(first=key)) for key in keys]
        # The last write gets a revision of its own: a cache that has reached it has seen all the others.
        with _answer_to("a deletion"):
            for batch in filter(None, [*_batches(writes[:-1], _WRITES_PER_TRANSACTION), writes[-1:]]):
                self._transact(wire.Transaction(writes=batch), _TIMEOUT)

    def replace(self, record: Record, value: bytes) -> bool:
        """Writes the value, unless someone changed the record since it was read."""
        unchanged = wire.Condition(target="MOD_REVISION", key=record.key, mod_revision=record.mod_revision)
        write = wire.Write(put=wire.Put(key=record.key, value=value))
        with _answer_to("an edit"):
            return self._transact(wire.Transaction(conditions=[unchanged], writes=[write]), _TIMEOUT).succeeded

    def watch(self, after_revision: int) -> Iterator[list[Record]]:
        """Every later change, in order. It ends only by raising."""
        start = wire.Watch.Start(first=_ZERO, end=_ZERO, revision=after_revision + 1)
        with _answer_to("the watch"):
            for reply in self._watch(wire.Watch(start=start)):
                if reply.canceled:
                    raise HarnessError(f"etcd ended the watch: {reply.cancel_reason}")
                yield [change.record for change in reply.changes]
        raise HarnessError("etcd closed the watch")

    def _find(self, first: bytes, end: bytes = b"") -> wire.Found:
        with _answer_to("a read"):
            return self._range(wire.Keys(first=first, end=end, serializable=True), _TIMEOUT)


def _batches(items: list[Item], size: int) -> list[list[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


@contextlib.contextmanager
def _answer_to(call: str) -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        if error.code() is grpc.StatusCode.UNAVAILABLE:
            raise UnreachableError(f"etcd did not answer {call}: {error.details()}") from None
        raise HarnessError(f"etcd refused {call}: {error.details()}") from None
