"""The recommender's flags."""

import re

from ...runtime.flags import Flag, FlagError, boolean, choice, custom, duration, integer, number, parse_address, string
from ...runtime.quantity import milli, whole
from ..options import UNIMPLEMENTED, LoopFlags

_MOST_STEPS = 1_000_000
_PROMETHEUS_UNITS = {"y": 365 * 86400, "w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_PROMETHEUS_DURATION = "".join(rf"(?:(\d{{1,9}}){unit})?" for unit in _PROMETHEUS_UNITS)


def parse_prometheus_duration(text: str) -> float:
    """Seconds. Unlike Go's, these durations have days and weeks, and no fractions."""
    match = re.fullmatch(_PROMETHEUS_DURATION, text, re.ASCII)
    counts = [int(count) for count in match.groups("0")] if match else []
    if not any(counts):
        raise ValueError("expected a duration above zero, such as 8d or 1h30m")
    return sum(count * unit for count, unit in zip(counts, _PROMETHEUS_UNITS.values(), strict=True))


def _percentile(default: float, of: str) -> Flag[float]:
    return number(default, f"Percentile of usage behind {of}", minimum=0, maximum=1)


def _period(default: str, help: str) -> Flag[float]:
    return duration(default, help, minimum=0.001)


class Options(LoopFlags):
    unimplemented = UNIMPLEMENTED | {"min-checkpoints"}

    address = custom(parse_address, "127.0.0.1:8942", "Where /metrics and /health-check are served")
    leader_elect_resource_name = string("vpa-recommender-lease", "Name of that Lease")
    recommender_name = string("default", "Serve the VPAs that name this recommender; default also serves the rest")
    recommender_interval = _period("1m", "Time between loops")
    update_worker_count = integer(10, "Statuses and checkpoints written at once", minimum=1)
    memory_saver = boolean(False, "Keep no history of pods that no VPA selects")

    storage = choice("checkpoint", ["", "checkpoint", "prometheus"], "Where history is kept across restarts")
    checkpoints_gc_interval = duration("10m", "Time between removals of checkpoints whose VPA is gone")
    checkpoints_timeout = duration("1m", "Time that one loop may spend on checkpoints; the stalest go first")

    prometheus_address = string("http://prometheus.monitoring.svc", "URL of Prometheus, for --storage=prometheus")
    prometheus_insecure = boolean(False, "Accept any certificate from Prometheus")
    prometheus_query_timeout = _period("5m", "Time that Prometheus gets for one query")
    prometheus_bearer_token = string("", "Token for Prometheus")
    prometheus_bearer_token_file = string("", "File with that token")
    username = string("", "User for Prometheus, or else PROMETHEUS_USERNAME")
    password = string("", "Password for Prometheus, or else PROMETHEUS_PASSWORD")
    history_length = custom(parse_prometheus_duration, "8d", "How far back Prometheus is read")
    history_resolution = custom(parse_prometheus_duration, "1h", "Time that one sample of that history covers")
    history_cpu_metric = string("container_cpu_usage_seconds_total", "Counter of a container's CPU seconds")
    history_memory_metric = string("container_memory_working_set_bytes", "Gauge of a container's memory")
    prometheus_cadvisor_job_name = string("kubernetes-cadvisor", "Job of those two metrics; empty means any")
    container_namespace_label = string("namespace", "Their label for the namespace")
    container_pod_name_label = string("pod_name", "Their label for the pod")
    container_name_label = string("name", "Their label for the container, and that of external metrics")
    metric_for_pod_labels = string('up{job="kubernetes-pods"}', "Query for series that carry the labels of pods")
    pod_namespace_label = string("kubernetes_namespace", "Their label for the namespace")
    pod_name_label = string("kubernetes_pod_name", "Their label for the pod")
    pod_label_prefix = string("pod_label_", "What stands before each of the pod's own labels")

    use_external_metrics = boolean(False, "Read usage from external.metrics.k8s.io rather than metrics.k8s.io")
    external_metrics_cpu_metric = string("", "External metric of a container's cores")
    external_metrics_memory_metric = string("", "External metric of a container's bytes")

    recommendation_margin_fraction = number(0.15, "Added to every estimate", minimum=0)
    pod_recommendation_min_cpu_millicores = number(25, "Least CPU for a pod, split over its containers", minimum=0)
    pod_recommendation_min_memory_mb = number(250, "Least MiB for a pod, split over its containers", minimum=0)
    target_cpu_percentile = _percentile(0.9, "the CPU target")
    target_memory_percentile = _percentile(0.9, "the memory target")
    recommendation_lower_bound_cpu_percentile = _percentile(0.5, "the lower CPU bound")
    recommendation_lower_bound_memory_percentile = _percentile(0.5, "the lower memory bound")
    recommendation_upper_bound_cpu_percentile = _percentile(0.95, "the upper CPU bound")
    recommendation_upper_bound_memory_percentile = _percentile(0.95, "the upper memory bound")
    confidence_interval_cpu = _period("24h", "Length of history at which the upper CPU bound is doubled")
    confidence_interval_memory = _period("24h", "Length of history at which the upper memory bound is doubled")

    cpu_histogram_decay_half_life = _period("24h", "Time in which a CPU sample loses half its weight")
    memory_histogram_decay_half_life = _period("24h", "Time in which a memory peak loses half its weight")
    memory_aggregation_interval = _period("24h", "Length of the window that yields one memory peak")
    memory_aggregation_interval_count = integer(8, "Windows without a sample before history is dropped", minimum=1)
    oom_bump_up_ratio = number(1.2, "Factor by which an OOM kill raises memory", minimum=1)
    oom_min_bump_up_bytes = number(104857600, "Least that an OOM kill adds", minimum=0)

    cpu_integer_post_processor_enabled = boolean(False, "Round CPU up to whole cores for annotated containers")
    round_cpu_millicores = integer(1, "Round CPU up to a multiple of this", minimum=1)
    round_memory_bytes = integer(1, "Round memory up to a multiple of this", minimum=1)
    humanize_memory = boolean(False, "Round memory up to whole MiB")
    container_recommendation_max_allowed_cpu = custom(milli, "0", "Cap for VPAs that set no CPU maximum")
    container_recommendation_max_allowed_memory = custom(whole, "0", "Cap for VPAs that set no memory maximum")

    def validate(self) -> None:
        super().validate()
        if self.use_external_metrics and not (self.external_metrics_cpu_metric or self.external_metrics_memory_metric):
            raise FlagError("--use-external-metrics needs --external-metrics-cpu-metric or its twin for memory")
        if self.history_length / self.history_resolution > _MOST_STEPS:
            raise FlagError(f"--history-length may be at most {_MOST_STEPS:,} times --history-resolution")
