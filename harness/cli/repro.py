"""`scalecheck repro`: replays a bug report."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ..model.errors import InputError, MissingFeatureError, SubjectError
from ..model.redaction import redact_text
from ..plugin import options
from ..report.folder import writing
from ..report.page import timeline_page
from ..repro import telling
from ..repro.anonymity import Mask
from ..repro.reading.text import STANDARD_INPUT
from ..repro.running import replay, timers, venue
from ..repro.saving import Destination
from ..scenario.stage import Stage
from .reading import Parser, read_input

TIMELINE, OUTCOME = "timeline.html", "replay.json"


def repro(*arguments: str) -> int:
    """Replay a bug report, and tell what the autoscaler does."""
    given = _parser().parse_intermixed_args(arguments)
    if not given.files and sys.stdin.isatty():
        raise InputError("name the report's files, or pipe it in. See `scalecheck repro --help`")
    destination = given.save and Destination(given.save)
    laps = _laps()
    reading = read_input(given, given.files or [STANDARD_INPUT])
    mask = Mask(reading.pasted_names.values(), is_off=given.keep_names)
    seconds = {"read": next(laps)}
    settings = options.settings_of(given)
    programs = venue.find_subjects(settings)
    scenario = venue.fit(reading.scenario, programs, reading.notes)
    timers.note_shortening(scenario, reading.notes)
    _write(given.report_dir, {})
    with venue.open_stage(settings, programs) as (stage, vpa):
        seconds["start"] = next(laps)
        scene = replay.build(stage, scenario)
        seconds["build"] = next(laps)
        try:
            outcome = replay.Replay(stage, scene, vpa).run(given.time_limit)
        except SubjectError as error:
            print(redact_text(f"scalecheck: {error}"), file=sys.stderr)
            if destination:
                destination.save(scenario, None, mask)
            return 1
        except MissingFeatureError as lack:
            raise InputError(f"this cannot be replayed: {lack}") from None
        finally:
            if given.report_dir:
                _write(given.report_dir, _evidence(stage))
    seconds["replay"] = next(laps)
    told = telling.with_pasted_names(outcome, stage.namespace, reading.pasted_names)
    as_json = telling.as_json(told, reading.notes, scenario.flags, seconds)
    print(as_json if given.json else telling.as_text(told, reading.notes, scenario.flags))
    _write(given.report_dir, {OUTCOME: as_json + "\n"})
    if given.report_dir:
        print(f"The timeline is in {given.report_dir / TIMELINE}", file=sys.stderr)
    if destination:
        destination.save(scenario, outcome, mask)
        print(f"Saved {destination.scenario_file} and {destination.case_file}", file=sys.stderr)
    return 0


def _parser() -> Parser:
    parser = Parser("repro", "[FILE...] [options]", repro.__doc__)
    add = parser.add_argument
    add("--json", action="store_true", help="Print the outcome as one JSON object.")
    add("--report-dir", metavar="DIR", type=Path, help="Write the timeline, the outcome and the subjects' logs here.")
    add("--save", metavar="DIR", type=Path, help="Write a scenario file, and a pytest case that asserts the outcome.")
    add("--keep-names", action="store_true", help="With --save: leave addresses and ids in names and labels.")
    add(
        "--time-limit",
        metavar="SECONDS",
        type=options.positive_number,
        default=replay.DEFAULT_TIME_LIMIT,
        help="How long the autoscaler may keep changing the cluster. Default: %(default)g.",
    )
    return parser


def _laps() -> Iterator[float]:
    """Each is the seconds since the one before, or since this call."""

    def laps(start: float) -> Iterator[float]:
        while True:
            earlier, start = start, time.monotonic()
            yield round(start - earlier, 2)

    return laps(time.monotonic())


def _evidence(stage: Stage) -> dict[str, str]:
    logs = {f"{subject.program.component.name}.log": redact_text(subject.log) for subject in stage.subjects}
    return {TIMELINE: timeline_page("Replay", stage.timeline.story())} | logs


def _write(folder: Path | None, files: dict[str, str]) -> None:
    if folder:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / OUTCOME).unlink(missing_ok=True)  # It must not pass for the outcome of this replay.
            for name, text in files.items():
                (folder / name).write_text(text, encoding="utf-8")
