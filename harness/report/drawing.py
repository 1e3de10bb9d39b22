"""Lays out a timeline. The templates turn these shapes into SVG."""

import bisect
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ..timeline.story import PENDING_PODS, Demand, Entry, Level, Story

WIDTH, LEFT, RIGHT = 1000, 130, 975
_LEVEL_HEIGHT, _LANE_HEIGHT, _DEMAND_HEIGHT, _AXIS_HEIGHT = 44, 20, 130, 24
_CHARACTER_WIDTH, _TICK_WIDTH = 6.5, 30
_MOST_GROUPS = 8
_LINES_IN_A_TIP = 8
_LANES = {"case": "case steps", "cloud": "cloud", "event": "events", "node": "nodes", "pod": "pods"}

Scale = Callable[[float], float]


@dataclass(frozen=True)
class Label:
    """A text at its place in a figure."""

    x: float
    y: float
    text: str
    style: str


@dataclass(frozen=True)
class Mark:
    """A marker for one entry of the timeline."""

    x: float
    y: float
    radius: float
    style: str
    tip: str


@dataclass
class Figure:
    """All the shapes of one drawing."""

    title: str
    height: float = 0
    paths: list[tuple[str, str]] = field(default_factory=list)
    """A style and an SVG path, from the back to the front."""
    labels: list[Label] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    legend: list[tuple[str, str]] = field(default_factory=list)

    def add_row(self, name: str, height: float) -> float:
        """Returns the row's baseline."""
        self.height += height
        self.paths.append(("rule", f"M{LEFT} {self.height}H{RIGHT}"))
        self.labels.append(Label(LEFT - 10, self.height - 6, name if len(name) < 19 else name[:17] + "…", "name"))
        return self.height

    def add_axis(self, name: str, ticks: Iterable[tuple[float, str]]) -> None:
        self.height += _AXIS_HEIGHT
        self.labels.append(Label(LEFT - 10, self.height - 8, name, "name"))
        self.labels += [Label(x, self.height - 8, text, "tick") for x, text in ticks]


def figures(story: Story) -> list[Figure]:
    return [*map(_demand_figure, story.demands), _loop_figure(story)]


def scale(low: float, high: float, start: float, end: float) -> Scale:
    """Values beyond `high` are drawn at the edge."""
    return lambda value: round(start + (end - start) * (min(value, high) - low) / ((high - low) or 1), 1)


def add_steps(figure: Figure, style: str, points: Sequence[tuple[float, float]], baseline: float) -> None:
    """Each point's height holds until the next."""
    (first_x, first_y), *rest = points
    line = f"M{first_x} {first_y}" + "".join(f"H{x}V{y}" for x, y in rest) + f"H{RIGHT}"
    figure.paths += [(f"area {style}", f"{line}V{baseline}H{first_x}Z"), (f"line {style}", line)]


def _loop_figure(story: Story) -> Figure:
    """A column for each loop, after one for the set-up and before one for the end."""
    figure, end = Figure("By loop"), story.loops + 1
    x = _loop_scale({entry.loop for entry in story.entries}, end)
    groups = [level for level in story.levels if level.name != PENDING_PODS and level.steps]
    changing = sorted(groups, key=lambda level: len(level.steps) == 1)[:_MOST_GROUPS]
    if len(groups) > _MOST_GROUPS:
        figure.title += f" ({_MOST_GROUPS} of {len(groups)} groups)"
    largest = max((size for level in changing for _, size in level.steps), default=0)
    for level in story.levels:
        if level in changing:
            _add_level(figure, f"group {level.name}", "size", level, x, largest)
        elif level.name == PENDING_PODS and (most := max((count for _, count in level.steps), default=0)):
            _add_level(figure, level.name, "pending", level, x, most)
    for source in dict.fromkeys([*_LANES, *(entry.source for entry in story.entries)]):
        if entries := [entry for entry in story.entries if entry.source == source]:
            _add_lane(figure, source, entries, x)
    ticks = [(x(0.5), "set-up")]
    for loop in range(1, end + 1, 1 + end // 1000):
        if ticks[-1][0] + _TICK_WIDTH <= x(loop + 0.5) <= x(end + 0.5) - _TICK_WIDTH:
            ticks.append((x(loop + 0.5), str(loop)))
            figure.paths.insert(0, ("grid", f"M{x(loop)} 0V{figure.height}"))
    figure.add_axis("loop", [*ticks, (x(end + 0.5), "end")])
    return figure


def _loop_scale(eventful: set[int], end: int) -> Scale:
    """Most loops only show that nothing more happens, so those in which something does are wider."""
    loops, extra = sorted(eventful), max(5, end / 10)

    def stretched(position: float) -> float:
        whole = int(position)
        return position + extra * (bisect.bisect_left(loops, whole) + (position - whole) * (whole in eventful))

    even = scale(0, stretched(end + 1), LEFT, RIGHT)
    return lambda position: even(stretched(position))


def _add_level(figure: Figure, name: str, style: str, level: Level, x: Scale, largest: int) -> None:
    baseline = figure.add_row(name, _LEVEL_HEIGHT)
    y = scale(0, largest, baseline, baseline - _LEVEL_HEIGHT + 18)
    add_steps(figure, style, [(x(loop), y(value)) for loop, value in level.steps], baseline)
    taken_from = float(WIDTH + WIDTH)
    for loop, value in reversed(level.steps):
        if x(loop) + _CHARACTER_WIDTH * len(str(value)) + 4 < taken_from:
            figure.labels.append(Label(x(loop) + 4, y(value) - 4, str(value), "value"))
            taken_from = x(loop)


def _add_lane(figure: Figure, source: str, entries: Sequence[Entry], x: Scale) -> None:
    y = figure.add_row(_LANES.get(source, source), _LANE_HEIGHT) - _LANE_HEIGHT / 2
    by_loop = [(loop, [e.text for e in own]) for loop, own in itertools.groupby(entries, lambda entry: entry.loop)]
    places = [x(loop + 0.5) for loop, _ in by_loop]
    for (loop, texts), place, next_place in zip(by_loop, places, [*places[1:], RIGHT], strict=True):
        more = [f"and {len(texts) - _LINES_IN_A_TIP} more"] if len(texts) > _LINES_IN_A_TIP else []
        tip = "\n".join([f"loop {loop}" if loop else "set-up", *texts[:_LINES_IN_A_TIP], *more])
        figure.marks.append(Mark(place, y, 3.5 if len(texts) == 1 else 5, source if source in _LANES else "other", tip))
        caption = texts[0] if len(texts) == 1 else f"({len(texts)}) {'; '.join(texts[:_LINES_IN_A_TIP])}"
        room = int((next_place - place - 18) / _CHARACTER_WIDTH)
        if room > 6:
            shown = caption if len(caption) <= room else caption[: room - 1] + "…"
            figure.labels.append(Label(place + 9, y + 4, shown, "caption"))


def _demand_figure(demand: Demand) -> Figure:
    """Each recommendation is drawn over the usage that led to it."""
    figure, show = Figure(f"{demand.container}: {demand.resource}", 8), _cores if demand.resource == "cpu" else _bytes
    usage = demand.usage or [(0, 0)]
    span = max(usage[-1][0], *(estimate.second for estimate in demand.estimates), 1)
    peak = max(amount for _, amount in usage)
    # A young recommendation's upper bound is many times the usage, and would flatten all else.
    top = 1.25 * max(peak, *(estimate.target for estimate in demand.estimates), 1)
    baseline = figure.add_row("0", _DEMAND_HEIGHT)
    x, y = scale(0, span, LEFT, RIGHT), scale(0, top, baseline, baseline - _DEMAND_HEIGHT)
    figure.labels += [Label(LEFT - 10, y(top * share) + 4, show(top * share), "name") for share in (0.4, 0.8)]
    starts = [0, *(estimate.second for estimate in demand.estimates)]
    stretches = [
        (x(start), x(each.second or span), each) for start, each in zip(starts, demand.estimates, strict=False)
    ]
    figure.paths += [("area bounds", f"M{a} {y(e.lower)}H{b}V{y(e.upper)}H{a}Z") for a, b, e in stretches]
    add_steps(figure, "usage", [(x(second), y(amount)) for second, amount in usage], baseline)
    figure.paths += [("line target", f"M{a} {y(e.target)}H{b}") for a, b, e in stretches]
    figure.labels += [Label(a + 4, y(e.target) - 5, show(e.target), "value") for a, b, e in stretches if b - a > 50]
    figure.legend = [("usage", f"usage, at most {show(peak)}"), *_describe_last_estimate(demand, show)]
    figure.add_axis(
        "time played", [(x(span * part / 4), duration_label(span * part / 4, span)) for part in range(1, 5)]
    )
    return figure


def _describe_last_estimate(demand: Demand, show: Callable[[float], str]) -> Iterator[tuple[str, str]]:
    for last in demand.estimates[-1:]:
        yield "target", f"target, last {show(last.target)}"
        yield "bounds", f"bounds, last {show(last.lower)} to {show(last.upper)}"


def _cores(millicores: float) -> str:
    return f"{millicores:.0f}m"


def _bytes(count: float) -> str:
    return f"{count / 2**30:,.2f}Gi" if count >= 2**30 else f"{count / 2**20:.0f}Mi"


def duration_label(seconds: float, span: float) -> str:
    unit, name = next((pair for pair in ((86400, "d"), (3600, "h"), (60, "min")) if span >= 3 * pair[0]), (1, "s"))
    return f"{round(seconds / unit, 1):g} {name}"
