"""Tells what a comparison found."""

import math
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from ..model.redaction import printable
from ..repro import render
from ..repro.figures import Figures
from ..repro.notes import Notes, listing
from .difference import TOLERANCE, Comparison, Difference
from .trial import Trial

JSON_FORMAT, JSON_VERSION = "scalecheck-comparison", 1
SIDES = ("before", "after")
_MOST_REASONS = 3


def figures(comparison: Comparison) -> dict[str, Figures]:
    """Those of each side's first run, over the same span."""
    firsts = {name: side[0] for name, side in zip(SIDES, comparison.trials, strict=True) if side}
    span = max((trial.outcome.course.seconds for trial in firsts.values() if trial.outcome), default=0)
    return {name: trial.figures(span) for name, trial in firsts.items() if trial.figures}


def headline(difference: Difference) -> str:
    before, after = (
        str(low) if low == high else f"{low} to {high}" for low, high in (difference.before, difference.after)
    )
    return f"{render.when(difference.second)}, {difference.level}: {before} before, {after} after"


def reasons(trial: Trial, difference: Difference) -> list[str]:
    """`trial` was stopped just after the difference."""
    assert trial.outcome
    steps = [step for step in trial.outcome.steps if (step.after_seconds or 0) >= difference.second - TOLERANCE]
    lines = list(render.steps(steps))[-_MOST_REASONS:] or ["it asks nothing of the cloud"]
    kinds = {event.partition(" ")[0]: event for event in reversed(trial.events)}
    lines += [f"event {event}" for kind, event in kinds.items() if steps and kind != "NotTriggerScaleUp"][
        :_MOST_REASONS
    ]
    return [*lines, *_why_no_more(trial, difference)]


def _why_no_more(trial: Trial, difference: Difference) -> Iterator[str]:
    assert trial.outcome
    for each in trial.outcome.pending[:_MOST_REASONS]:
        said = "" if each.autoscaler == "gives no reason" else f": {each.autoscaler}"
        yield f"{each.workload} has {each.pods} pending{said}"
    if not trial.outcome.pending:
        # A full node is the least likely to be the one that the other build removes.
        kept = sorted(trial.outcome.kept_nodes, key=lambda each: "above the utilisation" in each.reason)
        yield from (f"it keeps {listing(each.nodes, 3)}: {each.reason}" for each in kept[:_MOST_REASONS])


def verdict(comparison: Comparison, explained: Sequence[Trial]) -> str:
    if any(comparison.failures):
        told = (f"{name}: {failure}" for name, failure in zip(SIDES, comparison.failures, strict=True) if failure)
        return printable("\n".join(["different", *told]))
    if not (difference := comparison.difference):
        lines = ["same"]
        if comparison.ties:
            lines.append("Some runs differed, but so did a build from itself: ties were broken at random.")
        if comparison.known_until < math.inf:
            lines.append(f"The cluster oscillates, so only {render.span(comparison.known_until)} were compared.")
        return "\n".join(lines)
    lines = ["different", f"First {headline(difference)}. That held in {difference.runs} runs of each."]
    for name, trial in zip(SIDES, explained, strict=False):
        lines += [f"  {name}", *(f"    {line}" for line in reasons(trial, difference))] if trial.outcome else []
    return printable("\n".join(lines))


def as_text(comparison: Comparison, explained: Sequence[Trial], notes: Notes) -> str:
    table = render.figures_as_text(figures(comparison)) if comparison.trials[0] or comparison.trials[1] else ""
    return "\n\n".join(filter(None, [verdict(comparison, explained), table, render.notes_as_text(notes)]))


def as_json(comparison: Comparison, explained: Sequence[Trial], notes: Notes, commands: Mapping[str, str]) -> str:
    difference, measured = comparison.difference, figures(comparison)
    whole: dict[str, object] = {
        "format": JSON_FORMAT,
        "version": JSON_VERSION,
        "same": comparison.is_same,
        "difference": difference,
        "ties": comparison.ties,
    }
    for place, name in enumerate(SIDES):
        own = comparison.trials[place]
        outcome = own[0].outcome if own else None
        side = msgspec.structs.asdict(measured[name]) if name in measured else {"node_hours": None}
        whole[name] = side | {
            "build": commands[name],
            "failure": comparison.failures[place] or None,
            "runs": len(own),
            "reasons": reasons(explained[place], difference) if difference and explained[place].outcome else [],
            **{key: getattr(outcome, key, None) for key in ("node_groups", "pending_pods", "steps")},
        }
    whole |= {"guesses": [*map(printable, notes.guesses())], "ignored": [*map(printable, notes.ignored())]}
    return msgspec.json.format(msgspec.json.encode(whole), indent=2).decode()
