"""From history to a VPA's status: percentile, margin, confidence, floor, rounding, whole cores, and then caps."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ...runtime.objects import timestamp
from ..amounts import CPU, MEMORY, Amounts, clamped, divided_up, format_amounts
from ..vpa import Condition, ContainerRecommendation, PodRecommendation, Status, Vpa
from .histogram import Histogram
from .history import History, truncated
from .options import Options

_OWN_CONDITIONS = ("ConfigDeprecated", "ConfigUnsupported", "NoPodsMatched", "RecommendationProvided")


class Estimator(NamedTuple):
    """How one resource is estimated."""

    per_unit: float
    """Amounts in one unit of the histogram: 1000 millicores in a core."""
    percentiles: tuple[float, float, float]
    margin: float
    confidence_interval: float
    pod_floor: int
    step: int

    def estimate(self, histogram: Histogram, history: History, containers: int) -> list[int]:
        """Target, lower bound and upper bound."""
        usage = [truncated(value * self.per_unit) for value in histogram.percentiles(self.percentiles)]
        target, lower, upper = [amount + truncated(amount * self.margin) for amount in usage]
        # One sample a minute is the pace expected: more of them do not make a short history long.
        interval = self.confidence_interval
        confidence = min((history.last_sample - history.first_sample) / interval, history.samples / (interval / 60))
        doubt = 1 + 0.001 / confidence if confidence > 0 else math.inf
        lower = truncated(lower * (1 / (doubt * doubt)))
        if upper:
            upper = truncated(upper * (1 + 1 / confidence) if confidence > 0 else math.inf)
        floor = truncated(self.pod_floor * (1 / containers))
        return [_rounded_up(max(amount, floor), self.step) for amount in (target, lower, upper)]


def _rounded_up(amount: int, step: int) -> int:
    return divided_up(amount, step) * step


class Adviser:
    def __init__(self, options: Options) -> None:
        self._whole_cores = options.cpu_integer_post_processor_enabled
        self._maximum = {
            resource: cap
            for resource, cap in (
                (CPU, options.container_recommendation_max_allowed_cpu),
                (MEMORY, options.container_recommendation_max_allowed_memory),
            )
            if cap
        }
        self._cpu = Estimator(
            1000,
            (
                options.target_cpu_percentile,
                options.recommendation_lower_bound_cpu_percentile,
                options.recommendation_upper_bound_cpu_percentile,
            ),
            options.recommendation_margin_fraction,
            options.confidence_interval_cpu,
            truncated(options.pod_recommendation_min_cpu_millicores * 0.001 * 1000),
            options.round_cpu_millicores,
        )
        self._memory = Estimator(
            1,
            (
                options.target_memory_percentile,
                options.recommendation_lower_bound_memory_percentile,
                options.recommendation_upper_bound_memory_percentile,
            ),
            options.recommendation_margin_fraction,
            options.confidence_interval_memory,
            truncated(options.pod_recommendation_min_memory_mb * 2**20),
            math.lcm(options.round_memory_bytes, 2**20 if options.humanize_memory else 1),
        )

    def recommend(self, vpa: Vpa, histories: Mapping[str, History]) -> tuple[ContainerRecommendation, ...]:
        names = sorted(name for name in histories if not vpa.policy(name).off)
        return tuple(self._for_container(vpa, name, histories[name], len(names)) for name in names)

    def _for_container(self, vpa: Vpa, name: str, history: History, containers: int) -> ContainerRecommendation:
        policy = vpa.policy(name)
        estimates: dict[str, list[int]] = {}
        if CPU in policy.resources:
            estimates[CPU] = self._cpu.estimate(history.cpu, history, containers)
            if self._whole_cores and _wants_whole_cores(vpa, name):
                estimates[CPU] = [_rounded_up(amount, 1000) for amount in estimates[CPU]]
        if MEMORY in policy.resources:
            estimates[MEMORY] = self._memory.estimate(history.memory, history, containers)
        uncapped: list[Amounts] = [{resource: each[n] for resource, each in estimates.items()} for n in range(3)]
        maximum = self._maximum | policy.maximum
        target, lower, upper = (format_amounts(clamped(amounts, policy.minimum, maximum)) for amounts in uncapped)
        return ContainerRecommendation(
            container_name=name,
            target=target,
            lower_bound=lower,
            upper_bound=upper,
            uncapped_target=format_amounts(uncapped[0]),
        )


def _wants_whole_cores(vpa: Vpa, container: str) -> bool:
    return vpa.metadata.annotations.get(f"vpa-post-processor.kubernetes.io/{container}_integerCPU") == "true"


def status_of(
    vpa: Vpa, recommendations: tuple[ContainerRecommendation, ...], *, has_pods: bool, unsupported: str, now: float
) -> Status:
    """`unsupported` is what is wrong with the VPA's target, if anything. Conditions set by others are kept."""
    previous = {condition.type: condition for condition in vpa.status.conditions}
    conditions = {kind: condition for kind, condition in previous.items() if kind not in _OWN_CONDITIONS}

    def state(kind: str, holds: bool, reason: str = "", message: str = "") -> None:
        status, old = str(holds), previous.get(kind)
        since = old.last_transition_time if old and old.status == status else timestamp(now)
        conditions[kind] = Condition(
            type=kind, status=status, reason=reason, message=message, last_transition_time=since
        )

    why_none = () if has_pods else ("NoPodsMatched", "The target has no running pods")
    if unsupported:
        state("ConfigUnsupported", True, message=unsupported)
    if not has_pods:
        state("NoPodsMatched", True, *why_none)
    state("RecommendationProvided", bool(recommendations), *(() if recommendations else why_none))
    return Status(
        recommendation=PodRecommendation(container_recommendations=recommendations),
        conditions=tuple(conditions[kind] for kind in sorted(conditions)),
        observed_generation=vpa.metadata.generation,
    )
