"""Tells on standard error what is going on: as a bar in a terminal, and as a line now and then in a CI log."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

import rich.console
import rich.progress

Item = TypeVar("Item")

_SECONDS_BETWEEN_LINES = 15


class Progress:
    """Shows which step a verification has reached."""

    def __init__(self) -> None:
        self._console = rich.console.Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def track(self, items: Iterable[Item], title: str, total: int) -> Iterator[Item]:
        if not total:
            return
        with self._task(f"{title}: {total} case{'s' * (total > 1)}", total) as bar:
            told_at = time.monotonic()
            for done, item in enumerate(items, 1):
                bar.advance(bar.task_ids[0])
                if not self._console.is_terminal and time.monotonic() - told_at >= _SECONDS_BETWEEN_LINES:
                    told_at = time.monotonic()
                    self.say(f"{title}: {done} of {total} cases")
                yield item

    def say(self, line: str) -> None:
        self._console.print(line)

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
