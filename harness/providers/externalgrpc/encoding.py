"""The cloud's state as externalgrpc messages."""

from typing import TypeVar

from google.protobuf.message import Message

from ...cloud.group import Group, Instance
from ...model.machine import Machine
from ...model.shape import GroupOptions
from ...model.units import seconds
from . import wire_pb2 as wire

M = TypeVar("M", bound=Message)

_OUT_OF_RESOURCES, _OTHER_ERROR = 1, 99
_NANOSECONDS = 10**9
_LONGEST_SPAN = 200 * 365 * 24 * 3600  # Seconds. Go's durations end at 292 years.
_TIMERS = {
    "scale_down_unneeded_time": "unneeded_time",
    "scale_down_unready_time": "unready_time",
    "max_node_provision_time": "provision_time",
}
_SETTINGS = {
    "scale_down_utilization_threshold": "threshold",
    "scale_down_gpu_utilization_threshold": "gpu_threshold",
    "zero_or_max_node_scaling": "zero_or_max",
    "ignore_daemon_sets_utilization": "ignore_daemon_sets",
}


def group(source: Group) -> wire.Group:
    return wire.Group(name=source.spec.name, min=source.spec.min, max=source.spec.max, description=source.spec.name)


def instances(source: Group) -> wire.Instances:
    return wire.Instances(
        instances=[
            wire.Instances.Instance(provider_id=provider_id, status=_status(instance))
            for provider_id, instance in source.state.instances.items()
        ]
    )


def _status(instance: Instance) -> wire.Instances.Status:
    if instance.error:
        category = _OTHER_ERROR if instance.error == "other" else _OUT_OF_RESOURCES
        failure = wire.Instances.Failure(code=instance.error, explanation="no machine was created", category=category)
        return wire.Instances.Status(state=wire.Instances.CREATING, failure=failure)
    if instance.is_deleting:
        return wire.Instances.Status(state=wire.Instances.DELETING)
    return wire.Instances.Status(state=wire.Instances.RUNNING if instance.has_booted else wire.Instances.CREATING)


def template(source: Group) -> wire.Template:
    promised = Machine.template(source.spec).node()
    capacity, allocatable = (
        {resource: wire.Text(text=quantity) for resource, quantity in promised["status"][part].items()}
        for part in ("capacity", "allocatable")
    )
    ready = wire.Node.Condition(type="Ready", status="True")
    node = wire.Node(
        metadata=promised["metadata"],
        spec=wire.Node.Spec(provider_id=promised["spec"]["providerID"], taints=promised["spec"]["taints"]),
        status=wire.Node.Status(capacity=capacity, allocatable=allocatable, conditions=[ready]),
    )
    return wire.Template(legacy_node=node, node=node)


def without_legacy_fields(message: M) -> M:
    """Clears them at every depth."""
    for field, value in message.ListFields():
        if field.name.startswith("legacy_"):
            message.ClearField(field.name)
        elif isinstance(value, Message):
            without_legacy_fields(value)
    return message


def options(overrides: GroupOptions | None, defaults: wire.Options) -> wire.OptionsAnswer:
    """An answer replaces the autoscaler's defaults as a whole, so it is left empty unless there is an override."""
    if overrides is None:
        return wire.OptionsAnswer()
    answer = wire.OptionsAnswer(options=defaults)
    for option, field in _SETTINGS.items():
        if (value := getattr(overrides, option)) is not None:
            setattr(answer.options, field, value)
    for option, field in _TIMERS.items():
        if (duration := getattr(overrides, option)) is not None:
            nanoseconds = round(min(seconds(duration), _LONGEST_SPAN) * _NANOSECONDS)
            getattr(answer.options, f"legacy_{field}").count = nanoseconds
            span = getattr(answer.options, field)
            span.seconds, span.nanoseconds = divmod(nanoseconds, _NANOSECONDS)
    return answer
