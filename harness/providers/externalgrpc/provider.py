"""Gives each autoscaler a gRPC server of its own, so that its loops are counted apart from any other's."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from ...backends.plane import ControlPlane
from ...cloud.model import Cloud
from ...model.errors import MissingFeatureError
from ...model.machine import Platform
from ...model.names import require_known
from ...pacing.gate import Gate, HeldAt
from ...process.scope import Scope
from ...subjects.releases import feature_named
from ..protocol import Connection, Request
from .controls import Controls, FailingCall
from .server import Server

__tracebackhide__ = True


class ExternalGrpc:
    """An autoscaler calls `Refresh` once in each loop, and is held there."""

    platform: ClassVar[Platform] = Platform()
    manifests: ClassVar[Sequence[Path]] = ()
    own_kinds: ClassVar[Collection[str]] = ()
    has_slow_deletions: ClassVar[bool] = True
    can_move_clock_in_outage: ClassVar[bool] = True

    def __init__(self, cloud: Cloud, plane: ControlPlane, namespace: str, scope: Scope) -> None:
        self._cloud, self._changes, self._scope = cloud, plane.changes, scope
        self._controls = Controls()
        self._release: str | None = None

    def use_only_new_fields(self) -> None:
        """From now on it acts as a provider that was built for 1.35: it neither sends nor reads the older fields."""
        self._controls.has_only_new_fields = True

    @contextlib.contextmanager
    def failing(
        self, method: str, *, group: str | None = None, node: str | None = None, status: str = "INTERNAL"
    ) -> Iterator[FailingCall]:
        """Meanwhile this gRPC method ends with `status`: for the group or the node of that name, or else for all."""
        groups = self._cloud.groups
        nodes = [each.machine.name for own in groups.values() for each in own.state.instances.values()]
        require_known([group] if group else [], groups, "a node group")
        require_known([node] if node else [], nodes, "a node")
        self._controls.failing.append(call := FailingCall(method, group, node, status))
        try:
            yield call
        finally:
            self._controls.failing.remove(call)

    def connect(self, request: Request) -> Connection:
        gate = Gate(HeldAt.CALL, self._changes)
        folder = self._scope.private_folder()
        server = Server(
            self._cloud, gate, folder, request.harness, mutual_tls=request.mutual_tls, controls=self._controls
        )
        self._scope.callback(server.close)
        self._scope.watch(server.check)
        return Connection(["--cloud-provider=externalgrpc", f"--cloud-config={server.config_file}"], gate)

    def require_support(self, release: str | None) -> None:
        """It can stage all that the cloud can do. But an old release would crash on answers without the old fields."""
        self._release = release = release or self._release
        # A build of an old release may have had the new fields picked, which its requests then show.
        is_in_doubt = self._controls.has_only_new_fields and not self._controls.has_met_new_fields
        if release and is_in_doubt and not (feature := feature_named("new-wire-fields")).is_in(release):
            raise MissingFeatureError(f"{feature.title} in {release}; that needs {feature.releases}")

    def before_loop(self) -> None:
        """Every call reads the cloud itself, so nothing can be out of date."""
