"""`python -m bench [BENCHMARK...] [--autoscaler CMD] [--vpa-recommender CMD] [--vpa-updater CMD]`"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import msgspec
from rich.console import Console
from rich.table import Table

from harness.model.errors import HarnessError, SubjectError
from harness.session import options

from . import cluster, day, overhead, plot, scenes, vertical
from .figures import COLUMNS, Figure, cells
from .rig import Rig

BENCHMARKS: dict[str, Callable[[Rig], Iterator[Figure]]] = {
    "cleaning": overhead.cleaning,
    "runs": overhead.whole_runs,
    "loading": overhead.loading,
    "start-up": cluster.start_up,
    "replica-set": partial(cluster.scale_up, "a ReplicaSet", scenes.replica_set),
    "bare-pods": partial(cluster.scale_up, "bare pods", scenes.bare_pods),
    "shapes": partial(cluster.scale_up, "200 shapes, 20 groups", scenes.many_shapes),
    "anti-affinity": partial(cluster.scale_up, "anti-affinity", scenes.anti_affinity),
    "zone-spread": partial(cluster.scale_up, "zone spread", scenes.zone_spread),
    "scale-down": cluster.scale_down,
    "growth": cluster.growth,
    "vpa": vertical.loops,
    "day": day.load,
}


def main() -> None:
    chosen = _parse_arguments()
    rig, console = Rig(options.settings_of(chosen), chosen.repeats), Console()
    chosen.out.mkdir(parents=True, exist_ok=True)
    for name in chosen.benchmarks or BENCHMARKS:
        with console.status(name):
            figures = list(BENCHMARKS[name](rig))
        (chosen.out / f"{name}.json").write_bytes(msgspec.json.encode(figures))
        table = Table(*COLUMNS, title=name)
        for figure in figures:
            table.add_row(*cells(figure))
        console.print(table)
    _summarise(chosen.out)
    console.print(f"Samples, table and plot are in {chosen.out}", markup=False)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("make bench", description="The subject options name upstream's binaries.")
    parser.add_argument("benchmarks", nargs="*", metavar="BENCHMARK", help=f"Default: all of {', '.join(BENCHMARKS)}.")
    parser.add_argument("--repeats", type=int, default=5, help="Samples behind each median. Default: %(default)s.")
    parser.add_argument("--out", type=Path, default=Path("build/bench"), help="Default: %(default)s.")
    options.declare(parser.add_argument, options.SETTINGS)
    parser.set_defaults(**{options.destination("patience"): 900})
    chosen = parser.parse_args()
    if unknown := [name for name in chosen.benchmarks if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]}; they are: {', '.join(BENCHMARKS)}")
    settings = options.settings_of(chosen)
    if chosen.repeats < 1 or (settings.backend, settings.provider) != ("local", "externalgrpc"):
        parser.error("benchmarks need at least one repeat, the local back end and the externalgrpc provider")
    return chosen


def _summarise(folder: Path) -> None:
    """With the benchmarks that earlier runs left there."""
    files = [folder / f"{name}.json" for name in BENCHMARKS]
    figures = [
        each
        for file in filter(Path.exists, files)
        for each in msgspec.json.decode(file.read_bytes(), type=list[Figure])
    ]
    rows = [COLUMNS, ["---"] * len(COLUMNS), *map(cells, figures)]
    (folder / "figures.md").write_text("".join(f"| {' | '.join(row)} |\n" for row in rows))
    plot.draw(figures, folder / "ratios.png")


if __name__ == "__main__":
    try:
        main()
    except (HarnessError, SubjectError) as error:
        sys.exit(f"bench: {error}")
