"""The options that `repro` and `up` share. They use argparse, so that pytest's declarations serve them too."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ..model.errors import InputError
from ..plugin import options
from ..repro.reading.assembly import Reading, read


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, usage: str, description: str | None) -> None:
        super().__init__(f"scalecheck {command}", f"%(prog)s {usage}", description, allow_abbrev=False)
        self.add_argument(
            "files",
            nargs="*",
            metavar="FILE",
            help="Manifests, dumps, snapshots, flags, Helm values, kops or eksctl files, shapes, scenarios, or an "
            "issue in Markdown. `-` is standard input.",
        )
        self.add_argument(
            "--node-group",
            action="append",
            default=[],
            metavar="NAME=TYPE:MIN:MAX[:SIZE]",
            help="A group that no file describes, such as workers=m5.large:1:10. Repeatable.",
        )
        self.add_argument(
            "--machine-types",
            action="append",
            default=[],
            type=Path,
            metavar="FILE",
            help="More machine types. Repeatable.",
        )
        options.declare_settings(self.add_argument_group("the cluster and the subjects").add_argument)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`")


def read_input(given: argparse.Namespace, files: Sequence[str]) -> Reading:
    return read(files, node_groups=given.node_group, machine_types=given.machine_types)
