"""Edits that the API forbids, made in etcd. Watchers see them as ordinary events."""

import functools
import uuid
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from ..model.units import earlier, timestamp
from .etcd import Etcd
from .mirror import Mirror
from .objects import Object, name_of, namespace_of

_STORAGE_FOLDERS = {
    "Node": "minions",
    **{kind: f"{kind.lower()}s" for kind in ("DaemonSet", "Namespace", "Pod", "ReplicaSet", "ServiceAccount")},
    **{kind: f"cluster.x-k8s.io/{kind.lower()}s" for kind in ("Machine", "MachineDeployment", "MachineSet")},
    "FakeMachineTemplate": "infrastructure.cluster.x-k8s.io/fakemachinetemplates",
}
_TIME_FIELDS = {
    *("creationTimestamp", "deletionTimestamp", "lastTransitionTime", "lastUpdateTime", "timeAdded", "renewTime"),
    *("startTime", "completionTime", "startedAt", "finishedAt", "lastScheduleTime", "lastSuccessfulTime"),
}
# The Cluster Autoscaler gives these taints the time as their value, in seconds since 1970.
_TIMED_TAINTS = ("ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler")
_NO_SCHEDULER = "scalecheck.invalid"


class EtcdWriter:
    """Writes behind the API server's back."""

    def __init__(self, etcd: Etcd, mirror: Mirror) -> None:
        self._etcd = etcd
        self._mirror = mirror

    def plant(self, items: Iterable[Object], *, age: float = 0) -> None:
        """Stores new objects in bulk, as if created `age` seconds ago. Nothing validates or admits them."""
        now = timestamp()
        stamped = (
            item | {"metadata": item["metadata"] | {"uid": str(uuid.uuid4()), "creationTimestamp": now}}
            for item in items
        )
        self.store(_aged(item, age) if age else item for item in stamped)

    def store(self, items: Iterable[Object]) -> None:
        """Writes whole objects in bulk, over any of the same name."""
        self._etcd.put({_new_key(item): msgspec.json.encode(item) for item in items})

    def age(self, item: Object, seconds: float) -> None:
        """Moves the object's whole history back in time. An object that has gone is left alone."""
        self._edit(item, lambda stored: _aged(stored, seconds))

    def resubmit(self, pod: Object) -> None:
        """Has the scheduler judge a pending pod again at once, and blanks its last verdict until then.

        The scheduler forgets a pod's backoff if the pod is another scheduler's for a moment.
        """
        for name in (_NO_SCHEDULER, pod["spec"]["schedulerName"]):
            self._edit(pod, functools.partial(_for_scheduler, name))

    def erase(self, items: Iterable[Object]) -> None:
        """Removes objects at once, past finalizers and grace periods."""
        self._etcd.delete(filter(None, map(self._mirror.key_of, items)))

    def _edit(self, item: Object, change: Callable[[Object], Object]) -> None:
        key = self._mirror.key_of(item)
        while key and (record := self._etcd.get(key)):
            if self._etcd.replace(record, msgspec.json.encode(change(msgspec.json.decode(record.value)))):
                return


def _for_scheduler(name: str, pod: Object) -> Object:
    conditions = [
        each | {"message": ""} if each.get("reason") == "Unschedulable" else each
        for each in pod["status"].get("conditions", ())
    ]
    return pod | {"spec": pod["spec"] | {"schedulerName": name}, "status": pod["status"] | {"conditions": conditions}}


def _new_key(item: Object) -> bytes:
    parts = "/registry", _STORAGE_FOLDERS[item["kind"]], namespace_of(item), name_of(item)
    return "/".join(filter(None, parts)).encode()


def _aged(value: Any, seconds: float) -> Any:
    if isinstance(value, list):
        return [_aged(element, seconds) for element in value]
    if not isinstance(value, dict):
        return value
    if value.get("key") in _TIMED_TAINTS and str(value.get("value")).isdecimal():
        value = value | {"value": str(int(value["value"]) - round(seconds))}
    return {
        key: earlier(inner, seconds) if key in _TIME_FIELDS and isinstance(inner, str) else _aged(inner, seconds)
        for key, inner in value.items()
    }
