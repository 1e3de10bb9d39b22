"""The places where pods and volumes refer to labels, and so to nodes."""

from collections.abc import Callable, Iterator
from typing import Any

from ..model.machine import HOSTNAME_LABEL


def label_keys(value: Any) -> Iterator[str]:
    """Every label's key that anything in a pruned object selects by."""
    if isinstance(value, list):
        for each in value:
            yield from label_keys(each)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if key in ("matchLabels", "nodeSelector", "matchLabelKeys", "mismatchLabelKeys"):
                yield from inner
            elif key == "topologyKey":
                yield inner
            elif key in ("matchExpressions", "matchLabelExpressions"):
                yield from (expression.get("key", "") for expression in inner)
            elif key not in ("containers", "initContainers", "labels", "annotations", "tolerations"):
                yield from label_keys(inner)


def zones(value: Any) -> Iterator[str]:
    """Every zone that a pruned object names."""
    if isinstance(value, list):
        for each in value:
            yield from zones(each)
    elif isinstance(value, dict):
        if str(value.get("key")).endswith("/zone"):
            yield from value.get("values", ())
        for key, inner in value.items():
            if key.endswith("/zone") and isinstance(inner, str):
                yield inner
            elif key not in ("containers", "initContainers", "annotations"):
                yield from zones(inner)


def with_nodes_renamed(value: Any, rename: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [with_nodes_renamed(each, rename) for each in value]
    if not isinstance(value, dict):
        return value
    if value.get("key") in (HOSTNAME_LABEL, "metadata.name") and isinstance(value.get("values"), list):
        return value | {"values": [rename(name) for name in value["values"]]}
    return {
        key: rename(inner) if key == HOSTNAME_LABEL else with_nodes_renamed(inner, rename)
        for key, inner in value.items()
    }
