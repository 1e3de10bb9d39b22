"""The `scalecheck` command."""

import argparse
import sys
from importlib import import_module
from importlib.metadata import version

from ..model.errors import HarnessError, InputError
from ..model.names import suggestion
from ..model.redaction import printable
from .parser import COMMANDS, Parser

USAGE_ERROR, HARNESS_ERROR, INTERRUPTED = 4, 3, 2  # pytest's own exit statuses.


def main() -> int:
    command, *arguments = sys.argv[1:] or ["--help"]
    try:
        if command not in COMMANDS:
            _answer_without_command(command)
        # Each command is a module of its name, which is imported only when it is used.
        return int(getattr(import_module(f"{__name__}.{command}"), command)(arguments))
    except HarnessError as error:
        print(printable(f"scalecheck: {error}"), file=sys.stderr)
        return USAGE_ERROR if isinstance(error, InputError) else HARNESS_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED


def _answer_without_command(word: str) -> None:
    """Prints the help or the version and exits, or raises InputError."""
    parser = Parser(None, "COMMAND [options]")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    lines = [f"  {name:<9}{summary}" for name, summary in COMMANDS.items()]
    parser.epilog = "\n".join(["commands:", *lines, "", "`scalecheck COMMAND --help` describes one."])
    parser.add_argument("--version", action="version", version=version("scalecheck"), help="Show the version.")
    if word.startswith("-"):
        parser.parse_args([word])
    parser.error(f"{word!r} is no command.{suggestion(word, COMMANDS)} They are: {', '.join(COMMANDS)}")
