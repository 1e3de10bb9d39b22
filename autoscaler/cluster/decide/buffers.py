"""For how many pods a capacity buffer keeps room."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...runtime.objects import Requirement
from ..model.capacity import BufferSpec, Pattern, ResourceQuota, Scope
from ..model.nodes import amounts
from ..model.stand_ins import MOST_STAND_INS


def size(spec: BufferSpec, pattern: Pattern, workload_size: int | None) -> int:
    """The larger of the replicas and the percentage, within the limits. Raises ValueError if it has none of those."""
    asked = [] if spec.replicas is None else [spec.replicas]
    if spec.percentage is not None and workload_size is not None:
        asked.append(-(-spec.percentage * workload_size // 100))
    caps = [max(asked)] if asked else []
    if spec.limits is not None:
        requests = pattern.shape.needs.requests
        limits = amounts({name: str(limit) for name, limit in spec.limits.items() if name in requests})
        if not limits:
            raise ValueError("its pods request none of the resources in its limits")
        caps += [limit // requests[name] for name, limit in limits.items()]
    if not caps:
        raise ValueError("it has no replicas, no limits and no percentage of a workload")
    return max(0, min(*caps, MOST_STAND_INS))


class QuotaShares:
    """What ResourceQuotas have left of their requests. The buffers that come first use it up."""

    def __init__(self, quotas: Iterable[ResourceQuota]) -> None:
        self._left = [(quota, _left(quota)) for quota in quotas]

    def take(self, pattern: Pattern, wanted: int) -> tuple[int, list[str]]:
        """How many such pods are allowed, and the names of the quotas that allow fewer than were wanted."""
        requests = pattern.shape.needs.requests
        binding = [(quota, left) for quota, left in self._left if _covers(quota, pattern)]
        room = {
            quota.metadata.name: min(
                (max(0, left[name] // requests[name]) for name in left.keys() & requests), default=wanted
            )
            for quota, left in binding
        }
        allowed = min([wanted, *room.values()])
        for _, left in binding:
            for name in left.keys() & requests:
                left[name] -= allowed * requests[name]
        return allowed, sorted(name for name, most in room.items() if most < wanted)


def _left(quota: ResourceQuota) -> dict[str, int]:
    """A quota may limit a resource both as `cpu` and as `requests.cpu`."""
    left: dict[str, int] = {}
    for key, hard in quota.status.hard.items():
        name = key.removeprefix("requests.")
        free = amounts({name: hard})[name] - amounts({name: quota.status.used.get(key, "0")})[name]
        left[name] = min(free, left.get(name, free))
    return left


def _covers(quota: ResourceQuota, pattern: Pattern) -> bool:
    if quota.metadata.namespace != pattern.shape.namespace:
        return False
    scopes = [*(Scope(scope_name=name) for name in quota.spec.scopes), *quota.spec.scope_selector.match_expressions]
    return all(_is_in(scope, pattern) for scope in scopes)


def _is_in(scope: Scope, pattern: Pattern) -> bool:
    spec, name = pattern.spec, scope.scope_name
    match name:
        case "PriorityClass":
            labels: dict[str, str] = {name: spec["priorityClassName"]} if spec.get("priorityClassName") else {}
            return Requirement(name, scope.operator, scope.values).matches(labels)
        case "Terminating" | "NotTerminating":
            return ("activeDeadlineSeconds" in spec) == (name == "Terminating")
        case "BestEffort" | "NotBestEffort":
            return bool(pattern.shape.needs.cpu or pattern.shape.needs.memory) == (name == "NotBestEffort")
        case "CrossNamespacePodAffinity":
            return any(term.get("namespaces") or "namespaceSelector" in term for term in _pod_terms(spec))
    return False


def _pod_terms(spec: Mapping[str, Any]) -> Iterable[Mapping[str, Any]]:
    for kind in ("podAffinity", "podAntiAffinity"):
        rules = spec.get("affinity", {}).get(kind, {})
        yield from rules.get("requiredDuringSchedulingIgnoredDuringExecution", ())
        yield from (
            each["podAffinityTerm"] for each in rules.get("preferredDuringSchedulingIgnoredDuringExecution", ())
        )
