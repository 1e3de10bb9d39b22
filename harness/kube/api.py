"""A thin client for the Kubernetes API.

The `kubernetes` package takes 398 ms to import with its core API, and a GET through it costs 203 µs against 84 µs.
"""

from http import HTTPStatus

import msgspec

from ..model.errors import HarnessError
from .objects import Object, name_of, namespace_of
from .tls import Connection, Endpoint

_ALIKE_IN_BETA = {"batch/v1", "policy/v1"}


class ApiError(HarnessError):
    """The API server refused a request."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_outdated(self) -> bool:
        """Whether the object has gone or changed since it was read."""
        return self.status in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)


class _Resource(msgspec.Struct):
    name: str
    kind: str
    namespaced: bool


class _Status(msgspec.Struct):
    message: str = ""


class Api:
    """Reads and writes objects as plain JSON."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.connection = Connection(endpoint)
        self._resources: dict[tuple[str, str], _Resource] = {}

    def request(self, method: str, path: str, body: object = None, *, media_type: str = "application/json") -> Object:
        response = self.connection.send(method, path, body, media_type=media_type)
        if response.status >= HTTPStatus.BAD_REQUEST:
            is_json = response.headers.get("Content-Type") == "application/json"
            cause = msgspec.json.decode(response.data, type=_Status).message if is_json else response.data.decode()
            raise ApiError(response.status, f"{method} {path}: {response.status}: {cause.strip()}")
        return msgspec.json.decode(response.data, type=Object)

    def create(self, item: Object, *, dry_run: bool = False) -> Object:
        options = "?fieldValidation=Strict" + ("&dryRun=All" if dry_run else "")
        return self.request("POST", self.collection_path(item) + options, item)

    def get(self, item: Object) -> Object:
        return self.request("GET", self.path(item))

    def patch(self, item: Object, change: Object, subresource: str = "", *, strategic: bool = False) -> Object:
        """A merge patch. A strategic one merges lists such as conditions by their keys."""
        media_type = f"application/{'strategic-' if strategic else ''}merge-patch+json"
        return self.request("PATCH", self.path(item, subresource), change, media_type=media_type)

    def delete(self, item: Object, *, at_once: bool = False) -> None:
        options: Object = {"gracePeriodSeconds": 0} if at_once else {}
        if uid := item["metadata"].get("uid"):
            options["preconditions"] = {"uid": uid}  # A successor may already have taken the name.
        self.request("DELETE", self.path(item), options)

    def path(self, item: Object, subresource: str = "") -> str:
        return f"{self.collection_path(item)}/{name_of(item)}/{subresource}".rstrip("/")

    def collection_path(self, item: Object) -> str:
        resource = self._resource(item)
        scope = f"/namespaces/{namespace_of(item)}" if resource.namespaced else ""
        return f"{_group_path(item['apiVersion'])}{scope}/{resource.name}"

    def as_served(self, item: Object) -> Object:
        """The object in its beta version, if this release of Kubernetes is too old for the one that it has."""
        try:
            self._resource(item)
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND or item["apiVersion"] not in _ALIKE_IN_BETA:
                raise
            return item | {"apiVersion": f"{item['apiVersion']}beta1"}
        return item

    def is_namespaced(self, item: Object) -> bool:
        return self._resource(item).namespaced

    def _resource(self, item: Object) -> _Resource:
        version, kind = item["apiVersion"], item["kind"]
        if (version, kind) not in self._resources:
            listed = msgspec.convert(self.request("GET", _group_path(version))["resources"], list[_Resource])
            self._resources |= {(version, found.kind): found for found in listed if "/" not in found.name}
        if (version, kind) not in self._resources:
            raise ApiError(HTTPStatus.NOT_FOUND, f"this cluster serves no {kind} in {version}")
        return self._resources[version, kind]


def _group_path(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
