"""What a replay came to. Cases assert on it, and `--json` prints it."""

import msgspec

from ..timeline.course import Course
from .figures import Figures


class GroupOutcome(msgspec.Struct, frozen=True):
    before: int
    after: int
    min: int
    max: int


class Step(msgspec.Struct, frozen=True):
    """A request to the cloud."""

    loop: int
    group: str
    change: int
    nodes: list[str]
    """Those to be removed."""
    refused: bool
    after_seconds: float | None = None
    """From the autoscaler's start. None if the timers were shortened."""


class Pending(msgspec.Struct, frozen=True):
    workload: str
    pods: int
    scheduler: str
    autoscaler: str
    """Each gives its own reason."""


class Kept(msgspec.Struct, frozen=True):
    reason: str
    nodes: list[str]


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    node_groups: dict[str, GroupOutcome]
    pending_pods: int
    oscillates: bool
    settled: bool
    """False if it oscillates, or the time ran out."""
    steps: list[Step]
    pending: list[Pending]
    kept_nodes: list[Kept]
    recommendations: dict[str, dict[str, int]]
    """The target in millicores and bytes, by `namespace/vpa/container`."""
    broken_rules: list[str]
    """Requests that no sound autoscaler makes."""
    figures: Figures | None = None
    """Only for a scenario with a load or a duration."""
    course: Course = msgspec.field(default_factory=Course)

    @property
    def sizes(self) -> dict[str, int]:
        """Of each group, at the end."""
        return {name: group.after for name, group in self.node_groups.items()}

    def changes(self, *groups: str) -> list[int]:
        """By how much these groups grew, in ascending order: for groups that an autoscaler may choose among."""
        return sorted(self.node_groups[name].after - self.node_groups[name].before for name in groups)
