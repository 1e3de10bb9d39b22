"""Gives each autoscaler a gRPC server of its own, so that its loops are counted apart from any other's."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import ClassVar

from ...backends.plane import ControlPlane
from ...cloud.model import Cloud
from ...model.machine import Platform
from ...pacing.gate import Gate, HeldAt
from ...process.scope import Scope
from ..protocol import Connection, Request
from .server import Server


class ExternalGrpc:
    """An autoscaler calls `Refresh` once in each loop, and is held there."""

    platform: ClassVar[Platform] = Platform()
    manifests: ClassVar[Sequence[Path]] = ()
    own_kinds: ClassVar[Collection[str]] = ()
    has_slow_deletions: ClassVar[bool] = True

    def __init__(self, cloud: Cloud, plane: ControlPlane, namespace: str, scope: Scope) -> None:
        self._cloud, self._changes, self._scope = cloud, plane.changes, scope

    def connect(self, request: Request) -> Connection:
        gate = Gate(HeldAt.CALL, self._changes)
        server = Server(self._cloud, gate, self._scope.private_folder(), request.harness, mutual_tls=request.mutual_tls)
        self._scope.callback(server.close)
        self._scope.watch(server.check)
        return Connection(["--cloud-provider=externalgrpc", f"--cloud-config={server.config_file}"], gate)

    def require_support(self, release: str | None) -> None:
        """This provider can stage everything that the cloud can do."""

    def before_loop(self) -> None:
        """Every call reads the cloud itself, so nothing can be out of date."""
