"""`scalecheck clean`."""

import sys
from typing import Annotated

import cyclopts

from ..model.errors import HarnessError


def clean(*, dry_run: Annotated[bool, cyclopts.Parameter(negative="")] = False) -> int:
    """Remove the kind clusters, processes and folders that killed runs left. Live runs and others' clusters stay.

    Parameters
    ----------
    dry_run
        Only list them.
    """
    from ..backends import leftovers
    from ..process.engine import NoEngineError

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
