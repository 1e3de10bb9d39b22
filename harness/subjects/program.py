"""A subject's command, and what its `--help` says that it can do."""

import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..model.component import Component
from ..model.errors import InputError, MissingFeatureError
from ..model.settings import Settings
from ..process.supervisor import Process, scratch_folder
from .images import Image, image_of, run_alone

# pflag lists "  -v, --v Level" or "      --name"; Go's own flag package lists "  -name".
_LISTED_FLAG = re.compile(r"^ {1,8}(?:-\w, )?--?(\w[\w.-]*)", re.MULTILINE)


def flag_name(argument: str) -> str | None:
    """`scan-interval` for `--scan-interval=10s`, and None for an argument that is no flag."""
    return argument.lstrip("-").partition("=")[0] if argument.startswith("-") else None


def listed_flags(help_text: str) -> frozenset[str]:
    return frozenset(_LISTED_FLAG.findall(help_text))


@dataclass
class Program:
    component: Component
    command: Sequence[str]
    flags: frozenset[str]
    image: Image | None = None
    """If it runs as a pod. The command is then one inside this image."""
    has_looped: bool = False
    hang: str | None = None
    """Set if it hung without ever having looped, so that later cases need not wait to find the same."""

    def arguments(self, *, wiring: Sequence[str], tuning: Sequence[str], case: Sequence[str]) -> list[str]:
        """The whole command line.

        `case` flags are what a case is about, and `wiring` connects the subject to it: without either, the
        case skips. `tuning` only saves time, so it yields to the case and the user, and old releases go without.
        """
        if lacking := [name for name in _names([*case, *wiring]) if name not in self.flags]:
            raise MissingFeatureError(f"this {self.component.title} has no --{', --'.join(dict.fromkeys(lacking))}")
        usable = self.flags - {*_names(self.command[1:]), *_names(case), *_names(wiring)}
        return [*self.command, *(flag for flag in tuning if flag_name(flag) in usable), *case, *wiring]


def _names(arguments: Iterable[str]) -> list[str]:
    return [name for name in map(flag_name, arguments) if name]


class Programs:
    """The run's subjects. Each is probed once, when first needed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._probed: dict[Component, Program] = {}

    def __getitem__(self, component: Component) -> Program:
        if component not in self._probed:
            self._probed[component] = self._probe(component, self._settings.patience / 2)
        return self._probed[component]

    def _probe(self, component: Component, timeout: float) -> Program:
        if image := image_of(component, self._settings):
            with run_alone(image) as command:
                flags = _probe(component, f"--{component.name}-image", command, timeout)
            return Program(component, image.command, flags, image)
        command = self._command(component)
        return Program(component, command, _probe(component, f"--{component.name}", command, timeout))

    def _command(self, component: Component) -> list[str]:
        given = self._settings.commands.get(component.name)
        if given is None:
            # -P keeps files in the current folder from shadowing its imports.
            return [sys.executable, "-P", "-m", f"scalecheck_autoscaler.{component.module}"]
        try:
            command = shlex.split(given)
        except ValueError as error:
            raise InputError(f"--{component.name}: cannot split {given!r} into words: {error}") from None
        if not command:
            raise InputError(f"--{component.name}: the command is empty")
        return command


def _probe(component: Component, option: str, command: list[str], timeout: float) -> frozenset[str]:
    asked = f"`{shlex.join([*command, '--help'])}`"
    with scratch_folder() as folder:
        try:
            process = Process(asked, [*command, "--help"], folder / "help.txt")
        except OSError as error:
            raise InputError(f"{option}: cannot run {command[0]}: {error.strerror}") from None
        try:
            if process.wait(timeout) is None:
                raise InputError(f"{option}: {asked} hangs: it had not finished after {timeout:g} s")
        finally:
            process.kill()
        flags = listed_flags(process.log.read_text(errors="replace"))
        if component.telltale_flag not in flags:
            verdict = f"this is no {component.title}, because its help lists no --{component.telltale_flag}"
            raise InputError(f"{option}: {verdict}" + ("" if process.status == 0 else f". {process.describe_exit()}"))
    return flags
