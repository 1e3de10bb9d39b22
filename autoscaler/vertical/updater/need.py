"""Which pods need an update, and which need it most."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ...runtime.objects import seconds
from ..amounts import CPU, MEMORY, Amounts
from ..options import PER_VPA_GATE
from ..pods import OBSERVED_CONTAINERS, Pod, Size
from ..sizing import Allowance, fit
from ..vpa import EvictionRequirement, Recommendation, Vpa
from .options import Options


class Gap(NamedTuple):
    """How far a pod is from its recommendation."""

    grows: bool
    difference: float
    """Over the resources, the sum of the change to the pod's total request, relative to that request."""
    out_of_bounds: bool


def in_need(vpa: Vpa, pods: Iterable[Pod], allowance: Allowance, options: Options, now: float) -> list[Pod]:
    """Most urgent first: pods that are starved before those that waste, and then by the size of the change."""
    needy = []
    # Replicas are nearly always alike, so one's measure serves for the next.
    measured: tuple[Mapping[str, Size], str | None] | None = None
    for pod in pods:
        observed = pod.metadata.annotations.get(OBSERVED_CONTAINERS)
        if measured != (pod.sizes, observed):
            measured = pod.sizes, observed
            fitted = fit(vpa, pod.sizes, allowance)
            # A container that admission never saw was injected after it, and would come back unchanged.
            managed = pod.sizes if observed is None else observed.split(", ")
            gap = _gap(pod.sizes, {name: each for name, each in fitted.items() if name in managed})
        if _is_due(pod, gap, options, now) or (gap.difference and _died_quickly(pod, managed, vpa, options)):
            needy.append((gap, pod))
    needy.sort(key=lambda entry: (not entry[0].grows, -entry[0].difference, entry[1].metadata.name))
    return [pod for _, pod in needy]


def meets_eviction_requirements(vpa: Vpa, pod: Pod, allowance: Allowance) -> bool:
    """One container must meet them. They hold back evictions only, and not resizes."""
    if not (requirements := vpa.update_policy.eviction_requirements):
        return True
    fitted = fit(vpa, pod.sizes, allowance)
    return any(_meets(pod.sizes[name].requests, each.target, requirements) for name, each in fitted.items())


def _gap(sizes: Mapping[str, Size], recommendations: Mapping[str, Recommendation]) -> Gap:
    grows = out_of_bounds = False
    totals: dict[str, tuple[int, int]] = {}
    for name, (target, lower, upper) in recommendations.items():
        requests = sizes[name].requests
        for resource, wanted in target.items():
            request = requests.get(resource)
            if request is None:
                request, grows, out_of_bounds = 0, True, True
            elif not lower.get(resource, request) <= request <= upper.get(resource, request):
                out_of_bounds = True
            grows = grows or wanted > request
            requested, recommended = totals.get(resource, (0, 0))
            totals[resource] = requested + request, recommended + wanted
    difference = 0.0
    for requested, recommended in totals.values():
        difference += abs(requested - recommended) / (requested or 1)
    return Gap(grows, difference, out_of_bounds)


def _is_due(pod: Pod, gap: Gap, options: Options, now: float) -> bool:
    if gap.out_of_bounds:
        return True
    if gap.difference < options.pod_update_threshold or not (started := pod.status.start_time):
        return False
    return now - started.timestamp() >= options.in_recommendation_bounds_eviction_lifetime_threshold


def _died_quickly(pod: Pod, managed: Iterable[str], vpa: Vpa, options: Options) -> bool:
    for status in pod.status.container_statuses:
        if (kill := status.last_state.oom_kill) and status.name in managed and not vpa.policy(status.name).off:
            lived = seconds(kill.finished_at) - seconds(kill.started_at)
            own = vpa.update_policy.evict_after_oom_seconds if PER_VPA_GATE in options.gates else None
            if lived < (own or options.evict_after_oom_threshold):
                return True
    return False


def _meets(requests: Amounts, target: Amounts, requirements: Iterable[EvictionRequirement]) -> bool:
    """Every requirement must hold, each for any one of its resources."""
    if CPU not in requests or MEMORY not in requests:
        return True
    for requirement in requirements:
        direction = 1 if requirement.change_requirement == "TargetHigherThanRequests" else -1
        if not any((target.get(name, 0) - requests.get(name, 0)) * direction > 0 for name in requirement.resources):
            return False
    return True
