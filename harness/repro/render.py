"""Tells the story of a replay."""

import itertools
import re
from collections.abc import Iterator, Mapping

import msgspec

from ..model.redaction import printable
from .format import MARKED_POD
from .notes import Notes, listing
from .outcome import Kept, Outcome, Step

JSON_FORMAT, JSON_VERSION = "scalecheck-replay", 1
_MOST_LINES = 20
_NODES_NAMED = 4


def with_pasted_names(outcome: Outcome, domain: str, pasted_names: Mapping[str, str]) -> Outcome:
    """Calls nodes and pods what the report calls them."""
    nodes = re.compile(rf"([a-z0-9-]{{1,50}})\.{re.escape(domain)}\b")

    def rename(text: str) -> str:
        text = MARKED_POD.sub(lambda pod: pasted_names.get(pod["mark"], pod[0]), text)
        return nodes.sub(lambda node: pasted_names.get(node[1], node[1]), text)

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
        "What happened": _shortened(list(_steps(outcome.steps))) or ["The autoscaler asked nothing of the cloud."],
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
    return f"{_laid_out(sections)}\n\n{verdict(outcome)}"


def verdict(outcome: Outcome) -> str:
    pending = {0: "no pod", 1: "1 pod"}.get(outcome.pending_pods, f"{outcome.pending_pods:,} pods")
    if outcome.oscillates:
        return "The cluster oscillates: it keeps coming back to the same sizes."
    if outcome.settled:
        return f"The cluster settled, with {pending} pending."
    return f"The cluster was still changing when the time ran out, with {pending} pending. Raise --time-limit."


def _steps(steps: list[Step]) -> Iterator[str]:
    for (when, group, grows, refused), alike in itertools.groupby(
        steps, lambda step: (_when(step), step.group, step.change > 0, step.refused)
    ):
        own = list(alike)
        count, nodes = abs(sum(step.change for step in own)), [node for step in own for node in step.nodes]
        verb = "grow" if grows else "shrink"
        line = f"the cloud refuses to {verb} {group}" if refused else f"{group} {verb}s"
        yield f"{when}, {line} by {count}" + (f" ({listing(nodes, _NODES_NAMED)})" if nodes else "")


def _when(step: Step) -> str:
    if step.after_seconds is None:
        return f"in loop {step.loop}"
    hours, minutes = divmod(int(step.after_seconds // 60), 60)
    if hours:
        return f"after {hours} h {minutes} min"
    return f"after {minutes} min" if minutes else "at once"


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
