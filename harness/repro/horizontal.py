"""Works out what a HorizontalPodAutoscaler makes of usage, by the rules that Kubernetes documents.

The real controller cannot play a day in minutes, because the control plane's clock does not move.
"""

import math
from collections import deque
from decimal import Decimal

import msgspec

from ..kube.objects import Object
from ..model.units import amount
from .format import Workload
from .requests import RESOURCES, requested
from .timed import Behavior, Hpa, Load, Policy

_SYNC_PERIOD = 15
_LONGEST_MEMORY = 3600
_UP_POLICIES = [Policy(type="Percent", value=100, period_seconds=15), Policy(type="Pods", value=4, period_seconds=15)]
_DOWN_POLICIES = [Policy(type="Percent", value=100, period_seconds=15)]
_DOWN_WINDOW = 300
_DEFAULT_TARGET = "80"


def hpa_of(spec: Object, bounds: tuple[int, int]) -> Hpa:
    """`spec` is that of an HPA in any API version, or of one of KEDA's objects.

    Most replays need only its bounds, so what cannot be read is refused later, if there is usage to go by.
    """
    limits = {"minReplicas": max(min(bounds), 0), "maxReplicas": max(bounds[1], 0)}
    try:
        return msgspec.convert((spec.get("behavior") or {}) | limits | {"targets": _targets(spec)}, Hpa, strict=False)
    except (AttributeError, LookupError, TypeError, ValueError):
        return msgspec.convert(limits, Hpa)


def _targets(spec: Object) -> dict[str, str]:
    if "triggers" in spec:
        return {}
    targets = {}
    for resource in (metric["resource"] for metric in spec.get("metrics") or ()):
        target = resource.get("target") or {}
        share = target.get("averageUtilization") or resource.get("targetAverageUtilization")
        targets[resource["name"]] = (
            f"{share}%" if share else str(target.get("averageValue") or resource["targetAverageValue"])
        )
    return targets or {"cpu": f"{spec.get('targetCPUUtilizationPercentage') or _DEFAULT_TARGET}%"}


def replicas_for(workload: Workload, hpa: Hpa, load: Load) -> dict[int, int]:
    """Each change of the replicas, by its second. Raises ValueError if the usage does not decide them."""
    if not hpa.targets:
        raise ValueError("its HPA has more than targets for its pods' CPU and memory. Give its replicas")
    if lacking := hpa.targets.keys() - load.usage.keys():
        raise ValueError(f"its HPA goes by {min(lacking)}, which the load does not have")
    per_pod = {resource: _per_pod(workload, resource, target) for resource, target in hpa.targets.items()}
    coming = {resource: deque(load.usage[resource].items()) for resource in per_pod}
    needs = {resource: rows[0][1] / per_pod[resource] for resource, rows in coming.items()}
    # Without a dump, the replay starts with as many pods as the first usage asks for.
    start = workload.replicas if workload.nodes else math.ceil(max(needs.values()))
    scaler = _Scaler(hpa, min(max(start, hpa.min_replicas, 1), hpa.max_replicas))
    changes = {0: scaler.replicas}
    for now in range(_SYNC_PERIOD, load.end + 1, _SYNC_PERIOD):
        for resource, rows in coming.items():
            while rows and rows[0][0] <= now:
                needs[resource] = rows.popleft()[1] / per_pod[resource]
        if scaler.replicas != scaler.sync(now, list(needs.values())):
            changes[now] = scaler.replicas
    return changes


def _per_pod(workload: Workload, resource: str, target: str) -> Decimal:
    if not target.endswith("%"):
        return amount(target) / RESOURCES[resource]
    spec = workload.template["spec"]
    lasting = [*spec["containers"], *(each for each in spec.get("initContainers", ()) if each.get("restartPolicy"))]
    requests = [requested([{"containers": [each]}], resource) for each in lasting]
    if not (whole := requested([spec | {"containers": [], "initContainers": []}], resource)) and not all(requests):
        raise ValueError(f"its HPA goes by a share of the {resource} requests, and a container has none")
    return (whole or sum(requests)) * amount(target[:-1]) / 100 / RESOURCES[resource]


class _Scaler:
    """One HPA, with what it remembers."""

    def __init__(self, hpa: Hpa, replicas: int) -> None:
        self.replicas = replicas
        self._hpa, self._up, self._down = hpa, hpa.scale_up or Behavior(), hpa.scale_down or Behavior()
        self._tolerated = 1 - amount(self._down.tolerance), 1 + amount(self._up.tolerance)
        self._wishes = deque([(0, replicas)], _LONGEST_MEMORY // _SYNC_PERIOD + 1)
        self._changes = deque[tuple[int, int]](maxlen=_LONGEST_MEMORY // _SYNC_PERIOD)

    def sync(self, now: int, needs: list[Decimal]) -> int:
        """`needs` has, for each metric, how many pods would meet its target exactly."""
        current, (low, high) = self.replicas, self._tolerated
        wish = max(current if low * current <= need <= high * current else math.ceil(need) for need in needs)
        self._wishes.append((now, wish))
        if wish > current:
            stable = min(self._recent(now, self._up.stabilization_window_seconds or 0))
            wish = max(min(stable, self._limit(now, +1)), current)
        elif wish < current:
            window = self._down.stabilization_window_seconds
            wish = min(
                max(*self._recent(now, _DOWN_WINDOW if window is None else window), self._limit(now, -1)), current
            )
        self.replicas = min(max(wish, self._hpa.min_replicas, 1), self._hpa.max_replicas)
        if self.replicas != current:
            self._changes.append((now, self.replicas - current))
        return self.replicas

    def _recent(self, now: int, window: int) -> list[int]:
        return [wish for second, wish in self._wishes if second > now - window or second == now]

    def _limit(self, now: int, sign: int) -> int:
        """The farthest that the policies let it go now, in this direction."""
        if sign > 0 and not (self._hpa.scale_up or self._hpa.scale_down):
            return max(2 * self.replicas, 4)  # An HPA without `behavior` has this older rule.
        rules, usual = (self._up, _UP_POLICIES) if sign > 0 else (self._down, _DOWN_POLICIES)
        if rules.select_policy == "Disabled":
            return self.replicas
        limits = []
        for policy in rules.policies or usual:
            start = self.replicas - sum(by for second, by in self._changes if second > now - policy.period_seconds)
            step = policy.value if policy.type == "Pods" else math.ceil(Decimal(start * policy.value) / 100)
            limits.append(start + sign * step)
        return max(limits) if (sign > 0) == (rules.select_policy == "Max") else min(limits)
