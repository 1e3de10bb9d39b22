"""A live copy of every object in the cluster, fed by one etcd watch.

One watch gives all kinds in a single order, and a revision that tells exactly how current the copy is.
"""

import contextlib
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator

import msgspec

from ..model.change_signal import ChangeSignal
from ..model.errors import HarnessError
from .etcd import Etcd, Record
from .objects import Object, name_of, namespace_of

Listener = Callable[[Object | None, Object | None], None]
"""Gets the object before and after a change. It runs in the mirror's thread, so it must not wait."""

_SYNC_TIMEOUT = 60.0
_SERVED_AS = {"resource.k8s.io/v1beta2": "resource.k8s.io/v1"}
"""Kubernetes 1.34 stores these objects in a version that it does not serve. The two have the same fields."""


class Mirror:
    """Objects are shared, not copied: treat them as read-only."""

    def __init__(self, etcd: Etcd, changes: ChangeSignal, real_node: str | None = None) -> None:
        self._listeners: list[Listener] = []
        self.by_key: dict[bytes, Object] = {}
        self.last_change: dict[str, tuple[int, Object]] = {}
        """For each kind, the revision of its latest change and the object that changed."""
        self.real_pods: dict[str, Object] = {}
        """The pods of kind's real node, by name. They, and all else named after that node, are in no other view."""
        self._real_node = real_node.encode() if real_node else None
        self._by_kind: defaultdict[str, dict[tuple[str, str], bytes]] = defaultdict(dict)
        self._etcd = etcd
        self._changes = changes
        self._failure: Exception | None = None
        records, self.revision = etcd.everything()
        for record in sorted(records, key=lambda record: record.mod_revision):
            self._apply(record)
        threading.Thread(target=self._follow, name="mirror", daemon=True).start()

    @contextlib.contextmanager
    def listening(self, *listeners: Listener) -> Iterator[None]:
        self._listeners += listeners
        try:
            yield
        finally:
            self._listeners = [each for each in self._listeners if each not in listeners]

    def list(self, kind: str, namespace: str | None = None) -> list[Object]:
        keys = [key for (home, _), key in self._by_kind[kind].copy().items() if namespace in (None, home)]
        return list(filter(None, map(self.by_key.get, keys)))

    def get(self, kind: str, name: str, namespace: str = "") -> Object | None:
        return self.by_key.get(self._by_kind[kind].get((namespace, name), b""))

    def key_of(self, item: Object) -> bytes | None:
        return self._by_kind[item["kind"]].get((namespace_of(item), name_of(item)))

    def sync(self) -> None:
        """Returns once the mirror and its listeners have seen every write made so far."""
        revision = self._etcd.revision()

        def caught_up() -> bool:
            self.check()
            return self.revision >= revision

        if not self._changes.wait(caught_up, _SYNC_TIMEOUT):
            raise HarnessError(f"etcd's watch is stuck at revision {self.revision} of {revision}")

    def check(self) -> None:
        if self._failure:
            raise HarnessError(f"the cluster can no longer be observed: {self._failure}") from self._failure

    def _follow(self) -> None:
        try:
            for records in self._etcd.watch(self.revision):
                for record in records:
                    self._apply(record)
                self.revision = records[-1].mod_revision if records else self.revision
                self._changes.notify()
        except Exception as error:  # noqa: BLE001 - raised again in the thread that waits
            self._failure = error
            self._changes.notify()

    def _apply(self, record: Record) -> None:
        # If the Node itself returned, the scheduler and the subjects would see it, so cleaning must too.
        if self._real_node and self._real_node in record.key and b"/minions/" not in record.key:
            self._apply_to_real_pods(record)
            return
        before, after = self.by_key.get(record.key), _decode(record)
        item = after or before
        if item is None:
            return
        place = namespace_of(item), name_of(item)
        if after:
            self.by_key[record.key] = after
            self._by_kind[item["kind"]][place] = record.key
        else:
            self._by_kind[item["kind"]].pop(place, None)
            del self.by_key[record.key]
        self.last_change[item["kind"]] = record.mod_revision, item
        for listener in tuple(self._listeners):
            listener(before, after)

    def _apply_to_real_pods(self, record: Record) -> None:
        if record.key.startswith(b"/registry/pods/"):
            name = record.key.rpartition(b"/")[2].decode()
            if pod := _decode(record):
                self.real_pods[name] = pod
            else:
                self.real_pods.pop(name, None)


def _decode(record: Record) -> Object | None:
    """None for a deletion, and for the API server's own bookkeeping, which has no name."""
    if not record.value.startswith(b"{"):
        return None
    item = msgspec.json.decode(record.value, type=Object)
    if "name" not in item.get("metadata", {}):
        return None
    if served := _SERVED_AS.get(item.get("apiVersion", "")):
        item["apiVersion"] = served
    item["metadata"]["resourceVersion"] = str(record.mod_revision)
    return item
