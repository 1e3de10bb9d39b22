"""Declares our options to pytest, without getting in the way of a project that has options of the same names.

An option is declared only if it is on the command line, and only after the project has declared its own.
"""

import argparse
import contextlib
from collections.abc import Collection, Sequence
from typing import Any

import pytest

from ..model.component import COMPONENTS
from ..model.folders import SUITES
from ..model.redaction import redact_text
from ..model.settings import Settings
from ..session import options

CONTROLLER_PID = "scalecheck_controller_pid"
"""In an xdist worker's input."""
IS_OUR_COMMAND = pytest.StashKey[bool]()
"""Set when pytest was started by `scalecheck run`."""

_LONG_PREFIX = "--scalecheck-"
_TAKEN = pytest.StashKey[set[str]]()
_TAKING_PATHS = {f"--{name}" for name in (*(each.name for each in COMPONENTS), "kubernetes-bin", "expectations")}


def without_our_paths(arguments: Sequence[str]) -> list[str]:
    """Until an option is declared, pytest takes its value for a test's path, and loads the conftest.py beside it."""
    return [word for earlier, word in zip(["", *arguments], arguments, strict=False) if earlier not in _TAKING_PATHS]


def declare(config: pytest.Config, parser: pytest.Parser, arguments: Sequence[str]) -> None:
    known, unknown = parser.parse_known_and_unknown_args(arguments)
    given = {word.partition("=")[0] for word in (*arguments, *unknown)}
    if config.stash.get(IS_OUR_COMMAND, False):
        given |= {f"--{each.name}" for each in COMPONENTS}  # So that a case's own fixtures can ask for them.
    taken = config.stash[_TAKEN] = set()
    for name in options.OPTIONS:
        if f"--{name}" in given or known.help:
            try:
                options.declare(_group(parser).addoption, [name])
            except argparse.ArgumentError:
                taken.add(name)
        if _LONG_PREFIX + name in given or name in taken:
            with contextlib.suppress(argparse.ArgumentError):
                options.declare(_group(parser).addoption, [name], prefix=_LONG_PREFIX)
        if _LONG_PREFIX + name in given:
            taken.add(name)


def _group(parser: pytest.Parser) -> pytest.OptionGroup:
    return parser.getgroup("scalecheck", "conformance of Kubernetes autoscalers")


def value(config: pytest.Config, name: str) -> Any:
    return options.value(config.option, name)


def settings(config: pytest.Config) -> Settings:
    return options.settings_of(config.option)


def left_to_the_project(config: pytest.Config) -> list[str]:
    """Says of each option on the command line that it was the project's own, and how ours is spelt here."""
    return [
        f"--{name} is an option of this project. scalecheck's is {_LONG_PREFIX}{name}"
        for name in sorted(config.stash.get(_TAKEN, ()))
        if value(config, name) is None and name not in {each.name for each in COMPONENTS}
    ]


def as_arguments(config: pytest.Config, names: Collection[str] = (*options.SETTINGS, "expectations")) -> list[str]:
    """The options that would give another run the same settings, for showing."""
    arguments = []
    for name in names:
        flag, given = (_LONG_PREFIX if name in config.stash.get(_TAKEN, ()) else "--") + name, value(config, name)
        for each in given if isinstance(given, list) else [] if given is None else [given]:
            arguments.append(flag if each is True else f"{flag}={redact_text(str(each))}")
    return arguments


def is_conformance_run(config: pytest.Config) -> bool:
    """Whether it is plain before collection that this run is ours."""
    return config.stash.get(IS_OUR_COMMAND, False) or config.rootpath.resolve() == SUITES or bool(as_arguments(config))
