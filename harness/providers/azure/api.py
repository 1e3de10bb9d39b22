"""The calls of Azure Resource Manager and of its login service that an autoscaler makes."""

import re
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Annotated, Literal, TypeVar
from urllib.parse import parse_qsl, urlencode

import msgspec

from ...kube.objects import Object
from . import ids
from .caches import Caches
from .login import TENANT, Login
from .subscription import IN_PROGRESS, SUCCEEDED, ArmError, Operation, Subscription

Action = Literal[
    "list sets", "get set", "list VMs", "set capacity", "delete VMs", "poll", "list SKUs", "list other VMs"
]

PAGE_SIZE = 100
POLL_INTERVAL = 10
"""Seconds that a client is told to wait before it asks about an operation again."""

_SUBSCRIPTION = "/subscriptions/(?P<subscription>[^/]+)"
_COMPUTE = f"{_SUBSCRIPTION}/resourceGroups/{ids.RESOURCE_GROUP}/providers/Microsoft.Compute"
_SET = f"{_COMPUTE}/virtualMachineScaleSets/(?P<name>[^/]+)"
# Clients try again three times after a server's error, and would pause for seconds in the middle of a loop.
_RETRY_AT_ONCE = {"x-ms-retry-after-ms": "1"}

# Older clients know this error only by Azure's wording.
_MESSAGES = {"OperationPreempted": "Operation execution has been preempted by a more recent operation."}

_Body = TypeVar("_Body")


@dataclass(frozen=True)
class HttpRequest:
    """`headers` has its names in lower case."""

    method: str
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True)
class Reply:
    body: object = None
    status: HTTPStatus = HTTPStatus.OK
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Call:
    """A request to Azure Resource Manager, however it was answered."""

    action: Action
    query: Mapping[str, str]
    user_agent: str


@dataclass
class Traffic:
    """What the autoscalers of a case have asked, and what is being throttled."""

    calls: list[Call] = field(default_factory=list)
    throttled: dict[Action, int] = field(default_factory=dict)
    """For each action that is answered with 429, the seconds in its `Retry-After`."""


class _Sku(msgspec.Struct):
    capacity: Annotated[int, msgspec.Meta(ge=0)]


class _Resize(msgspec.Struct):
    sku: _Sku


class _Deletion(msgspec.Struct, rename="camel"):
    instance_ids: Annotated[list[str], msgspec.Meta(min_length=1)]


class Api:
    """Answers one autoscaler, and notes what that one has learnt. Failures are raised as ArmError."""

    def __init__(self, url: str, subscription: Subscription, traffic: Traffic) -> None:
        self.login, self.caches = Login(url), Caches(subscription)
        self._url, self._subscription, self._traffic = url, subscription, traffic
        self._operations: dict[str, Operation] = {}
        self._routes: list[tuple[str, str, Action, Callable[[HttpRequest, str], Reply]]] = [
            ("GET", f"{_COMPUTE}/virtualMachineScaleSets", "list sets", self._list_sets),
            ("GET", f"{_COMPUTE}/virtualMachines", "list other VMs", lambda request, _: self._page(request, [])),
            ("GET", _SET, "get set", lambda _, name: Reply(subscription.scale_set(name).resource())),
            ("PUT", _SET, "set capacity", self._set_capacity),
            ("GET", f"{_SET}/virtualMachines", "list VMs", self._list_vms),
            ("POST", f"{_SET}/delete", "delete VMs", self._delete),
            ("GET", f"{_SUBSCRIPTION}/providers/Microsoft.Compute/skus", "list SKUs", self._list_skus),
            ("GET", f"{_SUBSCRIPTION}/providers/.+/operations/(?P<name>[^/]+)", "poll", self._poll),
        ]

    def answer(self, request: HttpRequest) -> Reply:
        if request.path == "/metadata/endpoints":
            return Reply([])  # With no cloud listed, the client keeps the endpoints of its file.
        if request.path == f"/{TENANT}/.well-known/openid-configuration":
            return Reply(self.login.discovery())
        if request.path == f"/{TENANT}/oauth2/token":
            return Reply(self.login.grant(dict(parse_qsl(request.body.decode(errors="replace")))))
        self.login.require_token(request.headers.get("authorization"))
        for method, pattern, action, handle in self._routes:
            if method == request.method and (match := re.fullmatch(pattern, request.path, re.IGNORECASE)):
                self._admit(request, action)
                if match["subscription"] == ids.SUBSCRIPTION:
                    return handle(request, match.groupdict().get("name", ""))
                if match["subscription"] == ids.EMPTY_SUBSCRIPTION and "name" not in match.groupdict():
                    return self._page(request, [])
        raise ArmError(HTTPStatus.NOT_FOUND, "NotFound", f"the fake Azure has no {request.method} {request.path}")

    def _admit(self, request: HttpRequest, action: Action) -> None:
        self._traffic.calls.append(Call(action, request.query, request.headers.get("user-agent", "")))
        if self._subscription.is_down:
            raise ArmError(HTTPStatus.SERVICE_UNAVAILABLE, "ServiceUnavailable", "Azure is down", _RETRY_AT_ONCE)
        if pause := self._traffic.throttled.get(action):
            headers = {"Retry-After": str(pause)}
            raise ArmError(HTTPStatus.TOO_MANY_REQUESTS, "TooManyRequests", "too many requests", headers)

    def _list_sets(self, request: HttpRequest, _: str) -> Reply:
        self.caches.scale_sets.note_read()
        return self._page(request, [each.resource() for each in self._subscription.scale_sets.values()])

    def _list_vms(self, request: HttpRequest, name: str) -> Reply:
        scale_set = self._subscription.scale_set(name)
        self.caches.note_vms_read(scale_set)
        is_expanded = request.query.get("$expand", "").lower() == "instanceview"
        return self._page(request, scale_set.vm_resources(with_instance_view=is_expanded))

    def _list_skus(self, request: HttpRequest, _: str) -> Reply:
        skus = (each.sku_resource() for each in self._subscription.scale_sets.values())
        return self._page(request, list({sku["name"]: sku for sku in skus}.values()))

    def _set_capacity(self, request: HttpRequest, name: str) -> Reply:
        scale_set, capacity = self._subscription.scale_set(name), _decoded(request, _Resize).sku.capacity
        operation, added = self._subscription.set_capacity(scale_set, capacity, request.headers.get("if-match"))
        self.caches.note_increase(scale_set, added)
        return Reply(scale_set.resource("Updating"), headers=self._begin(operation))

    def _delete(self, request: HttpRequest, name: str) -> Reply:
        scale_set = self._subscription.scale_set(name)
        nodes = [key for key, each in scale_set.group.state.instances.items() if each.has_booted]
        numbers = _decoded(request, _Deletion).instance_ids
        operation = self._subscription.delete(scale_set, numbers)
        if operation() == SUCCEEDED:
            self.caches.note_deletion(scale_set, (key for key in nodes if ids.instance_id_in(key) in numbers))
        return Reply(status=HTTPStatus.ACCEPTED, headers=self._begin(operation))

    def _begin(self, operation: Operation) -> dict[str, str]:
        self._operations[name := str(uuid.uuid4())] = operation
        place = f"/subscriptions/{ids.SUBSCRIPTION}/providers/Microsoft.Compute/locations/{ids.LOCATION}"
        return {"Azure-AsyncOperation": f"{self._url}{place}/operations/{name}"}

    def _poll(self, _: HttpRequest, name: str) -> Reply:
        if name not in self._operations:
            raise ArmError(HTTPStatus.NOT_FOUND, "NotFound", f"there is no operation {name!r}")
        outcome = self._operations[name]()
        if outcome == IN_PROGRESS:
            return Reply({"name": name, "status": outcome}, headers={"Retry-After": str(POLL_INTERVAL)})
        if outcome == SUCCEEDED:
            return Reply({"name": name, "status": outcome})
        error = {"code": outcome, "message": _MESSAGES.get(outcome, "The operation failed.")}
        return Reply({"name": name, "status": "Failed", "error": error})

    def _page(self, request: HttpRequest, items: Sequence[Object]) -> Reply:
        """An empty list still has its `value`. Without one, older clients repeat the call at a regional host."""
        token = request.query.get("$skiptoken", "0")
        if not re.fullmatch("[0-9]{1,9}", token):
            raise ArmError(HTTPStatus.BAD_REQUEST, "InvalidParameter", "$skiptoken is not one of this server's")
        end = int(token) + PAGE_SIZE
        onward = f"{self._url}{request.path}?{urlencode({**request.query, '$skiptoken': end})}"
        return Reply({"value": items[int(token) : end]} | ({"nextLink": onward} if end < len(items) else {}))


def _decoded(request: HttpRequest, kind: type[_Body]) -> _Body:
    try:
        return msgspec.json.decode(request.body, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ArmError(HTTPStatus.BAD_REQUEST, "InvalidParameter", str(error)) from None
