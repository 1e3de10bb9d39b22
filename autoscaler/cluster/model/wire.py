"""The fields of the Kubernetes API that the autoscaler reads. Anything else in a response is skipped unparsed."""

from datetime import datetime

import msgspec
from msgspec import field

from ...runtime import quantity
from ...runtime.objects import Frozen, LabelSelector, Object, Requirement, Struct

Quantities = dict[str, str]


class Condition(Struct):
    type: str
    status: str = ""
    reason: str = ""
    last_transition_time: datetime | None = None


class Taint(msgspec.Struct, frozen=True):
    key: str
    value: str = ""
    effect: str = ""


class Toleration(msgspec.Struct, frozen=True):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""


class NodeSpec(Struct):
    provider_id: str = field(name="providerID", default="")
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()


class NodeStatus(Struct):
    capacity: Quantities = field(default_factory=dict)
    allocatable: Quantities = field(default_factory=dict)
    conditions: tuple[Condition, ...] = ()


class Node(Object):
    spec: NodeSpec = field(default_factory=NodeSpec)
    status: NodeStatus = field(default_factory=NodeStatus)


class NodeTerm(msgspec.Struct, frozen=True, rename="camel"):
    match_expressions: tuple[Requirement, ...] = ()
    match_fields: tuple[Requirement, ...] = ()


class NodeSelector(Struct):
    node_selector_terms: tuple[NodeTerm, ...] = ()


class NodeAffinity(Struct):
    required: NodeSelector | None = field(name="requiredDuringSchedulingIgnoredDuringExecution", default=None)


class PodTerm(Struct):
    topology_key: str
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None


class PodAffinity(Struct):
    required: tuple[PodTerm, ...] = field(name="requiredDuringSchedulingIgnoredDuringExecution", default=())


class Affinity(Struct):
    node_affinity: NodeAffinity = field(default_factory=NodeAffinity)
    pod_affinity: PodAffinity = field(default_factory=PodAffinity)
    pod_anti_affinity: PodAffinity = field(default_factory=PodAffinity)


class SpreadConstraint(Struct):
    topology_key: str
    max_skew: int = 1
    when_unsatisfiable: str = "DoNotSchedule"
    label_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    min_domains: int = 1
    node_affinity_policy: str = "Honor"
    node_taints_policy: str = "Ignore"


class Resources(Struct):
    requests: Quantities = field(default_factory=dict)
    limits: Quantities = field(default_factory=dict)


class Port(Struct):
    container_port: int = 0
    host_port: int = 0
    host_ip: str = field(name="hostIP", default="")
    protocol: str = "TCP"


class Container(Struct):
    name: str = ""
    resources: Resources = field(default_factory=Resources)
    ports: tuple[Port, ...] = ()
    restart_policy: str = ""


class VolumeSource(Struct):
    claim_name: str = ""
    medium: str = ""


class Disk(Struct):
    """Each cloud has its own field for a disk's name."""

    volume_id: str = field(name="volumeID", default="")
    pd_name: str = ""
    disk_name: str = ""
    volume_path: str = ""


class CloudDisks(Struct):
    """The volume types from before CSI. Their disks are now attached by CSI drivers, and count against their limits."""

    aws_elastic_block_store: Disk | None = None
    azure_disk: Disk | None = None
    cinder: Disk | None = None
    gce_persistent_disk: Disk | None = None
    portworx_volume: Disk | None = None
    vsphere_volume: Disk | None = None


class Volume(CloudDisks, kw_only=True):
    name: str
    host_path: VolumeSource | None = None
    empty_dir: VolumeSource | None = None
    persistent_volume_claim: VolumeSource | None = None
    ephemeral: VolumeSource | None = None
    iscsi: Struct | None = None
    rbd: Struct | None = None


class PodClaim(Frozen, frozen=True):
    """A DRA claim, or the template of one. In a pod's status it names the claim that was made from the template."""

    name: str
    resource_claim_name: str = ""
    resource_claim_template_name: str = ""


class PodSpec(Struct):
    node_name: str = ""
    scheduler_name: str = "default-scheduler"
    priority: int = 0
    priority_class_name: str = ""
    preemption_policy: str = ""
    termination_grace_period_seconds: int = 30
    host_network: bool = False
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Resources | None = None
    overhead: Quantities | None = None
    node_selector: dict[str, str] | None = None
    affinity: Affinity | None = None
    tolerations: tuple[Toleration, ...] = ()
    topology_spread_constraints: tuple[SpreadConstraint, ...] = ()
    volumes: tuple[Volume, ...] = ()
    resource_claims: tuple[PodClaim, ...] = ()
    scheduling_gates: tuple[Struct, ...] = ()
    scheduling_group: Struct | None = None
    workload_ref: Struct | None = None


class Granted(Struct):
    """What the kubelet has set aside for a container or a pod, and what it has put into effect."""

    name: str = ""
    allocated_resources: Quantities | None = None
    resources: Resources | None = None


class PodStatus(Granted):
    container_statuses: tuple[Granted, ...] = ()
    init_container_statuses: tuple[Granted, ...] = ()
    resource_claim_statuses: tuple[PodClaim, ...] = ()
    nominated_node_name: str = ""
    conditions: tuple[Condition, ...] = ()


class Pod(Object):
    spec: PodSpec = field(default_factory=PodSpec)
    status: PodStatus = field(default_factory=PodStatus)


class DaemonSetSpec(Struct):
    template: Pod = field(default_factory=Pod)


class DaemonSet(Object):
    spec: DaemonSetSpec = field(default_factory=DaemonSetSpec)


class WorkloadSpec(Struct):
    replicas: int | None = None
    parallelism: int | None = None


class WorkloadStatus(Struct):
    completion_time: datetime | None = None


class Workload(Object):
    spec: WorkloadSpec = field(default_factory=WorkloadSpec)
    status: WorkloadStatus = field(default_factory=WorkloadStatus)

    @property
    def wanted_pods(self) -> int | None:
        if self.spec.parallelism is None:
            return self.spec.replicas
        return 0 if self.status.completion_time else self.spec.parallelism


class BudgetSpec(Struct):
    selector: LabelSelector | None = None


class BudgetStatus(Struct):
    disruptions_allowed: int = 0


class DisruptionBudget(Object):
    spec: BudgetSpec = field(default_factory=BudgetSpec)
    status: BudgetStatus = field(default_factory=BudgetStatus)


class ClaimSpec(Struct):
    volume_name: str = ""
    storage_class_name: str = ""
    access_modes: frozenset[str] = frozenset()
    resources: Resources = field(default_factory=Resources)
    selector: LabelSelector = field(default_factory=LabelSelector)

    def __post_init__(self) -> None:
        # A size that makes no sense must fail here, where it costs only this claim.
        _ = self.size

    @property
    def size(self) -> int:
        return quantity.whole(self.resources.requests.get("storage", 0))


class Claim(Object):
    spec: ClaimSpec = field(default_factory=ClaimSpec)


class VolumeAffinity(Struct):
    required: NodeSelector | None = None


class CsiSource(Struct):
    driver: str = ""


class PersistentVolumeSpec(CloudDisks):
    csi: CsiSource | None = None
    node_affinity: VolumeAffinity = field(default_factory=VolumeAffinity)
    storage_class_name: str = ""
    access_modes: frozenset[str] = frozenset()
    capacity: Quantities = field(default_factory=dict)
    claim_ref: Struct | None = None

    def __post_init__(self) -> None:
        _ = self.size

    @property
    def size(self) -> int:
        return quantity.whole(self.capacity.get("storage", 0))


class PersistentVolume(Object):
    spec: PersistentVolumeSpec = field(default_factory=PersistentVolumeSpec)


class TopologyValues(Struct):
    key: str
    values: tuple[str, ...] = ()


class TopologyTerm(Struct):
    match_label_expressions: tuple[TopologyValues, ...] = ()


class StorageClass(Object):
    provisioner: str = ""
    volume_binding_mode: str = "Immediate"
    allowed_topologies: tuple[TopologyTerm, ...] = ()


class VolumeCount(Struct):
    count: int | None = None


class InstalledDriver(Struct):
    name: str
    allocatable: VolumeCount | None = None


class CsiNodeSpec(Struct):
    drivers: tuple[InstalledDriver, ...] | None = None


class CsiNode(Object):
    spec: CsiNodeSpec = field(default_factory=CsiNodeSpec)


class CsiDriverSpec(Struct):
    storage_capacity: bool = False
    prevent_pod_scheduling_if_missing: bool = False


class CsiDriver(Object):
    spec: CsiDriverSpec = field(default_factory=CsiDriverSpec)


class AttachedVolume(Struct):
    persistent_volume_name: str = ""


class AttachmentSpec(Struct):
    attacher: str = ""
    node_name: str = ""
    source: AttachedVolume = field(default_factory=AttachedVolume)


class VolumeAttachment(Object):
    spec: AttachmentSpec = field(default_factory=AttachmentSpec)


class ConfigMap(Object):
    data: dict[str, str] = field(default_factory=dict)
