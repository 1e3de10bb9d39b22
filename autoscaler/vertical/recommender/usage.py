"""Reads what containers use now, from `metrics.k8s.io` or from the external metrics API."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote

import msgspec

from ...runtime import log
from ...runtime.client import Client
from ...runtime.objects import LabelSelector, Metadata, Struct
from ...runtime.quantity import milli, whole
from ..controllers import api_path
from ..targets import format_selector
from .history import UNKNOWN
from .options import Options


class Reading(NamedTuple):
    """What one container used at one moment. Either amount may be `UNKNOWN`."""

    pod_key: str
    container: str
    millicores: int
    memory: int
    at: float


class _Usage(Struct):
    cpu: str = "0"
    memory: str = "0"


class _ContainerReading(Struct):
    name: str
    usage: _Usage


class _PodReading(Struct):
    metadata: Metadata
    timestamp: datetime
    containers: tuple[_ContainerReading, ...] | None = None


class _Readings(Struct):
    items: tuple[msgspec.Raw, ...] | None = None


class _ExternalValue(Struct):
    timestamp: datetime
    value: str
    metric_labels: dict[str, str] | None = None


class _ExternalValues(Struct):
    items: tuple[_ExternalValue, ...] | None = None


_decode_reading = msgspec.json.Decoder(_PodReading).decode


def pod_metrics(client: Client, path: str) -> Iterator[Reading]:
    """Raises `ApiError` or `ValueError` if the list cannot be read. One pod's fault costs only that pod."""
    for item in msgspec.json.decode(client.get(path), type=_Readings).items or ():
        try:
            reading = _decode_reading(item)
            key, at = reading.metadata.key, reading.timestamp.timestamp()
            for container in reading.containers or ():
                yield Reading(key, container.name, milli(container.usage.cpu), whole(container.usage.memory), at)
        except ValueError as error:
            log.error(f"Ignoring the metrics of one pod: {error}")


def external_metrics(client: Client, options: Options, pods: Iterable[tuple[str, LabelSelector]]) -> Iterator[Reading]:
    """Takes each pod's key with its VPA's selector. Pods are asked for singly, as an answer need not name them."""
    metrics = options.external_metrics_cpu_metric, options.external_metrics_memory_metric
    for key, selector in pods:
        namespace, name = key.split("/")
        query = {"labelSelector": ",".join(filter(None, [format_selector(selector), f"pod={name}"]))}
        values: defaultdict[str, dict[str, _ExternalValue]] = defaultdict(dict)
        for metric in filter(None, metrics):
            path = api_path("external.metrics.k8s.io/v1beta1", namespace, quote(metric, safe=""))
            for each in msgspec.json.decode(client.get(path, query), type=_ExternalValues).items or ():
                values[(each.metric_labels or {}).get(options.container_name_label, "")][metric] = each
        for container, found in values.items():
            cpu, memory = map(found.get, metrics)
            at = max(each.timestamp for each in found.values()).timestamp()
            yield Reading(
                key, container, milli(cpu.value) if cpu else UNKNOWN, whole(memory.value) if memory else UNKNOWN, at
            )
