"""The arguments that `repro` and `up` share."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ..repro.readers import group_option
from ..repro.readers.assembly import Reading, read
from .parser import Parser


def add_inputs(parser: Parser) -> None:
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
    parser.add_settings()


def read_input(given: argparse.Namespace, files: Sequence[str]) -> Reading:
    names = [name.strip() for listed in given.leave_out for name in listed.split(",")]
    return read(files, node_groups=given.node_group, machine_types=given.machine_types, leave_out=names)
