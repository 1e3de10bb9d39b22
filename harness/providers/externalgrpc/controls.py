"""How a case changes the answers of the gRPC servers: calls that fail, and which wire fields are used."""

from dataclasses import dataclass, field
from typing import Any

import grpc
from google.protobuf.message import Message

from ...model.errors import CaseError
from ...model.machine import group_in
from ...model.names import require_known
from . import wire_pb2 as wire

REQUESTS: dict[str, type[Message]] = {
    **dict.fromkeys(("Refresh", "Cleanup", "GPULabel", "GetAvailableGPUTypes", "NodeGroups"), wire.Nothing),
    **dict.fromkeys(("NodeGroupTargetSize", "NodeGroupNodes", "NodeGroupTemplateNodeInfo"), wire.GroupQuery),
    **dict.fromkeys(("NodeGroupIncreaseSize", "NodeGroupDecreaseTargetSize"), wire.Resize),
    "NodeGroupForNode": wire.NodeQuery,
    "NodeGroupGetOptions": wire.OptionsQuery,
    "NodeGroupDeleteNodes": wire.Deletion,
    "PricingNodePrice": wire.NodePriceQuery,
    "PricingPodPrice": wire.PodPriceQuery,
}
"""The type of each method's request."""

_FAILURES = [code.name for code in grpc.StatusCode if code is not grpc.StatusCode.OK]
_NEW_FIELDS = {"PricingNodePrice": ("start", "end"), "PricingPodPrice": ("pod", "start", "end")}


class CallError(Exception):
    """Ends a call with this status."""

    def __init__(self, status: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(eq=False)
class FailingCall:
    """A method that fails for one group, for one node or for all."""

    method: str
    group: str | None
    node: str | None
    status: str
    requests: list[Message] = field(default_factory=list)
    """Those that it has failed so far."""

    def __post_init__(self) -> None:
        require_known([self.method], REQUESTS, "a method of externalgrpc")
        require_known([self.status], _FAILURES, "a gRPC status of failure")
        fields = set(REQUESTS[self.method].DESCRIPTOR.fields_by_name)
        if self.node and not fields & {"node", "nodes"}:
            raise CaseError(f"{self.method} names no node, so it cannot fail for one")
        if self.group and not fields & {"group", "node"}:
            raise CaseError(f"{self.method} names no group, so it cannot fail for one")

    def matches(self, method: str, request: Any) -> bool:
        if method != self.method:
            return False
        nodes = [request.node] if hasattr(request, "node") else getattr(request, "nodes", ())
        groups = [request.group] if hasattr(request, "group") else [group_in(each.provider_id) for each in nodes]
        names = [each.provider_id.rpartition("/")[2] for each in nodes]
        return self.group in (None, *groups) and self.node in (None, *names)


@dataclass
class Controls:
    """Shared by the servers of all the autoscalers of one case."""

    failing: list[FailingCall] = field(default_factory=list)
    has_only_new_fields: bool = False
    has_met_new_fields: bool = False
    """Whether a request has shown that its sender knows the new fields."""

    def check(self, method: str, request: Message) -> None:
        """Raises CallError if the call is to fail."""
        if isinstance(request, wire.OptionsQuery) and request.defaults.HasField("unneeded_time"):
            self.has_met_new_fields = True
        for call in self.failing.copy():
            if call.matches(method, request):
                call.requests.append(request)
                raise CallError(grpc.StatusCode[call.status], "the case makes this call fail")
        if self.has_only_new_fields and not all(map(request.HasField, _NEW_FIELDS.get(method, ()))):
            raise CallError(grpc.StatusCode.INVALID_ARGUMENT, "the request lacks the wire fields of 1.34.2 and later")
