"""The answers of `external.metrics.k8s.io`, as an adapter in front of a monitoring system would give them."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..kube.objects import Object, name_of

EXTERNAL_GROUP = "external.metrics.k8s.io"


@dataclass(frozen=True)
class Adapter:
    """The names under which usage is offered."""

    cpu_metric: str
    memory_metric: str
    container_label: str

    def values(self, metric: str, readings: Iterable[Object]) -> list[Object]:
        """The items for one metric, from PodMetrics. A metric that is not offered has none."""
        resource = {self.cpu_metric: "cpu", self.memory_metric: "memory"}.get(metric)
        return [
            {
                "metricName": metric,
                "metricLabels": {"pod": name_of(reading), self.container_label: container["name"]},
                "timestamp": reading["timestamp"],
                "value": container["usage"][resource],
            }
            for reading in readings
            for container in reading["containers"]
            if resource
        ]
