"""`scalecheck up`: a live cluster to work with."""

import argparse
import sys

from ..model.errors import InputError, MissingFeatureError, SubjectError
from ..model.redaction import redact_text
from ..model.settings import Settings
from ..plugin import options
from ..repro import telling
from ..repro.running import up as running
from ..repro.running import venue
from .reading import Parser, read_input

_DEFAULT_GROUP = "workers=m5.xlarge:1:10:1"


def up(*arguments: str) -> int:
    """Start a live cluster with the fake cloud and the autoscaler, until Ctrl-C."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    parser = Parser("up", "[SHAPE or FILE...] [options] [-- AUTOSCALER FLAGS]", up.__doc__)
    parser.add_argument(
        "--no-subject", action="store_true", help="Print the autoscaler's command line, and start none."
    )
    given = parser.parse_intermixed_args(arguments[:end])
    settings = options.settings_of(given)
    _check(given, settings)
    is_default = not (given.files or given.node_group)
    if is_default:
        given.node_group = [_DEFAULT_GROUP]
    reading = read_input(given, given.files)
    programs = venue.find_subjects(settings)
    scenario = venue.fit(reading.scenario, programs, reading.notes)
    if not is_default and (notes := telling.notes_as_text(reading.notes)):
        print(notes, end="\n\n", flush=True)
    try:
        with venue.open_stage(settings, programs) as (stage, vpa):
            running.up(stage, scenario, vpa, arguments[end + 1 :], starts_subjects=not given.no_subject)
    except MissingFeatureError as lack:
        raise InputError(str(lack)) from None
    except SubjectError as error:
        print(redact_text(f"scalecheck: {error}"), file=sys.stderr)
        return 1
    return 0


def _check(given: argparse.Namespace, settings: Settings) -> None:
    if given.no_subject and (settings.provider != "externalgrpc" or settings.deploy or settings.images):
        raise InputError("--no-subject is for an autoscaler on this machine, with --provider externalgrpc")
