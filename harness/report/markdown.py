"""A summary for a CI job's page or a pull request."""

import re
from collections.abc import Iterable, Sequence

from ..model.outcome import Outcome
from .format import Report, Tally

_LISTED = 50
_MESSAGE_LENGTH = 200


def code(text: str) -> str:
    """Users' text as a code span, in which no markup, mention or link takes effect."""
    line = " ".join(text.split())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    padding = " " if "`" in line else ""
    return f"{fence}{padding}{line}{padding}{fence}" if line else ""


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |" for line in lines)


def gist(message: str) -> str:
    line = message.strip().partition("\n")[0]
    return line if len(line) <= _MESSAGE_LENGTH else line[: _MESSAGE_LENGTH - 1] + "…"


def summary(report: Report) -> str:
    shard = f", shard {report.shard.index}/{report.shard.count}" if report.shard else ""
    environment = ", ".join(f"{name} {code(value)}" for name, value in report.environment.items())
    parts = [f"## scalecheck: {report.verdict}", f"{report.tally}; {report.seconds:g} s{shard}. {environment}"]
    if report.stopped:
        parts.append(f"**The run is incomplete:** {code(report.stopped)}")
    subjects = [
        (each.component, code(each.release or ""), " ".join(code(digest[:12]) for digest in each.sha256.values()))
        for each in report.subjects
    ]
    parts.append(table(("Subject", "Release", "SHA-256"), subjects))
    suites = [(code(name), (tally := Tally.of(cases)).verdict, tally) for name, cases in report.suites.items()]
    parts.append(table(("Suite", "Verdict", "Cases"), suites))
    for outcome in reversed(Outcome):
        if outcome != Outcome.PASSED and (cases := [case for case in report.cases if case.outcome == outcome]):
            listed = [f"- {code(case.id)}: {code(gist(case.message))}" for case in cases[:_LISTED]]
            listed += [f"- and {len(cases) - _LISTED} more"] if len(cases) > _LISTED else []
            heading, body = f"{outcome.capitalize()} ({len(cases)})", "\n".join(listed)
            folded = f"<details><summary>{heading}</summary>\n\n{body}\n\n</details>"
            parts.append(f"### {heading}\n\n{body}" if cases[0].is_bad else folded)
    return "\n\n".join([*parts, f"To repeat it: {code(report.command)}"]) + "\n"
