"""A script of usage as the time series that Prometheus would have scraped, ready for its remote-write endpoint."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, message_factory

from ..kube.objects import Object, name_of, namespace_of
from .usage import Sample

_Field = descriptor_pb2.FieldDescriptorProto
_MESSAGES: dict[str, dict[str, dict[str, Any]]] = {
    "Label": {"name": {"type": _Field.TYPE_STRING}, "value": {"type": _Field.TYPE_STRING}},
    "Point": {"value": {"type": _Field.TYPE_DOUBLE}, "millisecond": {"type": _Field.TYPE_INT64}},
    "Series": {
        "labels": {"type_name": "Label", "label": _Field.LABEL_REPEATED},
        "points": {"type_name": "Point", "label": _Field.LABEL_REPEATED},
    },
    "Write": {"series": {"type_name": "Series", "label": _Field.LABEL_REPEATED}},
}
_FILE = descriptor_pb2.FileDescriptorProto(
    name="write.proto",
    message_type=[
        descriptor_pb2.DescriptorProto(
            name=message,
            field=[_Field(name=name, number=n, **kind) for n, (name, kind) in enumerate(fields.items(), 1)],
        )
        for message, fields in _MESSAGES.items()
    ],
)
_Write: Any = message_factory.GetMessages([_FILE])["Write"]


@dataclass(frozen=True)
class Naming:
    """What a site calls its metrics and labels. The defaults are those that a recommender expects."""

    cpu_metric: str = "container_cpu_usage_seconds_total"
    memory_metric: str = "container_memory_working_set_bytes"
    job: str = "kubernetes-cadvisor"
    container_labels: tuple[str, str, str] = ("namespace", "pod_name", "name")
    """The labels of those two metrics for namespace, pod and container."""
    pod_metric: str = "up"
    """The metric that carries the labels of pods."""
    pod_job: str = "kubernetes-pods"
    pod_labels: tuple[str, str] = ("kubernetes_namespace", "kubernetes_pod_name")
    label_prefix: str = "pod_label_"


class Series(NamedTuple):
    """One time series, with its metric's name among the labels."""

    labels: dict[str, str]
    points: list[tuple[int, float]]
    """Each is a second and a value."""


def usage_series(pod: Object, container: str, samples: Sequence[Sample], naming: Naming) -> list[Series]:
    """CPU is a counter of seconds, in which each sample's level holds until the next sample."""
    place = namespace_of(pod), name_of(pod), container
    labels = {"job": naming.job, **dict(zip(naming.container_labels, place, strict=True))}
    spent = (one.millicores * (following.second - one.second) / 1000 for one, following in itertools.pairwise(samples))
    counter = zip((each.second for each in samples), itertools.accumulate(spent, initial=0.0), strict=True)
    return [
        Series(labels | {"__name__": naming.cpu_metric}, list(counter)),
        Series(labels | {"__name__": naming.memory_metric}, [(each.second, each.memory) for each in samples]),
    ]


def label_series(pod: Object, seconds: Iterable[int], naming: Naming) -> Series:
    own = {naming.label_prefix + re.sub(r"\W", "_", key): value for key, value in pod["metadata"]["labels"].items()}
    place = dict(zip(naming.pod_labels, (namespace_of(pod), name_of(pod)), strict=True))
    return Series(own | place | {"__name__": naming.pod_metric, "job": naming.pod_job}, [(at, 1) for at in seconds])


def write_message(series: Iterable[Series]) -> bytes:
    import cramjam  # Only the few cases with a Prometheus pay for loading it.

    message = _Write(
        series=[
            {
                "labels": [{"name": name, "value": value} for name, value in sorted(labels.items())],
                "points": [{"value": value, "millisecond": second * 1000} for second, value in points],
            }
            for labels, points in series
        ]
    )
    return bytes(cramjam.snappy.compress_raw(message.SerializeToString()))
