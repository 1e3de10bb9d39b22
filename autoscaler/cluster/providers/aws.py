"""Node groups that are EC2 Auto Scaling groups, as EKS and kops make them."""

import itertools
import math
import threading
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ...runtime import clock, log
from ...runtime.kubeconfig import ConfigError
from ..decide.templates import Template
from ..model.groups import Failure, Group, GroupOptions, Instance
from ..model.nodes import Node
from ..options import Options, Range
from . import CloudError
from .aws_api import Activity, Api, Asg
from .aws_templates import TEMPLATE_TAGS, TemplateReader
from .conventions import with_overrides

_READ_EVERY = 60  # Seconds. All tools in an account share one limit on requests.
_NAMES_PER_CALL = 50
_RECENT_ACTIVITIES = 20
_SHORTAGE_WORDS = ("capacity", "limit", "quota")

Filters = list[dict[str, object]]


class Aws:
    """Reads its groups once a minute, and in the loop after it has changed one."""

    def __init__(self, api: Api, named: Mapping[str, Range], filters: Filters) -> None:
        self._api, self._named, self._filters = api, named, filters
        self._templates = TemplateReader(api)
        self._asgs: dict[str, Asg] = {}
        self._failures: dict[str, Failure] = {}
        self._failures_count_from: dict[str, float] = {}
        self._next_read = -math.inf
        # A read that began before a change must not be stored after it.
        self._lock = threading.Lock()

    @classmethod
    def connect(cls, options: Options) -> "Aws":
        """Raises `ConfigError`. Sends nothing yet."""
        if "price" in options.expander:
            raise ConfigError("--expander=price needs prices, and the AWS provider has none")
        if not (options.nodes or options.node_group_auto_discovery):
            raise ConfigError("--cloud-provider=aws needs --nodes or --node-group-auto-discovery")
        filters = [each for text in options.node_group_auto_discovery for each in filters_in(text)]
        return cls(Api(options.cloud_config), dict(options.nodes), filters)

    def refresh(self) -> None:
        with self._lock:
            if clock.timer() < self._next_read:
                return
            names, found, began = list(self._named), [], clock.wall()
            for start in range(0, len(names), _NAMES_PER_CALL):
                found += self._describe(AutoScalingGroupNames=names[start : start + _NAMES_PER_CALL])
            # Without a filter, AWS would answer with every group of the account.
            found += self._describe(Filters=self._filters) if self._filters else ()
            self._asgs = {asg.name: asg for asg in found}
            for name in self._named.keys() - self._asgs.keys():
                log.warning(f"--nodes names {name}, and there is no such Auto Scaling group in {self._api.region}")
            self._failures_count_from |= {asg.name: began for asg in found if asg.live >= asg.desired_capacity}
            short = (asg for asg in self._asgs.values() if asg.live < asg.desired_capacity and asg.counts_instances)
            self._failures = {asg.name: failure for asg in short if (failure := self._failure(asg))}
            self._next_read = clock.timer() + _READ_EVERY

    def groups(self, defaults: GroupOptions) -> list[Group]:
        return [self._group(asg, defaults) for _, asg in sorted(self._asgs.copy().items())]

    def gpu_label(self) -> str:
        return "k8s.amazonaws.com/accelerator"

    def template(self, group: Group) -> Template | None:
        return self._templates.read(self._asgs[group.id])

    def increase(self, group: Group, count: int) -> None:
        with self._lock:
            # The call sets a size, so it starts from the present one or it would undo someone else's change.
            asg = self._read_again(group)
            if (size := asg.desired_capacity + count) > group.max_size:
                raise CloudError(f"{group.id} cannot have {size} instances, only {group.max_size}")
            self._failures.pop(group.id, None)
            self._resize(asg, size)

    def decrease(self, group: Group, count: int) -> None:
        with self._lock:
            if (known := self._asgs.get(group.id)) and known.desired_capacity <= known.min_size:
                raise CloudError(f"{group.id} is at its minimum size of {known.min_size}")
            # Instances may have come since the last read. Below their number, AWS would end one that is in use.
            asg = self._read_again(group)
            if (size := max(asg.desired_capacity - count, asg.live, asg.min_size)) < asg.desired_capacity:
                self._resize(asg, size)

    def delete_nodes(self, group: Group, nodes: Sequence[Node]) -> None:
        self._terminate(group, [node.provider_id for node in nodes], floor=group.min_size)

    def delete_instances(self, group: Group, instances: Sequence[Instance]) -> None:
        if never_made := sum(each.failure is not None for each in instances):
            self.decrease(group, never_made)
        self._terminate(group, [each.id for each in instances if not each.failure], floor=0)

    def node_price(self, node: Node) -> None:
        return None

    def pod_price(self, requests: Mapping[str, int]) -> None:
        return None

    def close(self) -> None:
        pass

    def _describe(self, **which: object) -> list[Asg]:
        call = "AutoScalingGroups", "autoscaling", "describe_auto_scaling_groups"
        return list(self._api.records(Asg, *call, MaxRecords=100, **which))

    def _read_again(self, group: Group) -> Asg:
        """For a change, after which all groups are read again whether or not it has worked."""
        self._next_read = -math.inf
        for asg in self._describe(AutoScalingGroupNames=[group.id]):
            self._asgs[group.id] = asg
            return asg
        raise CloudError(f"the Auto Scaling group {group.id} has gone")

    def _resize(self, asg: Asg, size: int) -> None:
        self._failures_count_from[asg.name] = clock.wall()
        self._api.call("autoscaling", "set_desired_capacity", AutoScalingGroupName=asg.name, DesiredCapacity=size)
        self._asgs[asg.name] = replace(asg, desired_capacity=size)

    def _terminate(self, group: Group, provider_ids: Sequence[str], *, floor: int) -> None:
        with self._lock:
            if not (asg := self._asgs.get(group.id)):
                raise CloudError(f"the Auto Scaling group {group.id} has gone")
            members = {each.provider_id: each for each in asg.instances}
            if strangers := set(provider_ids) - members.keys():
                raise CloudError(f"{group.id} has no instance for {', '.join(sorted(strangers))}")
            doomed = [members[each] for each in dict.fromkeys(provider_ids) if not members[each].is_terminating]
            if doomed and asg.desired_capacity - len(doomed) < floor:
                raise CloudError(f"{group.id} would fall below its minimum size of {floor}")
            for member in doomed:
                self._next_read = -math.inf
                call = "autoscaling", "terminate_instance_in_auto_scaling_group"
                self._api.call(*call, InstanceId=member.instance_id, ShouldDecrementDesiredCapacity=True)
                members[member.provider_id] = replace(member, lifecycle_state="Terminating")
                asg = replace(asg, desired_capacity=asg.desired_capacity - 1, instances=tuple(members.values()))
                self._asgs[group.id] = asg

    def _failure(self, asg: Asg) -> Failure | None:
        """A launch that failed since the group was last whole or resized by us. Until then only the newest counts."""
        call = "Activities", "autoscaling", "describe_scaling_activities"
        since = self._failures_count_from.get(asg.name)
        activities = self._api.records(Activity, *call, AutoScalingGroupName=asg.name, MaxRecords=_RECENT_ACTIVITIES)
        try:
            for activity in itertools.islice(activities, 1 if since is None else _RECENT_ACTIVITIES):
                if since is not None and activity.start_time.timestamp() < since:
                    break
                if activity.status_code == "Failed":
                    is_shortage = any(word in activity.status_message.lower() for word in _SHORTAGE_WORDS)
                    return Failure("placeholder-cannot-be-fulfilled", activity.status_message, is_shortage)
        except CloudError as error:
            log.warning(f"A failed launch in {asg.name} will show only as a timeout: {error}")
        return None

    def _group(self, asg: Asg, defaults: GroupOptions) -> Group:
        members = (each for each in asg.instances if not each.is_set_aside)
        instances = [Instance(each.provider_id, each.is_terminating) for each in members]
        # A launch that fails leaves no instance, so one is made up for each that is missing.
        if failure := self._failures.get(asg.name):
            missing = range(asg.live, asg.desired_capacity)
            instances += [Instance(f"{asg.name}/missing-{number}", failure=failure) for number in missing]
        least, most = self._named.get(asg.name, (asg.min_size, asg.max_size))
        return Group(
            id=asg.name,
            min_size=least,
            max_size=most,
            target=asg.desired_capacity,
            options=with_overrides(defaults, asg.tags, f"{TEMPLATE_TAGS}autoscaling-options/", asg.name),
            instances=instances,
            unreadable="" if asg.counts_instances else "its capacity is counted in weights, vCPUs or memory",
        )


def filters_in(discovery: str) -> Filters:
    """For one value of --node-group-auto-discovery. Raises `ConfigError`."""
    terms = [term.partition("=") for term in discovery.removeprefix("asg:tag=").split(",") if term.strip()]
    if not (discovery.startswith("asg:tag=") and terms and all(key.strip() for key, _, _ in terms)):
        raise ConfigError(f"cannot use --node-group-auto-discovery={discovery}: expected asg:tag=KEY[=VALUE],...")
    stripped = ((key.strip(), value.strip()) for key, _, value in terms)
    return [
        {"Name": f"tag:{key}", "Values": [value]} if value else {"Name": "tag-key", "Values": [key]}
        for key, value in stripped
    ]
