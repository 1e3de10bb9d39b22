"""Real control planes. A back end starts one; `plane.ControlPlane` is the same for all."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..model.change_signal import ChangeSignal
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
def start(settings: Settings, manifests: Iterable[Path] = ()) -> Iterator[ControlPlane]:
    changes = ChangeSignal()
    starting = kind.start(settings) if settings.backend == "kind" else local.start(settings, changes)
    with starting as access, contextlib.closing(ControlPlane(access, changes)) as plane:
        for manifest in manifests:
            plane.install(manifest)
        yield plane
