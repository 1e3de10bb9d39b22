"""Keeps the timestamps of a replay's objects true, as far as a subject could tell.

Each rewrite of an object reaches every watcher, so ageing all of them at each move would be most of a replay's time.
"""

import time
from datetime import datetime

from ..backends.plane import ControlPlane
from ..kube.objects import Object, has_taint, is_ready, is_terminating, name_of, namespace_of
from ..scenario import DELETION_TAINT
from .ledger import Ledger
from .requests import is_daemon

_SETTLED_AGE = 3600  # Seconds. No autoscaler tells an older node from one of this age.
_LEAST_LAG = 60
_LONG_LIVED_POD = 12 * 3600  # From this age, the VPA's updater also evicts a pod that is within its bounds.


class Ageing:
    """Objects whose age is being timed follow every move. Ready nodes catch up now and then."""

    def __init__(self, plane: ControlPlane, ledger: Ledger, *, delays_pods: bool) -> None:
        self._plane, self._ledger, self._delays_pods = plane, ledger, delays_pods
        self._old = set(ledger.nodes)

    def is_timed(self, item: Object) -> bool:
        if item["kind"] == "Node":
            return not is_ready(item) or has_taint(item, DELETION_TAINT)
        if item["kind"] != "Pod":
            return item["kind"] in ("Job", "ProvisioningRequest")
        is_of_system = namespace_of(item) == "kube-system" and not is_daemon(item)
        return is_terminating(item) or is_of_system or (self._delays_pods and "nodeName" not in item["spec"])

    def catch_up(self, *, exactly: bool = False) -> None:
        """Ages each young node that is twice as old as it says, or each one that is behind at all."""
        for name in self._ledger.present.keys() - self._old:
            if (node := self._plane.mirror.get("Node", name)) and not self.is_timed(node):
                true, stated = self._ledger.now - self._ledger.nodes[name].registered, _age_of(node)
                if true - stated >= (1 if exactly else max(stated, _LEAST_LAG)):
                    self._plane.etcd_writer.age(node, round(true - stated))
                    if true >= _SETTLED_AGE:
                        self._old.add(name_of(node))

    def catch_up_pods(self, pods: list[Object]) -> None:
        for pod in pods:
            true, stated = self._ledger.now - self._ledger.pods[pod["metadata"]["uid"]].created, _age_of(pod)
            if stated < _LONG_LIVED_POD <= true:
                self._plane.etcd_writer.age(pod, round(true - stated) + 1)


def _age_of(item: Object) -> float:
    return time.time() - datetime.fromisoformat(item["metadata"]["creationTimestamp"]).timestamp()
