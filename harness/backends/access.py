"""What a back end hands over once its control plane is up."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..kube.objects import Object
from ..kube.tls import Endpoint
from ..model.network import ON_LOOPBACK, Address
from ..process.node import RealNode


@dataclass(frozen=True)
class Access:
    """The addresses and credentials with which the harness reaches a control plane."""

    api: Endpoint
    """The API server, called as an administrator. It must store objects as JSON."""
    etcd: Endpoint
    audit_log: Path
    """The audit log, written under `kube.audit.POLICY`."""
    private_folder: Path
    """A folder for credentials, which is removed with the cluster."""
    check: Callable[[], None]
    """Raises HarnessError if a part of the control plane has died."""
    bridge: Address = ON_LOOPBACK
    """For servers on this machine that the API server or a real pod calls."""
    node: RealNode | None = None
    is_surplus: Callable[[Object], bool] = lambda _: False
    """Picks what the cluster came with and cases must not find."""
