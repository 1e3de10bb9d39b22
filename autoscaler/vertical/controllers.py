"""Reads the controllers that VPAs target and pods belong to. A kind is watched from the first time it is asked for."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import field

from ..runtime import clock
from ..runtime.client import ApiError, Client
from ..runtime.informer import Informer
from ..runtime.objects import LabelSelector, Object, Struct, Unreadable
from .targets import Controller, Reference, owner_of, parse_selector

_Wire = TypeVar("_Wire")

_SCALE_FRESH_SECONDS = 60
_SYNC_SECONDS = 30


class _JobSpec(Struct):
    template: Object = field(default_factory=Object)


class _JobTemplate(Struct):
    spec: _JobSpec = field(default_factory=_JobSpec)


class _Spec(Struct):
    replicas: int = 0
    selector: dict[str, Any] = field(default_factory=dict)
    job_template: _JobTemplate = field(default_factory=_JobTemplate)


class _Status(Struct):
    desired_number_scheduled: int = 0
    selector: str = ""


class _Workload(Object):
    spec: _Spec = field(default_factory=_Spec)
    status: _Status = field(default_factory=_Status)


class _Resource(Struct):
    name: str
    kind: str


class _Discovery(Struct):
    resources: tuple[_Resource, ...] = ()


def _replicated(wire: _Workload) -> Controller:
    return Controller(msgspec.convert(wire.spec.selector, LabelSelector), wire.spec.replicas, owner_of(wire.metadata))


def _replication_controller(wire: _Workload) -> Controller:
    return Controller(LabelSelector(match_labels=wire.spec.selector), wire.spec.replicas, owner_of(wire.metadata))


def _cron_job(wire: _Workload) -> Controller:
    labels = wire.spec.job_template.spec.template.metadata.labels
    return Controller(LabelSelector(match_labels=labels), None, owner_of(wire.metadata))


def _scale(wire: _Workload) -> Controller:
    selector = parse_selector(wire.status.selector) if wire.status.selector else None
    return Controller(selector, wire.spec.replicas, owner_of(wire.metadata))


_BUILT_IN: dict[str, tuple[str, Callable[[_Workload], Controller]]] = {
    "CronJob": ("batch/v1", _cron_job),
    "DaemonSet": ("apps/v1", lambda wire: _replicated(wire)._replace(replicas=wire.status.desired_number_scheduled)),
    "Deployment": ("apps/v1", _replicated),
    "Job": ("batch/v1", lambda wire: _replicated(wire)._replace(replicas=None)),
    "ReplicaSet": ("apps/v1", _replicated),
    "ReplicationController": ("v1", _replication_controller),
    "StatefulSet": ("apps/v1", _replicated),
}


def api_path(api_version: str, namespace: str = "", *rest: str) -> str:
    root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
    return "/".join((root, "namespaces", namespace, *rest) if namespace else (root, *rest))


class Controllers:
    """`cached` and `current` are `targets.Lookup`s. They raise `ApiError` rather than call a controller missing."""

    def __init__(self, client: Client, namespace: str) -> None:
        self._client, self._namespace = client, namespace
        self._informers: dict[str, Informer[Controller | Unreadable]] = {}
        self._scales: dict[Reference, Controller | None] = {}
        self._discovered: dict[str, _Discovery] = {}
        self._forget_at = 0.0
        self._lock = threading.Lock()

    def cached(self, reference: Reference) -> Controller | None:
        if reference.kind not in _BUILT_IN:
            return self._scalable(reference)
        informer = self._informer(reference.kind)
        if not (informer.synced.is_set() or informer.synced.wait(_SYNC_SECONDS)):
            raise ApiError(0, f"cannot list {informer.path}")
        return _held(informer, reference)

    def current(self, reference: Reference) -> Controller | None:
        """Asks the API server after a miss, because a new controller's first pod can overtake its watch event."""
        if reference.kind not in _BUILT_IN:
            return self._scalable(reference)
        if found := _held(self._informer(reference.kind), reference):
            return found
        api_version, convert = _BUILT_IN[reference.kind]
        path = api_path(api_version, reference.namespace, f"{reference.kind.lower()}s", reference.name)
        wire = self._read(path, _Workload)
        return convert(wire) if wire else None

    def out_of_touch(self) -> list[str]:
        """The kinds whose copies may be stale. One that has never been listed has no copy."""
        return [each.path for each in self._informers.copy().values() if each.synced.is_set() and not each.connected]

    def _informer(self, kind: str) -> Informer[Controller | Unreadable]:
        if kind not in self._informers:
            with self._lock:
                if kind not in self._informers:
                    api_version, convert = _BUILT_IN[kind]
                    path = api_path(api_version, self._namespace, f"{kind.lower()}s")
                    self._informers[kind] = Informer[Controller | Unreadable](
                        self._client, path, _Workload, convert, stand_in=lambda found: found
                    ).start()
        return self._informers[kind]

    def _scalable(self, reference: Reference) -> Controller | None:
        if clock.timer() > self._forget_at:
            self._scales, self._discovered, self._forget_at = {}, {}, clock.timer() + _SCALE_FRESH_SECONDS
        scales = self._scales
        if reference not in scales:
            try:
                scales[reference] = self._read_scale(reference)
            except ValueError as error:
                raise _unreadable(reference, str(error)) from None
        return scales[reference]

    def _read_scale(self, reference: Reference) -> Controller | None:
        if not reference.api_version:
            return None
        if not (served := self._discovered.get(reference.api_version)):
            served = self._read(api_path(reference.api_version), _Discovery) or _Discovery()
            self._discovered[reference.api_version] = served
        names = {resource.name for resource in served.resources}
        for resource in served.resources:
            if resource.kind == reference.kind and f"{resource.name}/scale" in names:
                path = api_path(reference.api_version, reference.namespace, resource.name, reference.name, "scale")
                wire = self._read(path, _Workload)
                return _scale(wire) if wire else None
        return None

    def _read(self, path: str, wire: type[_Wire]) -> _Wire | None:
        try:
            return msgspec.json.decode(self._client.get(quote(path)), type=wire)
        except ApiError as error:
            if error.status not in (400, 404):
                raise
            return None


def _held(informer: Informer[Controller | Unreadable], reference: Reference) -> Controller | None:
    found = informer.get(f"{reference.namespace}/{reference.name}")
    if isinstance(found, Unreadable):
        raise _unreadable(reference, found.reason)
    return found


def _unreadable(reference: Reference, reason: str) -> ApiError:
    return ApiError(0, f"{reference.kind} {reference.name} cannot be read: {reason}")
