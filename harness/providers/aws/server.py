"""One autoscaler's endpoint for all of AWS, which also follows what that autoscaler has read."""

import re
from collections import Counter
from http import HTTPStatus
from urllib.parse import unquote

import msgspec

from ...cloud.model import RefusalError
from ...kube.serving import HttpServer, JsonHandler
from ...model.change_signal import ChangeSignal
from ...model.errors import HarnessError
from ...model.network import Address
from ..cache import Cache
from . import eks
from .account import Account, AwsError, Request
from .autoscaling import AutoScaling
from .ec2 import Ec2
from .query import Answer, Query

ACCESS_KEY_ID = "scalecheck-made-up"
OVERRIDE_PATH = "/override"
"""Tells the address in --cloud-config from the one in AWS_ENDPOINT_URL."""

_CACHE_LIFETIME = 60.0  # Seconds, in every release.
_NODE_GROUP = re.compile(r".*/clusters/[^/]+/node-groups/([^/?]+)")


class Server(HttpServer):
    """Serves Auto Scaling, EC2 and EKS over plain HTTP until it is closed."""

    def __init__(self, account: Account, address: Address, changes: ChangeSignal) -> None:
        self.account = account
        self.cache = Cache(_CACHE_LIFETIME, self._view)
        self.failure: Exception | None = None
        self._auto_scaling, self._ec2 = AutoScaling(account, changes), Ec2(account)
        self._has_been_read = False
        super().__init__(address, _Handler)
        self.url = f"http://{address.dial}:{self.server_address[1]}"

    def check(self) -> None:
        if self.failure:
            raise HarnessError(f"the fake AWS failed: {self.failure!r}") from self.failure

    def answer(self, query: Query, request: Request) -> Answer:
        """Raises AwsError."""
        actions = (self._ec2 if query.is_for_ec2 else self._auto_scaling).actions
        if query.action not in actions:
            raise AwsError("InvalidAction", f"scalecheck does not serve the action {query.action!r}.")
        is_read, calls = query.action == "DescribeAutoScalingGroups", len(self.account.cloud.calls)
        try:
            self.account.admit(request)
            if is_read and not query.text("NextToken", ""):
                self.cache.note_read()
                self._has_been_read = True
            answer = actions[query.action](query)
        except RefusalError as refusal:
            raise AwsError("ValidationError", str(refusal)) from None
        except AwsError:
            if is_read:
                self.cache.note_expiry()  # A read that failed is tried again in the next loop.
            raise
        if any(call.action == "delete" for call in self.account.cloud.calls[calls:]):
            self.cache.note_expiry()  # Every release reads the groups again after a deletion.
        return answer

    def _view(self) -> object:
        cloud, own_changes = self.account.cloud, Counter[str]()
        for call in cloud.calls.copy():
            if call.outcome == "granted":
                own_changes[call.group] += call.count if call.action == "increase" else -call.count
        groups = {}
        for group in cloud.managed_groups:
            name, state, settings = group.spec.name, group.state, self.account.settings(group)
            # A group that is found by its tags has its activities looked at only from the second read on.
            failures = [key for key, each in state.instances.items() if each.error]
            failures += [
                key for key, each in settings.activities.copy().items() if each.failure and key not in failures
            ]
            groups[name] = (
                state.target - own_changes[name],
                set(state.instances),
                settings.tags.copy(),
                set(failures if self._has_been_read else ()),
            )
        return cloud.is_down, groups


class _Handler(JsonHandler):
    server: Server

    def do_POST(self) -> None:  # noqa: N802 - the name that http.server calls
        length = self.headers.get("Content-Length", "")
        query = Query(self.rfile.read(int(length) if length.isdecimal() else 0))
        try:
            with self.server.account.lock:
                status, body = HTTPStatus.OK, query.reply(self.server.answer(query, self._request(query.action)))
        except AwsError as error:
            status, body = error.status, query.refusal(error)
        except Exception as error:  # noqa: BLE001 - our own bug must not pass for a cloud's refusal
            self.server.failure = error
            status, body = HTTPStatus.INTERNAL_SERVER_ERROR, b""
        self.send(status, body, {"Content-Type": "text/xml"})

    def do_GET(self) -> None:  # noqa: N802 - the name that http.server calls
        account = self.server.account
        try:
            if not (asked := _NODE_GROUP.fullmatch(self.path)):
                raise AwsError("UnknownOperationException", "scalecheck does not serve this.", HTTPStatus.NOT_FOUND)
            with account.lock:
                account.admit(self._request("DescribeNodegroup"))
                answer = eks.describe_node_group(account, unquote(asked[1]))
        except AwsError as error:
            headers = {"Content-Type": "application/json", "X-Amzn-ErrorType": error.code}
            self.send(error.status, msgspec.json.encode({"message": str(error)}), headers)
        except Exception as error:  # noqa: BLE001 - as above
            self.server.failure = error
            self.send(HTTPStatus.INTERNAL_SERVER_ERROR, b"", {})
        else:
            self.reply(HTTPStatus.OK, answer)

    def _request(self, action: str) -> Request:
        """Raises AwsError unless it is signed with the made-up key. The signature itself is not checked."""
        if f"Credential={ACCESS_KEY_ID}/" not in self.headers.get("Authorization", ""):
            self.server.account.cloud.violations.append("it called AWS without the credentials that it was given")
            raise AwsError("InvalidClientTokenId", "The access key is unknown.", HTTPStatus.FORBIDDEN)
        return Request(action, self.path.startswith(OVERRIDE_PATH))
