"""`scalecheck compare`: does another build, or another flag, change what happens to this cluster?"""

import argparse
import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from ..backends.plane import ControlPlane
from ..compare import difference, render, trial
from ..compare.difference import TOLERANCE, Comparison
from ..compare.render import SIDES
from ..compare.trial import Input, Trial
from ..model.errors import HarnessError, InputError, MissingFeatureError, SubjectError
from ..model.redaction import redact_text
from ..report.page import course_page
from ..report.progress import Show, progress
from ..repro import builds
from ..repro.replay import Manner
from ..session import options, standalone
from ..session.builds import Build, build_named
from . import inputs
from .parser import Parser

PAGE, OUTCOME = "comparison.html", "comparison.json"
_EPILOG = "The exit status is 0 if the builds decide alike, 1 if not, 3 for no verdict and 4 for a usage error."


def compare(arguments: Sequence[str]) -> int:
    parser = _parser()
    given, after_dashes = parser.parse_with_flags(arguments)
    files, settings = inputs.files_of(parser, given), options.settings_of(given)
    with standalone.control_plane_soon(settings, at_once=inputs.are_large(files)) as plane:
        reading = inputs.read_input(given, files)
        sides = [build_named(name, getattr(given, name), settings) for name in SIDES]
        plans = [inputs.plan_for(reading, side.programs, after_dashes, settings) for side in sides]
        inputs.write_report(given.report_dir, {}, stale=[OUTCOME, PAGE])
        if any(refusals := [_refusal(side, plan.lacking) for side, plan in zip(sides, plans, strict=True)]):
            comparison, explained = Comparison(failures=(refusals[0], refusals[1])), list[Trial]()
        else:
            # If one side's clock cannot move, both have their timers shortened.
            plan = max(plans, key=lambda each: each.scenario.timers == "shortened")
            shared = Input(plan.scenario, plan.own_flags, given.time_limit, reading.pasted_names)
            with progress() as show:
                comparison, explained = _compare(_player(plane(), sides, shared, given, show), given.repeats)
    commands = {name: redact_text(getattr(given, name)) for name in SIDES}
    as_json = render.as_json(comparison, explained, reading.notes, commands)
    text = render.as_text(comparison, explained, reading.notes)
    print(as_json if given.json else text)
    if given.report_dir:
        inputs.write_report(given.report_dir, {OUTCOME: as_json + "\n"} | _evidence(comparison, explained, text))
        print(f"The plots are in {given.report_dir / PAGE}", file=sys.stderr)
    return 0 if comparison.is_same else 1


def _refusal(build: Build, lacking: Sequence[str]) -> str:
    try:
        builds.require_flags(lacking, build.programs)
    except SubjectError as error:
        return str(error).partition(". ")[0]
    return build.refusal()


def _player(
    plane: ControlPlane, sides: Sequence[Build], shared: Input, given: argparse.Namespace, show: Show
) -> Callable[[int, float, bool], Trial]:
    runs = [0, 0]

    def play(side: int, until: float, explains: bool) -> Trial:
        runs[side] += 1
        end = min(until, shared.scenario.end or math.inf)
        manner = Manner(
            every_loop=given.every_loop,
            looks_early=True,
            until=until,
            gives_reasons=explains,
            on_progress=inputs.showing(show, f"{SIDES[side]}, run {runs[side]}", end),
        )
        try:
            return trial.play(plane, sides[side], shared, manner)
        except MissingFeatureError as lack:
            raise InputError(f"--{SIDES[side]}: this cannot be replayed: {lack}") from None

    return play


def _compare(play: Callable[[int, float, bool], Trial], repeats: int | None) -> tuple[Comparison, list[Trial]]:
    comparison = difference.compare(lambda side, until: play(side, until, False), repeats=repeats)
    if found := comparison.difference:
        return comparison, [play(side, found.second + TOLERANCE, True) for side in (0, 1)]
    outcomes = [side[0].outcome for side in comparison.trials if side and side[0].known_until < math.inf]
    if comparison.is_same and any(each and not each.oscillates for each in outcomes):
        raise HarnessError("no verdict: the builds were alike until the time ran out. Raise --time-limit")
    return comparison, []


def _evidence(comparison: Comparison, explained: Sequence[Trial], text: str) -> dict[str, str]:
    firsts = {name: side[0].outcome for name, side in zip(SIDES, comparison.trials, strict=True) if side}
    courses = {name: outcome.course for name, outcome in firsts.items() if outcome}
    logs = {f"{name}.log": redact_text(each.log) for name, each in zip(SIDES, explained, strict=False)}
    return {PAGE: course_page("Comparison", text, courses)} | logs


def _parser() -> Parser:
    parser = Parser("compare", "[FILE...] --before BUILD --after BUILD [options] [-- AUTOSCALER FLAGS]", _EPILOG)
    add = parser.add_argument
    what = "a command, which may have flags of its own, or an image as REGISTRY/NAME:TAG"
    add("--before", metavar="BUILD", required=True, help=f"One autoscaler: {what}.")
    add("--after", metavar="BUILD", required=True, help="The other.")
    add(
        "--repeats",
        metavar="N",
        type=options.count,
        help="In how many runs of each a difference must hold. Default: enough to rule out chance, from 7.",
    )
    inputs.add_inputs(parser, [name for name in options.SETTINGS if name not in inputs.NAMING_THE_AUTOSCALER])
    inputs.add_playing(parser)
    add("--json", action="store_true", help="Print the comparison as one JSON object.")
    add("--report-dir", metavar="DIR", type=Path, help="Write the plots, the comparison and the builds' logs here.")
    return parser
