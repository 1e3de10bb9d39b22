"""Turns commits into commands that can be tested, and keeps the results by tree."""

import compileall
import hashlib
import os
import shlex
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from ..model.component import Component
from ..model.errors import InputError
from ..process.supervisor import Process
from ..report import progress
from .earlier_runs import cache_of
from .findings import Build
from .git import Git, check_out, environment

OUT = "{out}"
_PYTHON_PACKAGE = "autoscaler"


class BuildError(Exception):
    """A failure is never cached: its cause may be the machine."""


class Builder:
    """Builds the subject at a commit."""

    def __init__(self, git: Git, component: Component, recipe: str | None) -> None:
        """Without a `recipe`, the commits must be this project's, whose subjects need no building."""
        if recipe is not None and OUT not in recipe:
            raise InputError(f"--build: the command must write the program to {OUT}")
        self._git, self._component, self._recipe = git, component, recipe
        self._cache = cache_of("builds")

    def check(self, commit: str) -> None:
        """Refuses a repository that needs a build command, if there is none."""
        main = f"{commit}:{_PYTHON_PACKAGE}/{self._component.module.replace('.', '/')}/__main__.py"
        if self._recipe is None and self._git.attempt("cat-file", "-e", main).returncode:
            raise InputError(f"--build 'COMMAND {OUT}' is needed, because --repo is no clone of scalecheck")

    def build(self, commit: str, label: str, *, is_public: bool = True) -> Build:
        """A commit that is not `is_public` exists only in the scratch copy."""
        if self._recipe is None:
            tree = self._git.attempt("rev-parse", "--verify", "--quiet", f"{commit}:{_PYTHON_PACKAGE}").stdout.strip()
            if not tree:
                raise BuildError(f"there is no {_PYTHON_PACKAGE}/")
            home = self._cached(tree, lambda folder: self._export(commit, folder))
            module = f"{_PYTHON_PACKAGE}.{self._component.module}"
            command = ["env", f"PYTHONPATH={home}", sys.executable, "-P", "-m", module]
        else:
            tree, recipe = self._git("rev-parse", f"{commit}^{{tree}}"), self._recipe
            key = f"{tree}-{hashlib.sha256(os.fsencode(recipe)).hexdigest()[:12]}-{self._component.name}"
            command = [str(self._cached(key, lambda folder: self._run(recipe, commit, label, folder)) / "program")]
        return Build(label, shlex.join(command), commit if is_public else None, tree)

    def _cached(self, key: str, make: Callable[[Path], None]) -> Path:
        home = self._cache / key
        if not home.exists():
            with tempfile.TemporaryDirectory(dir=self._cache) as scratch:
                (draft := Path(scratch, "draft")).mkdir()
                make(draft)
                try:
                    draft.rename(home)
                except OSError:
                    if not home.exists():  # Otherwise another run was quicker.
                        raise
        os.utime(home)
        return home

    def _export(self, commit: str, folder: Path) -> None:
        check_out(self._git, commit)
        shutil.copytree(self._git.folder / _PYTHON_PACKAGE, folder / _PYTHON_PACKAGE)
        compileall.compile_dir(folder, quiet=2)  # Once, even where Python is told to write no bytecode.

    def _run(self, recipe: str, commit: str, label: str, folder: Path) -> None:
        program = folder / "program"
        with progress.step(f"{label}: build"):
            check_out(self._git, commit)
            # By way of a variable, so that the path is one word whether or not the user has quoted the placeholder.
            script = recipe.replace(f"'{OUT}'", OUT).replace(f'"{OUT}"', OUT).replace(OUT, '"$SCALECHECK_OUT"')
            process = Process(
                "the build command",
                ["/bin/sh", "-c", script],
                folder / "build.log",
                environment=environment() | {"SCALECHECK_OUT": str(program)},
                folder=self._git.folder,
            )
            try:
                status = process.wait(threading.TIMEOUT_MAX)
            finally:
                process.kill()
        if status:
            raise BuildError(process.describe_exit())
        if not (program.is_file() and os.access(program, os.X_OK)) or program.is_symlink():
            raise BuildError(f"the build command succeeded, but left no executable file at {OUT}")
