"""The arguments that `repro`, `compare` and `up` share, and what they come to."""

import argparse
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..model.component import AUTOSCALER
from ..model.settings import Settings
from ..report.folder import writing
from ..report.progress import Show
from ..repro import builds, load, render, replay, timers
from ..repro.format import Scenario
from ..repro.readers import group_option
from ..repro.readers.assembly import Reading, read
from ..repro.readers.text import STANDARD_INPUT
from ..session import options
from ..subjects.program import Programs, refuse_reserved_flags
from .parser import Parser

NAMING_THE_AUTOSCALER = (AUTOSCALER.name, f"{AUTOSCALER.name}-image", "deploy")
_LARGE_INPUT = 2**20


@dataclass(frozen=True)
class Plan:
    """The input, fitted to one build."""

    scenario: Scenario
    own_flags: list[str]
    """From after `--`: those that no scenario can hold."""
    lacking: list[str]
    """The flags with which the build would not start."""


def add_inputs(parser: Parser, settings: Iterable[str] = options.SETTINGS) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="Manifests, dumps, snapshots, flags, Helm values, kops or eksctl files, shapes, scenarios, or an issue in "
        "Markdown. `-` is standard input.",
    )
    parser.add_argument(
        "--node-group",
        action="append",
        default=[],
        metavar=group_option.SYNTAX,
        help="A group that no file describes, such as workers=m5.large:1:10, or what a file leaves open of one. "
        "The keys are gpus, zone, label, taint, pods, disk, platform and alias. Repeatable.",
    )
    parser.add_argument(
        "--leave-out",
        action="append",
        default=[],
        metavar="NAME[,NAME...]",
        help="Replay without these, although the outcome may depend on them. A refusal gives the names.",
    )
    parser.add_argument(
        "--machine-types",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="More machine types. Repeatable.",
    )
    parser.add_settings(settings)


def add_playing(parser: Parser) -> None:
    add = parser.add_argument
    add(
        "--load",
        action="append",
        default=[],
        metavar="FILE",
        help="Load over time: a CSV table of time, workload and replicas, cpu or memory, or the JSON of a Prometheus "
        "range query. A query of usage is given as cpu=FILE or memory=FILE. Repeatable.",
    )
    add("--price", action="append", default=[], metavar="GROUP=AMOUNT", help="Of one node for an hour. Repeatable.")
    add("--every-loop", action="store_true", help="Skip no quiet stretch, which takes far longer.")
    add(
        "--time-limit",
        metavar="SECONDS",
        type=options.positive_number,
        default=replay.DEFAULT_TIME_LIMIT,
        help="Without a load: how long the autoscaler may keep changing the cluster. Default: %(default)g.",
    )


def files_of(parser: Parser, given: argparse.Namespace) -> list[str]:
    if not given.files and sys.stdin.isatty():
        parser.error("name the report's files, or pipe it in")
    return list(given.files or [STANDARD_INPUT])


def are_large(files: Iterable[str]) -> bool:
    """Whether reading them takes long enough to start a cluster meanwhile, although they may yet be refused."""
    return sum(Path(file).stat().st_size for file in files if os.path.isfile(file)) > _LARGE_INPUT  # noqa: PTH113 - a name may be too long for a path


def read_input(given: argparse.Namespace, files: Sequence[str]) -> Reading:
    names = [name.strip() for listed in given.leave_out for name in listed.split(",")]
    reading = read(files, node_groups=given.node_group, machine_types=given.machine_types, leave_out=names)
    if "load" not in given:
        if reading.scenario.unfolds:
            reading.notes.guess("A live cluster plays no load and no timed faults")
        return reading
    scenario = load.with_load(reading.scenario, given.load, reading.notes, names)
    return replace(reading, scenario=load.with_prices(scenario, given.price))


def plan_for(reading: Reading, programs: Programs, after_dashes: Sequence[str], settings: Settings) -> Plan:
    refuse_reserved_flags(after_dashes, settings.provider, "after --")
    builds.refuse_unused_vpa(reading.scenario, programs)
    scenario, own_flags = builds.with_own_flags(reading.scenario, after_dashes)
    scenario = builds.without_unused_flags(scenario, programs, reading.notes)
    scenario = timers.fit_to(programs[AUTOSCALER], scenario, reading.notes)
    lacking = builds.lacking_flags(scenario, reading.flags_set_aside, programs)
    return Plan(scenario, own_flags, lacking + [f"--{name}" for name in programs[AUTOSCALER].lacking(own_flags)])


def showing(show: Show, title: str, end: float) -> Callable[[int], None]:
    """What a replay calls with the second of each loop."""
    if end == math.inf:
        return lambda second: show(f"{title}: {render.span(second)}", None)
    return lambda second: show(f"{title}: {render.span(second)} of {render.span(end)}", second / (end or 1))


def write_report(folder: Path | None, files: Mapping[str, str], *, stale: Iterable[str] = ()) -> None:
    """`stale` files of an earlier run must not pass for this run's."""
    if folder:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            for name in stale:
                (folder / name).unlink(missing_ok=True)
            for name, text in files.items():
                (folder / name).write_text(text, encoding="utf-8")
