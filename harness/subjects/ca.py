"""How a Cluster Autoscaler is made quick. None of this changes what it decides."""

TUNING = (
    "--leader-elect=false",
    "--scan-interval=5ms",
    "--kube-client-qps=1000",
    "--kube-client-burst=1000",
    "--node-delete-delay-after-taint=0s",
    "--unremovable-node-recheck-timeout=0s",
)

# Releases without the QPS flags make 5 requests a second, and writing the status would spend 2 in every loop.
TUNING_WITHOUT_QPS = (*TUNING, "--write-status-configmap=false")

# With Cluster API a subject is held at its status report, so it has to make one in every loop, as upstream's always do.
TUNING_FOR_REPORTS = (*TUNING, "--status-heartbeat=0s")
