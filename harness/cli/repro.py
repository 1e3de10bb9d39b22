"""`scalecheck repro`: replays a bug report."""

import argparse
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..environment.case import CaseEnvironment
from ..model.component import AUTOSCALER
from ..model.errors import InputError, MissingFeatureError, SubjectError
from ..model.redaction import redact_text
from ..process.garbage import without_collection
from ..report.folder import writing
from ..report.page import timeline_page
from ..repro import builds, render, replay, timers
from ..repro.anonymity import Mask
from ..repro.format import Scenario
from ..repro.outcome import Outcome
from ..repro.readers.assembly import Reading
from ..repro.readers.text import STANDARD_INPUT
from ..repro.saving import Destination
from ..session import options, standalone
from ..subjects.program import Programs, refuse_reserved_flags
from .inputs import add_inputs, read_input
from .parser import Parser

TIMELINE, OUTCOME = "timeline.html", "replay.json"


def repro(arguments: Sequence[str]) -> int:
    parser = _parser()
    given, after_dashes = parser.parse_with_flags(arguments)
    if not given.files and sys.stdin.isatty():
        parser.error("name the report's files, or pipe it in")
    if given.keep_names and not given.save:
        parser.error("--keep-names needs --save")
    destination, laps = given.save and Destination(given.save), _laps()
    reading = read_input(given, given.files or [STANDARD_INPUT])
    seconds = {"read": next(laps)}
    settings = options.settings_of(given)
    refuse_reserved_flags(after_dashes, settings.provider, "after --")
    programs = standalone.find_subjects(settings)
    builds.refuse_unused_vpa(reading.scenario, programs)
    scenario, given.own_flags = builds.with_own_flags(reading.scenario, after_dashes)
    if given.own_flags and destination:
        parser.error(f"--save cannot keep {given.own_flags[0].partition('=')[0]}, so put it into --autoscaler instead")
    scenario = builds.without_unused_flags(scenario, programs, reading.notes)
    scenario = timers.fit_to(programs[AUTOSCALER], scenario, reading.notes)
    lacking = builds.lacking_flags(scenario, reading.flags_set_aside, programs)
    lacking += [f"--{name}" for name in programs[AUTOSCALER].lacking(given.own_flags)]
    _write(given.report_dir, {})
    outcome = None
    try:
        builds.require_flags(lacking, programs)
        outcome = _replay(given, reading, scenario, programs, laps, seconds)
    except SubjectError as error:
        print(redact_text(f"scalecheck: {error}"), file=sys.stderr)
    except MissingFeatureError as lack:
        raise InputError(f"this cannot be replayed: {lack}") from None
    if destination:
        destination.save(scenario, outcome, Mask(reading.pasted_names.values(), is_off=given.keep_names), lacking)
        print(f"Saved {destination.scenario_file} and {destination.case_file}", file=sys.stderr)
    return 0 if outcome else 1


def _replay(
    given: argparse.Namespace,
    reading: Reading,
    scenario: Scenario,
    programs: Programs,
    laps: Iterator[float],
    seconds: dict[str, float],
) -> Outcome:
    with standalone.open_environment(options.settings_of(given), programs) as (environment, vpa):
        seconds["start"] = next(laps)
        with without_collection(keep=True):
            loaded = replay.build(environment, scenario)
        seconds["build"] = next(laps)
        try:
            outcome = replay.Replay(environment, loaded, vpa, given.own_flags).run(given.time_limit)
        finally:
            if given.report_dir:
                _write(given.report_dir, _evidence(environment))
    seconds["replay"] = next(laps)
    told = render.with_pasted_names(outcome, environment.namespace, reading.pasted_names)
    as_json = render.as_json(told, reading.notes, scenario.flags, seconds)
    print(as_json if given.json else render.as_text(told, reading.notes, scenario.flags))
    _write(given.report_dir, {OUTCOME: as_json + "\n"})
    if given.report_dir:
        print(f"The timeline is in {given.report_dir / TIMELINE}", file=sys.stderr)
    return outcome


def _parser() -> Parser:
    parser = Parser("repro", "[FILE...] [options] [-- AUTOSCALER FLAGS]")
    add_inputs(parser)
    add = parser.add_argument
    add("--json", action="store_true", help="Print the outcome as one JSON object.")
    add("--report-dir", metavar="DIR", type=Path, help="Write the timeline, the outcome and the subjects' logs here.")
    add("--save", metavar="DIR", type=Path, help="Write a scenario file, and a pytest case that asserts the outcome.")
    add("--keep-names", action="store_true", help="With --save: keep addresses, ids, domains and all labels.")
    add(
        "--time-limit",
        metavar="SECONDS",
        type=options.positive_number,
        default=replay.DEFAULT_TIME_LIMIT,
        help="How long the autoscaler may keep changing the cluster. Default: %(default)g.",
    )
    return parser


def _laps() -> Iterator[float]:
    """Yields how many seconds each stage has taken since the one before."""

    def laps(start: float) -> Iterator[float]:
        while True:
            earlier, start = start, time.monotonic()
            yield round(start - earlier, 2)

    return laps(time.monotonic())


def _evidence(environment: CaseEnvironment) -> dict[str, str]:
    logs = {f"{subject.program.component.name}.log": redact_text(subject.log) for subject in environment.subjects}
    return {TIMELINE: timeline_page("Replay", environment.timeline.story())} | logs


def _write(folder: Path | None, files: dict[str, str]) -> None:
    if folder:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / OUTCOME).unlink(missing_ok=True)  # It must not pass for the outcome of this replay.
            for name, text in files.items():
                (folder / name).write_text(text, encoding="utf-8")
