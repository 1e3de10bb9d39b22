"""The recommender's flags."""

from ...runtime.flags import Flag, boolean, choice, custom, duration, integer, number, parse_address, string
from ...runtime.quantity import milli, whole
from ..options import UNIMPLEMENTED, LoopFlags

_OTHER_SOURCES = """
    container-name-label container-namespace-label container-pod-name-label external-metrics-cpu-metric
    external-metrics-memory-metric history-cpu-metric history-length history-memory-metric history-resolution
    metric-for-pod-labels password pod-label-prefix pod-name-label pod-namespace-label prometheus-address
    prometheus-bearer-token prometheus-bearer-token-file prometheus-cadvisor-job-name prometheus-insecure
    prometheus-query-timeout use-external-metrics username
"""


def _percentile(default: float, of: str) -> Flag[float]:
    return number(default, f"Percentile of usage behind {of}", minimum=0, maximum=1)


def _period(default: str, help: str) -> Flag[float]:
    return duration(default, help, minimum=0.001)


class Options(LoopFlags):
    unimplemented = UNIMPLEMENTED | {"humanize-memory", "min-checkpoints", *_OTHER_SOURCES.split()}

    address = custom(parse_address, "127.0.0.1:8942", "Where /metrics and /health-check are served")
    leader_elect_resource_name = string("vpa-recommender-lease", "Name of that Lease")
    recommender_name = string("default", "Serve the VPAs that name this recommender; default also serves the rest")
    recommender_interval = _period("1m", "Time between loops")
    update_worker_count = integer(10, "Statuses and checkpoints written at once", minimum=1)
    memory_saver = boolean(False, "Keep no history of pods that no VPA selects")

    storage = choice("checkpoint", ["", "checkpoint"], "Where history is kept across restarts")
    checkpoints_gc_interval = duration("10m", "Time between removals of checkpoints whose VPA is gone")
    checkpoints_timeout = duration("1m", "Time that one loop may spend on checkpoints; the stalest go first")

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
    container_recommendation_max_allowed_cpu = custom(milli, "0", "Cap for VPAs that set no CPU maximum")
    container_recommendation_max_allowed_memory = custom(whole, "0", "Cap for VPAs that set no memory maximum")
