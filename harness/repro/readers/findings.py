"""What has been read so far, in any order. Only once all is read can it be put together."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...kube.objects import Object
from ...model.errors import InputError
from ...model.shape import Networking, NodeGroup
from ..format import Scenario
from ..notes import Notes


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
    flags: dict[str, list[str]] = field(default_factory=dict)
    """The values of each."""
    groups: dict[str, NodeGroup] = field(default_factory=dict)
    """Described in full, by a shape."""
    remembered: dict[str, NodeGroup] = field(default_factory=dict)
    """Described by a dump of `scalecheck up`."""
    pools: dict[str, Pool] = field(default_factory=dict)
    limits: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Least and most nodes, by the cloud's name for a group."""
    templates: dict[str, Object] = field(default_factory=dict)
    """A snapshot's template nodes, by the cloud's name for a group."""
    priorities: dict[int, list[str]] = field(default_factory=dict)
    networking: Networking | None = None
    gpu_label: str | None = None
    scenario: Scenario | None = None
    flags_set_aside: set[str] = field(default_factory=set)
    fields_left_out: set[str] = field(default_factory=set)
    kinds_ignored: Counter[str] = field(default_factory=Counter)

    @property
    def has_any(self) -> bool:
        parts = self.groups, self.pools, self.limits, self.templates, self.flags, self.fragments, self.priorities
        return any((*parts, *self.objects.values(), self.flags_set_aside, self.networking))

    def add(self, item: Object, origin: str) -> None:
        place = item["metadata"].get("namespace", ""), item["metadata"]["name"]
        same_kind = self.objects[item["kind"]]
        if place in same_kind and same_kind[place].item != item:
            self.notes.ignore("Given twice, and the later one counts", f"{item['kind']} {place[1]}")
        same_kind[place] = Pasted(item, origin)

    def of_kind(self, kind: str) -> list[Object]:
        return [pasted.item for pasted in self.objects[kind].values()]


@contextlib.contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Says where a bad value came from."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{culprit}: {error}") from None
