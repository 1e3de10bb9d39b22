"""Which tests are cases, and how they are named: shipped ones by their suite, and a user's own by their path."""

import os
from pathlib import Path

import pytest

from ..model.folders import SUITES

SHIPPED_PREFIX = "shipped:"
"""Names a shipped suite when the current folder has cases of the same name. By itself it names them all."""


def is_case(item: pytest.Item) -> bool:
    return "scalecheck_environment" in getattr(item, "fixturenames", ())


def suite_names() -> list[str]:
    return sorted({case.parent.name for case in SUITES.glob("*/test_*.py")})


def locate(argument: str) -> str | None:
    """The path for pytest that an argument of `scalecheck run` stands for. The user's own cases come first."""
    name = argument.removeprefix(SHIPPED_PREFIX)
    file = name.partition("::")[0]
    is_shipped = argument == SHIPPED_PREFIX or file.partition("/")[0] in suite_names()
    if name == argument and os.path.exists(file) and (not is_shipped or _holds_cases(Path(file))):  # noqa: PTH110 - an argument may be too long for a path
        return argument
    return f"{SUITES}/{name}" if is_shipped else None


def is_shipped(path: str | Path) -> bool:
    return Path(str(path).partition("::")[0]).resolve().is_relative_to(SUITES)


def selector(argument: str) -> str:
    """One of pytest's paths as `scalecheck run` takes it. It is empty for the shipped suites as a whole."""
    file, colons, name = argument.partition("::")
    if not is_shipped(file):
        return argument
    short = "/".join(Path(file).resolve().relative_to(SUITES).parts) + colons + name
    is_shadowed = short and not is_shipped(locate(short) or file)
    return SHIPPED_PREFIX + short if is_shadowed else short


def full_id(item: pytest.Item) -> str:
    return f"{item.path.resolve()}::{item.nodeid.partition('::')[2]}"


def case_id(item: pytest.Item) -> str:
    """A case's id, which does not depend on where the suites are installed or how pytest was started."""
    return full_id(item).removeprefix(f"{SUITES}/")


def _holds_cases(path: Path) -> bool:
    """A Go repository may well have a folder called `flags` or `scale`."""
    return path.is_file() or any(next(path.rglob(pattern), None) for pattern in ("test_*.py", "*_test.py"))
