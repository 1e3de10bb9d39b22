"""The Auto Scaling service. Each change of a group becomes a call to the cloud model."""

import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

import msgspec

from ...cloud.group import Group, Instance
from ...cloud.model import RefusalError
from ...model.change_signal import ChangeSignal
from ...model.units import FOREVER
from . import nodes
from .account import Account, AwsError, Choice, Requirements
from .query import Answer, Query

_MOST_NAMES = 100
_PATIENCE = 20.0  # Seconds.


class AutoScaling:
    """`actions` has what it serves. They may raise AwsError or RefusalError."""

    def __init__(self, account: Account, changes: ChangeSignal) -> None:
        self._account, self._cloud, self._changes = account, account.cloud, changes
        self.actions: Mapping[str, Callable[[Query], Answer]] = {
            "DescribeAutoScalingGroups": self._describe_groups,
            "DescribeLaunchConfigurations": self._describe_configurations,
            "DescribeScalingActivities": self._describe_activities,
            "DescribeTags": self._describe_tags,
            "SetDesiredCapacity": self._set_desired_capacity,
            "TerminateInstanceInAutoScalingGroup": self._terminate,
        }

    def _describe_groups(self, query: Query) -> Answer:
        names, filters = query.items("AutoScalingGroupNames"), query.filters()
        if len(names) > _MOST_NAMES:
            raise AwsError("ValidationError", f"At most {_MOST_NAMES} groups may be named.")
        named = [group for group in self._cloud.managed_groups if not names or group.spec.name in names]
        tagged = [(group, self._account.tags(group)) for group in named]
        found = [(group, tags) for group, tags in tagged if all(_passes(tags, *each) for each in filters)]
        page, token = query.page(found, self._account.page_size)
        return {"AutoScalingGroups": [self._described(*each) for each in page], "NextToken": token}

    def _describe_tags(self, query: Query) -> Answer:
        """Releases before 1.25 find their groups with this."""
        filters = query.filters()
        found = [
            _tag(group, key, value)
            for group in self._cloud.managed_groups
            for key, value in self._account.tags(group).items()
            if all(
                {"key": key, "value": value, "auto-scaling-group": group.spec.name}.get(name) in values
                for name, values in filters
            )
        ]
        page, token = query.page(found, self._account.page_size)
        return {"Tags": page, "NextToken": token}

    def _describe_configurations(self, query: Query) -> Answer:
        names = query.items("LaunchConfigurationNames")
        found = [
            {"LaunchConfigurationName": group.spec.name, "InstanceType": kind}
            for group in self._cloud.managed_groups
            if (kind := self._account.settings(group).configuration) and (not names or group.spec.name in names)
        ]
        return {"LaunchConfigurations": found}

    def _describe_activities(self, query: Query) -> Answer:
        group = self._group(query)
        page, token = query.page(self._account.activities(group), self._account.page_size)
        settings = self._account.settings(group)
        if settings.delivers_late and any(each.failure for each in page):
            settings.delivers_late = False
            group.recover()
        activities = [
            {
                "AutoScalingGroupName": group.spec.name,
                "Description": "Launching a new EC2 instance",
                "StartTime": each.started,
                "StatusCode": "Failed" if each.failure else "Successful",
                "StatusMessage": each.failure,
            }
            for each in page
        ]
        return {"Activities": activities, "NextToken": token}

    def _set_desired_capacity(self, query: Query) -> Answer:
        group = self._group(query)
        change = query.number("DesiredCapacity") - _desired(group)
        if change > 0:
            self._account.activities(group)
            self._cloud.increase(group.spec.name, change)
            self._account.activities(group)
        elif change < 0:
            self._lower(group, -change)
        return {}

    def _lower(self, group: Group, count: int) -> None:
        """Launches that failed go first, and then those that AWS has not got round to."""
        name, state = group.spec.name, group.state
        failed = [provider_id for provider_id, instance in state.instances.items() if instance.error][:count]
        if count - len(failed) > state.undelivered:
            self._cloud.violations.append(f"it set the desired capacity of {name} below its number of instances")
            raise RefusalError("AWS would terminate instances of its own choice, which nobody has drained")
        if failed:
            self._cloud.delete(name, failed)
        if count > len(failed):
            self._cloud.decrease_target(name, count - len(failed))

    def _terminate(self, query: Query) -> Answer:
        name = query.text("InstanceId")
        provider_id = f"aws:///{nodes.DEFAULT_ZONE}/{name}"
        owner = next((group for group in self._cloud.groups.values() if group.instance(provider_id)), None)
        instance = owner.instance(provider_id) if owner else None
        if not (owner and instance) or instance.error or instance.is_deleting:
            raise AwsError("ValidationError", f"No group has the instance {name} in service.")
        if not owner.spec.managed:
            self._cloud.violations.append(f"it asked to terminate {instance.machine.name}, which is in no group")
            raise AwsError("ValidationError", f"No group has the instance {name}.")
        if query.text("ShouldDecrementDesiredCapacity") != "true":
            self._cloud.violations.append(f"it asked to terminate {instance.machine.name} and to have it replaced")
            raise RefusalError("the desired capacity must be lowered as well")
        if self._account.settings(owner).holds_terminations:
            self._begin_termination(owner, provider_id)
        else:
            self._cloud.delete(owner.spec.name, [provider_id])
        activity = {"Description": f"Terminating EC2 instance: {name}", "StartTime": datetime.now(UTC)}
        return {"Activity": activity | {"AutoScalingGroupName": owner.spec.name, "StatusCode": "InProgress"}}

    def _begin_termination(self, group: Group, provider_id: str) -> None:
        """The model's call lasts as long as the deletion, and AWS's returns at once."""
        faults, group.faults = group.faults, msgspec.structs.replace(group.faults, delete_delay=FOREVER)
        refusals: list[RefusalError] = []

        def delete() -> None:
            try:
                self._cloud.delete(group.spec.name, [provider_id])
            except RefusalError as refusal:
                refusals.append(refusal)
                self._changes.notify()

        def has_begun() -> bool:
            instance = group.instance(provider_id)
            return instance is None or instance.is_deleting

        threading.Thread(target=delete, name="lifecycle hook", daemon=True).start()
        self._changes.wait(lambda: refusals or has_begun(), _PATIENCE)
        group.faults = faults
        if refusals:
            raise refusals[0]

    def _group(self, query: Query) -> Group:
        name = query.text("AutoScalingGroupName")
        with contextlib.suppress(RefusalError):
            return self._cloud.group(name)
        raise AwsError("ValidationError", f"There is no Auto Scaling group named {name}.")

    def _described(self, group: Group, tags: Mapping[str, str]) -> Answer:
        spec, settings = group.spec, self._account.settings(group)
        template = {"LaunchTemplateName": nodes.template_name(spec), "Version": settings.version}
        launch: Answer = {"LaunchTemplate": template}
        if settings.configuration:
            launch = {"LaunchConfigurationName": spec.name}
        elif settings.overrides is not None:
            mixed = {"LaunchTemplateSpecification": template, "Overrides": [*map(_override, settings.overrides)]}
            launch = {"MixedInstancesPolicy": {"LaunchTemplate": mixed}}
        return {
            "AutoScalingGroupName": spec.name,
            "MinSize": spec.min,
            "MaxSize": spec.max,
            "DesiredCapacity": _desired(group),
            "AvailabilityZones": nodes.zones_of(spec),
            # A launch that failed leaves no instance, only an activity.
            "Instances": [_instance(*each) for each in group.state.instances.items() if not each[1].error],
            "Tags": [_tag(group, *each) for each in tags.items()],
            **launch,
        }


def _desired(group: Group) -> int:
    """AWS lowers it as a termination begins, and the model as that ends."""
    state = group.state
    return state.target - sum(instance.is_deleting for instance in state.instances.values())


def _passes(tags: Mapping[str, str], name: str, values: Sequence[str]) -> bool:
    if name.startswith("tag:"):
        return tags.get(name.removeprefix("tag:")) in values
    if name not in ("tag-key", "tag-value"):
        raise AwsError("ValidationError", f"There is no filter named {name}.")
    return not set(tags if name == "tag-key" else tags.values()).isdisjoint(values)


def _tag(group: Group, key: str, value: str) -> Answer:
    return {"ResourceId": group.spec.name, "ResourceType": "auto-scaling-group", "Key": key, "Value": value}


def _instance(provider_id: str, instance: Instance) -> Answer:
    return {
        "InstanceId": nodes.instance_id(provider_id),
        "AvailabilityZone": nodes.DEFAULT_ZONE,
        "HealthStatus": "Healthy",
        "LifecycleState": "Terminating:Wait" if instance.is_deleting else "InService",
    }


def _override(choice: Choice) -> Answer:
    if not isinstance(choice, Requirements):
        return {"InstanceType": choice}
    gpus = {
        "AcceleratorCount": {"Min": choice.gpus},
        "AcceleratorTypes": ["gpu"],
        "AcceleratorManufacturers": ["nvidia"],
    }
    least = {"VCpuCount": {"Min": choice.cpus}, "MemoryMiB": {"Min": choice.memory_mib}}
    return {"InstanceRequirements": {**least, **(gpus if choice.gpus else {})}}
