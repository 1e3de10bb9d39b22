"""What is remembered of usage: every CPU sample, and each container's highest memory use in each window."""

from dataclasses import dataclass
from typing import Self

from .histogram import BYTES, CORES, NEVER, Histogram

CPU_SAMPLE_WEIGHT = 0.1
PEAK_WEIGHT = 1.0
DAY = 86400.0
MAX_AMOUNT = 10**14
UNKNOWN = -1
"""In a reading, stands for the resource that was not measured."""


def truncated(amount: float) -> int:
    """Whole millicores or bytes, saturating where an estimate without confidence would be infinite."""
    return MAX_AMOUNT if amount > MAX_AMOUNT else max(int(amount), 0)


@dataclass(frozen=True, slots=True)
class Retention:
    cpu_half_life: float = DAY
    memory_half_life: float = DAY
    window: float = DAY
    windows: int = 8
    oom_ratio: float = 1.2
    oom_min_bytes: float = 100 * 2**20


class History:
    """The usage of containers that are alike, pooled. It outlives their pods."""

    __slots__ = ("cpu", "first_sample", "last_sample", "memory", "retention", "samples")

    def __init__(self, retention: Retention) -> None:
        self.retention = retention
        self.cpu = Histogram(CORES, retention.cpu_half_life)
        self.memory = Histogram(BYTES, retention.memory_half_life)
        self.first_sample = self.last_sample = NEVER
        self.samples = 0

    def add_cpu(self, millicores: int, at: float) -> None:
        self.cpu.add(millicores / 1000, CPU_SAMPLE_WEIGHT, at)
        self._span(at, at)
        self.samples += 1

    def absorb(self, other: Self) -> None:
        self.cpu.absorb(other.cpu)
        self.memory.absorb(other.memory)
        self._span(other.first_sample, other.last_sample)
        self.samples += other.samples

    def _span(self, first: float, last: float) -> None:
        if self.first_sample == NEVER or NEVER < first < self.first_sample:
            self.first_sample = first
        if last > self.last_sample:
            self.last_sample = last


class Meter:
    """Feeds one live container's readings into a history, dropping those that it has already seen."""

    __slots__ = ("_cpu_read", "_memory_read", "_oom_peak", "_used_peak", "_window_end", "history")

    def __init__(self, history: History) -> None:
        self.history = history
        self._cpu_read = self._memory_read = self._window_end = NEVER
        self._used_peak = self._oom_peak = 0

    def read(self, millicores: int, memory: int, at: float) -> None:
        if at > self._cpu_read and millicores >= 0:
            self._cpu_read = at
            self.history.add_cpu(millicores, at)
        if at >= self._memory_read and memory >= 0:
            self._memory_read = at
            if self._raise_peak(memory, at):
                self._used_peak = memory

    def killed(self, memory: int, at: float) -> None:
        """The container ran out of memory while entitled to, or using, `memory`: it needs more than it ever had."""
        retention = self.history.retention
        if at < self._memory_read - retention.window:
            return
        # Earlier bumps are left out, or a crash loop would compound them.
        had = max(memory, self._used_peak)
        needed = max(had + truncated(retention.oom_min_bytes), truncated(had * retention.oom_ratio))
        self._memory_read = at
        if self._raise_peak(needed, at):
            self._oom_peak = needed

    def withdraw_open_peak(self, history: History, now: float) -> None:
        """Take out the peak of a window that is still open: after a restart it would be measured, and count, again."""
        if now < self._window_end:
            history.memory.remove(max(self._used_peak, self._oom_peak), PEAK_WEIGHT, self._window_end)

    def _raise_peak(self, memory: int, at: float) -> bool:
        window = self.history.retention.window
        if self._window_end == NEVER:
            self._window_end = at
        if at >= self._window_end:
            self._window_end += ((at - self._window_end) // window + 1) * window
            self._used_peak = self._oom_peak = 0
        elif memory > (peak := max(self._used_peak, self._oom_peak)):
            self.history.memory.remove(peak, PEAK_WEIGHT, self._window_end)
        else:
            return False
        self.history.memory.add(memory, PEAK_WEIGHT, self._window_end)
        return True
