"""The informers, and the snapshots taken from them."""

import threading
from collections.abc import Callable
from typing import Any

from ...runtime.client import Client
from ...runtime.informer import Informer
from ...runtime.kubeconfig import read_config
from ...runtime.objects import LabelSelector, Object, Unreadable
from ..model import wire
from ..model.nodes import read_node, unreadable_node
from ..model.pods import Controller, DaemonSet, Pod, Verdict, read_daemon_set, read_pod, unreadable_pod
from ..model.scheduler_profile import Configuration, Profile
from ..model.snapshot import Snapshot
from ..options import Options
from .derived import Derived
from .devices import DeviceWatch
from .storage import StorageWatch

PRIORITY_CONFIG_MAP = "cluster-autoscaler-priority-expander"
WORKLOADS = {
    "ReplicaSet": "/apis/apps/v1/replicasets",
    "StatefulSet": "/apis/apps/v1/statefulsets",
    "Job": "/apis/batch/v1/jobs",
    "ReplicationController": "/api/v1/replicationcontrollers",
}


def _closed_budget(found: Unreadable) -> wire.DisruptionBudget:
    """It might cover any pod of its namespace, and might allow no eviction."""
    return wire.DisruptionBudget(metadata=found.metadata, spec=wire.BudgetSpec(selector=LabelSelector()))


def _replicas_reader(kind: str) -> Callable[[wire.Workload], tuple[Controller, int | None]]:
    return lambda each: (Controller(kind, each.metadata.namespace, each.metadata.name), each.wanted_pods)


def _scheduler_profile(path: str) -> Profile:
    return next(iter(read_config(path, Configuration).profiles if path else ()), Profile())


class ClusterWatch:
    """`on_unschedulable` is called, from another thread, when the scheduler gives up on a pod."""

    def __init__(self, client: Client, options: Options, on_unschedulable: Callable[[], None]) -> None:
        def pod_changed(old: Pod | None, new: Pod | None) -> None:
            if new and new.verdict is Verdict.UNSCHEDULABLE and not (old and old.verdict is Verdict.UNSCHEDULABLE):
                on_unschedulable()

        self._profile = profile = _scheduler_profile(options.scheduler_config_file)

        def read_set(daemon_set: wire.DaemonSet) -> DaemonSet:
            profile.apply(daemon_set.spec.template)
            return read_daemon_set(daemon_set)

        # Each has its own rate budget: the default burst is smaller than the number of first lists.
        fresh = client.sibling
        unfinished = {"fieldSelector": "status.phase!=Succeeded,status.phase!=Failed"}
        self.pods = Informer(
            fresh(),
            "/api/v1/pods",
            wire.Pod,
            lambda pod: read_pod(profile.apply(pod)),
            stand_in=unreadable_pod,
            query=unfinished,
            on_change=pod_changed,
        )
        self.nodes = Informer(fresh(), "/api/v1/nodes", wire.Node, read_node, stand_in=unreadable_node)
        self._budgets = Informer(
            fresh(), "/apis/policy/v1/poddisruptionbudgets", wire.DisruptionBudget, stand_in=_closed_budget
        )
        # A pod whose controller is missing keeps its node.
        self._daemon_sets = Informer(fresh(), "/apis/apps/v1/daemonsets", wire.DaemonSet, read_set, stand_in=None)
        self._workloads = [
            Informer(fresh(), path, wire.Workload, _replicas_reader(kind), stand_in=None)
            for kind, path in WORKLOADS.items()
        ]
        namespaces = Informer(
            fresh(), "/api/v1/namespaces", Object, stand_in=lambda found: Object(metadata=found.metadata)
        )
        self._storage, self._devices = StorageWatch(client), DeviceWatch(client)
        self._config_maps = Informer(
            fresh(),
            f"/api/v1/namespaces/{options.namespace}/configmaps",
            wire.ConfigMap,
            stand_in=lambda found: wire.ConfigMap(metadata=found.metadata),
            query={"fieldSelector": f"metadata.name={PRIORITY_CONFIG_MAP}"},
        )

        self._informers: list[Informer[Any]] = [self.pods, self.nodes, self._daemon_sets, self._budgets]
        self._informers += [*self._workloads, namespaces, *self._storage.informers, *self._devices.informers]
        if "priority" in options.expander:
            self._informers.append(self._config_maps)
        self._replicas = Derived(self._count_replicas, self._daemon_sets, *self._workloads)
        self._namespaces = Derived(lambda: {n.metadata.name: n.metadata.labels for n in namespaces.items()}, namespaces)

    def start(self) -> None:
        for informer in self._informers:
            informer.start()

    def follow(self, informer: Informer[Any]) -> None:
        """Starts one more informer, which from now on has to be synced and in touch like the others."""
        self._informers.append(informer.start())

    def wait_until_synced(self, stop: threading.Event) -> bool:
        """Returns False if `stop` was set first."""
        for informer in self._informers:
            while not informer.synced.wait(0.1):
                if stop.is_set():
                    return False
        return True

    def unsynced(self) -> list[str]:
        return [informer.path for informer in self._informers if not informer.synced.is_set()]

    def out_of_touch(self) -> list[str]:
        """The resources whose copies may be stale."""
        return [informer.path for informer in self._informers if not informer.connected]

    def snapshot(self) -> Snapshot:
        return Snapshot(
            nodes=self._devices.with_pools(self._storage.with_limits(self.nodes.items())),
            pods=self.pods.items(),
            daemon_sets=self._daemon_sets.items(),
            replicas=self._replicas(),
            budgets=self._budgets.items(),
            namespaces=self._namespaces(),
            storage=self._storage.snapshot(),
            devices=self._devices.snapshot(),
            heeds_taints=not self._profile.lacks("TaintToleration"),
        )

    def priority_config_map(self) -> wire.ConfigMap | None:
        return next(iter(self._config_maps.items()), None)

    def _count_replicas(self) -> dict[Controller, int | None]:
        replicas = dict(entry for informer in self._workloads for entry in informer.items())
        return replicas | {pod.controller: None for pod, _ in self._daemon_sets.items() if pod.controller}
