"""Declares a program's metrics with prometheus-client, under the exact names that upstream gives them."""

from collections.abc import Mapping

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_DURATION_BUCKETS = tuple(0.001 * 2**power for power in range(21))

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]


class Registry(CollectorRegistry):
    def __init__(self, prefix: str) -> None:
        super().__init__()
        self._prefix = prefix
        ProcessCollector(registry=self)

    def counter(self, name: str, help: str, *labels: str) -> Counter | Gauge:
        # The library appends _total to a counter's name, and some of upstream's end otherwise.
        kind = Counter if name.endswith("_total") else Gauge
        return kind(name, help, labels, self._prefix, registry=self)

    def gauge(self, name: str, help: str, *labels: str) -> Gauge:
        return Gauge(name, help, labels, self._prefix, registry=self)

    def histogram(self, name: str, help: str, *labels: str) -> Histogram:
        return Histogram(name, help, labels, self._prefix, registry=self, buckets=_DURATION_BUCKETS)


def set_only(gauge: Gauge, values: Mapping[tuple[str, ...], float]) -> None:
    """Set these series and drop the gauge's others. Unlike `clear`, this never shows a scrape an empty gauge."""
    for labels, value in values.items():
        gauge.labels(*labels).set(value)
    for family in gauge.collect():
        for labels in {tuple(sample.labels.values()) for sample in family.samples} - values.keys():
            gauge.remove(*labels)
