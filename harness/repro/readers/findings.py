"""What has been read so far, in any order. Only once all is read can it be put together."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ...kube.objects import Object
from ...model.errors import InputError
from ...model.shape import Networking, NodeGroup
from ..fields import LeftOut
from ..format import Scenario
from ..notes import Notes
from .machines import Wanted

PlatformName = Literal["eks", "gke", "aks", "kops", "none"]
_MOST_TOLD = 20


@dataclass
class Kubelet:
    """Where a configuration departs from its platform's defaults."""

    max_pods: int | None = None
    kube_reserved: dict[str, str] = field(default_factory=dict)
    system_reserved: dict[str, str] = field(default_factory=dict)
    eviction_hard: dict[str, str] | None = None
    labels: dict[str, str] = field(default_factory=dict)
    taints: list[str] = field(default_factory=list)


@dataclass
class Pool:
    """What an installer's configuration says of a node group."""

    name: str
    origin: str
    machine_type: str | None = None
    zones: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    """Fields of `NodeGroup`."""
    tags: dict[str, str] = field(default_factory=dict)
    """Its tags in the cloud, which tell the autoscaler what its nodes will be like."""
    cloud_name: str = ""
    is_known_by_tags_alone: bool = False
    has_final_limits: bool = False
    """Whether its limits came from --node-group, which outranks every file."""
    has_final_type: bool = False
    has_guessed_zones: bool = False
    wanted: Wanted | None = None
    """What its machines must have, if it names no type."""
    platform: PlatformName | None = None
    """Without one, it is the managed service of the cloud that has the machine type."""
    is_eks_managed: bool = False
    version: tuple[int, int] | None = None
    """Of Kubernetes."""
    os: str = "linux"
    disk: str | None = None
    is_disk_unstated: bool = False
    """Whether Cluster API's annotations, and so the autoscaler's template, leave the disk out."""
    kubelet: Kubelet = field(default_factory=Kubelet)
    parent: str | None = None
    """The pool of which this is the part in one zone."""
    types: list[str] = field(default_factory=list)
    """All that its file lists. The autoscaler expects the first."""
    allocation: str = "prioritized"
    """The strategy by which the cloud chooses among them, as AWS names it."""
    why_fewer_pods: str = ""
    """What lets fewer pods fit than its type usually has addresses for."""
    open_sizes: list[str] = field(default_factory=list)
    """The fields of its size and limits for which a variable stands."""

    def list_types(self, names: Iterable[str], allocation: str) -> None:
        self.types = list(dict.fromkeys(filter(None, map(str.strip, names))))
        self.machine_type, self.allocation = next(iter(self.types), None), allocation


@dataclass
class Limits:
    """What the flags or the autoscaler's status say of one of the cloud's groups."""

    least: int
    most: int
    zone: str | None = None
    target: int | None = None
    registered: int | None = None
    faults: dict[str, Any] = field(default_factory=dict)


@dataclass
class Pasted:
    """A pruned Kubernetes object."""

    item: Object
    origin: str


@dataclass
class Findings:
    notes: Notes = field(default_factory=Notes)
    objects: defaultdict[str, dict[tuple[str, str], Pasted]] = field(default_factory=lambda: defaultdict(dict))
    """By kind, then by namespace and name."""
    fragments: list[Pasted] = field(default_factory=list)
    """Parts of a pod's spec."""
    kept: defaultdict[str, list[Pasted]] = field(default_factory=lambda: defaultdict(list))
    """Documents that refer to others, and so are read once all are there. The key is a reader's own."""
    flags: dict[str, list[str]] = field(default_factory=dict)
    """The values of each."""
    groups: dict[str, NodeGroup] = field(default_factory=dict)
    """Described in full, by a shape."""
    remembered: dict[str, NodeGroup] = field(default_factory=dict)
    """Described by a dump of `scalecheck up`."""
    pools: dict[str, Pool] = field(default_factory=dict)
    limits: dict[str, Limits] = field(default_factory=dict)
    """By the cloud's name for a group."""
    has_status: bool = False
    discovers_groups: bool = False
    lists_all_nodes: bool = False
    """Whether nodes came as a list, rather than one by one as examples."""
    shows_node_pods: bool = False
    """Whether a description of a node has listed all its pods."""
    chart_origins: set[str] = field(default_factory=set)
    """Where values of the autoscaler's chart were found."""
    templates: dict[str, Object] = field(default_factory=dict)
    """A snapshot's template nodes, by the cloud's name for a group."""
    priorities: dict[int, list[str]] = field(default_factory=dict)
    networking: Networking | None = None
    platform: PlatformName | None = None
    """That of the whole cluster, if a file says so."""
    daemons: dict[str, tuple[str, str] | None] = field(default_factory=dict)
    """The CPU and memory of the pods that a configuration adds to every node. None takes one of the platform's away."""
    first_cluster: str = ""
    shell_variables: dict[str, str] = field(default_factory=dict)
    gpu_label: str | None = None
    scenario: Scenario | None = None
    flags_set_aside: set[str] = field(default_factory=set)
    classified: defaultdict[str, LeftOut] = field(default_factory=lambda: defaultdict(set))
    kinds_ignored: Counter[str] = field(default_factory=Counter)
    waived: frozenset[str] = frozenset()
    """What the user has said to leave out."""
    refusals: dict[str, str | None] = field(default_factory=dict)
    """Each sentence, and the name by which its cause can be left out, if it can."""

    @property
    def has_any(self) -> bool:
        parts = self.groups, self.pools, self.limits, self.templates, self.flags, self.fragments, self.priorities
        others = self.flags_set_aside, self.networking, self.platform, self.chart_origins, self.refusals
        return any((*parts, *self.objects.values(), *others))

    def add(self, item: Object, origin: str) -> None:
        place = item["metadata"].get("namespace", ""), item["metadata"]["name"]
        same_kind = self.objects[item["kind"]]
        if place in same_kind and same_kind[place].item != item:
            self.notes.guess("Given twice, and the later one counts", f"{item['kind']} {place[1]}")
        same_kind[place] = Pasted(item, origin)

    def add_pool(self, pool: Pool) -> None:
        if pool.name in self.pools:
            self.notes.guess("Given twice, and the later one counts", f"node group {pool.name}")
        self.pools[pool.name] = pool

    def is_the_cluster(self, identity: str, origin: str) -> bool:
        """Whether this is the first cluster that was read. Any other is refused, and its groups are to be left out."""
        self.first_cluster = self.first_cluster or identity
        if identity != self.first_cluster:
            self.refuse("clusters", f"{origin}: this is of a second cluster; give one cluster at a time")
        return identity == self.first_cluster

    def of_kind(self, kind: str) -> list[Object]:
        return [pasted.item for pasted in self.objects[kind].values()]

    def refuse(self, name: str | None, sentence: str) -> None:
        """Reading goes on, so that one message can tell all that is in the way."""
        if name in self.waived:
            self.notes.guess("Left out as you asked, although the outcome may depend on it", name)
        else:
            self.refusals[sentence] = name

    def raise_refusals(self) -> None:
        if not self.refusals:
            return
        sentences, names = list(self.refusals), ",".join(dict.fromkeys(filter(None, self.refusals.values())))
        lines = sentences[:_MOST_TOLD] + [f"and {len(sentences) - _MOST_TOLD:,} more"] * (len(sentences) > _MOST_TOLD)
        told = lines[0] if len(lines) == 1 else "this cannot be replayed as it is:\n- " + "\n- ".join(lines)
        raise InputError(told + (f"\nTo replay the rest, add --leave-out {names}" if names else ""))


@contextlib.contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Says where a bad value came from."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{culprit}: {error}") from None


def given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}
