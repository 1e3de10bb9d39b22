"""A cloud reached over upstream's `externalgrpc` protocol, in the wire formats of both before and after 1.35."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import grpc
import msgspec
from google.protobuf.message import Message

from ...runtime import clock, log
from ...runtime.flags import parse_duration
from ...runtime.kubeconfig import ConfigError, read_config
from ..decide.templates import Template
from ..model import wire
from ..model.groups import Failure, Group, GroupOptions, Instance
from ..model.nodes import Node, amounts, quantities
from . import CloudError
from . import cloud_client_pb2 as pb
from .channel import open_channel

M = TypeVar("M", bound=Message)

SERVICE = "clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider"
_DURATIONS = ("unneeded_time", "unready_time", "provision_time")
_OUT_OF_RESOURCES = 1


class _Config(msgspec.Struct):
    address: str
    cert: str | None = None
    key: str | None = None
    cacert: str | None = None
    grpc_timeout: str = "5s"


class _UnimplementedError(CloudError):
    pass


class ExternalGrpc:
    def __init__(self, config_path: str) -> None:
        if not config_path:
            raise ConfigError("--cloud-provider=externalgrpc needs --cloud-config")
        config = read_config(config_path, _Config)
        try:
            self._timeout = parse_duration(config.grpc_timeout)
            self._channel = open_channel(config.address, _credentials(config))
        except (OSError, ValueError) as error:
            raise ConfigError(f"cannot use {config_path}: {error}") from None
        self._methods: dict[str, Any] = {}
        self._gpu_label: str | None = None
        self._groups: dict[str, Group] = {}
        self._pod_prices: dict[frozenset[tuple[str, int]], float | None] = {}

    def refresh(self) -> None:
        self._pod_prices.clear()
        self._call("Refresh", pb.Empty(), pb.Empty)

    def groups(self, defaults: GroupOptions) -> list[Group]:
        listed, groups, errors = self._call("NodeGroups", pb.Empty(), pb.Groups).groups, [], []
        for each in listed:
            try:
                groups.append(self._group(each.id, each.min_size, each.max_size, defaults))
            except CloudError as error:
                log.warning(f"Group {each.id} is left as it is, because it cannot be read: {error}")
                errors.append(error)
                # Its last state keeps its nodes, and those on their way, in the count.
                if last := self._groups.get(each.id):
                    groups.append(msgspec.structs.replace(last, unreadable=str(error)))
        if errors and len(errors) == len(listed):
            raise errors[0]
        self._groups = {group.id: group for group in groups}
        return groups

    def gpu_label(self) -> str:
        if self._gpu_label is None:
            try:
                self._gpu_label = self._call("GPULabel", pb.Empty(), pb.Text).text
            except CloudError as error:
                log.warning(f"Going on without a GPU label: {error}")
        return self._gpu_label or ""

    def template(self, group: Group) -> Template | None:
        try:
            answer = self._call("NodeGroupTemplateNodeInfo", pb.Text(text=group.id), pb.Template)
        except _UnimplementedError:
            return None
        node = answer.node if answer.node.ByteSize() else answer.node_v1
        if not node.ByteSize():
            return None
        try:
            capacity = amounts({name: quantity.text for name, quantity in node.status.capacity.items()})
            allocatable = amounts({name: quantity.text for name, quantity in node.status.allocatable.items()})
        except ValueError as error:
            raise CloudError(f"the template of {group.id} is invalid: {error}") from None
        described = Node(
            name=node.metadata.name,
            provider_id=node.spec.provider_id,
            labels=dict(node.metadata.labels),
            annotations=dict(node.metadata.annotations),
            taints=tuple(wire.Taint(taint.key, taint.value, taint.effect) for taint in node.spec.taints),
            capacity=capacity,
            allocatable=allocatable or capacity,
        )
        return Template(described)

    def increase(self, group: Group, count: int) -> None:
        self._call("NodeGroupIncreaseSize", pb.Resize(group=group.id, delta=count), pb.Empty)

    def decrease(self, group: Group, count: int) -> None:
        self._call("NodeGroupDecreaseTargetSize", pb.Resize(group=group.id, delta=-count), pb.Empty)

    def delete_nodes(self, group: Group, nodes: Sequence[Node]) -> None:
        self._call("NodeGroupDeleteNodes", pb.Deletion(group=group.id, nodes=map(_reference, nodes)), pb.Empty)

    def delete_instances(self, group: Group, instances: Sequence[Instance]) -> None:
        reason = "k8s.io/cluster-autoscaler/fake-node-reason"
        stand_ins = [
            Node(name=i.id, provider_id=i.id, annotations={reason: "create-error" if i.failure else "unregistered"})
            for i in instances
        ]
        self.delete_nodes(group, stand_ins)

    def node_price(self, node: Node) -> float | None:
        return self._price("PricingNodePrice", pb.NodePriceRequest(node=_reference(node), **_next_hour()))

    def pod_price(self, requests: Mapping[str, int]) -> float | None:
        key = frozenset(requests.items())
        if key not in self._pod_prices:
            pod = pb.Pod()
            asked = pod.spec.containers.add().resources.requests
            for name, text in quantities(requests).items():
                asked[name].text = text
            request = pb.PodPriceRequest(pod=pod, pod_v1=pod, **_next_hour())
            self._pod_prices[key] = self._price("PricingPodPrice", request)
        return self._pod_prices[key]

    def close(self) -> None:
        try:
            self._call("Cleanup", pb.Empty(), pb.Empty)
        finally:
            self._channel.close()

    def _group(self, name: str, min_size: int, max_size: int, defaults: GroupOptions) -> Group:
        return Group(
            id=name,
            min_size=min_size,
            max_size=max_size,
            target=self._call("NodeGroupTargetSize", pb.Text(text=name), pb.TargetSize).size,
            instances=self._instances(name),
            options=self._group_options(name, defaults),
        )

    def _instances(self, group: str) -> list[Instance]:
        instances = []
        for instance in self._call("NodeGroupNodes", pb.Text(text=group), pb.Instances).instances:
            status, failure = instance.status, None
            if status.state == pb.Instances.CREATING and (error := status.error).code:
                failure = Failure(error.code, error.message, error.error_class == _OUT_OF_RESOURCES)
            instances.append(Instance(instance.id, status.state == pb.Instances.DELETING, failure))
        return instances

    def _group_options(self, group: str, defaults: GroupOptions) -> GroupOptions:
        request = pb.OptionsRequest(group=group, defaults=_encode_options(defaults))
        try:
            answer = self._call("NodeGroupGetOptions", request, pb.OptionsAnswer)
        except _UnimplementedError:
            return defaults
        except CloudError as error:
            log.warning(f"Failed to read the options of {group}: {error}")
            if last := self._groups.get(group):
                return last.options
            # Until they are known the group may grow, but no node of it counts as underused.
            return defaults._replace(utilization_threshold=-1, gpu_utilization_threshold=-1)
        return _decode_options(answer.options, defaults) if answer.HasField("options") else defaults

    def _price(self, method: str, request: Message) -> float | None:
        try:
            price = self._call(method, request, pb.Price).price
        except CloudError as error:
            log.warning(f"No price: {error}")
            return None
        return price if 0 <= price < math.inf else None

    def _call(self, method: str, request: Message, answer: type[M]) -> M:
        if method not in self._methods:
            self._methods[method] = self._channel.unary_unary(f"/{SERVICE}/{method}", None, answer.FromString)
        try:
            response: M = self._methods[method](request.SerializeToString(), timeout=self._timeout)
        except grpc.RpcError as error:
            kind = _UnimplementedError if error.code() is grpc.StatusCode.UNIMPLEMENTED else CloudError
            raise kind(f"{method}: {error.code().name}: {error.details()}") from None
        return response


def _credentials(config: _Config) -> grpc.ChannelCredentials | None:
    if not config.cert:
        return None
    if not config.key or not config.cacert:
        raise ValueError("cert needs key and cacert as well")
    return grpc.ssl_channel_credentials(*(Path(name).read_bytes() for name in (config.cacert, config.key, config.cert)))


def _reference(node: Node) -> pb.NodeReference:
    return pb.NodeReference(
        provider_id=node.provider_id, name=node.name, labels=node.labels, annotations=node.annotations
    )


def _next_hour() -> dict[str, Any]:
    start, end = (pb.Time(seconds=int(clock.wall()) + offset) for offset in (0, 3600))
    return {"start": start, "start_v1": start, "end": end, "end_v1": end}


def _encode_options(options: GroupOptions) -> pb.GroupOptions:
    fields: dict[str, Any] = options._asdict()
    for name in _DURATIONS:
        nanoseconds = round(fields[name] * 1e9)
        fields[f"{name}_v1"] = pb.Nanoseconds(count=nanoseconds)
        fields[name] = pb.Time(seconds=nanoseconds // 10**9, nanos=nanoseconds % 10**9)
    return pb.GroupOptions(**fields)


def _decode_options(message: Any, defaults: GroupOptions) -> GroupOptions:
    fields = {name: getattr(message, name) for name in GroupOptions._fields}
    for name in _DURATIONS:
        if message.HasField(name):
            fields[name] = fields[name].seconds + fields[name].nanos / 1e9
        elif message.HasField(f"{name}_v1"):
            fields[name] = getattr(message, f"{name}_v1").count / 1e9
        else:
            fields[name] = getattr(defaults, name)
    return GroupOptions(**fields)
