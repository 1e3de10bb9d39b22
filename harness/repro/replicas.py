"""Makes and removes the pods of ReplicaSets that follow a load, in place of Kubernetes' controllers.

Those make about seven calls to the API server for each pod, which for a day's load is most of the time. The ReplicaSets
are marked as being deleted, so that their controller counts their pods but makes none. The scheduler stays real.
"""

import itertools
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..environment.case import CaseEnvironment
from ..kube.objects import Object, controller_uid, is_live, is_ready, name_of, namespace_of
from ..model.units import timestamp
from ..scenario import bulk

_FINALIZER = "scalecheck.invalid/load"


@dataclass
class _Family:
    owner: Object
    admitted: Object
    metadata: Object
    names: dict[str, None] = field(default_factory=dict)
    """Of its live pods, oldest first."""
    serials: Iterator[int] = field(default_factory=lambda: itertools.count(1))


class Replicas:
    """Listens to the mirror, and replaces each pod that is evicted or lost."""

    def __init__(self, environment: CaseEnvironment, pod_age: float) -> None:
        self._environment, self._pod_age = environment, pod_age
        self._mirror, self._writer = environment.plane.mirror, environment.plane.etcd_writer
        self._families: dict[str | None, _Family] = {}
        self._lock = threading.Lock()

    def adopt(self, owner: Object, admitted: Object, metadata: Object, pods: list[Object]) -> None:
        """Stores the ReplicaSet. The caller stores its first pods afterwards."""
        if not self._families:
            self._environment.scope.enter_context(self._mirror.listening(self._observe))
        marks = {"deletionTimestamp": timestamp(), "finalizers": [_FINALIZER]}
        held = owner | {"metadata": owner["metadata"] | marks, "status": {"replicas": 0, "observedGeneration": 1}}
        self._families[owner["metadata"]["uid"]] = _Family(held, admitted, metadata, dict.fromkeys(map(name_of, pods)))
        self._writer.store([held])

    def scale(self, owner: Object, replicas: int) -> None:
        family = self._families[owner["metadata"]["uid"]]
        status = (self._mirror.get("ReplicaSet", name_of(owner), namespace_of(owner)) or family.owner)["status"]
        self._writer.store([family.owner | {"spec": family.owner["spec"] | {"replicas": replicas}, "status": status}])
        with self._lock:
            missing = replicas - len(family.names)
            surplus = self._first_to_go(family)[:-missing] if missing < 0 else []
            for pod in surplus:
                del family.names[name_of(pod)]
        for pod in surplus:
            self._writer.erase([pod])  # Each in a revision of its own, which no watcher can miss a part of.
        self._add(family, missing)

    def _first_to_go(self, family: _Family) -> list[Object]:
        """As a ReplicaSet ranks them: pending, then unready, then on the nodes that have most of them, then newest."""
        found = (self._mirror.get("Pod", name, namespace_of(family.owner)) for name in reversed(family.names))
        pods = list(filter(None, found))
        crowding = Counter(pod["spec"].get("nodeName") for pod in pods)
        return sorted(pods, key=lambda p: ("nodeName" in p["spec"], is_ready(p), -crowding[p["spec"].get("nodeName")]))

    def _add(self, family: _Family, count: int) -> None:
        stem = f"{name_of(family.owner)[:200]}-{family.owner['metadata']['uid'][:5]}"
        with self._lock:
            names = dict.fromkeys(f"{stem}{next(family.serials)}" for _ in range(count))
            family.names |= names
        if names:
            metadata = family.metadata | {"creationTimestamp": timestamp(self._pod_age)}
            self._writer.store(bulk.copies(family.admitted, metadata, family.owner, names))

    def _observe(self, before: Object | None, after: Object | None) -> None:
        if not (before and before["kind"] == "Pod") or (after and is_live(after)):
            return
        with self._lock:
            if (family := self._families.get(controller_uid(before))) and name_of(before) in family.names:
                del family.names[name_of(before)]
                self._environment.kubelets.queue(lambda: self._add(family, 1))
