"""`scalecheck report`: compares two reports, sets several side by side, or merges shards."""

from collections.abc import Sequence
from pathlib import Path

from ..report import compare, releases
from ..report.format import read
from .parser import Parser

_STATUSES = {"success": 0, "partial": 0, "failure": 1, "interrupted": 2, "error": 3, "nothing ran": 5}


def report(arguments: Sequence[str]) -> int:
    parser = Parser(
        "report", "EARLIER LATER\n       %(prog)s --table REPORT...\n       %(prog)s --merge SHARD... --report-dir DIR"
    )
    add = parser.add_argument
    add("reports", nargs="*", type=Path, metavar="REPORT", help="A JSON report, or its folder.")
    add("--table", action="store_true", help="Print in Markdown which behaviour each run has, lacks or gets wrong.")
    add("--merge", action="store_true", help="Join shards into one report. The exit status is that of the whole run.")
    add("--report-dir", metavar="DIR", type=Path, help="Where the merged report goes.")
    given = parser.parse_intermixed_args(arguments)
    reports, merge, report_dir = given.reports, given.merge, given.report_dir
    if given.table:
        if merge or report_dir or not reports:
            parser.error("--table takes the reports, and nothing else")
        print(releases.behaviours([read(each) for each in reports]), end="")
        return 0
    if not merge:
        if len(reports) != 2 or report_dir:
            parser.error("give two reports to compare, or --merge with --report-dir and every shard")
        return _compare(*reports)
    if not (reports and report_dir):
        parser.error("--merge needs every shard's report, and --report-dir for the result")
    from ..report.merge import merge_into

    merged = merge_into(report_dir, reports)
    print(f"scalecheck verdict: {merged.verdict} ({merged.tally})")
    return _STATUSES[merged.verdict]


def _compare(earlier: Path, later: Path) -> int:
    before, after = read(earlier), read(later)
    changes = compare.changes(before, after)
    for line in compare.circumstances(before, after):
        print(line)
    for kind in compare.Kind:
        if own := [change for change in changes if change.kind == kind]:
            print(f"{kind.capitalize()} ({len(own)}):", *own, sep="\n  ")
    regressions = sum(change.is_regression for change in changes)
    print(f"Regressions: {regressions}. The verdict was {before.verdict}, and is {after.verdict} ({after.tally}).")
    if regressions:
        return _STATUSES["failure"]
    # Such a run may hide a regression.
    return _STATUSES[after.verdict] if after.verdict in ("error", "interrupted", "nothing ran") else 0
