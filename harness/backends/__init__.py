"""Real control planes. A back end starts one; `plane.ControlPlane` is the same for all."""

import contextlib
from collections.abc import Iterator

from ..model.folders import CLUSTERS
from ..model.pulse import Pulse
from ..model.settings import Settings
from . import kind, local
from .plane import ControlPlane


def prepare(settings: Settings) -> None:
    """Downloads whatever the back end needs. Starting does so too, but perhaps where no progress can be shown."""
    if settings.backend == "kind":
        kind.prepare(settings)
    else:
        local.find_programs(settings)


@contextlib.contextmanager
def start(settings: Settings) -> Iterator[ControlPlane]:
    pulse = Pulse()
    starting = kind.start(settings) if settings.backend == "kind" else local.start(settings, pulse)
    with starting as access, contextlib.closing(ControlPlane(access, pulse)) as plane:
        for manifest in sorted((CLUSTERS / settings.provider).glob("*.yaml")):
            plane.install(manifest)
        yield plane
