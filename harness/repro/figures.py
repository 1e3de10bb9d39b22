"""What a replay cost, and how it served its pods."""

import math
from collections.abc import Mapping

import msgspec

from ..timeline.course import CAPACITY, MACHINES, PLACED, UNITS, Course
from .ledger import Ledger

SHORT_LIFE = 15 * 60


class GroupFigures(msgspec.Struct, frozen=True):
    """What one node group cost."""

    node_hours: float
    price: float
    cost: float
    peak: int


class Waits(msgspec.Struct, frozen=True):
    """Seconds from a pod's creation until it had a node. One that never got one counts until its end."""

    pods: int
    median: int
    p95: int
    worst: int


class Figures(msgspec.Struct, frozen=True, kw_only=True):
    """A machine counts from its order until its deletion."""

    seconds: int
    node_hours: float
    cost: float
    groups: dict[str, GroupFigures]
    utilisation: dict[str, float]
    """What placed pods request, as a share of what ready nodes offer."""
    waits: Waits
    evictions: int
    short_lived_nodes: int
    """Those that were ordered and gone again within 15 minutes."""


def figures_of(ledger: Ledger, prices: Mapping[str, float], until: int) -> Figures:
    """After the replay's end, the cluster is taken to stay as it is."""
    course = ledger.course
    groups = {name: _of_group(course, f"{MACHINES} {name}", price, until) for name, price in prices.items()}
    pods = [pod for pod in ledger.pods.values() if not pod.is_of_its_node]
    waits = sorted(int(min(pod.placed, pod.ended, until) - pod.created) for pod in pods if pod.had_to_start)
    ranked = [waits[math.ceil(share * len(waits)) - 1] if waits else 0 for share in (0.5, 0.95, 1)]
    return Figures(
        seconds=until,
        node_hours=round(sum(group.node_hours for group in groups.values()), 3),
        cost=round(sum(group.cost for group in groups.values()), 3),
        groups=groups,
        utilisation={resource: _utilisation(course, resource, until or 1) for resource in UNITS},
        waits=Waits(len(waits), *ranked),
        evictions=sum(pod.was_evicted for pod in pods),
        short_lived_nodes=sum(
            each.ordered >= 0 and each.gone - each.ordered < SHORT_LIFE for each in ledger.machines.values()
        ),
    )


def _of_group(course: Course, level: str, price: float, until: int) -> GroupFigures:
    hours = course.hours(level, until)
    return GroupFigures(round(hours, 3), price, round(hours * price, 3), max(course.between(level, 0, until)))


def _utilisation(course: Course, resource: str, until: int) -> float:
    offered = course.hours(f"{CAPACITY} {resource}", until)
    return round(course.hours(f"{PLACED} {resource}", until) / offered, 4) if offered else 0.0
