"""More CPU for a container while it starts. Admission gives it, and the updater takes it back.

The container's own size is kept in an annotation of the pod, in upstream's format, for as long as the boost lasts.
"""

from collections.abc import Mapping

import msgspec

from ..runtime.objects import seconds
from .amounts import CPU, format_amounts
from .pods import Pod, Resources, Size, size_of
from .sizing import Allowance, highest_request, limit_for, resized
from .vpa import OFF, Vpa

ANNOTATION_PREFIX = "vpaCpuStartupBoost/"

_UNCHANGED = Size({}, {})


def boosts(
    vpa: Vpa, sizes: Mapping[str, Size], usual: Mapping[str, Size], allowance: Allowance, ceiling: int
) -> dict[str, Size]:
    """The CPU of each container that gets more than it would `usual`ly. A `ceiling` of 0 is none."""
    raised = {}
    for name, size in sizes.items():
        boost, policy = vpa.boost(name), vpa.policy(name)
        base = usual.get(name, _UNCHANGED).requests.get(CPU) or size.requests.get(CPU)
        # A resize cannot remove a request, so a container that has none could never give its boost back.
        if not boost or not base or policy.off:
            continue
        request = base * boost.factor + boost.millicores
        request = min(request, ceiling or request)
        if not policy.requests_only:
            request = min(request, highest_request(CPU, size, allowance.container) or request)
        elif limit := size.limits.get(CPU):
            # Just short of the limit, because a pod that became Guaranteed could not be resized back.
            request = min(request, limit - 1)
        if request > base:
            limit = 0 if policy.requests_only else limit_for(request, CPU, size, allowance.container)
            raised[name] = Size({CPU: request}, {CPU: limit} if limit else {})
    limits = (size.overlaid(usual.get(name, _UNCHANGED), raised.get(name, _UNCHANGED)) for name, size in sizes.items())
    total = sum(size.limits.get(CPU, 0) for size in limits)
    return {} if total > allowance.pod.maximum.get(CPU, total) else raised


def annotation(container: str, own: Size) -> tuple[str, str]:
    saved = {"requests": format_amounts(own.requests), "limits": format_amounts(own.limits)}
    return ANNOTATION_PREFIX + container, msgspec.json.encode(saved).decode()


def is_boosted(pod: Pod) -> bool:
    return any(ANNOTATION_PREFIX + name in pod.metadata.annotations for name in pod.sizes)


def after_boost(vpa: Vpa, pod: Pod, allowance: Allowance, now: float) -> dict[str, Size]:
    """The CPU for each container whose boost is over: what is recommended, or else its own. Raises `ValueError`."""
    if not (ready := next((c for c in pod.status.conditions if (c.type, c.status) == ("Ready", "True")), None)):
        return {}
    own = {
        name: size_of(msgspec.json.decode(saved, type=Resources))
        for name in pod.sizes
        if (saved := pod.metadata.annotations.get(ANNOTATION_PREFIX + name))
    }
    usual = {} if vpa.mode == OFF else resized(vpa, pod.sizes | own, allowance)
    ready_for = max(now - seconds(ready.last_transition_time), 0)
    return {
        name: _only_cpu(size.overlaid(usual.get(name, _UNCHANGED)))
        for name, size in own.items()
        if not (boost := vpa.boost(name)) or ready_for >= boost.seconds
    }


def _only_cpu(size: Size) -> Size:
    return Size(*({CPU: amounts[CPU]} if CPU in amounts else {} for amounts in size))
