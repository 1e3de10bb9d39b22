"""The fields of the Kubernetes API that the autoscaler reads. Anything else in a response is skipped unparsed."""

from datetime import datetime

import msgspec
from msgspec import field

from ...runtime.objects import LabelSelector, Object, Requirement, Struct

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
    resources: Resources = field(default_factory=Resources)
    ports: tuple[Port, ...] = ()
    restart_policy: str = ""


class VolumeSource(Struct):
    claim_name: str = ""
    medium: str = ""


class Volume(Struct):
    name: str
    host_path: VolumeSource | None = None
    empty_dir: VolumeSource | None = None
    persistent_volume_claim: VolumeSource | None = None
    ephemeral: VolumeSource | None = None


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
    resource_claims: tuple[Struct, ...] = ()
    scheduling_gates: tuple[Struct, ...] = ()


class PodStatus(Struct):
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


class Claim(Object):
    spec: ClaimSpec = field(default_factory=ClaimSpec)


class VolumeAffinity(Struct):
    required: NodeSelector | None = None


class PersistentVolumeSpec(Struct):
    node_affinity: VolumeAffinity = field(default_factory=VolumeAffinity)
    storage_class_name: str = ""
    access_modes: frozenset[str] = frozenset()
    capacity: Quantities = field(default_factory=dict)
    claim_ref: Struct | None = None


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


class ConfigMap(Object):
    data: dict[str, str] = field(default_factory=dict)
