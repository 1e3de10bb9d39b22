"""Tells the story of a replay."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping

import msgspec

from ..model.redaction import printable
from ..model.units import duration_text
from .figures import SHORT_LIFE, Figures
from .format import MARKED_POD
from .notes import Notes, listing
from .outcome import Kept, Outcome, Step

JSON_FORMAT, JSON_VERSION = "scalecheck-replay", 1
_MOST_LINES = 20
_NODES_NAMED = 4


def renamer(domain: str, pasted_names: Mapping[str, str]) -> Callable[[str], str]:
    """Calls the nodes and pods in a text what the report calls them."""
    nodes = re.compile(rf"([a-z0-9-]{{1,50}})\.{re.escape(domain)}\b")

    def rename(text: str) -> str:
        text = MARKED_POD.sub(lambda pod: pasted_names.get(pod["mark"], pod[0]), text)
        return nodes.sub(lambda node: pasted_names.get(node[1], node[1]), text)

    return rename


def with_pasted_names(outcome: Outcome, domain: str, pasted_names: Mapping[str, str]) -> Outcome:
    rename = renamer(domain, pasted_names)
    return msgspec.structs.replace(
        outcome,
        steps=[msgspec.structs.replace(step, nodes=[*map(rename, step.nodes)]) for step in outcome.steps],
        kept_nodes=[Kept(rename(each.reason), [*map(rename, each.nodes)]) for each in outcome.kept_nodes],
    )


def as_json(outcome: Outcome, notes: Notes, flags: list[str], seconds: Mapping[str, float]) -> str:
    whole = {"format": JSON_FORMAT, "version": JSON_VERSION} | msgspec.structs.asdict(outcome)
    rest = {
        "flags": flags,
        "guesses": [*map(printable, notes.guesses())],
        "ignored": [*map(printable, notes.ignored())],
        "seconds": seconds,
    }
    return msgspec.json.format(msgspec.json.encode(whole | rest), indent=2).decode()


def as_text(outcome: Outcome, notes: Notes, flags: list[str]) -> str:
    return "\n\n".join(filter(None, [notes_as_text(notes), _laid_out({"Flags": flags}), outcome_as_text(outcome)]))


def notes_as_text(notes: Notes) -> str:
    return _laid_out({"Guessed": notes.guesses(in_full=False), "Ignored": notes.ignored(in_full=False)})


def _laid_out(sections: Mapping[str, list[str]]) -> str:
    return printable("\n\n".join("\n  ".join([title, *lines]) for title, lines in sections.items() if lines))


def outcome_as_text(outcome: Outcome) -> str:
    sections = {
        "What happened": _shortened(list(steps(outcome.steps))) or ["The autoscaler asked nothing of the cloud."],
        "Node groups": list(_groups(outcome)),
        "Pods that stay pending": _shortened(
            [
                f"{each.workload}: {each.pods}\n    scheduler: {each.scheduler}\n    autoscaler: {each.autoscaler}"
                for each in outcome.pending
            ]
        ),
        "Nodes that could not go": _shortened(
            [f"{listing(each.nodes, _NODES_NAMED)}: {each.reason}" for each in outcome.kept_nodes]
        ),
        "VPA targets": _shortened(
            [f"{name}: {_resources(target)}" for name, target in outcome.recommendations.items()]
        ),
        "The autoscaler broke a rule": outcome.broken_rules,
    }
    figures = [figures_as_text({"": outcome.figures})] if outcome.figures else []
    return "\n\n".join([_laid_out(sections), *figures, verdict(outcome)])


def verdict(outcome: Outcome) -> str:
    pending = {0: "no pod", 1: "1 pod"}.get(outcome.pending_pods, f"{outcome.pending_pods:,} pods")
    if outcome.oscillates:
        return "The cluster oscillates: it keeps coming back to the same sizes."
    if outcome.figures:
        return f"The load ended, with {pending} pending."
    if outcome.settled:
        return f"The cluster settled, with {pending} pending."
    return f"The cluster was still changing when the time ran out, with {pending} pending. Raise --time-limit."


def steps(made: list[Step]) -> Iterator[str]:
    for (moment, group, grows, refused), alike in itertools.groupby(
        made, lambda step: (_when(step), step.group, step.change > 0, step.refused)
    ):
        own = list(alike)
        count, nodes = abs(sum(step.change for step in own)), [node for step in own for node in step.nodes]
        verb = "grow" if grows else "shrink"
        line = f"the cloud refuses to {verb} {group}" if refused else f"{group} {verb}s"
        yield f"{moment}, {line} by {count}" + (f" ({listing(nodes, _NODES_NAMED)})" if nodes else "")


def _when(step: Step) -> str:
    return f"in loop {step.loop}" if step.after_seconds is None else when(step.after_seconds)


def when(second: float) -> str:
    return f"after {span(second)}" if second >= 60 else "at once"


def span(seconds: float) -> str:
    hours, minutes = divmod(int(seconds // 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def figures_as_text(sides: Mapping[str, Figures]) -> str:
    """A column for each side. A single side needs no name."""
    columns = [{"": name} | dict(_figures(figures)) for name, figures in sides.items()]
    rows = [[title, *(column[title] for column in columns)] for title in columns[0] if title or any(sides)]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = [
        "  ".join([title.ljust(widths[0]), *(cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))])
        for title, *cells in rows
    ]
    return _laid_out({f"Over {span(next(iter(sides.values())).seconds)}": lines})


def _figures(figures: Figures) -> Iterator[tuple[str, str]]:
    groups = figures.groups if len(figures.groups) > 1 else {}
    yield "Node-hours", f"{figures.node_hours:,.1f}"
    yield from ((f"  of {name}", f"{group.node_hours:,.1f}") for name, group in groups.items())
    has_prices = any(group.price != 1 for group in figures.groups.values())
    yield "Cost" if has_prices else "Cost, at 1 a node-hour", f"{figures.cost:,.2f}"
    yield from ((f"  of {name} at {each.price:g}", f"{each.cost:,.2f}") for name, each in groups.items() if has_prices)
    yield "CPU requested", f"{figures.utilisation['cpu']:.0%}"
    yield "Memory requested", f"{figures.utilisation['memory']:.0%}"
    yield "Pods that had to start", f"{figures.waits.pods:,}"
    yield "  median wait", duration_text(figures.waits.median)
    yield "  95th percentile", duration_text(figures.waits.p95)
    yield "  worst wait", duration_text(figures.waits.worst)
    yield "Evictions", f"{figures.evictions:,}"
    yield f"Nodes that lived under {SHORT_LIFE // 60} min", f"{figures.short_lived_nodes:,}"


def _groups(outcome: Outcome) -> Iterator[str]:
    width = max(map(len, outcome.node_groups))
    for name, group in outcome.node_groups.items():
        yield f"{name:<{width}}  {group.before} -> {group.after}  (min {group.min}, max {group.max})"


def _resources(target: Mapping[str, int]) -> str:
    return ", ".join(
        f"cpu {size}m" if name == "cpu" else f"memory {size / 2**20:.0f}Mi" for name, size in target.items()
    )


def _shortened(lines: list[str]) -> list[str]:
    return (
        lines
        if len(lines) <= _MOST_LINES + 1
        else [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES:,} more, which --json lists"]
    )
