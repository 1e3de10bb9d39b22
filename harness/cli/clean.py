"""`scalecheck clean`."""

import sys
from collections.abc import Sequence

from ..backends import leftovers
from ..model.errors import HarnessError
from ..process.engine import NoEngineError
from .parser import Parser


def clean(arguments: Sequence[str]) -> int:
    parser = Parser("clean", "[options]", "That is kind clusters, processes and folders. Those of live runs stay.")
    parser.add_argument("--dry-run", action="store_true", help="Only list them.")
    dry_run = parser.parse_args(arguments).dry_run
    try:
        clusters = list(leftovers.clusters())
    except NoEngineError:
        clusters = []
        print("No Docker engine answers, so kind clusters were not looked for.", file=sys.stderr)
    found = [*leftovers.processes(), *clusters, *leftovers.folders()]
    failures = []
    for leftover in found:
        try:
            if not dry_run:
                leftover.remove()
            print(f"{'Would remove' if dry_run else 'Removed'} {leftover.title}")
        except (HarnessError, OSError) as error:
            failures.append(f"cannot remove {leftover.title}: {error}")
    if failures:
        raise HarnessError("\n".join(failures))
    if not found:
        print("Nothing to remove.")
    return 0
