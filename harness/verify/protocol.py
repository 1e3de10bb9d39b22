"""What a pool and its pytest workers tell each other, over a socket pair.

The pool sends a `Selection` and gets a `Catalogue`. After that each `Request` gets a `Reply`.
"""

from dataclasses import dataclass

from ..model.component import Component
from ..report.folder import Evidence
from ..subjects.unpacked import is_image

DESCRIPTOR_VARIABLE = "SCALECHECK_POOL_DESCRIPTOR"
NO_OTHERS = "none"


@dataclass(frozen=True)
class Selection:
    """The cases that the user chose to judge a change by."""

    component: Component
    cases: list[str]
    others: list[str] | None
    """What else must not newly fail. None stands for every shipped case of the component."""

    @property
    def selectors(self) -> list[str]:
        return [*self.cases, *(self.others or ())]

    def option_for(self, build: str) -> str:
        """The name of the option of `scalecheck run` that takes this command or image."""
        return f"{self.component.name}-image" if is_image(build) else self.component.name


@dataclass(frozen=True)
class Catalogue:
    """The ids of the cases that a selection stands for."""

    selected: list[str]
    others: list[str]


@dataclass(frozen=True)
class Request:
    """Asks a worker to run one case on one build."""

    command: str
    """Or an image."""
    case: str | None
    """None only asks whether the command is a subject."""
    round: int = 0
    flags_of_all_builds: frozenset[str] = frozenset()


Reply = list[Evidence] | frozenset[str] | str
"""The evidence of a case, or the flags of a command, or why the command is no subject."""
