"""Carrying out a scale-down: taint within the loop, then drain and delete in the background."""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from ..runtime import clock, log
from ..runtime.client import ApiError
from .decide.demand import sort_pods
from .decide.eviction import EvictionRules
from .decide.scale_down import InFlight, Removal
from .kube.drain import Drainer, DrainError
from .kube.events import Events
from .kube.taints import Taints
from .kube.watch import ClusterWatch
from .metrics import Metrics
from .model.groups import Group
from .model.nodes import DELETION_TAINT, Node
from .model.pods import Pod
from .model.stand_ins import StandIn
from .options import Options
from .providers import CloudError, Provider

Unit = Sequence[Removal]
"""Nodes of one group that go together or not at all."""

_PARALLEL_TAINTS = 8
_REMEMBERED_SECONDS = 900
_WATCH_POLL = 0.01  # Seconds.


class Batcher:
    """Gathers a group's deletions for `interval` seconds into one call to the cloud."""

    def __init__(self, provider: Provider, interval: float) -> None:
        self._provider, self._interval = provider, interval
        self._open: dict[str, tuple[list[Node], Future[None]]] = {}
        self._lock = threading.Lock()

    def delete(self, group: Group, nodes: Sequence[Node]) -> None:
        if not self._interval:
            self._provider.delete_nodes(group, nodes)
            return
        with self._lock:
            first = group.id not in self._open
            batch, outcome = self._open.setdefault(group.id, ([], Future()))
            batch += nodes
        if first:
            clock.sleep_until(clock.timer() + self._interval)
            with self._lock:
                del self._open[group.id]
            try:
                self._provider.delete_nodes(group, batch)
                outcome.set_result(None)
            except Exception as error:  # noqa: BLE001 - raised below, in every thread of the batch
                outcome.set_exception(error)
        outcome.result()


class Remover:
    def __init__(
        self,
        provider: Provider,
        watch: ClusterWatch,
        taints: Taints,
        drainer: Drainer,
        events: Events,
        metrics: Metrics,
        options: Options,
    ) -> None:
        self.failures: deque[tuple[Group, float]] = deque()
        """Failed removals and their times, for the loop to take."""
        self._batcher = Batcher(provider, options.node_deletion_batcher_interval)
        self._watch, self._taints, self._drainer = watch, taints, drainer
        self._events, self._metrics, self._options = events, metrics, options
        self._removals: dict[str, Removal] = {}
        self._displaced: deque[tuple[float, Pod]] = deque()
        """Noted when a removal starts, not at eviction, which a snapshot could see before the note."""

    def in_flight(self) -> InFlight:
        while self._displaced and self._displaced[0][0] < clock.timer() - _REMEMBERED_SECONDS:
            self._displaced.popleft()
        return InFlight(self._removals.copy(), [pod for _, pod in self._displaced])

    def start(self, units: Sequence[Unit], gpu_label: str) -> list[Unit]:
        """Returns the units that were tainted and are now on their way out."""
        with ThreadPoolExecutor(_PARALLEL_TAINTS) as pool:
            tainted = [unit for unit, done in zip(units, pool.map(self._taint, units), strict=True) if done]
        for unit in tainted:
            for removal in unit:
                real = [pod for pod in removal.drain.moving if not isinstance(pod, StandIn)]
                name, moving = removal.node.name, ", ".join(pod.key for pod in real)
                self._removals[name] = removal
                self._displaced += ((clock.timer(), pod) for pod in removal.drain.moving if not pod.deleted)
                if moving:
                    self._events.on_status(
                        "ScaleDown", f"Scale-down: removing node {name}, pods to reschedule: {moving}"
                    )
                else:
                    self._events.on_status("ScaleDownEmpty", f'Scale-down: removing empty node "{name}"')
        if tainted:
            due = clock.timer() + self._options.node_delete_delay_after_taint
            threading.Thread(target=self._dispatch, args=(tainted, gpu_label, due), daemon=True).start()
        return tainted

    def _taint(self, unit: Unit) -> bool:
        try:
            for removal in unit:
                self._taints.add(removal.node, DELETION_TAINT)
                self._events.on_node(removal.node, "ScaleDown", "marked the node as toBeDeleted/unschedulable")
        except ApiError as error:
            self._abort(unit, f"failed to mark the node as toBeDeleted/unschedulable: {error}")
            return False
        return True

    def _dispatch(self, units: Sequence[Unit], gpu_label: str, due: float) -> None:
        # The scheduler may have bound pods before it saw the taint, so the nodes are judged again afterwards.
        clock.sleep_until(self._when_taints_have_spread(due))
        stale = [f"the watch of {path} is broken" for path in self._watch.out_of_touch()]
        snapshot = self._watch.snapshot()
        on_node = sort_pods(snapshot.pods, self._options).on_node
        rules = EvictionRules(snapshot, self._options, clock.wall())
        for unit in units:
            pods = [[pod for pod in on_node.get(removal.node.name, ()) if pod.node] for removal in unit]
            objections = [_objection(removal, rules, found) for removal, found in zip(unit, pods, strict=True)]
            if objection := next(filter(None, [*stale, *objections]), None):
                self._abort(unit, f"the node can no longer be removed: {objection}")
            else:
                threading.Thread(target=self._remove, args=(unit, pods, gpu_label), daemon=True).start()

    def _when_taints_have_spread(self, at_the_latest: float) -> float:
        """The scheduler is taken to need twice as long to hear of a taint as our own watch does."""
        if not self._options.dynamic_node_delete_delay_after_taint_enabled:
            return at_the_latest
        began = clock.timer()
        while not self._watch.nodes.has_seen_own_writes and clock.timer() < at_the_latest:
            clock.pause(_WATCH_POLL)
        return min(began + 2 * (clock.timer() - began), at_the_latest)

    def _remove(self, unit: Unit, pods: Sequence[Sequence[Pod]], gpu_label: str) -> None:
        nodes = [removal.node for removal in unit]
        try:
            if len(nodes) == 1:
                self._drainer.drain(nodes[0], pods[0])
            else:
                with ThreadPoolExecutor(len(nodes)) as pool:
                    list(pool.map(self._drainer.drain, nodes, pods))
            self._batcher.delete(unit[0].group, nodes)
        except Exception as error:  # noqa: BLE001 - whatever went wrong, the node must not stay tainted
            if not isinstance(error, CloudError | DrainError):
                log.exception("Unexpected error in a removal")
            self._abort(unit, f"failed to {'drain' if isinstance(error, DrainError) else 'delete'} the node: {error}")
            return
        for node, _, ready, drain in unit:
            reason = "unready" if not ready else "underutilized" if drain.moving else "empty"
            self._metrics.scaled_down(node, gpu_label, reason)
            if drain.moving:
                self._events.on_status("ScaleDown", f"Scale-down: node {node.name} removed with drain")
            else:
                self._events.on_status("ScaleDownEmpty", f"Scale-down: empty node {node.name} removed")
            del self._removals[node.name]

    def _abort(self, unit: Unit, message: str) -> None:
        self.failures.append((unit[0].group, clock.timer()))
        for removal in unit:
            log.error(f"Scale-down of {removal.node.name}: {message}")
            self._events.on_node(removal.node, "ScaleDownFailed", message, warning=True)
            self._taints.remove(removal.node, DELETION_TAINT)
            self._removals.pop(removal.node.name, None)


def _objection(removal: Removal, rules: EvictionRules, pods: Sequence[Pod]) -> str | None:
    drain = rules.drain(pods)
    if drain.awaits_completion or (drain.moving and not removal.drain.moving):
        return "a pod has arrived on it"
    return drain.blocker
