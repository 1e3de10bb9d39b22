"""A node group as the tags of a scale set, and what tags cannot say."""

import re
from collections.abc import Iterator

import msgspec

from ...model.machine import ZONE_LABEL, Machine
from ...model.shape import GroupOptions, NodeGroup, parse_taint
from ...model.units import amount, quantity_text, seconds
from .ids import LOCATION

DISCOVERY_KEY, DISCOVERY_VALUE = "cluster-autoscaler-name", "scalecheck"
DEFAULT_SKU = "Standard_D4s_v3"
DEFAULT_SKU_CAPACITY = {"cpu": 4, "memory": "16Gi", "pods": 110}

_TEMPLATE = "k8s.io_cluster-autoscaler_node-template_"
_OPTIONS = {
    *("scale_down_utilization_threshold", "scale_down_gpu_utilization_threshold"),
    *("scale_down_unneeded_time", "scale_down_unready_time"),
}
_AZURE_ZONE = re.compile(rf"{LOCATION}-(\d+)")
_LONGEST_SPAN = 200 * 365 * 24 * 3600  # Seconds. Go's durations end at 292 years.


def zones(spec: NodeGroup) -> list[str]:
    """The numbers of its zones, if all are named as Azure names them. Any other name has to go in a tag."""
    numbers = [match[1] for zone in spec.all_zones if (match := _AZURE_ZONE.fullmatch(zone))]
    return numbers if len(numbers) == len(spec.all_zones) else []


def for_discovery(spec: NodeGroup) -> dict[str, str]:
    return {DISCOVERY_KEY: DISCOVERY_VALUE, "min": str(spec.min), "max": str(spec.max)} if spec.managed else {}


def for_labels_and_taints(spec: NodeGroup) -> dict[str, str]:
    promised = Machine.template(spec)
    zone = {ZONE_LABEL: promised.zone} if promised.zone and not zones(spec) else {}
    tags = {f"{_TEMPLATE}label_{_escaped(key)}": value for key, value in (zone | promised.group.labels).items()}
    for taint in map(parse_taint, promised.group.taints):
        tags[f"{_TEMPLATE}taint_{_escaped(taint['key'])}"] = f"{taint.get('value', '')}:{taint['effect']}"
    return tags


def for_capacity(spec: NodeGroup) -> dict[str, str]:
    """Where the group's machines differ from the default SKU."""
    return {
        f"{_TEMPLATE}resources_{resource.replace('/', '_')}": quantity_text(amount(quantity))
        for resource, quantity in Machine.template(spec).group.capacity.items()
        if resource not in DEFAULT_SKU_CAPACITY or amount(quantity) != amount(str(DEFAULT_SKU_CAPACITY[resource]))
    }


def for_options(spec: NodeGroup) -> dict[str, str]:
    return {
        f"{_TEMPLATE}autoscaling-options_{option.replace('_', '')}": (
            f"{min(seconds(value), _LONGEST_SPAN):f}s" if isinstance(value, str) else str(value)
        )
        for option, value in _options(spec).items()
    }


def lacks_for_options(spec: NodeGroup) -> Iterator[str]:
    for option in sorted(_options(spec).keys() - _OPTIONS):
        yield f"tag for the group option {option}"


def lacks_for_template(spec: NodeGroup) -> Iterator[str]:
    """These matter only while the group has no node to go by."""
    promised = Machine.template(spec).group
    if promised.reserved:
        yield "tag for what an empty group's nodes reserve"
    for resource in sorted(promised.capacity):
        if "_" in resource:
            yield f"tag for the resource {resource}, whose underscore would be read as a slash"
    keys = [parse_taint(taint)["key"] for taint in promised.taints]
    if len(set(keys)) < len(keys):
        yield "way to give one taint key two effects in an empty group's tags"


def _escaped(key: str) -> str:
    """The name of a tag cannot hold a slash."""
    return key.replace("_", "~2").replace("/", "_")


def _options(spec: NodeGroup) -> dict[str, object]:
    given = msgspec.structs.asdict(spec.options or GroupOptions())
    return {option: value for option, value in given.items() if value is not None}
