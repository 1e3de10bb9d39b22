"""What a user chose for a run, whichever command or plugin read the options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

DEFAULT_KUBERNETES_VERSION = "1.34"
DEFAULT_PATIENCE = 20.0


@dataclass(frozen=True)
class Settings:
    backend: str = "local"
    kubernetes_version: str = DEFAULT_KUBERNETES_VERSION
    kubernetes_bin: Path | None = None
    provider: str = "externalgrpc"
    commands: Mapping[str, str] = field(default_factory=dict)
    """The user's own subjects, by component name. The others are the Python ones."""
    patience: float = DEFAULT_PATIENCE
    """Seconds after which a wait gives up. A case that passes never waits this out."""
