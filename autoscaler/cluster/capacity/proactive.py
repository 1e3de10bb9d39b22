"""Feeds the forecast of replicas with the controllers' wishes, and reports what it injects."""

from collections.abc import Iterable, Sequence

from ...runtime.moment import Moment
from ..decide.proactive import Forecast, parallel_pods
from ..kube.derived import Derived
from ..metrics import Metrics
from ..model.pods import Controller, Pod
from ..options import Options
from .objects import Objects


class Proactive:
    """In each loop, call `stand_ins`, then `cap`, and `back_off` if no group grew."""

    def __init__(self, api: Objects, options: Options, metrics: Metrics) -> None:
        self._forecast, self._metrics = Forecast(options), metrics
        self._workloads = api.scalables("ReplicaSet", "StatefulSet", "Job")
        self._wanted = Derived(self._count, *self._workloads.values())

    def stand_ins(self, pods: Iterable[Pod], pending: Iterable[Pod], now: Moment) -> list[Pod]:
        return self._forecast.stand_ins(pods, pending, self._wanted(), now.timer)

    def cap(self, homeless: Sequence[Pod]) -> list[Pod]:
        capped = self._forecast.cap(homeless)
        self._metrics.unschedulable_pods.labels("injected").set(capped.injected)
        self._metrics.unschedulable_pods.labels("skipped_injection").set(capped.skipped)
        return capped.pods

    def back_off(self, unhelped: Iterable[Pod], now: Moment) -> None:
        self._forecast.back_off(unhelped, now.timer)

    def _count(self) -> dict[Controller, int]:
        return {
            Controller(kind, each.metadata.namespace, each.metadata.name): parallel_pods(kind, each)
            for kind, informer in self._workloads.items()
            for each in informer.items()
        }
