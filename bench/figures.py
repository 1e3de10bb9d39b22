"""What a benchmark found."""

import statistics
from typing import Literal

import msgspec

Unit = Literal["s", "ms", "MiB", "KiB", "nodes", "requests"]


class Figure(msgspec.Struct, kw_only=True):
    """Less is better in every unit."""

    name: str
    unit: Unit
    ours: list[float]
    baseline: list[float]
    """Empty if it was not measured."""
    against: str
    target: float | None = None
    """The least that the baseline's median, divided by ours, should be."""

    @property
    def ratio(self) -> float | None:
        if not self.baseline or statistics.median(self.ours) <= 0:
            return None
        return statistics.median(self.baseline) / statistics.median(self.ours)

    @property
    def verdict(self) -> str:
        if self.ratio is None:
            return "not measured"
        return "" if self.target is None else "holds" if self.ratio >= self.target else "missed"


COLUMNS = "What", "Ours", "Baseline", "Which is", "Ratio", "Target", "Verdict"


def cells(figure: Figure) -> tuple[str, ...]:
    def median(samples: list[float]) -> str:
        return f"{_rounded(statistics.median(samples))} {figure.unit}" if samples else ""

    ratio, target = (_rounded(each) if each else "" for each in (figure.ratio, figure.target))
    return figure.name, median(figure.ours), median(figure.baseline), figure.against, ratio, target, figure.verdict


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
