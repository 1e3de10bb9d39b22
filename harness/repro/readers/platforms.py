"""What EKS, GKE, AKS and kops make of a machine, and what their providers tell the autoscaler of an empty group.

The reservations are the platforms' published ones. docs/repro.md says how far the rest has been checked.
"""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from ...model.shape import GPU_RESOURCE
from ...model.units import amount, quantity_text
from .findings import PlatformName, Pool
from .machines import MachineType

DISK = "ephemeral-storage"
TYPE_LABELS = ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type")
GKE_POOL_LABEL = "cloud.google.com/gke-nodepool"
GKE_GPU_LABEL = "cloud.google.com/gke-accelerator"
KUBE_PROXY = "kube-proxy"
EBS_DRIVER = {"ebs-csi-node": ("30m", "120Mi")}
GKE_WORKLOAD_IDENTITY = {"gke-metadata-server": ("100m", "100Mi"), "netd": ("7m", "60Mi")}
GKE_NETWORK_POLICY = {"calico-node": ("100m", "0"), "ip-masq-agent": ("10m", "16Mi")}
AKS_NETWORK_POLICY = {"azure-npm": ("250m", "300Mi")}
UNSIZED_ADDONS = "These add-ons take no room on the nodes; if they do, add their DaemonSets"

DAEMONS: dict[PlatformName, dict[str, tuple[str, str]]] = {
    "eks": {"aws-node": ("50m", "0"), KUBE_PROXY: ("100m", "0")},
    "gke": {
        "fluentbit-gke": ("105m", "230Mi"),
        "gke-metrics-agent": ("6m", "100Mi"),
        "pdcsi-node": ("10m", "20Mi"),
        KUBE_PROXY: ("100m", "0"),
    },
    "aks": {
        "cloud-node-manager": ("50m", "50Mi"),
        "csi-azuredisk-node": ("30m", "60Mi"),
        "csi-azurefile-node": ("30m", "60Mi"),
        KUBE_PROXY: ("100m", "0"),
    },
    "kops": {KUBE_PROXY: ("100m", "0")},
    "none": {},
}
"""The CPU and memory requests of the pods that are on every node."""
WITH_STATIC_PROXY = ("gke", "kops")

_GI = 2**30
_OF_CLOUDS: dict[str | None, PlatformName] = {"aws": "eks", "gce": "gke", "azure": "aks"}
_MARKS: dict[str, PlatformName] = {
    "eks.amazonaws.com/": "eks",
    "alpha.eksctl.io/": "eks",
    "cloud.google.com/gke-": "gke",
    "kubernetes.azure.com/": "aks",
    "kops.k8s.io/": "kops",
}
_DRIVER_ZONE_LABELS: dict[str | None, str] = {
    "aws": "topology.ebs.csi.aws.com/zone",
    "gce": "topology.gke.io/zone",
    "azure": "topology.disk.csi.azure.com/zone",
}
_DEFAULT_DISKS = {"eks": "20Gi", "gke": "100Gi", "aks": "128Gi", "kops": "128Gi", "none": "100Gi"}
_GKE_FILE_SYSTEM = Decimal("0.9425")  # Its share of the boot disk.
_SHARED_CORE = ("e2-micro", "e2-small", "e2-medium")
# Each bracket is the amount up to which it reaches, and the share of it that is reserved.
_CPU_BRACKETS = ((1, 0.06), (2, 0.01), (4, 0.005), (math.inf, 0.0025))
_AKS_CPU_BRACKETS = ((1, 0.06), (2, 0.04), (4, 0.02), (math.inf, 0.01))
_MEMORY_BRACKETS = ((4, 0.25), (8, 0.2), (16, 0.1), (128, 0.06), (math.inf, 0.02))


def of_pool(pool: Pool, machine: MachineType, of_cluster: PlatformName | None) -> PlatformName:
    return pool.platform or of_cluster or _OF_CLOUDS.get(machine.cloud, "none")


def of_labels(labels: Mapping[str, str]) -> PlatformName | None:
    return next((platform for mark, platform in _MARKS.items() if any(key.startswith(mark) for key in labels)), None)


def region_of(zone: str) -> str | None:
    """As AWS, GCE and Azure name their zones: eu-west-1a, us-central1-a and westeurope-1."""
    named = re.fullmatch(r"([a-z]{2}(?:-[a-z]+)+-\d)[a-z]|([a-z]+-[a-z]+\d+)-[a-z]|([a-z]+\d?)-\d", zone)
    return next(filter(None, named.groups())) if named else None


def version_in(text: str | None) -> tuple[int, int] | None:
    found = re.search(r"\b(1)\.(\d\d?)\b", (text or "").lstrip("v"))
    return (int(found[1]), int(found[2])) if found else None


def machine_labels(pool: Pool, machine: MachineType) -> dict[str, str]:
    """Those that a provider can work out from the cloud alone."""
    labels = dict.fromkeys(TYPE_LABELS, pool.machine_type) if pool.machine_type else {}
    for key, value, usual in (("arch", machine.arch, "amd64"), ("os", pool.os, "linux")):
        if value != usual:
            labels |= dict.fromkeys((f"kubernetes.io/{key}", f"beta.kubernetes.io/{key}"), value)
    if pool.zones and machine.cloud in _DRIVER_ZONE_LABELS:
        labels |= dict.fromkeys(
            (_DRIVER_ZONE_LABELS[machine.cloud], "failure-domain.beta.kubernetes.io/zone"), pool.zones[0]
        )
        if region := region_of(pool.zones[0]):
            labels["topology.kubernetes.io/region"] = region
    return labels


def node_settings(pool: Pool, machine: MachineType, platform: PlatformName) -> dict[str, Any]:
    """The fields of a `NodeGroup` whose machines have booted on this platform."""
    pods = pool.kubelet.max_pods or _default_pods(pool, machine, platform)
    disk, gpus = pool.disk or _DEFAULT_DISKS[platform], pool.settings.get("gpus", machine.gpus)
    labels, taints = _own_marks(pool, machine, platform, gpus)
    return {
        "cpu": machine.cpu,
        "memory": machine.memory,
        "gpus": gpus,
        "pods": pods,
        "resources": {DISK: disk},
        "reserved": _reserved(pool, machine, platform, pods, amount(disk)),
        "labels": machine_labels(pool, machine) | labels,
        "taints": taints,
    }


def template_claims(pool: Pool, machine: MachineType, platform: PlatformName) -> dict[str, Any]:
    """The AWS and Azure providers take all of a machine to be free for 110 pods, and AWS's knows of no disk."""
    if platform == "none":
        return {"resources": pool.settings.get("resources", {})} if pool.is_disk_unstated else {}
    if machine.cloud not in ("aws", "azure"):
        return {}
    return {"pods": 110, "reserved": {}} | ({"resources": {}} if machine.cloud == "aws" else {})


def _default_pods(pool: Pool, machine: MachineType, platform: PlatformName) -> int:
    if platform == "eks" and machine.pods:
        ceiling = 110 if amount(machine.cpu) < 30 else 250
        return min(machine.pods, ceiling) if pool.is_eks_managed else machine.pods
    if platform == "aks":
        return 250  # That of its default network, the overlay.
    return machine.pods if machine.pods and not machine.cloud else 110


def _own_marks(pool: Pool, machine: MachineType, platform: PlatformName, gpus: int) -> tuple[dict[str, str], list[str]]:
    name = re.sub(r"[^\w.-]+", "-", pool.parent or pool.name, flags=re.ASCII)[:63].strip("-._")
    if platform == "eks" and pool.is_eks_managed:
        return {"eks.amazonaws.com/nodegroup": name, "eks.amazonaws.com/capacityType": "ON_DEMAND"}, []
    if platform == "gke":
        family = (pool.machine_type or "").partition("-")[0]
        taints = {
            f"{GPU_RESOURCE}=present:NoSchedule": gpus > 0,
            "kubernetes.io/arch=arm64:NoSchedule": machine.arch == "arm64",
            "node.kubernetes.io/os=windows:NoSchedule": pool.os == "windows",
        }
        labels = {GKE_POOL_LABEL: name, "cloud.google.com/machine-family": family}
        return labels, [taint for taint, holds in taints.items() if holds]
    if platform == "aks":
        gpu = {"kubernetes.azure.com/accelerator": "nvidia", "accelerator": "nvidia"} if gpus else {}
        return {"agentpool": name, "kubernetes.azure.com/agentpool": name} | gpu, []
    return ({"kops.k8s.io/instancegroup": name, "node-role.kubernetes.io/node": ""} if platform == "kops" else {}), []


def _reserved(pool: Pool, machine: MachineType, platform: PlatformName, pods: int, disk: Decimal) -> dict[str, str]:
    """The kernel's share of the memory is counted here, so that a group's `memory` is what the cloud lists."""
    kubelet, listed = pool.kubelet, amount(machine.memory)
    kernel = Decimal(round(_kernel_memory(float(listed), machine.cloud))) if platform != "none" else Decimal(0)
    totals = {"cpu": amount(machine.cpu), "memory": listed, DISK: disk}
    kube = _kube_reserved(pool, machine, platform, pods, float(listed - kernel) / _GI, float(disk) / _GI)
    is_old_aks = platform == "aks" and pool.version is not None and pool.version < (1, 29)
    usual = {"memory.available": "750Mi" if is_old_aks else "100Mi", "nodefs.available": "10%"}
    eviction = kubelet.eviction_hard if kubelet.eviction_hard is not None else {} if platform == "none" else usual
    usable = Decimal(round(disk * _GKE_FILE_SYSTEM)) if platform == "gke" else disk
    held = {
        "cpu": Decimal(0),
        "memory": kernel + _threshold(eviction.get("memory.available", "0"), listed - kernel),
        DISK: disk - usable + _threshold(eviction.get("nodefs.available", "0"), usable),
    }
    for part in (kube | kubelet.kube_reserved, kubelet.system_reserved):
        held = {name: size + amount(part.get(name, 0)) for name, size in held.items()}
    return {name: quantity_text(min(size, totals[name])) for name, size in held.items() if size}


def _kernel_memory(listed: float, cloud: str | None) -> float:
    """Fitted to the capacities that real nodes report."""
    return min(listed * 0.026 + 0.32 * _GI if cloud == "aws" else listed / 64 + 0.13 * _GI, listed * 0.07)


def _kube_reserved(
    pool: Pool, machine: MachineType, platform: PlatformName, pods: int, memory: float, disk: float
) -> dict[str, str]:
    """`memory` and `disk` are in GiB."""
    cores = float(amount(machine.cpu))
    if platform == "eks":
        # The image goes by the addresses of the machine, whatever the limit on pods is.
        return _amounts(_by_brackets(cores, _CPU_BRACKETS), (255 + 11 * (machine.pods or pods)) / 1024, 1)
    if platform == "gke":
        cpu = 1.06 if pool.machine_type in _SHARED_CORE else _by_brackets(cores, _CPU_BRACKETS)
        held = 255 / 1024 if memory < 1 else _by_brackets(memory, _MEMORY_BRACKETS)
        if pool.version is not None and pool.version >= (1, 37):
            cpu, held = cpu if pool.machine_type in _SHARED_CORE else min(cpu, 1), min(held, (15 * pods + 500) / 1024)
        return _amounts(cpu + (0.4 if pods > 110 else 0), held, min(disk / 2, 6 + 0.35 * disk, 100))
    if platform == "aks":
        is_old = pool.version is not None and pool.version < (1, 29)
        held = _by_brackets(memory, _MEMORY_BRACKETS) if is_old else min((20 * pods + 50) / 1024, memory / 4)
        return _amounts(_by_brackets(cores, _AKS_CPU_BRACKETS), held + (2 if pool.os == "windows" else 0), 0)
    return {}


def _amounts(cores: float, memory: float, disk: float) -> dict[str, str]:
    return {"cpu": f"{round(cores * 1000)}m", "memory": f"{round(memory * 1024)}Mi", DISK: f"{round(disk)}Gi"}


def _by_brackets(total: float, brackets: Sequence[tuple[float, float]]) -> float:
    starts = (0, *(end for end, _ in brackets))
    return sum(max(min(total, end) - start, 0) * share for start, (end, share) in zip(starts, brackets, strict=False))


def _threshold(written: str, total: Decimal) -> Decimal:
    return Decimal(round(total * amount(written[:-1]) / 100)) if written.endswith("%") else amount(written)
