"""A control plane on which several builds of the autoscaler take turns, each on a clean cluster."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from ..backends.plane import ControlPlane
from ..environment.case import CaseEnvironment
from ..model.component import AUTOSCALER
from ..model.errors import InputError
from ..model.settings import Settings
from ..scenario.vertical import Vpa
from ..subjects.program import Programs
from ..subjects.unpacked import is_image
from . import standalone


@dataclass(frozen=True)
class Build:
    """One autoscaler, with the other subjects and the settings of the run."""

    name: str
    settings: Settings
    programs: Programs

    def refusal(self) -> str:
        """Why it would not start with the flags of its own command. Those of a wrapper come before the last word."""
        program = self.programs[AUTOSCALER]
        own = list(itertools.takewhile(lambda word: word.startswith("--"), reversed(program.command[1:])))
        lacking = ", ".join(f"--{name}" for name in program.lacking(own[::-1]))
        return lacking and f"this {AUTOSCALER.title} does not start with its flags, because it has no {lacking}"

    @contextlib.contextmanager
    def environment(self, plane: ControlPlane) -> Iterator[tuple[CaseEnvironment, Vpa]]:
        plane.clean()
        with standalone.environment_on(plane, self.settings, self.programs) as opened:
            yield opened


def build_named(name: str, given: str | None, settings: Settings) -> Build:
    """`given` is the value of `--NAME`: a command or an image. Without one, the settings name the autoscaler."""
    if given is not None and is_image(given):
        settings = dataclasses.replace(settings, images={**settings.images, AUTOSCALER.name: given})
    elif given is not None:
        settings = dataclasses.replace(settings, commands={**settings.commands, AUTOSCALER.name: given})
    try:
        return Build(name, settings, standalone.find_subjects(settings))
    except InputError as error:
        option = f"--{AUTOSCALER.name}"
        raise InputError(
            str(error).replace(f"{option}-image:", f"{option}:").replace(f"{option}:", f"--{name}:")
        ) from None
