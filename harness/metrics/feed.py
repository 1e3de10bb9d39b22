"""What the metrics API has to say during one case."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ..kube.mirror import Mirror
from ..kube.objects import Object, is_live, name_of, namespace_of
from ..pacing.gate import Gate
from .external import Adapter
from .usage import Sample

# A recommender drops readings of a pod that it has not heard of, and it lists pods before it reads metrics.
_READS_TO_HEAR_OF_A_POD = 3


@dataclass
class _Source:
    pod: Object
    reads_to_wait: int
    unread: defaultdict[int, list[Object]] = field(default_factory=lambda: defaultdict(list))
    """The containers' readings, by second."""
    latest: list[Object] = field(default_factory=list)


class Feed:
    """A read gets all of a pod's unread samples at once, oldest first; later reads repeat the last, as is usual."""

    def __init__(self, mirror: Mirror) -> None:
        self.broken = False
        self.adapter: Adapter | None = None
        """How the external metrics API offers the same usage, if it does."""
        self._gate: Gate | None = None
        self._mirror = mirror
        self._sources: dict[str, _Source] = {}
        self._lock = threading.Lock()

    def add(self, pod: Object, container: str, samples: Iterable[Sample]) -> None:
        with self._lock:
            source = self._sources.setdefault(pod["metadata"]["uid"], _Source(pod, _READS_TO_HEAR_OF_A_POD))
            for second, millicores, memory in samples:
                source.unread[second].append(
                    {"name": container, "usage": {"cpu": f"{millicores}m", "memory": str(memory)}}
                )

    def forget(self, pod: Object) -> None:
        with self._lock:
            self._sources.pop(pod["metadata"]["uid"], None)

    def serve(self, gate: Gate) -> None:
        """Takes on a new recommender. That lists pods before its first loop, so the present ones need not wait."""
        self._gate = gate
        with self._lock:
            for source in self._sources.values():
                source.reads_to_wait = 0

    @property
    def has_unread(self) -> bool:
        with self._lock:
            return not self.broken and any(source.unread for source in self._sources.values())

    def read(self, namespace: str | None) -> list[Object] | None:
        """The PodMetrics for one loop of the recommender; None while the API is broken."""
        if not (self._gate and self._gate.arrive()):
            return []
        if self.broken:
            return None
        with self._lock:
            self._sources = {uid: source for uid, source in self._sources.items() if self._runs(source.pod)}
            return [
                reading
                for source in self._sources.values()
                for reading in self._advance(source)
                if namespace in (None, namespace_of(source.pod))
            ]

    def newest(self, pod: Object) -> list[Object]:
        """The last PodMetrics of the pod's script, if it has one. Nothing is held, and earlier samples are lost."""
        with self._lock:
            if not (source := self._sources.get(pod["metadata"]["uid"])):
                return []
            source.reads_to_wait = 0
            return self._advance(source)[-1:]

    def _advance(self, source: _Source) -> list[Object]:
        if source.reads_to_wait:
            source.reads_to_wait -= 1
            return []
        if not source.unread:
            return source.latest
        metadata = {"name": name_of(source.pod), "namespace": namespace_of(source.pod)}
        readings = [
            {
                "metadata": metadata,
                "timestamp": datetime.fromtimestamp(second, UTC),
                "window": "30s",
                "containers": used,
            }
            for second, used in sorted(source.unread.items())
        ]
        source.unread.clear()
        source.latest = readings[-1:]
        return readings

    def _runs(self, pod: Object) -> bool:
        current = self._mirror.get("Pod", name_of(pod), namespace_of(pod))
        return current is not None and current["metadata"]["uid"] == pod["metadata"]["uid"] and is_live(current)
