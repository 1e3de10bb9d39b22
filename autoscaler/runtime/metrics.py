"""Counters, gauges and histograms. They are plain tallies until a scrape, which is what imports prometheus_client."""

import threading
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import TYPE_CHECKING

from . import clock

if TYPE_CHECKING:
    from prometheus_client import Metric

DURATION_BUCKETS = tuple(0.001 * 2**power for power in range(21))


class Series:
    """A counter or gauge. Label values are positional, in the order declared."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels
        self.values: dict[tuple[str, ...], float] = {} if labels else {(): 0}
        self._lock = threading.Lock()

    def set(self, value: float, *labels: str) -> None:
        self.values[labels] = value

    def add(self, amount: float, *labels: str) -> None:
        with self._lock:
            self.values[labels] = self.values.get(labels, 0) + amount


class Histogram:
    def __init__(self, labels: Sequence[str], buckets: Sequence[float]) -> None:
        self.labels, self.buckets = labels, buckets
        self._counts: dict[tuple[str, ...], list[int]] = {}
        self._sums: dict[tuple[str, ...], float] = {}
        self._lock = threading.Lock()

    def observe(self, value: float, *labels: str) -> None:
        with self._lock:
            self._counts.setdefault(labels, [0] * (len(self.buckets) + 1))[bisect_left(self.buckets, value)] += 1
            self._sums[labels] = self._sums.get(labels, 0) + value

    @contextmanager
    def time(self, *labels: str) -> Iterator[None]:
        start = clock.transport()
        try:
            yield
        finally:
            self.observe(clock.transport() - start, *labels)

    def samples(self) -> list[tuple[tuple[str, ...], list[tuple[str, float]], float]]:
        bounds = [*map(str, self.buckets), "+Inf"]
        with self._lock:
            return [
                (labels, list(zip(bounds, accumulate(counts), strict=True)), self._sums[labels])
                for labels, counts in self._counts.items()
            ]


class Registry:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._series: list[tuple[str, str, bool, Series]] = []
        self._histograms: list[tuple[str, str, Histogram]] = []

    def counter(self, name: str, help: str, *labels: str) -> Series:
        self._series.append((f"{self._prefix}_{name}", help, True, series := Series(labels)))
        return series

    def gauge(self, name: str, help: str, *labels: str) -> Series:
        self._series.append((f"{self._prefix}_{name}", help, False, series := Series(labels)))
        return series

    def histogram(self, name: str, help: str, *labels: str, buckets: Sequence[float] = DURATION_BUCKETS) -> Histogram:
        self._histograms.append((f"{self._prefix}_{name}", help, histogram := Histogram(labels, buckets)))
        return histogram

    def collect(self) -> Iterator["Metric"]:
        from prometheus_client import PROCESS_COLLECTOR, Metric
        from prometheus_client.core import HistogramMetricFamily

        for name, help, is_counter, series in self._series:
            # The library renames a counter that does not end in _total, and upstream has some.
            kind = "gauge" if not is_counter else "counter" if name.endswith("_total") else "unknown"
            family = Metric(name.removesuffix("_total") if is_counter else name, help, kind)
            for labels, value in series.values.copy().items():
                family.add_sample(name, dict(zip(series.labels, labels, strict=True)), value)
            yield family
        for name, help, histogram in self._histograms:
            distribution = HistogramMetricFamily(name, help, labels=histogram.labels)
            for labels, buckets, total in histogram.samples():
                distribution.add_metric(labels, buckets, total)
            yield distribution
        yield from PROCESS_COLLECTOR.collect()

    def exposition(self) -> bytes:
        from prometheus_client import generate_latest

        return generate_latest(self)
