"""The findings for a terminal, for a pull request and for a program."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import msgspec
import rich.box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..model.outcome import Outcome
from ..report.markdown import code, gist, table
from .findings import FORMAT, FORMAT_VERSION, Bisection, Branch, Comparison, Verdict, Verification

Findings = Verification | Bisection
Quote = Callable[[str], str]
"""Marks users' text as such."""

_MOST_LISTED = 20
_WORDS = {Outcome.PASSED: "pass", Outcome.FAILED: "fail", Outcome.SKIPPED: "skip"}
_COLOURS = {Verdict.FIXED: "green", Verdict.INCONCLUSIVE: "yellow", Verdict.FLAKY: "yellow"}


@dataclass(frozen=True)
class _Paragraph:
    """A statement about `topic`, with a list and a log below it."""

    topic: str
    finding: str
    colour: str
    text: str
    items: Sequence[str] = ()
    log: str = ""


def as_json(findings: Findings) -> str:
    head = {"format": FORMAT, "version": FORMAT_VERSION, "exit_status": findings.exit_status}
    return msgspec.json.format(msgspec.json.encode(head | msgspec.structs.asdict(findings))).decode() + "\n"


def as_markdown(findings: Findings) -> str:
    picks = " ".join(pick[:10] for pick in findings.picks) if isinstance(findings, Verification) else ""
    parts = [f"### scalecheck verify {picks}".rstrip()]
    columns = _columns(findings)
    if rows := _rows(columns):
        cells = [[code(case), *(_cell(each) for each in row)] for case, row in rows.items()]
        parts.append(table(["Case", *map(code, columns)], cells))
    for paragraph in _paragraphs(findings, code):
        parts.append(f"{paragraph.topic}**{paragraph.finding}**{paragraph.text}")
        parts.append("\n".join(f"- {item}" for item in paragraph.items))
        if paragraph.log:
            indented = "\n".join(f"    {line}" for line in paragraph.log.splitlines())
            parts.append(f"<details><summary>Log</summary>\n\n{indented}\n\n</details>")
    return "\n\n".join(filter(None, [*parts, _footnote(columns, len(rows))])) + "\n"


def show(findings: Findings) -> None:
    console, columns = Console(markup=False, highlight=False, emoji=False), _columns(findings)
    if not console.is_terminal:
        console.width = 1000  # A log's reader can scroll, but cannot search for an id that was wrapped.
    if rows := _rows(columns):
        grid, file = Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False), None
        for heading in ("case", *columns):
            grid.add_column(Text(heading), overflow="fold")
        for case, row in rows.items():
            home, _, name = case.partition("::")
            if home != file:
                grid.add_row(Text(file := home, "dim"))
            grid.add_row(Text(f"  {name}"), *(Text(_cell(each), _cell_colour(each)) for each in row))
        console.print(grid)
    if footnote := _footnote(columns, len(rows)):
        console.print(footnote, style="dim", soft_wrap=True)
    for each in _paragraphs(findings, str):
        statement = Text.assemble("\n", each.topic, (each.finding, f"bold {each.colour}"), each.text)
        below = [f"  {line}" for line in (*each.items, *each.log.splitlines())]
        console.print(statement, *below, sep="\n", soft_wrap=True)


def _columns(findings: Findings) -> dict[str, dict[str, Comparison]]:
    if isinstance(findings, Bisection):
        return {"outcome": {case.id: case for case in findings.cases}}
    return {branch.name: {case.id: case for case in branch.cases} for branch in findings.branches}


def _rows(columns: dict[str, dict[str, Comparison]]) -> dict[str, list[Comparison | None]]:
    """The cases that changed or did not pass, and the rest of a small selection."""
    cases = [case for column in columns.values() for case in column.values()]
    is_small = len({case.id for case in cases if case.selected}) <= _MOST_LISTED
    shown = {
        case.id
        for case in cases
        if case.has_changed or not {*case.after} <= {Outcome.PASSED, Outcome.SKIPPED} or (is_small and case.selected)
    }
    in_order = dict.fromkeys(case.id for case in cases if case.id in shown)
    return {case: [column.get(case) for column in columns.values()] for case in in_order}


def _footnote(columns: dict[str, dict[str, Comparison]], shown: int) -> str:
    hidden = max(map(len, columns.values())) - shown
    return f"Other cases, all passing or skipped as before: {hidden}." if hidden else ""


def _cell(case: Comparison | None) -> str:
    if case is None:
        return "-"
    sides = [side if len(set(side)) > 1 else side[:1] for side in (case.before, case.after) if side]
    return " → ".join("/".join(_WORDS.get(outcome, outcome) for outcome in side) for side in sides)


def _cell_colour(case: Comparison | None) -> str:
    if case and case.is_flaky:
        return "yellow"
    if case and case.has_changed and set(case.after) == {Outcome.PASSED}:
        return "green"
    is_bad = case and (case.has_error or Outcome.FAILED in case.after or case.went(Outcome.PASSED, Outcome.SKIPPED))
    return "red" if is_bad else "dim"


def _paragraphs(findings: Findings, quote: Quote) -> Iterator[_Paragraph]:
    if isinstance(findings, Bisection):
        colour, finding = ("green", "Found") if len(findings.suspects) == 1 else ("yellow", "Not found")
        commits = [f"{commit.id[:10]} {quote(commit.subject)}" for commit in findings.suspects]
        yield _Paragraph("", finding, colour, f": {findings.reason}", _capped(commits))
        if later := findings.changed_later:
            yield _Paragraph("", "Changed later", "yellow", ", by other commits", _capped([*map(quote, later)]))
        return
    for branch in findings.branches:
        yield _verdict(branch, quote)
    for loss in findings.upgrade_losses:
        when = "even with the pick merged wherever it applies" if loss.after_the_pick else "as the branches are today"
        text = f": passing on {quote(loss.older)} but failing on {quote(loss.newer)}, {when}"
        yield _Paragraph("", "Upgrade warning", "yellow", text, _capped([*map(quote, loss.cases)]))
    if gaps := findings.upgrade_gaps:
        yield _Paragraph("", "The upgrade check is incomplete", "yellow", "", _capped([*map(quote, gaps)]))
    if len(findings.merge_order) > (0 if findings.upgrade_losses else 1):
        yield _Paragraph("", "Merge newest first", "", f": {', then '.join(map(quote, findings.merge_order))}")


def _verdict(branch: Branch, quote: Quote) -> _Paragraph:
    judgement, messages = branch.judgement, {case.id: gist(case.message) for case in branch.cases}
    # A fixed case's message is how it used to fail, and the table has it anyway.
    decisive = [] if judgement.verdict == Verdict.FIXED else judgement.decisive
    items = [f"{quote(case)}: {quote(messages[case])}" if messages[case] else quote(case) for case in decisive]
    reason = quote(judgement.reason) if judgement.verdict == Verdict.CONFLICT else judgement.reason
    count = f": {len(judgement.decisive)} case{'s' * (len(judgement.decisive) > 1)}" if judgement.decisive else ""
    held = f". Already picked as {', '.join(commit[:10] for commit in branch.held_at)}" if branch.held_at else ""
    colour = _COLOURS.get(judgement.verdict, "red")
    topic, text = f"{quote(branch.name)}: ", f" ({reason}{count}){held}"
    return _Paragraph(topic, judgement.verdict, colour, text, _capped(items), judgement.details)


def _capped(items: Sequence[str]) -> list[str]:
    return [*items[:_MOST_LISTED], *([f"and {len(items) - _MOST_LISTED} more"] if items[_MOST_LISTED:] else [])]
