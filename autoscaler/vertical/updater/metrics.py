"""What the updater shows on `/metrics`, under upstream's names."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from ...runtime.metrics import Registry, set_only
from ..vpa import Vpa
from .disruption import Action


class Tally(NamedTuple):
    """What one loop found among the pods of one VPA."""

    pods: int
    wanted: Counter[Action]
    """How many pods could have had each action when the loop began."""


class Metrics:
    """The gauges describe the last loop, and the counters all loops so far."""

    def __init__(self, registry: Registry) -> None:
        by_vpa, by_mode = ("vpa_namespace", "vpa_name"), "update_mode"
        self._controlled = registry.gauge("controlled_pods_total", "Pods under a VPA that updates", by_mode)
        self._wanted = {
            Action.EVICT: registry.gauge("evictable_pods_total", "Pods that are due for eviction", by_mode),
            Action.RESIZE: registry.gauge("in_place_updatable_pods_total", "Pods that are due for a resize", by_mode),
        }
        self._served = {
            Action.EVICT: registry.gauge("vpas_with_evicted_pods_total", "VPAs that had a pod evicted", by_mode),
            Action.RESIZE: registry.gauge(
                "vpas_with_in_place_updated_pods_total", "VPAs that had a pod resized", by_mode
            ),
        }
        self._in_this_loop: set[tuple[Action, Vpa]] = set()
        self._done = {
            Action.EVICT: registry.counter("evicted_pods_total", "Pods evicted", *by_vpa),
            Action.RESIZE: registry.counter("in_place_updated_pods_total", "Pods resized in place", *by_vpa),
        }
        self._failed = {
            Action.EVICT: registry.counter("failed_eviction_attempts_total", "Evictions that failed", *by_vpa),
            Action.RESIZE: registry.counter("failed_in_place_update_attempts_total", "Resizes that failed", *by_vpa),
        }

    def count(self, action: Action, vpa: Vpa, *, failed: bool = False) -> None:
        (self._failed if failed else self._done)[action].labels(vpa.metadata.namespace, vpa.metadata.name).inc()
        if not failed:
            self._in_this_loop.add((action, vpa))

    def show(self, tallies: Mapping[Vpa, Tally]) -> None:
        """Ends a loop."""
        set_only(self._controlled, _by_mode({vpa: tally.pods for vpa, tally in tallies.items()}))
        for action, counter in self._done.items():
            set_only(self._wanted[action], _by_mode({vpa: tally.wanted[action] for vpa, tally in tallies.items()}))
            set_only(self._served[action], _by_mode({vpa: (action, vpa) in self._in_this_loop for vpa in tallies}))
            for vpa in tallies:
                # A counter that first appears at 1 hides that step from rate().
                counter.labels(vpa.metadata.namespace, vpa.metadata.name)
        self._in_this_loop.clear()


def _by_mode(counts: Mapping[Vpa, int]) -> Counter[tuple[str, ...]]:
    totals: Counter[tuple[str, ...]] = Counter()
    for vpa, count in counts.items():
        totals[(vpa.mode,)] += count
    return totals
