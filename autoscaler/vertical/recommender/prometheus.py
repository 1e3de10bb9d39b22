"""Reads past usage from Prometheus, for `--storage=prometheus`."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from http import HTTPStatus
from pathlib import Path

import msgspec
import urllib3

from ...runtime.kubeconfig import ConfigError
from .history import UNKNOWN, truncated
from .options import Options

_POINTS_PER_QUERY = 10_000  # Prometheus refuses more than 11,000.


class PrometheusError(Exception):
    """A query got no usable answer."""


@dataclass
class PastPod:
    """What Prometheus knows of one pod, which may be long gone."""

    labels: dict[str, str] | None = None
    usage: defaultdict[str, dict[float, list[int]]] = field(default_factory=lambda: defaultdict(dict))
    """Millicores and bytes, by container and time."""


class _Series(msgspec.Struct):
    metric: dict[str, str]
    values: list[tuple[float, str]] = []


class _Result(msgspec.Struct, rename="camel"):
    result_type: str
    result: list[_Series]


class _Answer(msgspec.Struct):
    data: _Result


class Prometheus:
    """A client for the address and the credentials in the flags. Constructing it raises `ConfigError`."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._http = urllib3.PoolManager(
            headers=_credentials(options),
            cert_reqs="CERT_NONE" if options.prometheus_insecure else "CERT_REQUIRED",
            timeout=options.prometheus_query_timeout,
            retries=False,
        )

    def past(self, now: float) -> dict[str, PastPod]:
        """By pod key. Raises `PrometheusError`."""
        options, pods = self._options, defaultdict[str, PastPod](PastPod)
        window = f"{{{_container_matchers(options)}}}[{round(options.history_resolution * 1000)}ms]"
        # Memory is judged by its peaks, and a reading at each step would miss those in between.
        queries = (
            f"rate({options.history_cpu_metric}{window})",
            f"max_over_time({options.history_memory_metric}{window})",
        )
        for column, (query, per_unit) in enumerate(zip(queries, (1000, 1), strict=True)):
            for series in self._over_history(query, now):
                pod = pods[_key(series, options.container_namespace_label, options.container_pod_name_label)]
                usage = pod.usage[series.metric.get(options.container_name_label, "")]
                for at, text in series.values:
                    if math.isfinite(value := float(text)):
                        # Around a restart, a container has two series at once.
                        amounts = usage.setdefault(at, [UNKNOWN, UNKNOWN])
                        amounts[column] = max(amounts[column], truncated(value * per_unit))
        prefix = options.pod_label_prefix
        for series in sorted(self._label_series(now), key=lambda each: each.values[-1:]):
            if known := pods.get(_key(series, options.pod_namespace_label, options.pod_name_label)):
                known.labels = {k.removeprefix(prefix): v for k, v in series.metric.items() if k.startswith(prefix)}
        return pods

    def _label_series(self, now: float) -> list[_Series]:
        query = self._options.metric_for_pod_labels
        answer = self._ask("query", query=query, time=now)
        # A query without a range of its own, such as the default, tells only of the pods that run now.
        return answer.result if answer.result_type == "matrix" else list(self._over_history(query, now))

    def _over_history(self, query: str, now: float) -> Iterator[_Series]:
        step = self._options.history_resolution
        points = int(self._options.history_length // step) + 1
        for first in range(0, points, _POINTS_PER_QUERY):
            start, end = now - (min(first + _POINTS_PER_QUERY, points) - 1) * step, now - first * step
            yield from self._ask("query_range", query=query, start=start, end=end, step=step).result

    def _ask(self, endpoint: str, **fields: str | float) -> _Result:
        url = f"{self._options.prometheus_address.rstrip('/')}/api/v1/{endpoint}"
        try:
            response = self._http.request("GET", url, fields={name: str(value) for name, value in fields.items()})
            if response.status != HTTPStatus.OK:
                raise PrometheusError(f"HTTP {response.status}: {response.data[:200].decode(errors='replace')}")
            return msgspec.json.decode(response.data, type=_Answer).data
        except (urllib3.exceptions.HTTPError, msgspec.DecodeError) as error:
            raise PrometheusError(str(error)) from None


def _container_matchers(options: Options) -> str:
    container, job, namespace = (
        options.container_name_label,
        options.prometheus_cadvisor_job_name,
        options.vpa_object_namespace,
    )
    # cAdvisor also has series for the pause container and for the pod as a whole.
    matchers = [f'{options.container_pod_name_label}!=""', f'{container}!="POD"', f'{container}!=""']
    for label, value in (("job", job), (options.container_namespace_label, namespace)):
        if value:
            matchers.append(f"{label}={msgspec.json.encode(value).decode()}")
    return ",".join(matchers)


def _key(series: _Series, namespace_label: str, name_label: str) -> str:
    return f"{series.metric.get(namespace_label, '')}/{series.metric.get(name_label, '')}"


def _credentials(options: Options) -> dict[str, str]:
    token = options.prometheus_bearer_token
    if path := options.prometheus_bearer_token_file:
        try:
            token = Path(path).read_text(encoding="utf-8-sig").strip()
        except (OSError, UnicodeDecodeError) as error:
            raise ConfigError(f"cannot read --prometheus-bearer-token-file {path}: {error}") from None
    if token:
        if not (token.isascii() and token.isprintable()):
            raise ConfigError("the bearer token for Prometheus must be one line of ASCII")
        return {"Authorization": f"Bearer {token}"}
    user = options.username or os.environ.get("PROMETHEUS_USERNAME")
    password = options.password or os.environ.get("PROMETHEUS_PASSWORD")
    if not (user and password):
        return {}
    return urllib3.make_headers(basic_auth=f"{user}:{password}", basic_auth_encoding="utf-8")
