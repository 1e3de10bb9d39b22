"""How new findings are merged into an object's conditions."""

from collections.abc import Iterable
from datetime import UTC, datetime

from msgspec.structs import replace

from ..model.capacity import Condition


def merged(
    present: Iterable[Condition], found: Iterable[Condition], generation: int, wall: float, *, renew: bool = False
) -> tuple[Condition, ...]:
    """Other conditions are kept. One whose status stays the same keeps its time, unless that is to be renewed."""
    by_type = {each.type: each for each in present}
    for new in found:
        old = by_type.get(new.type)
        since = old.last_transition_time if old and old.status == new.status and not renew else None
        since = since or datetime.fromtimestamp(int(wall), UTC)
        by_type[new.type] = replace(new, observed_generation=generation, last_transition_time=since)
    return tuple(by_type.values())
