"""The story of a case: who did what, in which of the subject's loops."""

import time
from dataclasses import dataclass

_SHOWN_AT_EACH_END = 60


@dataclass(frozen=True)
class Entry:
    seconds: float
    loop: int
    source: str
    text: str


class Timeline:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.loop = 0
        self._start = time.monotonic()

    def add(self, source: str, text: str) -> None:
        self.entries.append(Entry(time.monotonic() - self._start, self.loop, source, text))

    def render(self) -> str:
        lines = [f"{e.seconds:7.3f}s  loop {e.loop:<3}  {e.source:<9}  {e.text}" for e in list(self.entries)]
        left_out = len(lines) - 2 * _SHOWN_AT_EACH_END
        if left_out > 1:
            lines[_SHOWN_AT_EACH_END:-_SHOWN_AT_EACH_END] = [f"... {left_out} more entries ..."]
        return "\n".join(lines)
