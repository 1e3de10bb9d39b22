"""The scenario: a cluster as a report describes it. Stored files must open in every later release.

Whatever makes one, it is checked here, so nothing further on needs to distrust it.
"""

import re
from pathlib import Path
from typing import Any, Literal

import msgspec

from ..kube.objects import Object, namespace_of
from ..model import documents
from ..model.shape import Networking, NodeGroup, parse_taint
from ..model.units import seconds
from . import capacity, fields, flags
from .timed import Event, Hpa, Load, require_span

FORMAT_VERSION = 1
MAX_NODES = 5_000
MAX_PODS = 150_000
MAX_BYTES = 256 * 2**20
MAX_VALUES = 20_000_000

PLACEABLE_KINDS = ("DaemonSet", "Pod", "ReplicaSet")
SCALABLE_KINDS = ("Deployment", "Job", "ReplicaSet", "StatefulSet")
DELAY_ANNOTATION = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay"
NODE_NAME = re.compile(r"(?P<group>.+)-(?P<number>[1-9]\d{0,5})")
"""A scenario calls the nodes of group `a` a-1, a-2 and so on."""
CONDITION_TAINTS = {
    "DiskPressure": "node.kubernetes.io/disk-pressure",
    "MemoryPressure": "node.kubernetes.io/memory-pressure",
    "NetworkUnavailable": "node.kubernetes.io/network-unavailable",
    "PIDPressure": "node.kubernetes.io/pid-pressure",
}
MARKED_POD = re.compile(r"[a-z0-9.-]{1,200}-(?P<mark>w\d+p\d+)\b")


class _Part(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True, rename="camel"):
    pass


class NodeState(_Part, kw_only=True):
    """How one node departs from its group."""

    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    taints: list[str] = []
    capacity: dict[str, str] = {}
    allocatable: dict[str, str] = {}
    cordoned: bool = False
    ready: bool = True
    conditions: list[str] = []
    """Those besides Ready that hold. Each brings its taint."""

    def __post_init__(self) -> None:
        if unknown := set(self.conditions) - CONDITION_TAINTS.keys():
            raise ValueError(f"`conditions`: {min(unknown)[:80]!r} is none of {', '.join(CONDITION_TAINTS)}")
        self.labels = fields.labels(self.labels)
        self.annotations = fields.annotations(self.annotations)
        self.capacity, self.allocatable = fields.amounts(self.capacity), fields.amounts(self.allocatable)
        fields.prune(list(map(parse_taint, self.taints)), [fields.TAINT], path="taints")


class Workload(_Part, kw_only=True):
    """Pods that are alike, and what controls them."""

    kind: Literal["DaemonSet", "Deployment", "Job", "Pod", "ReplicaSet", "StatefulSet"]
    name: str
    namespace: str = "default"
    replicas: int = 1
    """A DaemonSet has as many as it needs."""
    nodes: list[str] = []
    """Where its pods start, one entry for each. The scheduler places the rest."""
    controller: str | None = None
    """For kind Pod: the kind of a custom controller that owns them."""
    replaces_pods: bool = False
    """Whether that controller is running."""
    unready: int = 0
    """How many of the pods that start on a node are not ready. They are the last of `nodes`."""
    pending: int = 0
    """How many of its pods the report shows pending. A replay that starts with fewer is refused."""
    ordered: bool = False
    """For a StatefulSet: each pod waits until the one before it is ready."""
    claims: dict[str, str] = {}
    """For a StatefulSet: the StorageClass of each claim template. With an empty one the claims stay unbound."""
    age: str = "10m"
    """Of the pods that start on a node."""
    usage: dict[str, dict[str, str]] = {}
    """For a VPA: the steady CPU and memory use of each container."""
    runs_for: str | None = None
    """For a Job: how long each pod runs before it completes. Without it, none ever does."""
    lingers: bool = False
    """Whether its pods ignore SIGTERM, and so stay until their grace period is over."""
    hpa: Hpa | None = None
    load: Load | None = None
    template: Object

    def __post_init__(self) -> None:
        self.name, self.namespace = fields.name(self.name), fields.namespace(self.namespace)
        unread: fields.LeftOut = set()
        self.template = fields.prune(self.template, fields.TEMPLATE, unread, "template")
        if keys := {key for _, key in unread} - {"image"}:
            raise ValueError(f"`template`: a scenario's pods have no {', '.join(sorted(keys))}")
        self.claims = {fields.name(name): storage and fields.name(storage) for name, storage in self.claims.items()}
        if not (0 <= self.unready <= len(self.nodes) and 0 <= self.pending <= self.replicas):
            raise ValueError("`unready` and `pending` must be counts of its pods")
        self.usage = {container: fields.amounts(used) for container, used in self.usage.items()}
        if not self.template.get("spec", {}).get("containers"):
            raise ValueError("its pods have no containers")
        if seconds(self.age) > 10**9:
            raise ValueError(f"`age`: {self.age} is too long")
        if self.nodes and self.kind not in PLACEABLE_KINDS:
            raise ValueError(f"`nodes` needs one of the kinds {', '.join(PLACEABLE_KINDS)}")
        if self.kind != "DaemonSet" and self.replicas < len(self.nodes):
            raise ValueError(f"`replicas` must be at least {len(self.nodes)}")
        if self.controller and not re.fullmatch(r"[A-Z][A-Za-z0-9]{0,62}", self.controller):
            raise ValueError(f"`controller`: {self.controller!r} is not a kind")
        self._check_times()

    def _check_times(self) -> None:
        if self.runs_for:
            require_span(self.runs_for, "runsFor")
            if self.kind != "Job":
                raise ValueError("`runsFor` needs the kind Job")
        if self.load and self.load.replicas and self.kind not in SCALABLE_KINDS:
            raise ValueError(f"a load of replicas needs one of the kinds {', '.join(SCALABLE_KINDS)}")

    @property
    def most_replicas(self) -> int:
        return max([self.replicas, *(self.load.replicas.values() if self.load else ())])

    @property
    def title(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}"


class Scenario(_Part, kw_only=True):
    format: Literal["scalecheck-scenario"]
    version: int
    timers: Literal["shortened", "real"] = "shortened"
    """Whether a replay moves the clock. A file that does not say so keeps the outcome that it was saved with."""
    flags: list[str] = []
    gpu_label: str | None = None
    networking: Networking | None = None
    node_groups: list[NodeGroup]
    nodes: dict[str, NodeState] = {}
    expander_priorities: dict[int, list[str]] = {}
    workloads: list[Workload] = []
    objects: list[Object] = []
    """Of the kinds in `fields.APPLIED` and `capacity.KINDS`."""
    attach_limit: int | None = None
    """How many provisioned volumes a node can attach."""
    booting: dict[str, int] = {}
    """How many machines each group has on the way at the start, beyond its size."""
    allowed_disruptions: dict[str, int] = {}
    """What the report says that each budget allows, by namespace/name. A replay that starts otherwise is refused."""
    events: list[Event] = []
    duration: str | None = None
    """How long it is played at least. Without this or a load, it is played until the cluster has settled."""

    def __post_init__(self) -> None:
        for flag in self.flags:
            flags.check(flag)
        self.objects = [fields.applicable(item, kinds=fields.APPLIED | capacity.KINDS) for item in self.objects]
        sizes = {group.name: group.size for group in self.node_groups}
        _refuse_repeats([f"node group {group.name}" for group in self.node_groups])
        _refuse_repeats([workload.title for workload in self.workloads])
        for node in {*self.nodes, *(node for workload in self.workloads for node in workload.nodes)}:
            named = NODE_NAME.fullmatch(node)
            if not named or int(named["number"]) > sizes.get(named["group"], 0):
                raise ValueError(
                    f"there is no node {node!r}; those of group `a` are a-1, a-2 and so on, up to its size"
                )
        if any(name not in sizes or count < 0 for name, count in self.booting.items()):
            raise ValueError("`booting` must have counts for the node groups")
        if sum(sizes.values()) + sum(self.booting.values()) > MAX_NODES or self.pod_count > MAX_PODS:
            raise ValueError(f"a replay is limited to {MAX_NODES:,} nodes and {MAX_PODS:,} pods")
        require_span(self.duration or "0s", "duration")
        if self.attach_limit is not None and self.attach_limit < 1:
            raise ValueError("`attachLimit` must be at least 1")
        if strangers := [event.group for event in self.events if event.group and event.group not in sizes]:
            raise ValueError(f"`events`: there is no node group {strangers[0][:80]!r}")
        if self.timers != "real" and self.unfolds:
            raise ValueError("a load, `events` and `duration` need `timers: real`")

    @property
    def end(self) -> int | None:
        """The second until which it is played, if that is fixed."""
        ends = [each.load.end for each in self.workloads if each.load]
        ends += [round(seconds(self.duration))] if self.duration else []
        return max([*ends, *(event.second for event in self.events)]) if ends else None

    @property
    def unfolds(self) -> bool:
        """Whether it says what happens after the start."""
        return bool(self.events) or self.end is not None

    @property
    def pod_delays(self) -> list[str]:
        """How long its pods ask the autoscaler to wait."""
        marks = (each.template.get("metadata", {}).get("annotations", {}) for each in self.workloads)
        return [each[DELAY_ANNOTATION] for each in marks if DELAY_ANNOTATION in each]

    @property
    def pod_count(self) -> int:
        """With every workload at its largest, on the nodes that the cluster starts with."""
        nodes = sum(group.size for group in self.node_groups)
        return sum(
            len(each.nodes) or nodes if each.kind == "DaemonSet" else each.most_replicas for each in self.workloads
        )

    def vpas_of(self, workload: Workload) -> list[Object]:
        return [
            vpa
            for vpa in self.of_kind("VerticalPodAutoscaler")
            if (target := vpa.get("spec", {}).get("targetRef", {}))
            and (target.get("kind"), namespace_of(vpa), target.get("name"))
            == (workload.kind, workload.namespace, workload.name)
        ]

    def of_kind(self, kind: str) -> list[Object]:
        return [item for item in self.objects if item["kind"] == kind]


def pod_mark(workload: int, pod: int) -> str:
    """Ends the name of a pod that a workload starts with. Both count from 0, and pods in the order of `nodes`."""
    return f"w{workload}p{pod}"


def _refuse_repeats(titles: list[str]) -> None:
    seen = set()
    for title in titles:
        if title in seen:
            raise ValueError(f"{title} is given twice")
        seen.add(title)


def from_document(document: Any, origin: str) -> Scenario:
    return documents.convert(document, Scenario, origin, version=FORMAT_VERSION)


def load(path: Path) -> Scenario:
    return documents.read(path, Scenario, version=FORMAT_VERSION, max_bytes=MAX_BYTES, max_values=MAX_VALUES)


def plain_group(group: NodeGroup) -> Object:
    """Its fields, less those that have their default. Its size and limits are always there to be seen."""
    return _without_defaults(group, keep=("size", "min", "max", "cpu", "memory"))


def plain_event(event: Event) -> Object:
    return _without_defaults(event)


def _without_defaults(struct: msgspec.Struct, keep: tuple[str, ...] = ()) -> Object:
    plain = {}
    for field in msgspec.structs.fields(struct):
        default = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
        if (value := getattr(struct, field.name)) != default or field.name in keep:
            plain[field.encode_name] = _plain(value)
    return plain


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [*map(_plain, value)]
    return _without_defaults(value) if isinstance(value, msgspec.Struct) else value
