"""`scalecheck explore`: is there a cluster, among generated ones, on which this build is wrong or two builds differ?"""

import argparse
import math
import os
import random
import sys
from collections.abc import Sequence
from pathlib import Path

from .. import backends
from ..explore import render
from ..explore.case import case_text
from ..explore.search import Bounds, Result, search
from ..model.component import AUTOSCALER
from ..model.errors import HarnessError, InputError
from ..process.clock_offset import UnmovableError, check_platform
from ..report.progress import progress
from ..repro.anonymity import Mask
from ..repro.saving import Destination, scenario_text
from ..session import options
from ..session.builds import Build, build_named
from .parser import Parser

_DEFAULT_TIME_LIMIT = 120.0
_SEEDS = 10**6
_SETTINGS = [name for name in options.SETTINGS if not name.startswith("vpa") and name != "deploy"]
_EPILOG = "The exit status is 0 for no finding, 1 for a finding, 3 if the harness broke and 4 for a usage error."


def explore(arguments: Sequence[str]) -> int:
    parser = _parser()
    given = parser.parse_args(arguments)
    destination, builds = given.save and Destination(given.save), _builds(parser, given)
    backends.prepare(builds[0].settings)
    seed = random.randrange(_SEEDS) if given.seed is None else given.seed
    seconds = given.time_limit or (math.inf if given.scenes else _DEFAULT_TIME_LIMIT)
    bounds = Bounds(seed, seconds, given.scenes, given.jobs, given.keep_going, not given.no_shrink, given.first_scene)
    with progress() as show:

        def tell(result: Result) -> None:
            share = max(result.seconds / seconds, result.scenes / (given.scenes or math.inf))
            found = f"findings in scenes {', '.join(map(str, result.findings))}" if result.findings else "no finding"
            show(f"Seed {seed}; scenes: {result.scenes:,}; {found}", share)

        result = search(builds, bounds, tell)
    if not result.scenes:
        raise result.error or HarnessError(
            "no scene could be played, because the autoscaler's clock or its provider is out of reach"
        )
    print(render.as_json(result, seed) if given.json else render.as_text(result, seed))
    for place, (number, found) in enumerate(result.findings.items() if destination else ()):
        own = Destination(given.save / f"scene-{seed}-{number}") if place else destination
        own.write(scenario_text(found.scenario, Mask(is_off=True)), case_text(own.name, found))
        print(f"Saved {own.scenario_file} and {own.case_file}", file=sys.stderr)
    if result.error:
        raise result.error
    return 1 if result.findings else 0


def _builds(parser: Parser, given: argparse.Namespace) -> list[Build]:
    settings = options.settings_of(given)
    if (given.before is None) != (given.after is None):
        parser.error("give --before and --after together")
    if given.before is not None and (settings.commands or settings.images):
        parser.error("give either --autoscaler, or --before and --after")
    if given.jobs > (cores := os.cpu_count() or 1) * 4:
        parser.error(f"-n: each worker runs a control plane, and {given.jobs} are too many for {cores} cores")
    named = {AUTOSCALER.name: None} if given.before is None else {"before": given.before, "after": given.after}
    builds = [build_named(name, command, settings) for name, command in named.items()]
    try:
        check_platform()
        if any(build.programs[AUTOSCALER].image for build in builds):
            raise UnmovableError("the autoscaler would run in a pod")
    except UnmovableError as error:
        raise InputError(f"scenes cannot be played, because the clock cannot move: {error}") from None
    for build in builds:
        if refusal := build.refusal():
            raise InputError(f"--{build.name}: {refusal}")
    return builds


def _parser() -> Parser:
    parser = Parser("explore", "[--autoscaler CMD | --before BUILD --after BUILD] [options]", _EPILOG)
    add = parser.add_argument
    add("--before", metavar="BUILD", help="One of two builds that should agree: a command, or an image.")
    add("--after", metavar="BUILD", help="The other.")
    add("--seed", metavar="N", type=int, help="The same seed gives the same scenes. Default: a random one.")
    add(
        "--time-limit",
        metavar="SECONDS",
        type=options.positive_number,
        help=f"Begin no scene after this long. Default: {_DEFAULT_TIME_LIMIT:g}, or none with --scenes.",
    )
    add("--scenes", metavar="N", type=options.count, help="Stop after so many scenes.")
    add("--first-scene", metavar="N", type=options.count, default=0, help="Begin with this scene, instead of 0.")
    add("-n", "--jobs", metavar="N", type=options.count, default=1, help="Scenes at once. Default: %(default)s.")
    add("--keep-going", action="store_true", help="Do not stop at the first finding.")
    add("--no-shrink", action="store_true", help="Tell a finding as it was generated.")
    add("--save", metavar="DIR", type=Path, help="Write a finding's scenario file, and a pytest case for it.")
    add("--json", action="store_true", help="Print the result as one JSON object.")
    parser.add_settings(_SETTINGS)
    return parser
