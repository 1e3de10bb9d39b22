"""How every back end's control plane departs from a stock one."""

import os

from ..model.settings import Settings

ETCD_FLAGS: dict[str, object] = {
    "unsafe-no-fsync": "true",
    # A lone member still waits out an election before it serves.
    "heartbeat-interval": 10,
    "election-timeout": 50,
    # A watch that names no version waits 3 s at most for the API server's cache to learn etcd's newest revision.
    # The API server cannot ask etcd 3.4.16 for that, so etcd has to tell it by itself.
    "experimental-watch-progress-notify-interval": "1s",
}

API_SERVER_FLAGS: dict[str, object] = {
    "storage-media-type": "application/json",  # The harness reads and edits objects in etcd.
    "enable-priority-and-fairness": "false",
    "audit-log-maxsize": 1_000_000,  # In MiB. Rotation would move the log under its reader.
}

_UNHURRIED_CLIENT = {"leader-elect": "false", "kube-api-qps": 5000, "kube-api-burst": 5000}

SCHEDULER_FLAGS: dict[str, object] = {**_UNHURRIED_CLIENT}

_CONTROLLER_MANAGER_FLAGS: dict[str, object] = {
    **_UNHURRIED_CLIENT,
    # Fake nodes send no heartbeats. Taints still follow their conditions, because that part is event-driven.
    "node-monitor-period": "720h",
    "node-monitor-grace-period": "7200h",
    # These two matter only in a live cluster. Fake pods need no time to warm up.
    "horizontal-pod-autoscaler-sync-period": "2s",
    "horizontal-pod-autoscaler-cpu-initialization-period": "0s",
}

_CONTROLLERS = (
    *("cronjob", "daemonset", "deployment", "disruption", "job", "replicaset", "replicationcontroller", "statefulset"),
    *("garbagecollector", "namespace", "nodelifecycle", "pv-protection", "pvc-protection", "serviceaccount"),
)
# People expect these of a cluster. They act on timers of their own, so no case could wait for them.
_FOR_LIVE_CLUSTERS = (
    *("clusterrole-aggregation", "endpoint", "horizontalpodautoscaling", "persistentvolume-binder", "podgc"),
    *("resourcequota", "ttl-after-finished"),
)


def controller_flags(settings: Settings, *, has_dra: bool = True) -> dict[str, object]:
    controllers = [*_CONTROLLERS, *(_FOR_LIVE_CLUSTERS if settings.is_live else ())]
    controllers += ["resource-claim-controller"] if has_dra else []
    return _CONTROLLER_MANAGER_FLAGS | {"controllers": ",".join(controllers)}


def go_variables() -> dict[str, str]:
    """Rarer garbage collection trades spare memory for scarce CPU. Each pytest worker's cluster keeps to its cores."""
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    share = {"GOMAXPROCS": str(max((os.cpu_count() or 1) // workers, 1))} if workers > 1 else {}
    return {"GOGC": "300", **share}
