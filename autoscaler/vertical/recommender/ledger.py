"""All history, pooled by namespace, pod labels and container name.

Pooling by labels rather than by VPA lets a new VPA start from what its pods, past and present, have already used.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ...runtime.objects import LabelSelector
from ..pods import Pod
from .history import History, Meter, Retention


@dataclass(eq=False, slots=True)
class Pool:
    """The pods of one namespace that have, or had, exactly these labels."""

    labels: dict[str, str]
    histories: dict[str, History] = field(default_factory=dict)
    pods: dict[str, dict[str, Meter]] = field(default_factory=dict)
    """The meters of the live pods, by pod key and container name."""


class Ledger:
    def __init__(self, retention: Retention) -> None:
        self._retention = retention
        self._pools: dict[str, dict[frozenset[tuple[str, str]], Pool]] = defaultdict(dict)
        self._by_label: dict[tuple[str, str, str], list[Pool]] = defaultdict(list)
        self._members: dict[str, tuple[str, Pool]] = {}

    def track(self, pods: Iterable[Pod]) -> None:
        """Make `pods` the live pods. The history of the others stays in their pools."""
        departed = self._members
        self._members = {}
        for pod in pods:
            key = pod.metadata.key
            uid, pool = departed.pop(key, ("", None))
            # A pod that could not be read at first has no meters yet.
            if not pool or uid != pod.metadata.uid or pool.labels != pod.metadata.labels or not pool.pods[key]:
                # A StatefulSet's next pod has the same name, and must not inherit the last one's memory peak.
                meters = pool.pods.pop(key) if pool else {}
                pool = self._join(pod, meters if uid == pod.metadata.uid else {})
            self._members[key] = pod.metadata.uid, pool
        for key, (_, pool) in departed.items():
            del pool.pods[key]

    def meters(self, pod_key: str) -> Mapping[str, Meter]:
        member = self._members.get(pod_key)
        return member[1].pods[pod_key] if member else {}

    def select(self, namespace: str, selector: LabelSelector) -> list[Pool]:
        narrowed = [self._by_label.get((namespace, *label), []) for label in selector.match_labels.items()]
        candidates = min(narrowed, key=len) if narrowed else self._pools.get(namespace, {}).values()
        return [pool for pool in candidates if selector.matches(pool.labels)]

    def expire(self, now: float) -> None:
        """Drop the pools that have no pods, and either no samples or only ones that have lost their weight."""
        horizon = now - self._retention.window * self._retention.windows
        self._by_label.clear()
        for namespace, pools in list(self._pools.items()):
            for labels, pool in list(pools.items()):
                sampled = [history.last_sample for history in pool.histories.values() if history.samples]
                if pool.pods or (sampled and max(sampled) > horizon):
                    self._index(namespace, pool)
                else:
                    del pools[labels]
            if not pools:
                del self._pools[namespace]

    def _join(self, pod: Pod, meters: dict[str, Meter]) -> Pool:
        namespace, labels = pod.metadata.namespace, frozenset(pod.metadata.labels.items())
        if not (pool := self._pools[namespace].get(labels)):
            pool = self._pools[namespace][labels] = Pool(pod.metadata.labels)
            self._index(namespace, pool)
        for name in {*pod.sizes, *meters}:
            if name not in pool.histories:
                pool.histories[name] = History(self._retention)
            meters.setdefault(name, Meter(pool.histories[name], self._retention)).history = pool.histories[name]
        pool.pods[pod.metadata.key] = meters
        return pool

    def _index(self, namespace: str, pool: Pool) -> None:
        for label in pool.labels.items():
            self._by_label[(namespace, *label)].append(pool)


def combined(sources: Iterable[Mapping[str, History]], retention: Retention) -> dict[str, History]:
    """The histories of the same container name added up, as copies."""
    totals: dict[str, History] = {}
    for histories in sources:
        for name, history in histories.items():
            if name not in totals:
                totals[name] = History(retention)
            totals[name].absorb(history)
    return totals
