"""All history, pooled by namespace, pod labels and container name.

Pooling by labels rather than by VPA lets a new VPA start from what its pods, past and present, have already used.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from ...runtime.objects import LabelSelector
from ..pods import Pod
from ..vpa import Vpa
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
        self._tuned: list[History] = []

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

    def meter_for_departed(self, namespace: str, labels: dict[str, str], container: str) -> Meter:
        """For the past usage of a pod that is not tracked."""
        return Meter(self._history(self._pool(namespace, labels), container))

    def tune(self, selected: Iterable[tuple[Vpa, LabelSelector]]) -> None:
        """Give the histories under each VPA its own rules for memory, and all others the flags' again."""
        while self._tuned:
            self._tuned.pop().retention = self._retention
        for vpa, selector in selected:
            for pool in self.select(vpa.metadata.namespace, selector):
                for name, history in pool.histories.items():
                    rules = vpa.policy(name).memory_rules._asdict()
                    if own := {rule: value for rule, value in rules.items() if value is not None}:
                        history.retention = replace(self._retention, **own)
                        self._tuned.append(history)

    def select(self, namespace: str, selector: LabelSelector) -> list[Pool]:
        narrowed = [self._by_label.get((namespace, *label), []) for label in selector.match_labels.items()]
        candidates = min(narrowed, key=len) if narrowed else self._pools.get(namespace, {}).values()
        return [pool for pool in candidates if selector.matches(pool.labels)]

    def expire(self, now: float) -> None:
        """Drop the pools that have no pods, and either no samples or only ones that have lost their weight."""
        self._by_label.clear()
        for namespace, pools in list(self._pools.items()):
            for labels, pool in list(pools.items()):
                if pool.pods or any(_is_recent(history, now) for history in pool.histories.values()):
                    self._index(namespace, pool)
                else:
                    del pools[labels]
            if not pools:
                del self._pools[namespace]

    def _join(self, pod: Pod, meters: dict[str, Meter]) -> Pool:
        pool = self._pool(pod.metadata.namespace, pod.metadata.labels)
        for name in {*pod.sizes, *meters}:
            history = self._history(pool, name)
            meters.setdefault(name, Meter(history)).history = history
        pool.pods[pod.metadata.key] = meters
        return pool

    def _pool(self, namespace: str, labels: dict[str, str]) -> Pool:
        key = frozenset(labels.items())
        if not (pool := self._pools[namespace].get(key)):
            pool = self._pools[namespace][key] = Pool(labels)
            self._index(namespace, pool)
        return pool

    def _history(self, pool: Pool, container: str) -> History:
        if container not in pool.histories:
            pool.histories[container] = History(self._retention)
        return pool.histories[container]

    def _index(self, namespace: str, pool: Pool) -> None:
        for label in pool.labels.items():
            self._by_label[(namespace, *label)].append(pool)


def _is_recent(history: History, now: float) -> bool:
    return history.samples > 0 and now - history.last_sample < history.retention.window * history.retention.windows


def combined(sources: Iterable[Mapping[str, History]], retention: Retention) -> dict[str, History]:
    """The histories of the same container name added up, as copies."""
    totals: dict[str, History] = {}
    for histories in sources:
        for name, history in histories.items():
            if name not in totals:
                totals[name] = History(retention)
            totals[name].absorb(history)
    return totals
