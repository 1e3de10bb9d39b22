"""The recommender's loop: read pods and usage, write statuses, write checkpoints, clean up."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from ...runtime import clock, log
from ...runtime.client import JSON_PATCH, ApiError
from ...runtime.informer import Informer
from ...runtime.metrics import Registry
from ...runtime.objects import LabelSelector
from ..controllers import api_path
from ..options import PER_VPA_GATE
from ..pods import Pod, PodObject, unreadable_pod
from ..process import Surroundings, run_loop
from ..targets import UnsupportedTargetError, selector_of
from ..vpa import API_VERSION, VPAS, Status, Vpa
from .checkpoint import save
from .estimate import Adviser, status_of
from .history import History, Meter, Retention
from .ledger import Ledger, combined
from .oom import Event, Kill, kills_between, kills_in
from .options import Options
from .prometheus import Prometheus, PrometheusError
from .store import CheckpointStore, Draft
from .usage import Reading, external_metrics, pod_metrics

T = TypeVar("T")

_EXPIRY_INTERVAL = 3600


class _Served(NamedTuple):
    vpa: Vpa
    selector: LabelSelector | None
    unsupported: str
    is_in_doubt: bool = False
    """Its target could not be read, which is no reason to withdraw its recommendation."""


class Recommender:
    def __init__(self, options: Options, surroundings: Surroundings, registry: Registry) -> None:
        self._options, self._surroundings, self._client = options, surroundings, surroundings.client
        self._retention = Retention(
            options.cpu_histogram_decay_half_life,
            options.memory_histogram_decay_half_life,
            options.memory_aggregation_interval,
            options.memory_aggregation_interval_count,
            options.oom_bump_up_ratio,
            options.oom_min_bump_up_bytes,
        )
        self._ledger, self._adviser = Ledger(self._retention), Adviser(options)
        self._store = CheckpointStore(surroundings)
        self._uses_checkpoints = options.storage != "prometheus"
        self._restored: dict[str, dict[str, History]] | None = None if self._uses_checkpoints else {}
        self._unread_past = None if self._uses_checkpoints else Prometheus(options)
        self._kills: deque[Kill] = deque()
        self._expired_at = self._swept_at = clock.timer()
        self._vpa_count = registry.gauge("vpa_objects_count", "VPAs that this recommender serves")
        self._responses = registry.counter("metric_server_responses", "Answers of the metrics API", "is_error")
        pods, events = surroundings.path("v1", "pods"), surroundings.path("v1", "events")
        started, evicted = {"fieldSelector": "status.phase!=Pending"}, {"fieldSelector": "reason=Evicted"}
        self._pods = Informer(
            self._client, pods, PodObject, Pod, stand_in=unreadable_pod, query=started, on_change=self._pod_changed
        ).start()
        evictions = Informer(
            self._client, events, Event, stand_in=None, query=evicted, on_change=self._event_changed, optional=True
        )
        surroundings.wait_for([self._pods, evictions.start()])

    def run_once(self) -> None:
        if self._restored is None:
            # Nothing is written before this succeeds, or an empty history would replace the saved one.
            self._restored = self._store.load(self._retention)
        vpas = self._surroundings.vpas()
        served = [self._resolve(vpa) for vpa in vpas if self._serves(vpa) and not vpa.unreadable]
        self._vpa_count.set(len(served))
        keys = {vpa.metadata.key for vpa in vpas if vpa.unreadable or self._serves(vpa)}
        self._restored = {key: histories for key, histories in self._restored.items() if key in keys}
        # Taken before the pods are read, so that no kill is about a pod that the ledger has yet to meet.
        kills = [self._kills.popleft() for _ in range(len(self._kills))]
        # A pod may be evicted for its kill before this loop comes, so its meters are taken before it is forgotten.
        earlier = [self._ledger.meters(kill.pod_key) for kill in kills]
        self._ledger.track(self._tracked_pods(served))
        selected = [(each.vpa, each.selector) for each in served if each.selector is not None]
        if PER_VPA_GATE in self._options.gates:
            self._ledger.tune(selected)
        if prometheus := self._unread_past:
            self._unread_past = None
            self._read_past(prometheus)
        self._read_usage(selected)
        for kill, meters in zip(kills, earlier, strict=True):
            if meter := meters.get(kill.container) or self._ledger.meters(kill.pod_key).get(kill.container):
                meter.killed(kill.memory, kill.at)
        self._publish(served, self._restored, clock.wall())
        self._clean_up()

    def _serves(self, vpa: Vpa) -> bool:
        return self._options.recommender_name in ([each.name for each in vpa.spec.recommenders] or ["default"])

    def _resolve(self, vpa: Vpa) -> _Served:
        try:
            return _Served(vpa, selector_of(vpa, self._surroundings.controllers.cached), "")
        except UnsupportedTargetError as error:
            return _Served(vpa, None, str(error))
        except ApiError as error:
            return _Served(vpa, None, f"The target cannot be read: {error}", is_in_doubt=True)

    def _tracked_pods(self, served: Sequence[_Served]) -> list[Pod]:
        pods = [pod for pod in self._pods.items() if pod.metadata.namespace not in self._surroundings.ignored]
        if not self._options.memory_saver:
            return pods
        selectors = defaultdict(list)
        for vpa, selector, _, _ in served:
            if selector is not None:
                selectors[vpa.metadata.namespace].append(selector)
        return [pod for pod in pods if any(s.matches(pod.metadata.labels) for s in selectors[pod.metadata.namespace])]

    def _read_past(self, prometheus: Prometheus) -> None:
        try:
            past = prometheus.past(clock.wall())
        except PrometheusError as error:
            log.error(f"Starting without history, because Prometheus cannot be read: {error}")
            return
        for key, pod in past.items():
            for container, usage in pod.usage.items():
                meter = self._ledger.meters(key).get(container)
                if not meter and pod.labels is not None:
                    meter = self._ledger.meter_for_departed(key.partition("/")[0], pod.labels, container)
                if meter:
                    for at, (millicores, memory) in sorted(usage.items()):
                        meter.read(millicores, memory, at)

    def _read_usage(self, selected: Sequence[tuple[Vpa, LabelSelector]]) -> None:
        try:
            for pod_key, container, millicores, memory, at in self._readings(selected):
                if meter := self._ledger.meters(pod_key).get(container):
                    meter.read(millicores, memory, at)
        except (ApiError, ValueError) as error:
            self._responses.labels("true").inc()
            log.error(f"Failed to read pod metrics: {error}")
        else:
            self._responses.labels("false").inc()

    def _readings(self, selected: Sequence[tuple[Vpa, LabelSelector]]) -> Iterator[Reading]:
        if not self._options.use_external_metrics:
            return pod_metrics(self._client, self._surroundings.path("metrics.k8s.io/v1beta1", "pods"))
        pods = {
            key: selector
            for vpa, selector in selected
            for pool in self._ledger.select(vpa.metadata.namespace, selector)
            for key in pool.pods
        }
        return external_metrics(self._client, self._options, pods.items())

    def _publish(self, served: Sequence[_Served], restored: dict[str, dict[str, History]], now: float) -> None:
        statuses = []
        drafts: dict[str, Draft] = {}
        for each in served:
            try:
                status, saved = self._assess(each, restored.get(each.vpa.metadata.key, {}), now)
            except (ArithmeticError, ValueError) as error:
                log.error(f"Passing over VPA {each.vpa.metadata.key}, whose history is out of range: {error}")
                continue
            if status != each.vpa.status:
                statuses.append((each.vpa, status))
            drafts |= {draft.key: draft for draft in saved}
        self._in_parallel(self._write_status, statuses, float("inf"))
        if self._uses_checkpoints:
            self._in_parallel(self._store.write, self._store.outdated(drafts), self._options.checkpoints_timeout)

    def _assess(self, served: _Served, restored: dict[str, History], now: float) -> tuple[Status, list[Draft]]:
        vpa, selector, unsupported, is_in_doubt = served
        if is_in_doubt and (last := vpa.status.recommendation):
            return status_of(vpa, last.container_recommendations, has_pods=True, unsupported=unsupported, now=now), []
        pools = [] if selector is None else self._ledger.select(vpa.metadata.namespace, selector)
        histories = combined([*(pool.histories for pool in pools), restored], self._retention)
        live = [meters for pool in pools for meters in pool.pods.values()]
        recommendations = self._adviser.recommend(vpa, _still_in_use(vpa, histories, live))
        status = status_of(vpa, recommendations, has_pods=bool(live), unsupported=unsupported, now=now)
        # While it has no target, a VPA's saved history is better than the part that is at hand.
        if selector is None:
            return status, []
        for meters in live:
            for name, meter in meters.items():
                meter.withdraw_open_peak(histories[name], now)
        return status, [Draft(vpa, name, save(history)) for name, history in histories.items()]

    def _write_status(self, change: tuple[Vpa, Status]) -> None:
        metadata, status = change[0].metadata, change[1]
        path = api_path(API_VERSION, metadata.namespace, VPAS, metadata.name, "status")
        try:
            answer = self._client.patch(path, [{"op": "add", "path": "/status", "value": status}], JSON_PATCH)
            self._surroundings.vpa_informer.record(answer)
        except ApiError as error:
            log.warning(f"Failed to write the status of {metadata.key}: {error}")

    def _in_parallel(self, write: Callable[[T], None], items: Sequence[T], timeout: float) -> None:
        remaining, deadline = iter(items), clock.timer() + timeout

        def work() -> None:
            for item in remaining:
                write(item)
                if clock.timer() > deadline:
                    return

        # A further worker costs a TLS handshake, which a handful of writes does not repay.
        helpers = min(self._options.update_worker_count - 1, len(items) // 8)
        threads = [threading.Thread(target=work, daemon=True) for _ in range(helpers)]
        for thread in threads:
            thread.start()
        work()
        for thread in threads:
            thread.join()

    def _clean_up(self) -> None:
        now = clock.timer()
        if now - self._expired_at > _EXPIRY_INTERVAL:
            self._expired_at = now
            self._ledger.expire(clock.wall())
        is_due = self._uses_checkpoints and now - self._swept_at > self._options.checkpoints_gc_interval
        if is_due and self._surroundings.vpa_informer.connected:
            self._swept_at = now
            self._store.remove_orphans({vpa.metadata.key for vpa in self._surroundings.vpas()})

    def _pod_changed(self, old: Pod | None, new: Pod | None) -> None:
        if old and new and old.metadata.uid == new.metadata.uid:
            self._kills.extend(kills_between(old, new))

    def _event_changed(self, old: Event | None, new: Event | None) -> None:
        if new and not old:
            self._kills.extend(kills_in(new))


def _still_in_use(vpa: Vpa, histories: dict[str, History], live: Sequence[dict[str, Meter]]) -> dict[str, History]:
    """A container that the pods no longer have would take a share of their floor. Its history stays for a rollback."""
    last = vpa.status.recommendation.container_recommendations if vpa.status.recommendation else ()
    names = {name for meters in live for name in meters} or {each.container_name for each in last}
    return {name: history for name, history in histories.items() if name in names} or histories


def main(options: Options, stop: threading.Event) -> None:
    registry = Registry("vpa_recommender")

    def prepare(surroundings: Surroundings) -> Callable[[], None]:
        return Recommender(options, surroundings, registry).run_once

    run_loop(options, options.address, options.recommender_interval, registry, prepare, stop)
