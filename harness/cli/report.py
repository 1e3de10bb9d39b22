"""`scalecheck report`: compares two reports, or merges shards."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..model.errors import InputError
from ..report import compare
from ..report.format import read

_STATUSES = {"success": 0, "partial": 0, "failure": 1, "interrupted": 2, "error": 3, "nothing ran": 5}


def report(
    *reports: Path, merge: Annotated[bool, Parameter(negative=())] = False, report_dir: Path | None = None
) -> int:
    """Show what changed between two reports, or merge the shards of a run.

    Parameters
    ----------
    reports
        JSON reports or their folders: the earlier and the later one, or with --merge every shard.
    merge
        Join the shards into one report. The exit status is that of the whole run.
    report_dir
        Where the merged report goes.
    """
    if not merge:
        if len(reports) != 2 or report_dir:
            raise InputError("give two reports to compare, or --merge with --report-dir and every shard")
        return _compare(*reports)
    if not (reports and report_dir):
        raise InputError("--merge needs every shard's report, and --report-dir for the result")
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
