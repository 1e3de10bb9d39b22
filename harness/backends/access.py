"""What a back end hands over once its control plane is up."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..kube.tls import Endpoint


@dataclass(frozen=True)
class Access:
    api: Endpoint
    """As an administrator. The API server must store JSON."""
    etcd: Endpoint
    audit_log: Path
    """Written under `kube.audit.POLICY`."""
    private_folder: Path
    """For credentials; it goes with the cluster."""
    check: Callable[[], None]
    """Raises HarnessError if a part of the control plane has died."""
