"""What a user chose for a run, whichever command or plugin read the options."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .errors import InputError

DEFAULT_KUBERNETES_VERSION = "1.34"
DEFAULT_PATIENCE = 20.0


@dataclass(frozen=True)
class Settings:
    """The cluster to start, and the subjects to test on it."""

    backend: str = "local"
    kubernetes_version: str = DEFAULT_KUBERNETES_VERSION
    kubernetes_bin: Path | None = None
    provider: str = "externalgrpc"
    commands: Mapping[str, str] = field(default_factory=dict)
    """The user's own subjects, by component name. The others are the Python ones."""
    patience: float = DEFAULT_PATIENCE
    """Seconds without progress after which a wait gives up. A case that passes never waits this out."""
    kind_image: str | None = None
    deploy: bool = False
    """Whether the Python subjects run as pods."""
    images: Mapping[str, str] = field(default_factory=dict)
    """The user's own subjects as images, by component name. They run as pods on kind, and as processes otherwise."""
    pass_env: Sequence[str] = ()
    """Further environment variables that subjects inherit."""
    is_live: bool = False
    """Whether a person will work with the cluster, and expect more of Kubernetes' controllers than cases need."""

    def check(self) -> None:
        """Refuses options that would be ignored, for the run would test something else than was asked."""
        for_kind = {"--kind-image": self.kind_image, "--deploy": self.deploy or None}
        for option, value in (for_kind | {f"--{name}-image": image for name, image in self.images.items()}).items():
            if value is not None and option in for_kind and self.backend != "kind":
                raise InputError(f"{option} needs --backend kind")
            if value == "":
                raise InputError(f"{option}: the name is empty")
        if self.kubernetes_bin and self.backend != "local":
            raise InputError("--kubernetes-bin needs --backend local")
        for option, source in {"--kubernetes-bin": self.kubernetes_bin, "--kind-image": self.kind_image}.items():
            if source and self.kubernetes_version != DEFAULT_KUBERNETES_VERSION:
                raise InputError(f"{option} decides the release of Kubernetes, so --kubernetes-version has no effect")
        for name in self.images.keys() & self.commands.keys():
            raise InputError(f"give either --{name} or --{name}-image, not both")

    def checked_kubernetes_version(self) -> str:
        version = self.kubernetes_version.removeprefix("v")
        if not re.fullmatch(r"\d+\.\d+(\.\d+)?", version):
            raise InputError(f"--kubernetes-version: {version!r} is not a version such as 1.34 or 1.34.3")
        return version
