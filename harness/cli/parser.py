"""One style of help and of usage error for all commands."""

import argparse
from collections.abc import Iterable, Sequence
from typing import NoReturn

from ..model.errors import InputError
from ..session import options

COMMANDS = {
    "run": "Run the suites against a build, and tell whether it behaves.",
    "verify": "Judge a change: between two builds, on each branch, or by bisecting.",
    "repro": "Replay a bug report or a day's load, and tell what the autoscaler does.",
    "compare": "Replay a cluster on two builds, and tell the first decision that differs.",
    "explore": "Generate clusters, to find one on which a build is wrong or two builds differ.",
    "up": "Start a live cluster with the fake cloud, until Ctrl-C.",
    "report": "Compare reports, or merge the shards of a run.",
    "clean": "Remove what killed runs left behind.",
}
_SUMMARY = "Tells in seconds whether a build of the Cluster Autoscaler or the VPA behaves."


class Parser(argparse.ArgumentParser):
    """For one command, or for `scalecheck` itself. A mistake raises InputError."""

    def __init__(self, command: str | None, usage: str, epilog: str | None = None) -> None:
        super().__init__(
            f"scalecheck {command}" if command else "scalecheck",
            f"%(prog)s {usage}",
            COMMANDS[command] if command else _SUMMARY,
            epilog,
            add_help=False,
            allow_abbrev=False,
        )
        self.add_argument("-h", "--help", action="help", help="Show this help.")

    def add_settings(self, names: Iterable[str] = options.SETTINGS) -> None:
        options.declare(self.add_argument_group("the cluster and the subjects").add_argument, names)

    def parse_with_flags(self, arguments: Sequence[str]) -> tuple[argparse.Namespace, Sequence[str]]:
        """Also returns what follows `--`, which is for the autoscaler."""
        end = arguments.index("--") if "--" in arguments else len(arguments)
        return self.parse_intermixed_args(arguments[:end]), arguments[end + 1 :]

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.rstrip('.')}. See `{self.prog} --help`")
