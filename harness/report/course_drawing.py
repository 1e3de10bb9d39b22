"""Lays out demand, capacity and pending pods over time, for one replay or for several on the same axes."""

from collections.abc import Mapping

from ..timeline.course import CAPACITY, DEMAND, NODES, PENDING, UNITS, Course
from .drawing import LEFT, RIGHT, Figure, Label, Scale, add_steps, duration_label, scale

_HEIGHT, _LOW_HEIGHT = 150, 80
_TICKS = 6
_SIDE_STYLES = ("size", "event")


def figures(courses: Mapping[str, Course]) -> list[Figure]:
    """The keys name the sides. A single course needs no name."""
    span = max(1, *(course.seconds for course in courses.values()))

    def lines(level: str, title: str, single: str) -> list[tuple[str, str, list[tuple[int, int]]]]:
        return [
            (style if name else single, f"{title} {name}".strip(), course.levels[level])
            for style, (name, course) in zip(_SIDE_STYLES, courses.items(), strict=False)
        ]

    drawn = []
    for resource, title in (("cpu", "CPU, in cores"), ("memory", "Memory, in GiB")):
        demand = "target", "demand", next(iter(courses.values())).levels[f"{DEMAND} {resource}"]
        drawn.append(
            _figure(title, [*lines(f"{CAPACITY} {resource}", "capacity", "size"), demand], span, UNITS[resource])
        )
    return [
        *drawn,
        _figure("Nodes", lines(NODES, "nodes", "size"), span),
        _figure("Pending pods", lines(PENDING, "pending", "pending"), span),
    ]


def _figure(title: str, lines: list[tuple[str, str, list[tuple[int, int]]]], span: int, unit: int = 1) -> Figure:
    figure, height = Figure(title, 14), _HEIGHT if unit > 1 else _LOW_HEIGHT
    top = max(value for _, _, steps in lines for _, value in steps) or unit
    baseline = figure.add_row("0", height)
    x, y = scale(0, span, LEFT, RIGHT), scale(0, top, baseline, baseline - height)
    figure.labels.append(Label(LEFT - 10, y(top) + 4, f"{top / unit:,.0f}", "name"))
    figure.paths.append(("grid", f"M{LEFT} {y(top)}H{RIGHT}"))
    for style, name, steps in lines:
        add_steps(figure, style, _points(steps, x, y), baseline)
        figure.legend.append((style, name))
    moments = [span * part / _TICKS for part in range(1, _TICKS + 1)]
    figure.add_axis("time", [(x(moment), duration_label(moment, span)) for moment in moments])
    return figure


def _points(steps: list[tuple[int, int]], x: Scale, y: Scale) -> list[tuple[float, float]]:
    """Of the values within one pixel, the highest and the last are drawn."""
    columns: dict[int, list[int]] = {}
    for second, value in steps:
        columns.setdefault(round(x(second)), []).append(value)
    return [(place, y(value)) for place, own in columns.items() for value in dict.fromkeys([max(own), own[-1]])]
