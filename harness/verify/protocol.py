"""What a bench and its pytest workers tell each other, over a socket pair.

The bench sends a `Selection` and gets a `Catalogue`. Each `Request` then gets the case's evidence, or as text why
the command is no subject.
"""

from dataclasses import dataclass

from ..model.component import Component

DESCRIPTOR_VARIABLE = "SCALECHECK_BENCH_DESCRIPTOR"
NO_OTHERS = "none"


@dataclass(frozen=True)
class Selection:
    component: Component
    cases: list[str]
    others: list[str] | None
    """What else must not newly fail. None stands for every shipped case of the component."""


@dataclass(frozen=True)
class Catalogue:
    selected: list[str]
    others: list[str]


@dataclass(frozen=True)
class Request:
    command: str
    case: str | None
    """None only asks whether the command is a subject."""
    round: int = 0
