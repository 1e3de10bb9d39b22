"""Loaded by `scalecheck run`: lets the shipped suites be named from any folder.

Only pytest's own parser can tell the suite in `run -k gpu gpu` from the option's value, hence a plugin.
"""

from pathlib import Path

import pytest

from ..model.folders import SUITES
from .remote import SELECTORS


def suite_names() -> list[str]:
    return sorted({case.parent.name for case in SUITES.glob("*/test_*.py")})


def locate(arguments: list[str]) -> list[str]:
    return [_locate_one(argument) for argument in arguments] or [str(SUITES)]


def _locate_one(argument: str) -> str:
    if argument.partition("/")[0] in suite_names():
        return f"{SUITES}/{argument}"
    if Path(argument.partition("::")[0]).exists():
        return argument
    raise pytest.UsageError(f"{argument} is neither a path nor a suite. The suites are: {', '.join(suite_names())}")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Keeps pytest from loading a conftest.py that merely happens to be in the current folder."""
    early_config.known_args_namespace.file_or_dir = [str(SUITES)]


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.args = locate(getattr(config, "workerinput", {}).get(SELECTORS, config.option.file_or_dir))
