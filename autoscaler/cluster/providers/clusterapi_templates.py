"""What the first node of an empty Cluster API group will look like."""

import os
from collections.abc import Mapping
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import quote

import msgspec

from ...runtime import log, quantity
from ...runtime.client import ApiError, Client
from ...runtime.objects import Struct
from ..decide.templates import Template
from ..model import wire
from ..model.devices import Device, Pool, Traits
from ..model.nodes import Node, amounts
from .clusterapi_objects import Reference, Scalable, items, pair
from .conventions import KUBE_PROXY

S = TypeVar("S", bound=Struct)

_CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/"
_RESOURCES = {"cpu": "cpu", "memory": "memory", "maxPods": "pods", "ephemeral-disk": "ephemeral-storage"}
_MOST_DEVICES = 1024
_ARCHITECTURES = ("amd64", "arm64", "ppc64le", "s390x")


class _NodeInfo(Struct):
    architecture: str = ""
    operating_system: str = ""


class Infrastructure(Struct):
    """The status in which some infrastructure providers describe the machines of a template."""

    capacity: dict[str, str | int | float] = msgspec.field(default_factory=dict)
    node_info: _NodeInfo = msgspec.field(default_factory=_NodeInfo)


class _InfrastructureTemplate(Struct):
    status: Infrastructure = msgspec.field(default_factory=Infrastructure)


class _Version(Struct):
    group_version: str


class _ApiGroup(Struct):
    versions: tuple[_Version, ...] = ()


class _Resource(Struct):
    name: str
    kind: str


class _Resources(Struct):
    resources: tuple[_Resource, ...] = ()


class InfrastructureReader:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._served: dict[tuple[str, str], tuple[str, str]] = {}

    def read(self, template: Reference, namespace: str) -> Infrastructure:
        """Empty if the template is missing or may not be read. Raises `ApiError` or `ValueError` for other faults."""
        try:
            version, plural = self._locate(template)
            return self._get(
                f"{version}/namespaces/{namespace}/{plural}/{template.name}", _InfrastructureTemplate
            ).status
        except ApiError as error:
            if error.status not in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                raise
            # An upgrade of the provider may have retired the version.
            self._served.pop((template.api_group, template.kind), None)
            log.info(f"Going without {template.kind} {template.name}: {error}", v=4)
            return Infrastructure()

    def _locate(self, template: Reference) -> tuple[str, str]:
        """The API version and the plural of the template's kind."""
        if template.api_version:
            return template.api_version, f"{template.kind.lower()}s"
        key = template.api_group, template.kind
        if key not in self._served:
            self._served[key] = self._discover(*key)
        return self._served[key]

    def _discover(self, api_group: str, kind: str) -> tuple[str, str]:
        # All providers share one API group, so its preferred version may be one that this kind does not have.
        for version in self._get(api_group, _ApiGroup).versions:
            for resource in self._get(version.group_version, _Resources).resources:
                if resource.kind == kind and "/" not in resource.name:
                    return version.group_version, resource.name
        raise ApiError(HTTPStatus.NOT_FOUND, f"{api_group} has no {kind}")

    def _get(self, path: str, wire: type[S]) -> S:
        return msgspec.json.decode(self._client.get(quote(f"/apis/{path}")), type=wire)


def default_architecture() -> str:
    given = os.environ.get("CAPI_SCALE_ZERO_DEFAULT_ARCH") or _ARCHITECTURES[0]
    if given not in _ARCHITECTURES:
        log.error(f"Ignoring CAPI_SCALE_ZERO_DEFAULT_ARCH={given}, which is none of {', '.join(_ARCHITECTURES)}")
        return _ARCHITECTURES[0]
    return given


def first_node(scalable: Scalable, infrastructure: Infrastructure, architecture: str) -> Template | None:
    """None if CPU or memory is unknown. Raises `ValueError`.

    The group's annotations outrank its Machine template, which outranks the infrastructure and then the defaults.
    """
    given = {
        key.removeprefix(_CAPACITY): value.strip()
        for key, value in scalable.metadata.annotations.items()
        if key.startswith(_CAPACITY) and value.strip()
    }
    quantities = {"pods": "110"} | {resource: str(amount) for resource, amount in infrastructure.capacity.items()}
    quantities |= {resource: given[key] for key, resource in _RESOURCES.items() if key in given}
    if "gpu-type" in given and "gpu-count" in given:
        quantities[given["gpu-type"]] = given["gpu-count"]
    if not {"cpu", "memory"} <= quantities.keys():
        return None
    capacity, machine = amounts(quantities), scalable.spec.template
    labels = {
        "kubernetes.io/os": infrastructure.node_info.operating_system or "linux",
        "kubernetes.io/arch": infrastructure.node_info.architecture or architecture,
        **{key: value for key, value in machine.metadata.labels.items() if _reaches_the_node(key)},
        **dict(map(pair, items(given.get("labels", "")))),
    }
    taints = {
        (each.key, each.effect): each for each in (*machine.spec.taints, *map(_taint, items(given.get("taints", ""))))
    }
    node = Node(
        name=scalable.metadata.name,
        labels=labels,
        taints=tuple(taints.values()),
        capacity=capacity,
        allocatable=capacity,
        pools=_pools(given, scalable.metadata.name),
        volume_limits=_volume_limits(given.get("csi-driver", "")),
    )
    return Template(node, [KUBE_PROXY])


def _pools(given: Mapping[str, str], node: str) -> tuple[Pool, ...]:
    driver, count = given.get("dra-driver"), quantity.whole(given.get("gpu-count", 0))
    if not driver or count <= 0:
        return ()
    if count > _MOST_DEVICES:
        raise ValueError(f"gpu-count is above {_MOST_DEVICES}")
    traits = Traits(driver, ((f"{driver}/type", "gpu"),))
    return (Pool(driver, node, tuple(Device(f"gpu-{number}", traits) for number in range(count)), node=node),)


def _volume_limits(text: str) -> dict[str, int]:
    """A limit of 0 stands for none."""
    limits = {driver.strip(): int(limit) for driver, limit in map(pair, items(text))}
    return {driver: limit for driver, limit in limits.items() if limit > 0}


def _reaches_the_node(label: str) -> bool:
    """Cluster API copies only these of a Machine's labels to its node."""
    domain = label.partition("/")[0]
    return domain == "node-role.kubernetes.io" or f".{domain}".endswith(
        (".node-restriction.kubernetes.io", ".node.cluster.x-k8s.io")
    )


def _taint(text: str) -> wire.Taint:
    label, _, effect = text.partition(":")
    if effect not in ("NoSchedule", "PreferNoSchedule", "NoExecute"):
        raise ValueError(f"{text!r} is not a taint such as key=value:NoSchedule")
    key, _, value = label.partition("=")
    return wire.Taint(key, value, effect)
