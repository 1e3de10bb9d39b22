"""Shows on standard error how far a long run has got: as a bar in a terminal, and as a line now and then in a log."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

import rich.console
import rich.progress

_SECONDS_BETWEEN_LINES = 15

Show = Callable[[str, float | None], None]
"""Takes a description, and the share that is done if that is known."""


@contextlib.contextmanager
def progress() -> Iterator[Show]:
    console, told_at = rich.console.Console(stderr=True), time.monotonic()
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TimeElapsedColumn(),
    )

    def show(text: str, share: float | None) -> None:
        nonlocal told_at
        if console.is_terminal:
            bar.update(task, description=text, total=None if share is None else 1, completed=min(share or 0, 0.999))
        elif time.monotonic() - told_at >= _SECONDS_BETWEEN_LINES:
            told_at = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    if not console.is_terminal:
        yield show
        return
    with rich.progress.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=None)
        yield show
