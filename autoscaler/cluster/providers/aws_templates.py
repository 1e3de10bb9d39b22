"""What the first node of an empty Auto Scaling group will look like."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar, cast

import msgspec

from ...runtime import clock, log
from ...runtime.objects import Struct
from ..decide.templates import Template
from ..model import wire
from ..model.nodes import Amounts, Node, amounts
from . import CloudError
from .aws_api import Api, Asg, Launch, Least, Record, Requirements, TemplateReference, parse
from .conventions import KUBE_PROXY

T = TypeVar("T")

TEMPLATE_TAGS = "k8s.io/cluster-autoscaler/node-template/"

_GPU = "nvidia.com/gpu"
_EFFECTS = {"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}
_ANSWER_SECONDS, _FAILURE_SECONDS = 300, 60


class _Gpu(Record, frozen=True):
    count: int = 0
    manufacturer: str = ""


class _InstanceType(Record, frozen=True):
    cpu_info: dict[str, object] = msgspec.field(name="VCpuInfo")
    memory_info: dict[str, int]
    processor_info: dict[str, object]
    gpu_info: dict[str, object] = msgspec.field(default_factory=dict)


class _Version(Record, frozen=True):
    launch_template_data: Launch


class _Image(Record, frozen=True):
    architecture: str


class NodeGroup(Struct):
    """What EKS says about a managed node group."""

    nodegroup_name: str = ""
    capacity_type: str = ""
    labels: dict[str, str] = msgspec.field(default_factory=dict)
    taints: tuple[wire.Taint, ...] = ()
    tags: dict[str, str] = msgspec.field(default_factory=dict)


class Hardware(NamedTuple):
    """The smallest machine that a group may launch."""

    capacity: Amounts
    architecture: str = "amd64"
    instance_type: str = ""


class TemplateReader:
    """Asks AWS only about the groups whose templates are wanted, and remembers answers and failures for a while."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._known: dict[object, tuple[float, object]] = {}

    def read(self, asg: Asg) -> Template:
        """Raises `CloudError`."""
        launch = asg.launch_configuration_name, asg.launch_template, asg.mixed_instances_policy
        hardware = self._remembered(launch, lambda: self._hardware(asg))
        managed = NodeGroup()
        if all(names := (asg.tags.get("eks:cluster-name"), asg.tags.get("eks:nodegroup-name"))):
            try:
                managed = self._remembered(names, lambda: self._node_group(*names))
            except CloudError as error:
                # The permission is optional, and the group's tags may say all that there is to say.
                log.info(f"Going without what EKS knows about {asg.name}: {error}", v=2)
        return first_node(asg, hardware, managed, self._api.region)

    def _remembered(self, key: object, ask: Callable[[], T]) -> T:
        now = clock.timer()
        if self._known.get(key, (now, None))[0] <= now:
            self._known = {each: entry for each, entry in self._known.items() if entry[0] > now}
            try:
                self._known[key] = now + _ANSWER_SECONDS, ask()
            except CloudError as error:
                self._known[key] = now + _FAILURE_SECONDS, error
        if isinstance(answer := self._known[key][1], CloudError):
            raise CloudError(str(answer))
        return cast(T, answer)

    def _hardware(self, asg: Asg) -> Hardware:
        launch = self._launch(asg)
        if launch.instance_type:
            return self._of_type(launch.instance_type)
        if not launch.instance_requirements:
            raise CloudError(f"{asg.name} names neither an instance type nor requirements")
        # An alias such as resolve:ssm:... is no image that EC2 could describe.
        if not launch.image_id.startswith("ami-"):
            return Hardware(_least(launch.instance_requirements))
        image = self._first(_Image, "Images", "ec2", "describe_images", ImageIds=[launch.image_id])
        return Hardware(_least(launch.instance_requirements), _architecture(image.architecture))

    def _launch(self, asg: Asg) -> Launch:
        """Of several overrides the first decides, so all should be of one size."""
        if name := asg.launch_configuration_name:
            call = "LaunchConfigurations", "autoscaling", "describe_launch_configurations"
            return self._first(Launch, *call, LaunchConfigurationNames=[name])
        if not asg.mixed_instances_policy:
            return self._version(asg.launch_template) if asg.launch_template else Launch()
        mixed = asg.mixed_instances_policy.launch_template
        override = mixed.overrides[0] if mixed.overrides else Launch()
        if override.instance_type:
            return override
        base = self._version(mixed.launch_template_specification)
        return Launch("", override.instance_requirements, base.image_id) if override.instance_requirements else base

    def _version(self, template: TemplateReference) -> Launch:
        name, call = template.launch_template_name, "describe_launch_template_versions"
        which = {"LaunchTemplateName": name} if name else {"LaunchTemplateId": template.launch_template_id}
        found = self._first(_Version, "LaunchTemplateVersions", "ec2", call, Versions=[template.version], **which)
        return found.launch_template_data

    def _of_type(self, name: str) -> Hardware:
        found = self._first(_InstanceType, "InstanceTypes", "ec2", "describe_instance_types", InstanceTypes=[name])
        gpus = parse(found.gpu_info.get("Gpus", ()), tuple[_Gpu, ...])
        size = Requirements(
            Least(parse(found.cpu_info.get("DefaultVCpus"), int)),
            Least(found.memory_info.get("SizeInMiB", 0)),
            Least(sum(gpu.count for gpu in gpus if gpu.manufacturer.lower() == "nvidia")),
            ("gpu",),
            ("nvidia",),
        )
        architectures = parse(found.processor_info.get("SupportedArchitectures", ()), tuple[str, ...])
        return Hardware(_least(size), _architecture(next(iter(architectures), "")), name)

    def _node_group(self, cluster: str | None, name: str | None) -> NodeGroup:
        answer = self._api.call("eks", "describe_nodegroup", clusterName=cluster, nodegroupName=name)
        return parse(answer.get("nodegroup"), NodeGroup)

    def _first(self, kind: type[T], key: str, service: str, action: str, **parameters: object) -> T:
        for record in self._api.records(kind, key, service, action, **parameters):
            return record
        raise CloudError(f"AWS has no {key} for {parameters}")


def first_node(asg: Asg, hardware: Hardware, managed: NodeGroup, region: str) -> Template:
    """What EKS says outranks the group's tags, which outrank the hardware. A malformed tag is passed over."""
    zone = next(iter(asg.availability_zones), "")
    labels = {
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": hardware.architecture,
        "node.kubernetes.io/instance-type": hardware.instance_type,
        "topology.kubernetes.io/region": region,
        "topology.kubernetes.io/zone": zone,
        "topology.ebs.csi.aws.com/zone": zone,
        "eks.amazonaws.com/nodegroup": managed.nodegroup_name,
        "eks.amazonaws.com/capacityType": managed.capacity_type,
    }
    labels = {key: value for key, value in labels.items() if value} | _tagged(asg.tags, "label") | managed.labels
    capacity = {"pods": 110} | hardware.capacity
    for resource, text in (_tagged(asg.tags, "resources") | _tagged(managed.tags, "resources")).items():
        try:
            capacity |= amounts({resource: text.strip()})
        except ValueError as error:
            log.warning(f"Ignoring the tag for the {resource} of {asg.name}: {error}")
    taints = [wire.Taint(each.key, each.value, _EFFECTS.get(each.effect, each.effect)) for each in managed.taints]
    for key, text in _tagged(asg.tags, "taint").items():
        value, _, effect = text.strip().rpartition(":")
        if effect in _EFFECTS.values():
            taints.append(wire.Taint(key, value, effect))
        else:
            log.warning(f"Ignoring the tag for the taint {key} of {asg.name}: {text!r} is not like value:NoSchedule")
    node = Node(name=asg.name, labels=labels, taints=tuple(taints), capacity=capacity, allocatable=capacity)
    return Template(node, [KUBE_PROXY])


def _tagged(tags: Mapping[str, str], kind: str) -> dict[str, str]:
    """The node-template tags of one kind, by the rest of their keys."""
    prefix = f"{TEMPLATE_TAGS}{kind}/"
    return {key.removeprefix(prefix): value for key, value in tags.items() if key.startswith(prefix) and key != prefix}


def _least(needs: Requirements) -> Amounts:
    has_gpus = "gpu" in needs.accelerator_types and "nvidia" in needs.accelerator_manufacturers
    gpus = {_GPU: needs.accelerator_count.min} if has_gpus and needs.accelerator_count.min else {}
    return {"cpu": needs.cpus.min * 1000, "memory": needs.memory_mib.min * 2**20, **gpus}


def _architecture(name: str) -> str:
    return "arm64" if name.startswith("arm64") else "amd64"
