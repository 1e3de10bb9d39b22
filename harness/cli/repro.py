"""`scalecheck repro`: replays a bug report, or a day's load."""

import argparse
import math
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..backends.plane import ControlPlane
from ..environment.case import CaseEnvironment
from ..model.errors import InputError, MissingFeatureError, SubjectError
from ..model.redaction import redact_text
from ..process.garbage import without_collection
from ..report.page import course_page, timeline_page
from ..report.progress import progress
from ..repro import builds, render, replay
from ..repro.anonymity import Mask
from ..repro.outcome import Outcome
from ..repro.readers.assembly import Reading
from ..repro.saving import Destination
from ..session import options, standalone
from ..subjects.program import Programs
from . import inputs
from .inputs import Plan
from .parser import Parser

TIMELINE, OUTCOME = "timeline.html", "replay.json"


def repro(arguments: Sequence[str]) -> int:
    parser = _parser()
    given, after_dashes = parser.parse_with_flags(arguments)
    files, settings = inputs.files_of(parser, given), options.settings_of(given)
    if given.keep_names and not given.save:
        parser.error("--keep-names needs --save")
    destination, laps, outcome = given.save and Destination(given.save), _laps(), None
    with standalone.control_plane_soon(settings, at_once=inputs.are_large(files)) as plane:
        reading = inputs.read_input(given, files)
        seconds = {"read": next(laps)}
        programs = standalone.find_subjects(settings)
        plan = inputs.plan_for(reading, programs, after_dashes, settings)
        if plan.own_flags and destination:
            parser.error(
                f"--save cannot keep {plan.own_flags[0].partition('=')[0]}, so put it into --autoscaler instead"
            )
        inputs.write_report(given.report_dir, {}, stale=[OUTCOME])
        try:
            builds.require_flags(plan.lacking, programs)
            outcome = _replay(given, plane(), reading, plan, programs, laps, seconds)
        except SubjectError as error:
            print(redact_text(f"scalecheck: {error}"), file=sys.stderr)
        except MissingFeatureError as lack:
            raise InputError(f"this cannot be replayed: {lack}") from None
    if destination:
        mask = Mask(reading.pasted_names.values(), is_off=given.keep_names)
        destination.save(plan.scenario, outcome, mask, plan.lacking)
        print(f"Saved {destination.scenario_file} and {destination.case_file}", file=sys.stderr)
    return 0 if outcome else 1


def _replay(
    given: argparse.Namespace,
    plane: ControlPlane,
    reading: Reading,
    plan: Plan,
    programs: Programs,
    laps: Iterator[float],
    seconds: dict[str, float],
) -> Outcome:
    scenario, outcome = plan.scenario, None
    with (
        standalone.environment_on(plane, options.settings_of(given), programs) as (environment, vpa),
        progress() as show,
    ):
        seconds["start"] = next(laps)
        with without_collection(keep=True):
            loaded = replay.build(environment, scenario, plan.own_flags)
        seconds["build"] = next(laps)
        on_progress = inputs.showing(show, "Played", scenario.end or math.inf)
        try:
            played = replay.Replay(environment, loaded, vpa, plan.own_flags)
            outcome = played.run(given.time_limit, replay.Manner(every_loop=given.every_loop, on_progress=on_progress))
        finally:
            if given.report_dir:
                inputs.write_report(given.report_dir, _evidence(environment, outcome))
    seconds["replay"] = next(laps)
    told = render.with_pasted_names(outcome, environment.namespace, reading.pasted_names)
    as_json = render.as_json(told, reading.notes, scenario.flags, seconds)
    print(as_json if given.json else render.as_text(told, reading.notes, scenario.flags))
    inputs.write_report(given.report_dir, {OUTCOME: as_json + "\n"})
    if given.report_dir:
        print(f"The timeline is in {given.report_dir / TIMELINE}", file=sys.stderr)
    return outcome


def _parser() -> Parser:
    parser = Parser("repro", "[FILE...] [options] [-- AUTOSCALER FLAGS]")
    inputs.add_inputs(parser)
    inputs.add_playing(parser)
    add = parser.add_argument
    add("--json", action="store_true", help="Print the outcome as one JSON object.")
    add("--report-dir", metavar="DIR", type=Path, help="Write the timeline, the outcome and the subjects' logs here.")
    add("--save", metavar="DIR", type=Path, help="Write a scenario file, and a pytest case that asserts the outcome.")
    add("--keep-names", action="store_true", help="With --save: keep addresses, ids, domains and all labels.")
    return parser


def _laps() -> Iterator[float]:
    """Yields how many seconds each stage has taken since the one before."""

    def laps(start: float) -> Iterator[float]:
        while True:
            earlier, start = start, time.monotonic()
            yield round(start - earlier, 2)

    return laps(time.monotonic())


def _evidence(environment: CaseEnvironment, outcome: Outcome | None) -> dict[str, str]:
    logs = {f"{subject.program.component.name}.log": redact_text(subject.log) for subject in environment.subjects}
    story = environment.timeline.story()
    if outcome and outcome.figures:
        figures = render.figures_as_text({"": outcome.figures})
        return {TIMELINE: course_page("Replay", figures, {"": outcome.course}, story)} | logs
    return {TIMELINE: timeline_page("Replay", story)} | logs
