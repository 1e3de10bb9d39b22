"""Shows on standard error how far a long run has got: as a bar in a terminal, and as a line now and then in a log."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import rich.console
import rich.progress

_SECONDS_BETWEEN_LINES = 15

Item = TypeVar("Item")

Show = Callable[[str, float | None], None]
"""Takes a description, and the share that is done if that is known."""


@contextlib.contextmanager
def progress(title: str = "Starting") -> Iterator[Show]:
    """The bar has the `title` until something else is shown, and disappears at the end of the block."""
    console, told_at = _console(), time.monotonic()

    def log(text: str, _share: float | None) -> None:
        nonlocal told_at
        if time.monotonic() - told_at >= _SECONDS_BETWEEN_LINES:
            told_at = time.monotonic()
            console.print(text)

    def draw(text: str, share: float | None) -> None:
        # A full bar would stop its timer, although the run may go on.
        bar.update(task, description=text, total=None if share is None else 1, completed=min(share or 0, 0.999))

    if not console.is_terminal:
        yield log
        return
    columns = (
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TimeElapsedColumn(),
    )
    with rich.progress.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(title, total=None)
        yield draw


@contextlib.contextmanager
def step(title: str) -> Iterator[Show]:
    """Like `progress`, but it leaves a line with the time that the step took."""
    start = time.monotonic()
    with progress(title) as show:
        yield show
    _console().print(f"{title} ({time.monotonic() - start:.1f} s)", style="dim")


def track_cases(results: Iterable[Item], title: str, total: int) -> Iterator[Item]:
    """Passes on the results of `total` cases, as one step that counts them."""
    if not total:
        return
    with step(f"{title}: {total} case{'s' * (total > 1)}") as show:
        for done, result in enumerate(results, 1):
            show(f"{title}: {done} of {total} cases", done / total)
            yield result


def say(line: str) -> None:
    _console().print(line)


def _console() -> rich.console.Console:
    return rich.console.Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
