"""Tells on standard error what is going on: as a bar in a terminal, and as a line for each step in a CI log."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

import rich.console
import rich.progress

Item = TypeVar("Item")


class Progress:
    """Shows which step a verification has reached."""

    def __init__(self) -> None:
        self._console = rich.console.Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def track(self, items: Iterable[Item], title: str, total: int) -> Iterator[Item]:
        if total:
            with self._task(f"{title}: {total} case{'s' * (total > 1)}", total) as bar:
                yield from bar.track(items, total, task_id=bar.task_ids[0])

    @contextlib.contextmanager
    def step(self, title: str) -> Iterator[None]:
        with self._task(title, None):
            yield

    @contextlib.contextmanager
    def _task(self, title: str, total: int | None) -> Iterator[rich.progress.Progress]:
        columns = (
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.TaskProgressColumn(),
            rich.progress.TimeElapsedColumn(),
        )
        console, start = self._console, time.monotonic()
        with rich.progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
            bar.add_task(title, total=total)
            yield bar
        console.print(f"{title} ({time.monotonic() - start:.1f} s)", style="dim")
