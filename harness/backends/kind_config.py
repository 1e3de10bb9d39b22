"""What kind is asked for: the node image, and a control plane tuned as the local one is."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec
import yaml

from ..kube import audit
from ..kube.objects import Object
from ..model.errors import InputError
from ..model.folders import CLUSTERS
from ..model.settings import Settings
from ..process.node import SUBJECT_PORTS, mounted
from ..process.ports import LOOPBACK
from .tuning import API_SERVER_FLAGS, SCHEDULER_FLAGS, controller_flags

API_PORT, ETCD_PORT = 6443, 2379
AUDIT_LOG = "audit.log"

_STOCK_RELEASES = {"1.31": "1.31.14", "1.32": "1.32.11", "1.33": "1.33.7", "1.34": "1.34.3", "1.35": "1.35.0"}
_ADMIN_KUBECONFIG = "/etc/kubernetes/super-admin.conf"


def node_image(settings: Settings) -> str:
    if image := settings.kind_image or os.environ.get("SCALECHECK_KIND_IMAGE"):
        return image
    version = settings.checked_kubernetes_version()
    if version.count(".") == 1 and version not in _STOCK_RELEASES:
        raise InputError(
            f"--kubernetes-version: kind's images are tagged by full version, so give one such as {version}.0, "
            f"or one of {', '.join(_STOCK_RELEASES)}"
        )
    return f"kindest/node:v{_STOCK_RELEASES.get(version, version)}"


def write(path: Path, shared: Path, settings: Settings) -> Path:
    """Writes kind's configuration, and into `shared` the files to which it refers."""
    policy, log = shared / "audit-policy.json", shared / AUDIT_LOG
    policy.write_bytes(msgspec.json.encode(audit.POLICY))
    log.touch()  # If the API server created it, only root could read it.
    config = yaml.safe_load((CLUSTERS / "kind" / "cluster.yaml").read_bytes())
    config["nodes"] = [
        {
            "role": "control-plane",
            "extraMounts": [{"hostPath": str(shared), "containerPath": mounted(shared)}],
            "extraPortMappings": [
                {"containerPort": port, "hostPort": -1, "listenAddress": LOOPBACK}
                for port in (ETCD_PORT, *SUBJECT_PORTS)
            ],
        }
    ]
    audited = {"audit-policy-file": mounted(policy), "audit-log-path": mounted(log)}
    # One identity, as on `local`. Accounts of their own would be made on first use, and then cleaned away.
    controllers = {
        "kubeconfig": _ADMIN_KUBECONFIG,
        "use-service-account-credentials": "false",
    }
    control_plane = {
        "kind": "ClusterConfiguration",
        "etcd": {"local": _component({"unsafe-no-fsync": "true"})},
        "apiServer": _component(API_SERVER_FLAGS | audited, mounted(shared)),
        "controllerManager": _component(controller_flags(settings) | controllers, _ADMIN_KUBECONFIG),
        "scheduler": _component(SCHEDULER_FLAGS),
    }
    config["kubeadmConfigPatches"].append(yaml.safe_dump(control_plane))
    path.write_text(yaml.safe_dump(config))
    return path


def _component(flags: Mapping[str, object], volume: str | None = None) -> Object:
    volumes = {"extraVolumes": [{"name": "scalecheck", "hostPath": volume, "mountPath": volume}]} if volume else {}
    return {"extraArgs": {flag: str(value) for flag, value in flags.items()}, **volumes}
