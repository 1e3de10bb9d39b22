"""What an AWS account knows beyond the cloud model, and the controls with which a case sets it."""

import math
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http import HTTPStatus
from typing import NamedTuple, Protocol

from ...cloud.group import Group
from ...cloud.model import Cloud
from ...model.errors import CaseError
from ...model.names import require_known
from . import nodes

ACTIONS = (
    *("DescribeAutoScalingGroups", "DescribeLaunchConfigurations", "DescribeScalingActivities", "DescribeTags"),
    *("SetDesiredCapacity", "TerminateInstanceInAutoScalingGroup", "DescribeNodegroup"),
    *("DescribeImages", "DescribeInstanceTypes", "DescribeLaunchTemplateVersions"),
    "GetInstanceTypesFromInstanceRequirements",
)
_SHORTAGES = {
    "stockout": "InsufficientInstanceCapacity: the zone has no such instances left.",
    "quota": "VcpuLimitExceeded: the account's quota is used up.",
    "other": "InvalidParameter: the launch template cannot be used.",
}


class AwsError(Exception):
    """An answer with one of AWS's error codes."""

    def __init__(self, code: str, message: str, status: HTTPStatus = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(message)
        self.code, self.status = code, status


class InstanceType(NamedTuple):
    """What EC2 says about one type."""

    cpus: int
    memory_mib: int
    gpus: int = 0
    architecture: str = "x86_64"


class Requirements(NamedTuple):
    """The least that an instance must have, for a group that selects types by their attributes."""

    cpus: int
    memory_mib: int
    gpus: int = 0


Choice = str | Requirements
"""An instance type, by its name or by its attributes."""

_TYPES = {
    "m5.large": InstanceType(2, 8192),
    "m5.xlarge": InstanceType(4, 16384),
    "m5.2xlarge": InstanceType(8, 32768),
    "m6g.xlarge": InstanceType(4, 16384, architecture="arm64"),
    "g4dn.xlarge": InstanceType(4, 16384, gpus=1),
    "g7e.2xlarge": InstanceType(8, 65536, gpus=1),
}


class Activity(NamedTuple):
    """One attempt to launch an instance."""

    started: datetime
    failure: str | None = None


class ManagedNodeGroup(NamedTuple):
    """What EKS says about a group."""

    labels: Mapping[str, str]
    taints: Sequence[str]
    tags: Mapping[str, str]
    capacity_type: str


class Request(NamedTuple):
    """One call that an autoscaler made, however it was answered."""

    action: str
    is_overridden: bool
    """Whether it went to the address in --cloud-config, and not to the one in AWS_ENDPOINT_URL."""


@dataclass
class GroupSettings:
    """One Auto Scaling group, which has a launch template or a launch configuration of its own."""

    versions: Sequence[Choice] = (nodes.DEFAULT_TYPE,)
    version: str = "$Default"
    configuration: str | None = None
    overrides: Sequence[Choice] | None = None
    """Set if it has a mixed instances policy."""
    managed: ManagedNodeGroup | None = None
    untagged: set[str] = field(default_factory=set)
    """The kinds of node-template tags that it goes without."""
    tags: dict[str, str | None] = field(default_factory=dict)
    holds_terminations: bool = False
    delivers_late: bool = False
    activities: dict[str, Activity] = field(default_factory=dict)
    """Oldest first."""


class Named(Protocol):
    """A case's handle on a node group."""

    name: str


class Account:
    """By default each managed group is found by a tag, and further tags describe its nodes exactly."""

    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self.instance_types = dict(_TYPES)
        self.page_size = 100
        """The most records in one answer, whatever the caller asks for."""
        self.allows_retries = False
        """Whether autoscalers started from now on keep their SDK's retries, whose pauses pass in real time."""
        self.requests: list[Request] = []
        self.lock = threading.Lock()
        """Held while a request is answered."""
        self._settings: defaultdict[str, GroupSettings] = defaultdict(GroupSettings)
        self._failures: dict[str, tuple[str, float]] = {}

    # For cases

    def tag(self, group: Named, tags: Mapping[str, str | None]) -> None:
        """Sets tags of the Auto Scaling group. None removes one."""
        self._settings[group.name].tags |= tags

    def untag(self, group: Named, *kinds: str) -> None:
        """Leaves out the automatic node-template tags of these kinds: `resources`, `label` or `taint`."""
        require_known(kinds, ("resources", "label", "taint"), "a kind of node-template tag")
        self._settings[group.name].untagged.update(kinds)

    def launch_template(self, group: Named, *versions: Choice, use: str = "$Default") -> None:
        """Has the group launch one version of a template: `$Default`, which is the first, `$Latest` or a number."""
        if not versions:
            raise CaseError("a launch template needs at least one version")
        settings = self._without_size_tags(group)
        settings.versions, settings.version = versions, use

    def launch_configuration(self, group: Named, instance_type: str) -> None:
        self._without_size_tags(group).configuration = instance_type

    def mixed_instances(self, group: Named, *overrides: Choice) -> None:
        """Gives the group a policy over its launch template, which decides if there is no override."""
        self._without_size_tags(group).overrides = overrides

    def managed_node_group(
        self,
        group: Named,
        *,
        labels: Mapping[str, str] | None = None,
        taints: Sequence[str] = (),
        tags: Mapping[str, str] | None = None,
        capacity_type: str = "ON_DEMAND",
    ) -> None:
        """Makes it a group of EKS, which alone then knows its labels and taints."""
        self.untag(group, "label", "taint")
        self._settings[group.name].managed = ManagedNodeGroup(labels or {}, taints, tags or {}, capacity_type)

    def hold_terminations(self, group: Named) -> None:
        """As a lifecycle hook does: a terminated instance stays listed, and its node stays, until `group.recover()`."""
        self._settings[group.name].holds_terminations = True

    def failed_activity(self, group: Named) -> None:
        """Records a launch that has failed just now."""
        with self.lock:
            activities = self._settings[group.name].activities
            activities[f"failure-{len(activities)}"] = Activity(datetime.now(UTC), _SHORTAGES["stockout"])

    def deliver_after_failure(self, group: Named) -> None:
        """Ends the group's faults just after an autoscaler has read its activities and found a failure."""
        self._settings[group.name].delivers_late = True

    def fail(self, action: str, code: str = "Throttling", *, times: float = math.inf) -> None:
        """Answers the next so many calls of this action with an error."""
        require_known([action], ACTIONS, "an action that is served")
        self._failures[action] = code, times

    def recover(self) -> None:
        """Ends every `fail`."""
        self._failures.clear()

    def count(self, action: str) -> int:
        """How often it has been called."""
        require_known([action], ACTIONS, "an action that is served")
        return sum(request.action == action for request in self.requests)

    # For the services

    def admit(self, request: Request) -> None:
        """Records the request, and raises AwsError if it is to fail."""
        self.requests.append(request)
        if self.cloud.is_down:
            raise AwsError("ServiceUnavailable", "The service is down.", HTTPStatus.SERVICE_UNAVAILABLE)
        code, times = self._failures.get(request.action, ("", 0))
        if times > 0:
            self._failures[request.action] = code, times - 1
            raise AwsError(code, f"The case makes {request.action} fail.")

    def settings(self, group: Group) -> GroupSettings:
        return self._settings[group.spec.name]

    def tags(self, group: Group) -> dict[str, str]:
        settings = self.settings(group)
        automatic = {
            f"{nodes.TEMPLATE_TAGS}{kind}/{name}": value
            for kind, tags in nodes.template_tags(group.spec).items()
            if kind not in settings.untagged
            for name, value in tags.items()
        }
        eks = {"eks:cluster-name": "scalecheck", "eks:nodegroup-name": group.spec.name} if settings.managed else {}
        merged = {nodes.DISCOVERY_TAG: "true", **automatic, **eks, **settings.tags}
        return {key: value for key, value in merged.items() if value is not None}

    def activities(self, group: Group) -> list[Activity]:
        """Newest first. A launch is dated when it is first noticed, so this is also called after each increase."""
        known = self.settings(group).activities
        for provider_id, instance in group.state.instances.items():
            if provider_id not in known:
                known[provider_id] = Activity(datetime.now(UTC), _SHORTAGES.get(instance.error or ""))
        return list(reversed(known.values()))

    def _without_size_tags(self, group: Named) -> GroupSettings:
        self.untag(group, "resources")
        return self._settings[group.name]
