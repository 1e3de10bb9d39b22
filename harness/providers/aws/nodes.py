"""How the cloud's machines and groups are named and labelled on AWS."""

import hashlib
from types import MappingProxyType

import msgspec

from ...model.machine import HOSTNAME_LABEL, ZONE_LABEL, Machine, Platform
from ...model.shape import GroupOptions, NodeGroup
from ...model.units import seconds

REGION = "us-east-1"
DEFAULT_ZONE = f"{REGION}a"
DEFAULT_TYPE = "m5.xlarge"
GPU_LABEL = "k8s.amazonaws.com/accelerator"
DISCOVERY_TAG = "k8s.io/cluster-autoscaler/enabled"
TEMPLATE_TAGS = "k8s.io/cluster-autoscaler/node-template/"

_TYPE_LABEL = "node.kubernetes.io/instance-type"
_LONGEST_SPAN = 200 * 365 * 24 * 3600  # Seconds. Go's durations end at 292 years.


class AwsPlatform(Platform):
    """Nodes get the labels that the provider puts on a template, or no node would be similar to one."""

    static_pods = MappingProxyType({"kube-proxy": "100m"})

    def provider_id(self, group: str, machine: str) -> str:
        """An autoscaler uses the zone in an id only to match an instance with its node, so one serves for all."""
        return f"aws:///{DEFAULT_ZONE}/i-{hashlib.sha256(machine.encode()).hexdigest()[:17]}"

    def labels(self, given: dict[str, str], gpu_label: str) -> dict[str, str]:
        """This provider's GPU label is fixed, so it goes wherever the case puts the cloud's."""
        kind = given.get(_TYPE_LABEL, DEFAULT_TYPE)
        gpu = {GPU_LABEL: given[gpu_label]} if gpu_label in given else {}
        return {_TYPE_LABEL: kind, "beta.kubernetes.io/instance-type": kind} | given | gpu


def instance_id(provider_id: str) -> str:
    return provider_id.rpartition("/")[2]


def template_name(spec: NodeGroup) -> str:
    """Of the group's launch template. AWS wants three characters or more."""
    return f"{spec.name}-template"


def zones_of(spec: NodeGroup) -> list[str]:
    return spec.all_zones or [spec.labels.get(ZONE_LABEL) or DEFAULT_ZONE]


def options_of(spec: NodeGroup) -> dict[str, object]:
    given = msgspec.structs.asdict(spec.options or GroupOptions())
    return {option: value for option, value in given.items() if value is not None}


def template_tags(spec: NodeGroup) -> dict[str, dict[str, str]]:
    """The tags that an operator writes so that an empty group is known exactly, by their kind and then their name."""
    node = Machine.template(spec).node()
    return {
        "resources": node["status"]["allocatable"],
        "label": {key: value for key, value in node["metadata"]["labels"].items() if key != HOSTNAME_LABEL},
        "taint": {each["key"]: f"{each.get('value', '')}:{each['effect']}" for each in node["spec"]["taints"]},
        "autoscaling-options": {
            option.replace("_", ""): f"{min(seconds(value), _LONGEST_SPAN):f}s"
            if isinstance(value, str)
            else str(value)
            for option, value in options_of(spec).items()
        },
    }
