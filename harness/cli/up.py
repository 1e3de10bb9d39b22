"""`scalecheck up`: a live cluster to work with."""

import dataclasses
import sys
from collections.abc import Sequence

from ..model.errors import CaseError, InputError, MissingFeatureError, SubjectError
from ..model.redaction import redact_text
from ..repro import builds, live_replay, render
from ..session import options, standalone
from ..subjects.program import refuse_reserved_flags
from .inputs import add_inputs, read_input
from .parser import Parser

_DEFAULT_GROUP = "workers=m5.xlarge:1:10:1"


def up(arguments: Sequence[str]) -> int:
    parser = Parser("up", "[SHAPE or FILE...] [options] [-- AUTOSCALER FLAGS]")
    add_inputs(parser)
    parser.add_argument(
        "--no-subject", action="store_true", help="Print the autoscaler's command line, and start none."
    )
    given, own_flags = parser.parse_with_flags(arguments)
    settings = dataclasses.replace(options.settings_of(given), is_live=True)
    if given.no_subject and (settings.provider != "externalgrpc" or settings.deploy or settings.images):
        parser.error("--no-subject is for an autoscaler on this machine, with --provider externalgrpc")
    if given.no_subject and (others := settings.commands.keys() - {"autoscaler"}):
        parser.error(f"--no-subject starts nothing, so --{min(others)} has no effect")
    refuse_reserved_flags(own_flags, settings.provider, "after --")
    is_default = not (given.files or given.node_group)
    if is_default:
        given.node_group = [_DEFAULT_GROUP]
    reading = read_input(given, given.files)
    programs = standalone.find_subjects(settings)
    scenario = builds.without_unused_flags(reading.scenario, programs, reading.notes)
    if not is_default and (notes := render.notes_as_text(reading.notes)):
        print(notes, end="\n\n", flush=True)
    try:
        builds.require_flags(builds.lacking_flags(scenario, reading.flags_set_aside, programs), programs)
        with standalone.open_environment(settings, programs) as (environment, vpa):
            live_replay.hold(environment, scenario, vpa, own_flags, starts_subjects=not given.no_subject)
    except (MissingFeatureError, CaseError) as lack:
        raise InputError(str(lack)) from None
    except SubjectError as error:
        print(redact_text(f"scalecheck: {error}"), file=sys.stderr)
        return 1
    return 0
