"""The parts of a scenario that unfold in time: a workload's load, its HPA, and timed faults."""

from typing import Literal

import msgspec

from ..model.shape import Faults
from ..model.units import amount, seconds

MAX_SECONDS = 31 * 24 * 3600


class _Part(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True, rename="camel"):
    pass


class Load(_Part, kw_only=True):
    """Each value by the second from which it holds. Usage is that of all the workload's pods together."""

    replicas: dict[int, int] = {}
    millicores: dict[int, int] = {}
    mebibytes: dict[int, int] = {}

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            rows: dict[int, int] = getattr(self, name)
            if any(not 0 <= second <= MAX_SECONDS or not 0 <= value < 2**40 for second, value in rows.items()):
                raise ValueError(f"`{name}` must have counts, at seconds from 0 to {MAX_SECONDS:,}")
            setattr(self, name, dict(sorted(rows.items())))

    @property
    def usage(self) -> dict[str, dict[int, int]]:
        """By resource, for those that it has."""
        return {name: rows for name, rows in (("cpu", self.millicores), ("memory", self.mebibytes)) if rows}

    @property
    def end(self) -> int:
        return max([0, *self.replicas, *self.millicores, *self.mebibytes])


class Policy(_Part, kw_only=True):
    """How far an HPA may scale within one period."""

    type: Literal["Pods", "Percent"]
    value: int
    period_seconds: int


class Behavior(_Part, kw_only=True):
    """An HPA's rules for one direction. What is left out has Kubernetes' default."""

    stabilization_window_seconds: int | None = None
    select_policy: Literal["Max", "Min", "Disabled"] = "Max"
    policies: list[Policy] = []
    tolerance: str = "0.1"

    def __post_init__(self) -> None:
        amount(self.tolerance)
        if not 0 <= (self.stabilization_window_seconds or 0) <= 3600:
            raise ValueError("`stabilizationWindowSeconds` must be from 0 to 3600")
        if any(each.value <= 0 or not 0 < each.period_seconds <= 1800 for each in self.policies):
            raise ValueError("a policy needs a positive `value`, and `periodSeconds` from 1 to 1800")


class Hpa(_Part, kw_only=True):
    """What turns a workload's usage into replicas."""

    min_replicas: int = 1
    max_replicas: int
    targets: dict[Literal["cpu", "memory"], str] = {}
    """For each pod: a share of its requests such as 70%, or a quantity. Empty if it goes by anything else."""
    scale_up: Behavior | None = None
    scale_down: Behavior | None = None

    def __post_init__(self) -> None:
        if not all(amount(target.removesuffix("%")) for target in self.targets.values()):
            raise ValueError("an HPA's targets must be above 0")
        if not 0 <= self.min_replicas <= self.max_replicas:
            raise ValueError("an HPA's `minReplicas` must be from 0 to its `maxReplicas`")


class Event(_Part, kw_only=True):
    """One thing that befalls a node group, or the autoscaler."""

    at: str
    group: str | None = None
    faults: Faults | None = None
    """These are added to the group's."""
    recover: bool = False
    """Every fault of the group ends, and its nodes are ready again."""
    lose: int = 0
    """So many of its oldest machines vanish, and its size falls."""
    unready: int = 0
    """So many of its oldest ready nodes stop being ready."""
    grow: int = 0
    """Someone else raises its size by so many, up to its maximum."""
    restart: bool = False
    """The autoscaler is killed and started again."""

    def __post_init__(self) -> None:
        require_span(self.at, "at")
        actions = self.faults, self.recover, self.lose, self.unready, self.grow, self.restart
        if sum(map(bool, actions)) != 1 or min(self.lose, self.unready, self.grow) < 0:
            raise ValueError("an event has exactly one of faults, recover, lose, unready, grow and restart")
        if self.restart == bool(self.group):
            raise ValueError("an event names its `group`, unless it is a restart")

    @property
    def second(self) -> int:
        return round(seconds(self.at))


def require_span(duration: str, key: str) -> None:
    if seconds(duration) > MAX_SECONDS:
        raise ValueError(f"`{key}`: {duration} is beyond the limit of {MAX_SECONDS // 86400} days")
