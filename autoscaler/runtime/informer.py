"""A local copy of one resource, kept current by list and watch through outages and expired versions."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus
from typing import Any, Generic, TypeVar, overload

import msgspec

from . import clock, log
from .backoff import Backoff
from .client import ApiError, Client, Status
from .objects import Metadata, Object, Struct, Unreadable

T = TypeVar("T")
W = TypeVar("W", bound=Object)

_PAGE_SIZE = 1000
# HTTP/1.1 has no pings. So the server is asked to end each watch, and one that it fails to end is dead.
_WATCH_SECONDS, _DEAD_AFTER = 30, 45
_SHORTEST_WATCH, _USUAL_LAG = 1.0, 2.0
_CATCH_UP_SECONDS = 0.5
"""How long a resumed watch is given to deliver what was missed. The API does not tell when it has."""
_ABSENT_RETRY = 30.0


class _PageMetadata(msgspec.Struct, rename="camel"):
    resource_version: str = ""
    next: str = msgspec.field(name="continue", default="")


class _Page(msgspec.Struct):
    metadata: _PageMetadata
    items: list[msgspec.Raw] | None = None


class _Event(msgspec.Struct):
    type: str
    object: msgspec.Raw


class _Names(Struct):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""


class _Named(Struct):
    metadata: _Names


_decode_page = msgspec.json.Decoder(_Page).decode
_decode_event = msgspec.json.Decoder(_Event).decode


class Informer(Generic[T]):
    """Holds the objects at `path`, decoded as `wire` and then passed through `convert` if there is one.

    An object that cannot be read is held as what `stand_in` makes of it. Pass None, which leaves it out, only where
    a missing object already leads to the cautious decision.
    `on_change(old, new)` runs on the informer's thread; `old` is None for an addition and `new` for a removal.
    An `optional` resource that is not served or not allowed reads as empty, and not `available`.
    """

    @overload
    def __init__(
        self: "Informer[W]",
        client: Client,
        path: str,
        wire: type[W],
        *,
        stand_in: Callable[[Unreadable], W] | None,
        query: Mapping[str, str] | None = None,
        on_change: Callable[[W | None, W | None], None] | None = None,
        optional: bool = False,
    ) -> None: ...
    @overload
    def __init__(
        self,
        client: Client,
        path: str,
        wire: type[W],
        convert: Callable[[W], T],
        *,
        stand_in: Callable[[Unreadable], T] | None,
        query: Mapping[str, str] | None = None,
        on_change: Callable[[T | None, T | None], None] | None = None,
        optional: bool = False,
    ) -> None: ...
    def __init__(
        self,
        client: Client,
        path: str,
        wire: type[W],
        convert: Callable[[W], Any] = lambda decoded: decoded,
        *,
        stand_in: Callable[[Unreadable], Any] | None,
        query: Mapping[str, str] | None = None,
        on_change: Callable[[Any, Any], None] | None = None,
        optional: bool = False,
    ) -> None:
        self.path = path
        self.synced = threading.Event()
        """Set once the first list is in."""
        self.available = True
        """False while an `optional` resource is not served or not allowed."""
        self.revision = 0
        """Grows with every change, so that derived data can be cached."""
        self._client, self._query, self._optional = client, dict(query or {}), optional
        self._decoder: msgspec.json.Decoder[Any] = msgspec.json.Decoder(wire)
        self._convert: Callable[[Any], T] = convert
        self._stand_in, self._on_change = stand_in, on_change
        self._lock = threading.Lock()
        self._objects: dict[str, T] = {}
        self._position = 0
        self._current_from = math.inf
        self._written_ahead: dict[str, int] = {}

    @property
    def connected(self) -> bool:
        """False while the copy may be behind, because the watch is broken or has only just been mended."""
        return clock.transport() >= self._current_from

    @property
    def has_seen_own_writes(self) -> bool:
        """Whether the watch has delivered all that was passed to `record`."""
        return not self._written_ahead

    def start(self) -> "Informer[T]":
        threading.Thread(target=self._run, name=self.path, daemon=True).start()
        return self

    def items(self) -> list[T]:
        with self._lock:
            return list(self._objects.values())

    def get(self, key: str) -> T | None:
        """By `namespace/name`, or by name for a cluster-wide resource."""
        return self._objects.get(key)

    def record(self, response: bytes) -> None:
        """Take in the answer to one of our own writes, so that no later read is older than that write."""
        metadata, value = self._decode(response)
        version = int(metadata.resource_version)
        with self._lock:
            if value is not None and version > max(self._position, self._written_ahead.get(metadata.key, 0)):
                self._written_ahead[metadata.key] = version
                self._objects[metadata.key] = value
                self.revision += 1

    def _run(self) -> None:
        backoff, listed = Backoff(), False
        while True:
            try:
                if not listed:
                    objects, version = self._list()
                    self.available = listed = True
                    self._replace(objects, version)
                self._watch()
            except ApiError as error:
                # After a lost connection or a 429 our position is still good, and a list is the last thing to ask for.
                listed = listed and error.status in (0, HTTPStatus.TOO_MANY_REQUESTS)
                clock.pause(self._note_failure(error, backoff))
            except Exception:  # noqa: BLE001 - a dead informer would leave the controller acting on a frozen copy
                self._current_from, listed = math.inf, False
                log.exception(f"Failed to follow {self.path}")
                clock.pause(backoff.failed(clock.transport()))

    def _note_failure(self, error: ApiError, backoff: Backoff) -> float:
        """Returns how long to wait before the next attempt."""
        if self._optional and error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            log.info(f"Going without {self.path}: {error}", v=2)
            self.available = False
            self._replace({}, self._position)
            return _ABSENT_RETRY
        now = clock.transport()
        is_first = backoff.is_fresh(now)
        delay = max(backoff.failed(now), error.retry_after)
        # An API server answers 429 for a moment while it fills a cache. So short a lag is that of any watch.
        if not (is_first and error.status == HTTPStatus.TOO_MANY_REQUESTS and delay <= _USUAL_LAG):
            self._current_from = math.inf
        if is_first and error.status == HTTPStatus.GONE:
            return 0
        log.warning(f"Failed to list or watch {self.path}, and will try again in {delay:.1f}s: {error}")
        return delay

    def _pages(self) -> Iterator[_Page]:
        query = {**self._query, "limit": str(_PAGE_SIZE)}
        while True:
            page = _decode_page(self._client.get(self.path, query))
            yield page
            if not page.metadata.next:
                return
            query["continue"] = page.metadata.next

    def _list(self) -> tuple[dict[str, T], int]:
        objects, version = {}, 0
        for page in self._pages():
            version = int(page.metadata.resource_version)
            for item in page.items or ():
                metadata, value = self._decode(item)
                if value is not None:
                    objects[metadata.key] = value
        return objects, version

    def _replace(self, objects: dict[str, T], version: int) -> None:
        with self._lock:
            previous = self._objects
            self._written_ahead = {key: ahead for key, ahead in self._written_ahead.items() if ahead > version}
            objects.update({key: previous[key] for key in self._written_ahead})
            self._objects, self._position = dict(objects), version
            self.revision += 1
        if self._on_change:
            for key in previous | objects:
                if previous.get(key) != objects.get(key):
                    self._on_change(previous.get(key), objects.get(key))
        self._current_from = 0
        self.synced.set()

    def _watch(self) -> None:
        query = {
            **self._query,
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": str(self._position),
            "timeoutSeconds": str(_WATCH_SECONDS),
        }
        began, position = clock.transport(), self._position
        lines = self._client.stream(self.path, query, timeout=_DEAD_AFTER)
        self._current_from = min(self._current_from, clock.transport() + _CATCH_UP_SECONDS)
        for line in lines:
            event = _decode_event(line)
            if event.type == "ERROR":
                status = msgspec.json.decode(event.object, type=Status)
                raise ApiError(status.code, status.message, status.details.retry_after_seconds)
            if event.type == "BOOKMARK":
                self._position = int(msgspec.json.decode(event.object, type=Object).metadata.resource_version)
                continue
            metadata, value = self._decode(event.object)
            self._apply(metadata.key, int(metadata.resource_version), None if event.type == "DELETED" else value)
        if self._position == position and clock.transport() < began + _SHORTEST_WATCH:
            raise ApiError(0, f"watch of {self.path}: the server ended it at once")

    def _apply(self, key: str, version: int, value: T | None) -> None:
        with self._lock:
            self._position = version
            if version < self._written_ahead.get(key, 0):
                return
            self._written_ahead.pop(key, None)
            previous = self._objects.get(key)
            if value is None:
                self._objects.pop(key, None)
            else:
                self._objects[key] = value
            self.revision += 1
        if self._on_change:
            self._on_change(previous, value)

    def _decode(self, raw: bytes | msgspec.Raw) -> tuple[Metadata, T | None]:
        try:
            decoded = self._decoder.decode(raw)
            return decoded.metadata, self._convert(decoded)
        except Exception as error:  # noqa: BLE001 - whatever is wrong with one object, it must not hide the others
            found = Unreadable(_metadata(raw), str(error), bytes(raw))
            log.error(f"Cannot read {found.metadata.key} of {self.path}: {error}")
            return found.metadata, self._stand_in(found) if self._stand_in else None


def _metadata(raw: bytes | msgspec.Raw) -> Metadata:
    try:
        return msgspec.json.decode(raw, type=Object).metadata
    except ValueError:
        return Metadata(**msgspec.structs.asdict(msgspec.json.decode(raw, type=_Named).metadata))
