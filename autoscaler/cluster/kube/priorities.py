"""The priority expander, fed from its ConfigMap."""

import math
from collections.abc import Sequence

import msgspec

from ...runtime import log
from ...runtime.events import Reference
from ..decide.expanders import Option, Priorities
from .events import Events
from .watch import PRIORITY_CONFIG_MAP, ClusterWatch


def parse_priorities(text: str) -> Priorities:
    """Raises `ValueError`."""
    table = msgspec.yaml.decode(text, type=dict[int, list[str | int] | None], strict=False)
    return Priorities({rank: [str(pattern) for pattern in patterns or ()] for rank, patterns in table.items()})


def by_priority(watch: ClusterWatch, events: Events, options: Sequence[Option]) -> Sequence[Option]:
    """Keeps every option if the ConfigMap is missing or invalid, or lists none of them."""
    config_map = watch.priority_config_map()
    if config_map is None:
        log.warning(f"The priority expander is skipped: there is no ConfigMap {PRIORITY_CONFIG_MAP}")
        return options

    def warn(reason: str, message: str) -> None:
        metadata = config_map.metadata
        log.warning(message)
        events.on(
            Reference("ConfigMap", metadata.namespace, metadata.name, metadata.uid), reason, message, warning=True
        )

    try:
        priorities = parse_priorities(config_map.data.get("priorities", ""))
    except (ValueError, OverflowError, RecursionError) as error:
        cause = " ".join(str(error).split())
        warn("PriorityConfigMapInvalid", f"The key priorities of {PRIORITY_CONFIG_MAP} is invalid: {cause}")
        return options
    unlisted = [option.group.id for option in options if priorities.rank(option.group) == -math.inf]
    for group in unlisted:
        warn("PriorityConfigMapNotMatchedGroup", f"Node group {group} has no priority, so it comes last")
    if len(unlisted) == len(options):
        warn("PriorityConfigMapNoGroupMatched", "None of the groups that could grow has a priority")
    return priorities(options)
