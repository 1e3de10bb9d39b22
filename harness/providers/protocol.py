"""What the harness needs from a provider, and what a provider may use."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Protocol

from ..backends.plane import ControlPlane
from ..cloud.model import Cloud
from ..model.machine import Platform
from ..model.network import Address
from ..pacing.gate import Gate
from ..process.scope import Scope
from ..subjects.launcher import Subject
from .cache import Cache


@dataclass(frozen=True)
class Request:
    """An autoscaler that is about to be started."""

    flags: Sequence[str]
    """The flags that the case gives the autoscaler."""
    harness: Address
    """Where the provider's servers must listen for this autoscaler to reach them."""
    mutual_tls: bool = False


@dataclass(frozen=True)
class Connection:
    """How one autoscaler reaches the cloud, and where its loops are held."""

    flags: Sequence[str]
    gate: Gate
    variables: Mapping[str, str] = field(default_factory=dict)
    """Environment variables that the autoscaler needs."""
    on_start: Callable[[Subject], None] = lambda _: None
    caches: Sequence[Cache] = ()
    """Before a loop, the autoscaler's clock is moved past those that are out of date."""


class Provider(Protocol):
    """A front on the cloud model, for all the autoscalers of one case."""

    platform: ClassVar[Platform]
    """Gives nodes their ids and labels."""
    manifests: ClassVar[Sequence[Path]]
    """Installed once in each control plane."""
    own_kinds: ClassVar[Collection[str]]
    """The kinds of the objects that it keeps in step with the cloud. Nothing else may write them."""
    has_slow_deletions: ClassVar[bool]
    """Whether a deletion can stay in flight."""
    can_move_clock_in_outage: ClassVar[bool]
    """Nothing holds a subject whose loops fail, so a move may then time out a request that is on its way."""

    def __init__(self, cloud: Cloud, plane: ControlPlane, namespace: str, scope: Scope) -> None: ...

    def connect(self, request: Request) -> Connection:
        """Raises MissingFeatureError if it cannot stage the request, or the cloud as it is."""

    def require_support(self, release: str | None) -> None:
        """Raises MissingFeatureError if the cloud as it is now cannot be shown to an autoscaler of this release."""

    def before_loop(self) -> None:
        """Brings whatever the autoscaler reads about the cloud up to date."""
