"""Which of the subjects' flags a report may set. Any other could name a path, an address or a provider."""

import re
from collections.abc import Iterable

from ..model.component import AUTOSCALER, RECOMMENDER, UPDATER, Component

SWITCH = r"(?i:true|false|t|f|1|0)"
_NUMBER = r"-?\d*\.?\d+(e[-+]?\d+)?"
_DURATION = r"0|(\d*\.?\d+(ns|us|µs|ms|s|m|h))+"
_WORDS = r"[a-zA-Z0-9][\w./:,-]*"
_RANGES = r"([\w.-]+:)?-?\d+:\d+(,-?\d+:\d+)*"
_EXPANDER = "(random|most-pods|least-waste|least-nodes|price|priority)"

_AUTOSCALER_TIMERS = """
    new-pod-scale-up-delay node-delete-delay-after-taint node-deletion-batcher-interval scale-down-delay-after-add
    scale-down-delay-after-delete scale-down-unneeded-time scale-down-unready-time
    unremovable-node-recheck-timeout
"""
_FOR_OWN_OBJECTS = {
    SWITCH: """
        capacity-buffer-controller-enabled capacity-buffer-pod-injection-enabled capacity-quotas-enabled
        enable-csi-node-aware-scheduling enable-dynamic-resource-allocation enable-provisioning-requests
    """,
    r"application/(json|vnd\.kubernetes\.protobuf)": "kube-api-content-type",
}
"""Only a scenario has these, because no report brings the objects that they are for."""
_TABLE: dict[Component, dict[str, str]] = {
    AUTOSCALER: {
        SWITCH: """
            balance-similar-node-groups cordon-node-before-terminating daemonset-eviction-for-empty-nodes
            daemonset-eviction-for-occupied-nodes enable-proactive-scaleup enforce-node-group-min-size
            fastpath-binpacking-enabled
            force-delete-failed-nodes force-delete-unregistered-nodes force-ds ignore-daemonsets-utilization
            ignore-mirror-pods-utilization parallel-drain parallel-scale-up salvo-scale-up scale-down-delay-type-local
            scale-down-enabled scale-down-unready-enabled scale-from-unschedulable scale-up-from-zero
            skip-nodes-with-custom-controller-pods skip-nodes-with-local-storage skip-nodes-with-system-pods
        """,
        _NUMBER: """
            expendable-pods-priority-cutoff max-allocatable-difference-ratio max-bulk-soft-taint-count
            max-drain-parallelism max-empty-bulk-delete max-free-difference-ratio max-graceful-termination-sec
            max-nodes-per-scaleup max-nodes-total max-scale-down-parallelism max-total-unready-percentage
            memory-difference-ratio min-replica-count ok-total-unready-count pod-injection-limit
            scale-down-candidates-pool-min-count scale-down-candidates-pool-ratio scale-down-gpu-utilization-threshold
            scale-down-non-empty-candidates-count scale-down-utilization-threshold
        """,
        _DURATION: _AUTOSCALER_TIMERS
        + """
            blocking-system-pod-distruption-timeout initial-node-group-backoff-duration max-binpacking-time
            max-node-group-backoff-duration max-node-provision-time max-node-startup-time
            max-nodegroup-binpacking-duration max-pod-eviction-time node-group-backoff-reset-timeout
            node-deletion-candidate-ttl node-deletion-delay-timeout node-info-cache-expire-time
            scale-down-delay-after-failure scale-down-simulation-timeout
        """,
        _WORDS: """
            allowed-scheduler-names balancing-ignore-label balancing-label bypassed-scheduler-names ignore-taint
            startup-taint startup-taint-prefix status-taint
        """,
        _RANGES: "cores-total drain-priority-config gpu-total memory-total",
        f"{_EXPANDER}(,{_EXPANDER})*": "expander",
    },
    RECOMMENDER: {
        SWITCH: "cpu-integer-post-processor-enabled",
        _NUMBER: """
            memory-aggregation-interval-count oom-bump-up-ratio oom-min-bump-up-bytes
            pod-recommendation-min-cpu-millicores pod-recommendation-min-memory-mb
            recommendation-lower-bound-cpu-percentile recommendation-lower-bound-memory-percentile
            recommendation-margin-fraction recommendation-upper-bound-cpu-percentile
            recommendation-upper-bound-memory-percentile round-cpu-millicores round-memory-bytes
            target-cpu-percentile target-memory-percentile
        """,
        _DURATION: """
            confidence-interval-cpu confidence-interval-memory cpu-histogram-decay-half-life
            memory-aggregation-interval memory-histogram-decay-half-life
        """,
        r"\d*\.?\d+[a-zA-Z]{0,2}": """
            container-recommendation-max-allowed-cpu container-recommendation-max-allowed-memory
        """,
    },
    UPDATER: {_NUMBER: "eviction-tolerance min-replicas pod-update-threshold"},
}
_KNOWN = {
    name: (component, pattern)
    for component, by_pattern in _TABLE.items()
    for pattern, names in by_pattern.items()
    for name in names.split()
}
NAMES = tuple(_KNOWN)
"""Those that are taken from a report."""
_KNOWN |= {name: (AUTOSCALER, pattern) for pattern, names in _FOR_OWN_OBJECTS.items() for name in names.split()}
# As upstream logs them. --expander and --cordon-node-before-terminating are left out: their defaults have changed, so
# a logged value matters even if nobody gave it.
_DEFAULTS = {
    "false": """
        balance-similar-node-groups cpu-integer-post-processor-enabled daemonset-eviction-for-empty-nodes
        enable-proactive-scaleup enforce-node-group-min-size fastpath-binpacking-enabled force-delete-failed-nodes
        force-delete-unregistered-nodes force-ds ignore-daemonsets-utilization ignore-mirror-pods-utilization
        parallel-drain parallel-scale-up salvo-scale-up scale-down-delay-type-local scale-from-unschedulable
    """,
    "true": """
        daemonset-eviction-for-occupied-nodes parallel-drain scale-down-enabled scale-down-unready-enabled
        scale-up-from-zero skip-nodes-with-custom-controller-pods skip-nodes-with-local-storage
        skip-nodes-with-system-pods
    """,
    "0": """
        container-recommendation-max-allowed-cpu container-recommendation-max-allowed-memory max-nodes-total
        min-replica-count
    """,
    "5000": "pod-injection-limit",
    "0s": """
        new-pod-scale-up-delay node-deletion-batcher-interval node-deletion-candidate-ttl scale-down-delay-after-delete
    """,
    "5s": "node-delete-delay-after-taint",
    "10s": "max-nodegroup-binpacking-duration",
    "30s": "scale-down-simulation-timeout",
    "2m0s": "max-pod-eviction-time node-deletion-delay-timeout",
    "3m0s": "scale-down-delay-after-failure",
    "5m0s": """
        initial-node-group-backoff-duration max-binpacking-time scale-down-simulation-timeout
        unremovable-node-recheck-timeout
    """,
    "10m0s": "scale-down-delay-after-add scale-down-unneeded-time",
    "15m0s": "max-node-provision-time max-node-startup-time",
    "20m0s": "scale-down-unready-time",
    "30m0s": "max-node-group-backoff-duration",
    "1h0m0s": "blocking-system-pod-distruption-timeout",
    "3h0m0s": "node-group-backoff-reset-timeout",
    "24h0m0s": """
        confidence-interval-cpu confidence-interval-memory cpu-histogram-decay-half-life memory-aggregation-interval
        memory-histogram-decay-half-life
    """,
    "87600h0m0s": "node-info-cache-expire-time",
    "-10": "expendable-pods-priority-cutoff",
    "0.015": "memory-difference-ratio",
    "0.05": "max-allocatable-difference-ratio max-free-difference-ratio",
    "0.1": "pod-update-threshold scale-down-candidates-pool-ratio",
    "0.15": "recommendation-margin-fraction",
    "0.5": """
        eviction-tolerance recommendation-lower-bound-cpu-percentile recommendation-lower-bound-memory-percentile
        scale-down-gpu-utilization-threshold scale-down-utilization-threshold
    """,
    "0.9": "target-cpu-percentile target-memory-percentile",
    "0.95": "recommendation-upper-bound-cpu-percentile recommendation-upper-bound-memory-percentile",
    "1": "max-drain-parallelism round-cpu-millicores round-memory-bytes",
    "1.2": "oom-bump-up-ratio",
    "2": "min-replicas",
    "3": "ok-total-unready-count",
    "8": "memory-aggregation-interval-count",
    "10": "max-bulk-soft-taint-count max-empty-bulk-delete max-scale-down-parallelism",
    "25": "pod-recommendation-min-cpu-millicores",
    "30": "scale-down-non-empty-candidates-count",
    "45": "max-total-unready-percentage",
    "50": "scale-down-candidates-pool-min-count",
    "250": "pod-recommendation-min-memory-mb",
    "600": "max-graceful-termination-sec",
    "1000": "max-nodes-per-scaleup",
    "1.048576e+08": "oom-min-bump-up-bytes",
    "0:320000": "cores-total",
    "0:6400000": "memory-total",
}
_EXAMPLES = {SWITCH: "true or false", _NUMBER: "a number", _DURATION: "a duration such as 10m", _RANGES: "min:max"}

TIMERS = tuple(_AUTOSCALER_TIMERS.split())
"""Waits that only put off what happens anyway."""


def is_allowed(name: str) -> bool:
    return name in NAMES


def is_default(name: str, logged_value: str) -> bool:
    return name in _DEFAULTS.get(logged_value, "").split()


def is_switch(name: str) -> bool:
    return name in _KNOWN and _KNOWN[name][1] == SWITCH


def is_repeatable(name: str) -> bool:
    return _KNOWN[name][1] == _WORDS or name == "gpu-total"


def split(flag: str) -> tuple[str, str]:
    name, equals, value = flag.removeprefix("--").partition("=")
    return name, value if equals else "true"


def check(flag: str) -> None:
    name, value = split(flag)
    if not (flag.startswith("--") and name in _KNOWN):
        raise ValueError(f"{flag.partition('=')[0][:80]!r} is not a flag that a scenario may set")
    pattern = _KNOWN[name][1]
    if len(value) > 400 or not re.fullmatch(pattern, value) or ("=" not in flag and pattern != SWITCH):
        raise ValueError(f"--{name}: {value[:80]!r} is not {_EXAMPLES.get(pattern, 'a value that this flag takes')}")


def component_of(flag: str) -> Component:
    return _KNOWN[split(flag)[0]][0]


def of(component: Component, flags: Iterable[str]) -> list[str]:
    return [flag for flag in flags if component_of(flag) == component]


def value_of(name: str, flags: Iterable[str], default: str = "") -> str:
    return dict(map(split, flags)).get(name, default)


def is_on(name: str, flags: Iterable[str], *, default: bool = False) -> bool:
    return value_of(name, flags, str(default)).lower() in ("true", "t", "1")


def is_valid(flag: str) -> bool:
    try:
        check(flag)
    except ValueError:
        return False
    return True


def holds_numbers(flag: str) -> bool:
    return _KNOWN[split(flag)[0]][1] != _WORDS
