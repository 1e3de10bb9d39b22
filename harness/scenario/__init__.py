"""What a case calls. These are the harness's public names."""

from ..kube.objects import Object
from ..model.machine import HOSTNAME_LABEL, ZONE_LABEL
from ..model.shape import GPU_RESOURCE, Devices, GroupOptions, Template
from .autoscaler import DELETION_TAINT, SCALE_DOWN_AT_ONCE, SOFT_TAINT, Autoscaler
from .capacity import ATOMIC_SCALE_UP, CHECK_CAPACITY
from .cluster import Cluster
from .constraints import affinity_to, anti_affinity_to, spread_of
from .devices import devices_of
from .groups import Group, Node
from .workloads import Workload

__all__ = [
    "ATOMIC_SCALE_UP",
    "CHECK_CAPACITY",
    "DELETION_TAINT",
    "GPU_RESOURCE",
    "HOSTNAME_LABEL",
    "SCALE_DOWN_AT_ONCE",
    "SOFT_TAINT",
    "ZONE_LABEL",
    "Autoscaler",
    "Cluster",
    "Devices",
    "Group",
    "GroupOptions",
    "Node",
    "Object",
    "Template",
    "Workload",
    "affinity_to",
    "anti_affinity_to",
    "devices_of",
    "spread_of",
]
