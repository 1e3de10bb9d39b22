"""The parts that all Kubernetes objects share, as slim structs: a field that is not declared is never built."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

import msgspec


class Struct(msgspec.Struct, rename="camel", kw_only=True, omit_defaults=True, gc=False):
    """Base of API structs: snake_case here, camelCase on the wire."""


class Frozen(msgspec.Struct, rename="camel", frozen=True, gc=False):
    """Base of those that serve as keys."""


S = TypeVar("S", bound=Struct)


class Owner(Struct):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool = False


class Metadata(Struct):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    labels: dict[str, str] = msgspec.field(default_factory=dict)
    annotations: dict[str, str] = msgspec.field(default_factory=dict)
    owner_references: tuple[Owner, ...] = ()

    @property
    def key(self) -> str:
        """`namespace/name`, or the bare name of a cluster-wide object."""
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def controller(self) -> Owner | None:
        return next((owner for owner in self.owner_references if owner.controller), None)


class Object(Struct):
    metadata: Metadata = msgspec.field(default_factory=Metadata)


class Unreadable(NamedTuple):
    """An object that exists, but that could not be decoded."""

    metadata: Metadata
    """At least its name, namespace, UID and version."""
    reason: str
    raw: bytes

    def part(self, wire: type[S]) -> S:
        """Decode a few fields alone. If even those cannot be read, they have their defaults."""
        try:
            return msgspec.json.decode(self.raw, type=wire)
        except ValueError:
            return wire()


class Requirement(msgspec.Struct, frozen=True):
    """One expression of a label selector or node selector."""

    key: str
    operator: str
    values: tuple[str, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
        try:
            difference = int(value or "") - int(self.values[0])
        except (ValueError, IndexError):
            return False
        return difference > 0 if self.operator == "Gt" else difference < 0


class LabelSelector(Struct):
    """An empty selector matches everything."""

    match_labels: dict[str, str] = msgspec.field(default_factory=dict)
    match_expressions: tuple[Requirement, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and all(r.matches(labels) for r in self.match_expressions)


def seconds(moment: datetime | None) -> float:
    """Unix time; 0 for a timestamp that is not set."""
    return moment.timestamp() if moment else 0.0


def timestamp(unix: float, *, micro: bool = False) -> str:
    """RFC 3339, as the API's Time or MicroTime."""
    return datetime.fromtimestamp(unix, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ" if micro else "%Y-%m-%dT%H:%M:%SZ")
