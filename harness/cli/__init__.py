"""The `scalecheck` command."""

import sys
from importlib import import_module
from importlib.metadata import version

import cyclopts

from ..model.errors import HarnessError, InputError
from . import run

USAGE_ERROR, HARNESS_ERROR, INTERRUPTED = 4, 3, 2  # pytest's own exit statuses.

app = cyclopts.App(
    name="scalecheck",
    help="Tells in seconds whether a build of the Cluster Autoscaler or the VPA behaves.",
    version=lambda: version("scalecheck"),
    result_action="return_value",
)
app.command(run.run)
app.command(f"{__name__}.clean:clean", name="clean")
app.command(f"{__name__}.report:report", name="report")  # By name, so that it is imported only when used.
app.command(f"{__name__}.verify:verify", name="verify")
app.command(f"{__name__}.repro:repro", name="repro")
app.command(f"{__name__}.up:up", name="up")


def main() -> int:
    arguments = sys.argv[1:]
    try:
        if arguments[:1] in (["run"], ["repro"], ["up"]):  # These parse their own arguments, as pytest does.
            return int(getattr(import_module(f"{__name__}.{arguments[0]}"), arguments[0])(*arguments[1:]))
        return app(arguments, exit_on_error=False) or 0
    except cyclopts.CycloptsError:
        return USAGE_ERROR
    except HarnessError as error:
        print(f"scalecheck: {error}", file=sys.stderr)
        return USAGE_ERROR if isinstance(error, InputError) else HARNESS_ERROR
    except KeyboardInterrupt:
        return INTERRUPTED
