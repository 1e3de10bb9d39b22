"""One table from the runs of several builds: which behaviour each has, lacks or gets wrong."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..model.outcome import Outcome, worst
from .format import Case, Report
from .markdown import code, gist, table

_WORDS = {
    Outcome.PASSED: "yes",
    Outcome.UNEXPECTED_PASS: "yes",
    Outcome.SKIPPED: "lacks",
    Outcome.KNOWN_DEFECT: "**wrong**",
    Outcome.FAILED: "**fails**",
    Outcome.ERROR: "error",
}
_LEGEND = (
    "*yes*: the cases pass. *lacks*: they skip. *wrong*: a known defect. *fails*: a failure that is not known. "
    "*error*: the harness broke. A dash: they did not run."
)


def behaviours(reports: Sequence[Report]) -> str:
    """In Markdown, with a column for each run in the order given. Cases that pass everywhere get no row."""
    runs = [{case.id: case for case in report.cases} for report in reports]
    rows: defaultdict[str, list[str]] = defaultdict(list)
    for name in sorted({name for run in runs for name in run}):
        if title := _title([run[name] for run in runs if name in run]):
            rows[title].append(name)
    cells = [
        (title, len(names), *(_cell(run[name] for name in names if name in run) for run in runs))
        for title, names in rows.items()
    ]
    totals = ("Cases that pass", "", *(f"{sum(map(_passes, run.values()))} of {len(run)}" for run in runs))
    return f"{table(['Behaviour', 'Cases', *_headings(reports)], [totals, *cells])}\n\n{_LEGEND}\n"


def _passes(case: Case) -> bool:
    return _WORDS[case.outcome] == "yes"


def _title(outcomes: Sequence[Case]) -> str | None:
    """Cases share a row if they are of one function."""
    if all(map(_passes, outcomes)):
        return None
    first = outcomes[0]
    return f"{code(first.id.partition('[')[0])} {code(gist(first.description))}".strip()


def _cell(cases: Iterable[Case]) -> str:
    outcomes = [Outcome.PASSED if _passes(case) else case.outcome for case in cases]
    return _WORDS[worst(*outcomes)] if outcomes else "-"


def _headings(reports: Sequence[Report]) -> list[str]:
    """Each run's releases, and as much of its environment as differs from another run's."""
    keys = dict.fromkeys(key for report in reports for key in report.environment if key != "scalecheck")
    differing = [key for key in keys if len({report.environment.get(key) for report in reports}) > 1]
    headings = []
    for report in reports:
        builds = dict.fromkeys(each.release or "".join(each.sha256.values())[:8] or "build" for each in report.subjects)
        headings.append(code(" ".join([*builds, *(report.environment.get(key, "") for key in differing)])))
    return headings
