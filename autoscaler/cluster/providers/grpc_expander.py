"""The expander that asks a server of the operator's own, over upstream's gRPC protocol."""

from collections.abc import Sequence
from pathlib import Path

import grpc

from ...runtime import log
from ...runtime.kubeconfig import ConfigError
from ..decide.expanders import Option
from ..model.nodes import Node, quantities
from ..model.pods import Pod
from . import cloud_client_pb2 as pb
from .channel import open_channel

_METHOD = "/grpcplugin.Expander/BestOptions"
_TIMEOUT = 5


class GrpcExpander:
    """If the server fails or names only unknown groups, every option is kept. An empty answer keeps none."""

    def __init__(self, address: str, authority: str) -> None:
        try:
            channel = open_channel(address, grpc.ssl_channel_credentials(Path(authority).read_bytes()))
        except (OSError, ValueError) as error:
            raise ConfigError(f"cannot use --grpc-expander-url and --grpc-expander-cert: {error}") from None
        self._ask = channel.unary_unary(_METHOD, pb.Expansions.SerializeToString, pb.Expansions.FromString)

    def __call__(self, options: Sequence[Option]) -> Sequence[Option]:
        question = pb.Expansions(
            options=[{"group": each.group.id, "nodes": each.nodes, "pods": map(_pod, each.pods)} for each in options],
            templates={each.group.id: _node(each.template.node) for each in options},
        )
        try:
            chosen = {each.group for each in self._ask(question, timeout=_TIMEOUT).options}
        except grpc.RpcError as error:
            log.warning(f"The gRPC expander is skipped: {error.code().name}: {error.details()}")
            return options
        return [each for each in options if each.group.id in chosen] or (options if chosen else [])


def _texts(amounts: dict[str, int]) -> dict[str, pb.Text]:
    return {name: pb.Text(text=text) for name, text in quantities(amounts).items()}


def _pod(pod: Pod) -> pb.Pod:
    """Its containers' requests are sent as one sum."""
    return pb.Pod(
        metadata={"name": pod.name, "namespace": pod.shape.namespace, "labels": pod.shape.labels},
        spec={"containers": [{"resources": {"requests": _texts(pod.shape.needs.requests)}}]},
    )


def _node(node: Node) -> pb.Node:
    return pb.Node(
        metadata={"name": node.name, "labels": node.labels, "annotations": node.annotations},
        spec={"taints": [{"key": each.key, "value": each.value, "effect": each.effect} for each in node.taints]},
        status={"capacity": _texts(node.capacity), "allocatable": _texts(node.allocatable)},
    )
