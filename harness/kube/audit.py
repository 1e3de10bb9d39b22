"""What the subjects asked of the API server, from its audit log."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import msgspec

from ..model.component import COMPONENTS

_ACCOUNT_PREFIX = "system:serviceaccount:kube-system:"

_SUBJECTS = {"level": "Metadata", "users": [_ACCOUNT_PREFIX + component.account for component in COMPONENTS]}

# Lists and watches are logged on arrival too, which shows how far a subject has got with filling its caches.
POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted"],
    "rules": [_SUBJECTS | {"verbs": ["list", "watch"]}, _SUBJECTS | {"omitStages": ["RequestReceived"]}],
}


@dataclass(frozen=True)
class Request:
    """One request that a subject made to the API server."""

    account: str
    verb: str
    resource: str
    """The resource with its subresource, as in `pods/eviction`."""
    namespace: str
    name: str
    status: int
    authorized: bool
    is_later_page: bool


class AuditLog:
    """The requests made since this object was."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offset = path.stat().st_size
        self._requests: list[Request] = []
        self._arrivals: list[Request] = []

    def requests(self) -> list[Request]:
        """The requests that have been answered."""
        self._read()
        return self._requests

    def has_seen(self, account: str) -> bool:
        self._read()
        return any(each.account == account for each in (*self._arrivals, *self._requests))

    def is_watching(self, account: str, *resources: str) -> bool:
        """Whether the account watches these resources, and has followed up every list with a watch."""
        self._read()
        begun = [each for each in self._arrivals if each.account == account and not each.is_later_page]
        listed, watched = (Counter(each.resource for each in begun if each.verb == verb) for verb in ("list", "watch"))
        return listed <= watched and watched.keys() >= set(resources)

    def _read(self) -> None:
        with self._path.open("rb") as log:
            # From the end of the line before, for if one was being written when we began, its rest is not ours.
            log.seek(max(self._offset - 1, 0))
            lines = log.read().split(b"\n")
            end = log.tell() - len(lines.pop())  # The last may still be being written.
        for request in map(_parse, lines[1:] if self._offset else lines):
            (self._requests if request.status else self._arrivals).append(request)
        self._offset = max(self._offset, end)


def _parse(line: bytes) -> Request:
    event = msgspec.json.decode(line)
    target = event.get("objectRef", {"resource": event["requestURI"]})
    return Request(
        account=event["user"]["username"].removeprefix(_ACCOUNT_PREFIX),
        verb=event["verb"],
        resource="/".join(filter(None, [target.get("resource"), target.get("subresource")])),
        namespace=target.get("namespace", ""),
        name=target.get("name", ""),
        status=event.get("responseStatus", {}).get("code", 0),
        authorized=event.get("annotations", {}).get("authorization.k8s.io/decision") != "forbid",
        is_later_page="continue" in parse_qs(urlsplit(event["requestURI"]).query),
    )
