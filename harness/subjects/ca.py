"""How a Cluster Autoscaler is made quick."""

INTERVAL = "--scan-interval=5ms"
_TUNING = ("--leader-elect=false", "--kube-client-qps=1000", "--kube-client-burst=1000")
# Most cases are not about these two waits, and would otherwise have to move the clock past them.
_WITHOUT_WAITS = ("--node-delete-delay-after-taint=0s", "--unremovable-node-recheck-timeout=0s")


def tuning(*, default_timers: bool, default_interval: bool, is_throttled: bool) -> list[str]:
    """A release without the QPS flags `is_throttled` to 5 requests a second, and its status would take 2 a loop."""
    return [
        *_TUNING,
        *(() if default_interval else [INTERVAL]),
        *(() if default_timers else _WITHOUT_WAITS),
        *(["--write-status-configmap=false"] if is_throttled else ()),
    ]
