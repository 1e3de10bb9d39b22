"""What upstream's providers have in common, and operators therefore expect of ours."""

import math
from collections.abc import Callable, Mapping

from ...runtime import log
from ...runtime.flags import parse_boolean, parse_duration
from ..model import wire
from ..model.groups import GroupOptions
from ..model.pods import Pod
from ..model.shapes import shape_of

_PROXY_SPEC = wire.PodSpec(containers=(wire.Container(resources=wire.Resources(requests={"cpu": "100m"})),))
KUBE_PROXY = Pod(name="kube-proxy", shape=shape_of(wire.Pod(spec=_PROXY_SPEC)), mirror=True)
"""The static pod that is expected on the first node of an empty group."""


def _share(text: str) -> float:
    if not math.isfinite(share := float(text)):
        raise ValueError("not a finite number")
    return share


_OPTIONS: dict[str, tuple[str, Callable[[str], float]]] = {
    "scaledownutilizationthreshold": ("utilization_threshold", _share),
    "scaledowngpuutilizationthreshold": ("gpu_utilization_threshold", _share),
    "scaledownunneededtime": ("unneeded_time", parse_duration),
    "scaledownunreadytime": ("unready_time", parse_duration),
    "maxnodeprovisiontime": ("provision_time", parse_duration),
    "ignoredaemonsetsutilization": ("ignore_daemonsets_utilization", parse_boolean),
}


def with_overrides(defaults: GroupOptions, given: Mapping[str, str], prefix: str, group: str) -> GroupOptions:
    """`given` has a group's tags or annotations. An option whose value is malformed keeps its default."""
    overrides = defaults._asdict()
    for suffix, (field, parse) in _OPTIONS.items():
        if text := given.get(prefix + suffix):
            try:
                overrides[field] = parse(text.strip().lower())
            except ValueError as error:
                log.warning(f"Ignoring {prefix}{suffix} of {group}: {error}")
    return GroupOptions(**overrides)
