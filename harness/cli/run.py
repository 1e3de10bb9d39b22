"""`scalecheck run`: pytest, pointed at the shipped suites and at the user's own cases."""

import contextlib
from collections.abc import Generator, Sequence

import pytest

from ..model.errors import InputError
from ..model.folders import SUITES, cache_folder
from ..plugin import cases
from ..session import options
from .parser import Parser

_PLUGIN = ("-p", "scalecheck.plugin.shipped")
_VERIFY_PLUGIN = "scalecheck.plugin.verify_worker"
_EPILOG = (
    "Any other option goes to pytest: -n 2 for two workers, -m ca or -m vpa for one component, -k WORD, -x, "
    "--collect-only and so on. The exit status is 0 if the build behaves, 1 if it does not, and 2 or more if the run "
    "itself went wrong."
)


def run(arguments: Sequence[str]) -> int:
    parser = Parser("run", "[SUITE or PATH...] [options] [pytest options]", _EPILOG)
    suites = ", ".join(cases.suite_names())
    parser.add_argument("suites", nargs="*", metavar="SUITE or PATH", help=f"A path to your own cases, or: {suites}.")
    options.declare(parser.add_argument, options.FOR_CASES)
    parser.add_settings()
    if _VERIFY_PLUGIN in arguments:
        parser.prog = "scalecheck verify"  # It has passed on the options that it does not know itself.
    if {"-h", "--help"} & set(arguments):
        parser.parse_args(["--help"])
    arguments = _with_values_attached(arguments)
    try:
        return int(pytest.main([*_configuration(arguments), *arguments], plugins=[_UsageErrors()]))
    except _UsageError as error:
        # argparse puts pytest's own usage before the cause, and pytest puts its root folder after it.
        _, is_argparses, cause = str(error).partition(": error: ")
        if is_argparses:
            parser.error(cause.splitlines()[0])
        raise InputError(str(error)) from None


def shipped_configuration(root: object = SUITES) -> list[str]:
    # The suites may be installed where nobody can write.
    cache = f"cache_dir={cache_folder() / 'pytest'}"
    return [
        *_PLUGIN,
        f"--config-file={SUITES / 'pytest.ini'}",
        f"--rootdir={root}",
        f"--confcutdir={root}",
        "-o",
        cache,
    ]


def _configuration(arguments: Sequence[str]) -> list[str]:
    """The user's own cases run under their own pytest configuration, if they have one."""
    if not any(map(_is_own, arguments)):
        return shipped_configuration()
    # Only pytest can tell a path from an option's value, and only it knows where it looks for a configuration.
    paths = _parsed([*shipped_configuration(), *arguments]).known_args_namespace.file_or_dir
    if not (own := list(filter(_is_own, paths))):
        return shipped_configuration()
    theirs = _parsed(own)
    if theirs.inipath is None:
        return shipped_configuration(theirs.rootpath)
    return [*_PLUGIN, f"--config-file={theirs.inipath}", f"--rootdir={theirs.rootpath}"]


def _is_own(argument: str) -> bool:
    return cases.locate(argument) == argument and not cases.is_shipped(argument)


def _with_values_attached(arguments: Sequence[str]) -> list[str]:
    """`--report-dir out` becomes one word, or pytest would at first take `out` for a folder of tests."""
    valued = {f"--{name}" for name, keywords in options.OPTIONS.items() if keywords.get("action") != "store_true"}
    words: list[str] = []
    for word in arguments:
        if words and words[-1] in valued and not word.startswith("-"):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


class _UsageError(Exception):
    """pytest would print its own class of error in its own style."""


class _UsageErrors:
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_cmdline_parse(self) -> Generator[None, object, object]:
        try:
            return (yield)
        except pytest.UsageError as error:
            raise _UsageError("\n".join(map(str, error.args))) from None

    pytest_cmdline_main = pytest_cmdline_parse


class _ParsedError(Exception):
    """Ends pytest once it has found its configuration."""


def _parsed(arguments: Sequence[str]) -> pytest.Config:
    found: list[pytest.Config] = []

    class Stopper:
        @pytest.hookimpl(wrapper=True, tryfirst=True)
        def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Generator[None, None, None]:
            found.append(early_config)
            raise _ParsedError
            yield

    with contextlib.suppress(_ParsedError):
        pytest.main(list(arguments), plugins=[Stopper(), _UsageErrors()])
    if not found:
        raise InputError("pytest cannot load the configuration of these cases")
    return found[0]
