"""Loaded by `scalecheck run`: lets the shipped suites be named from any folder.

Only pytest's own parser can tell the suite in `run -k gpu gpu` from the option's value, hence a plugin.
"""

import os
from pathlib import Path

import pytest

from ..model.folders import SUITES
from ..model.names import suggestion
from . import cases, options
from .remote import SELECTORS


def locate(arguments: list[str]) -> list[str]:
    return [_locate_one(argument) for argument in arguments] or [str(SUITES)]


def _locate_one(argument: str) -> str:
    if found := cases.locate(argument):
        return found
    suites = cases.suite_names()
    raise pytest.UsageError(
        f"{argument} is neither a path nor a suite.{suggestion(argument, suites)} The suites are: {', '.join(suites)}"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Keeps pytest from loading a conftest.py that merely happens to be in the current folder."""
    early_config.stash[options.IS_OUR_COMMAND] = True
    known = early_config.known_args_namespace
    known.file_or_dir = list(filter(None, map(cases.locate, known.file_or_dir))) or [str(SUITES)]


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    given = getattr(config.option, "file_or_dir", [])
    config.args = locate(getattr(config, "workerinput", {}).get(SELECTORS, given))


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.Module | None:
    """pytest would name a file outside its root by a path that does not exist, and that need not be unique."""
    if module_path.is_relative_to(root := parent.config.rootpath):
        return None
    return pytest.Module.from_parent(parent, path=module_path, nodeid=os.path.relpath(module_path, root))
