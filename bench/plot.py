"""Draws each timed figure's ratio against its target."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure as Drawing

from .figures import Figure

_COLOURS = {"holds": "#2f7d5b", "missed": "#c2492f"}


def draw(figures: Sequence[Figure], path: Path) -> None:
    shown = [(each, each.ratio) for each in figures if each.ratio and each.target and each.unit in ("s", "ms")]
    drawing = Drawing(figsize=(9, 1.2 + 0.28 * len(shown)), layout="constrained")
    axes = drawing.subplots()
    for row, (figure, ratio) in enumerate(shown):
        axes.barh(row, ratio - 1, left=1, height=0.6, color=_COLOURS[figure.verdict])
        axes.plot([figure.target or 1] * 2, [row - 0.42, row + 0.42], color="black", linewidth=1.5)
        label = f"{ratio:.3g}" + (" (missed)" if figure.verdict == "missed" else "")
        end = max(ratio, figure.target or 1, 1)
        axes.annotate(label, (end, row), xytext=(5, 0), textcoords="offset points", va="center", fontsize=8)
    axes.set_yticks(range(len(shown)), [figure.name.replace("`", "") for figure, _ in shown], fontsize=8)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("The baseline's time divided by ours. The black mark is the target.", fontsize=9)
    axes.margins(x=0.15, y=0.01)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    drawing.savefig(path, dpi=110)
