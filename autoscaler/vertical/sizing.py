"""Fits a VPA's recommendation to one pod, and derives the limits that go with it.

The order is: the pod LimitRange, the container LimitRange, the VPA's own bounds, and last the limits that
`RequestsOnly` leaves in place. A later step overrides an earlier one.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import msgspec

from ..runtime.objects import Object, Struct, Unreadable
from ..runtime.quantity import milli
from .amounts import RESOURCES, Amounts, Quantities, clamped, divided_up, parse_amounts
from .pods import Size
from .vpa import Policy, Recommendation, Vpa


class LimitRangeItem(Struct):
    type: str
    min: Quantities = msgspec.field(default_factory=dict)
    max: Quantities = msgspec.field(default_factory=dict)
    default: Quantities = msgspec.field(default_factory=dict)
    max_limit_request_ratio: Quantities = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        # An amount that makes no sense must fail here, where it costs only this namespace.
        for quantities in (self.min, self.max, self.default, self.max_limit_request_ratio):
            parse_amounts(quantities)


class LimitRangeSpec(Struct):
    limits: tuple[LimitRangeItem, ...] | None = None


class LimitRange(Object):
    spec: LimitRangeSpec = msgspec.field(default_factory=LimitRangeSpec)


@dataclass
class Bounds:
    minimum: Amounts = field(default_factory=dict)
    maximum: Amounts = field(default_factory=dict)
    default: Amounts = field(default_factory=dict)
    ratio: dict[str, int] = field(default_factory=dict)
    """The most that a limit may be, in thousandths of its request."""

    def tighten(self, item: LimitRangeItem) -> None:
        for name, amount in parse_amounts(item.min).items():
            self.minimum[name] = max(amount, self.minimum.get(name, amount))
        for name, amount in parse_amounts(item.max).items():
            self.maximum[name] = min(amount, self.maximum.get(name, amount))
        for name in RESOURCES:
            if ratio := milli(item.max_limit_request_ratio.get(name, 0)):
                self.ratio[name] = min(ratio, self.ratio.get(name, ratio))
        self.default = parse_amounts(item.default) or self.default


@dataclass
class Allowance:
    """What all the LimitRanges of one namespace allow together."""

    container: Bounds = field(default_factory=Bounds)
    pod: Bounds = field(default_factory=Bounds)
    unreadable: str = ""
    """Why one of them could not be read, if so. No size is then known to be allowed."""


def allowances(limit_ranges: Iterable[LimitRange | Unreadable]) -> defaultdict[str, Allowance]:
    by_namespace: defaultdict[str, Allowance] = defaultdict(Allowance)
    for limit_range in limit_ranges:
        allowance = by_namespace[limit_range.metadata.namespace]
        if isinstance(limit_range, Unreadable):
            allowance.unreadable = f"LimitRange {limit_range.metadata.key}: {limit_range.reason}"
            continue
        for item in limit_range.spec.limits or ():
            if bounds := {"Container": allowance.container, "Pod": allowance.pod}.get(item.type):
                bounds.tighten(item)
    return by_namespace


def fit(vpa: Vpa, sizes: Mapping[str, Size], allowance: Allowance) -> dict[str, Recommendation]:
    """The recommendation for each of the pod's containers that has one, within every bound that applies.

    Raises `ValueError` if the VPA or a LimitRange cannot be read.
    """
    if allowance.unreadable:
        raise ValueError(allowance.unreadable)
    fitted = {name: found for name, found in vpa.recommendations.items() if name in sizes}
    if fitted and (allowance.pod.minimum or allowance.pod.maximum):
        fitted = _share_pod_bounds(fitted, sizes, allowance.pod)
    for name, recommendation in fitted.items():
        policy, bounds = vpa.policy(name), allowance.container
        if bounds.minimum or bounds.maximum or policy.minimum or policy.maximum or policy.requests_only:
            fitted[name] = Recommendation(*(_bounded(each, sizes[name], bounds, policy) for each in recommendation))
    return fitted


def resized(vpa: Vpa, sizes: Mapping[str, Size], allowance: Allowance) -> dict[str, Size]:
    """The requests and limits to set, by container. What is left out stays as it is."""
    changes = {}
    for name, recommendation in fit(vpa, sizes, allowance).items():
        scaled = {} if vpa.policy(name).requests_only else recommendation.target
        limits = {res: limit_for(amount, res, sizes[name], allowance.container) for res, amount in scaled.items()}
        changes[name] = Size(recommendation.target, {res: limit for res, limit in limits.items() if limit})
    return changes


def _ratio(resource: str, size: Size, bounds: Bounds) -> tuple[int, int]:
    """Request and limit. The limit is 0 if there is none; without a request the two count as equal."""
    limit = size.limits.get(resource) or bounds.default.get(resource, 0)
    return size.requests.get(resource) or limit, limit


def limit_for(request: int, resource: str, size: Size, bounds: Bounds) -> int:
    old_request, old_limit = _ratio(resource, size, bounds)
    return old_limit * request // old_request if old_limit else 0


def highest_request(resource: str, size: Size, bounds: Bounds) -> int:
    """A LimitRange's maximum binds the limit, so the request stops where its scaled limit would pass it, or 0."""
    request, limit = _ratio(resource, size, bounds)
    return request * bounds.maximum.get(resource, 0) // limit if limit else 0


def _bounded(amounts: Amounts, size: Size, bounds: Bounds, policy: Policy) -> Amounts:
    if policy.requests_only:
        # The limit stays, so a request that fell too far below it would have the pod refused.
        lowest = {res: divided_up(size.limits.get(res, 0) * 1000, ratio) for res, ratio in bounds.ratio.items()}
        amounts = clamped(amounts, lowest, {})
    maximum = {resource: highest_request(resource, size, bounds) for resource in bounds.maximum}
    amounts = clamped(clamped(amounts, bounds.minimum, maximum), policy.minimum, policy.maximum)
    return clamped(amounts, {}, size.limits) if policy.requests_only else amounts


def _share_pod_bounds(
    recommended: Mapping[str, Recommendation], sizes: Mapping[str, Size], bounds: Bounds
) -> dict[str, Recommendation]:
    """Scale all containers by one factor. Those without a recommendation take part with their present requests."""
    shared = {
        name: Recommendation(*map(dict, recommended.get(name) or (size.requests, {}, {})))
        for name, size in sizes.items()
        if name in recommended or size.requests
    }
    for estimate in zip(*shared.values(), strict=True):
        for resource in RESOURCES:
            parts = {name: amounts for name, amounts in zip(shared, estimate, strict=True) if resource in amounts}
            requested = sum(amounts[resource] for amounts in parts.values())
            limited = sum(
                limit_for(amounts[resource], resource, sizes[name], bounds) for name, amounts in parts.items()
            )
            minimum, maximum = bounds.minimum.get(resource, 0), bounds.maximum.get(resource, 0)
            for amounts in parts.values():
                if limited and min(requested, limited) < minimum:
                    amounts[resource] = divided_up(amounts[resource] * minimum, min(requested, limited))
                elif 0 < maximum < limited:
                    amounts[resource] = amounts[resource] * maximum // limited
    return shared
