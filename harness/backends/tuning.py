"""How every back end's control plane departs from a stock one."""

ETCD_FLAGS: dict[str, object] = {
    "unsafe-no-fsync": "true",
    # A lone member still waits out an election before it serves.
    "heartbeat-interval": 10,
    "election-timeout": 50,
}

API_SERVER_FLAGS: dict[str, object] = {
    "storage-media-type": "application/json",  # The harness reads and edits objects in etcd.
    "enable-priority-and-fairness": "false",
    "audit-log-maxsize": 1_000_000,  # In MiB. Rotation would move the log under its reader.
}

_UNHURRIED_CLIENT = {"leader-elect": "false", "kube-api-qps": 5000, "kube-api-burst": 5000}

SCHEDULER_FLAGS: dict[str, object] = {**_UNHURRIED_CLIENT}

CONTROLLER_MANAGER_FLAGS: dict[str, object] = {
    **_UNHURRIED_CLIENT,
    # Fake nodes send no heartbeats. Taints still follow their conditions, because that part is event-driven.
    "node-monitor-period": "720h",
    "node-monitor-grace-period": "7200h",
}

CONTROLLERS = (
    "cronjob",
    "daemonset",
    "deployment",
    "disruption",
    "garbagecollector",
    "job",
    "namespace",
    "nodelifecycle",
    "replicaset",
    "replicationcontroller",
    "serviceaccount",
    "statefulset",
)
