"""The VerticalPodAutoscaler object: its form on the wire, and the form that decisions are made on."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from msgspec import field

from ..runtime.objects import Metadata, Object, Struct, Unreadable, seconds
from .amounts import RESOURCES, Amounts, Quantities, parse_amounts

API_VERSION = "autoscaling.k8s.io/v1"
KIND = "VerticalPodAutoscaler"
VPAS = "verticalpodautoscalers"

OFF, INITIAL, RECREATE, AUTO, IN_PLACE_OR_RECREATE = "Off", "Initial", "Recreate", "Auto", "InPlaceOrRecreate"


class Named(Struct):
    api_version: str = ""
    kind: str = ""
    name: str = ""


class EvictionRequirement(Struct):
    resources: tuple[str, ...] = ()
    change_requirement: str = ""


class UpdatePolicy(Struct):
    update_mode: str | None = None
    min_replicas: int | None = None
    eviction_requirements: tuple[EvictionRequirement, ...] = ()
    evict_after_oom_seconds: Any = field(default=None, name="evictAfterOOMSeconds")


class ContainerPolicy(Struct):
    container_name: str = ""
    mode: str | None = None
    min_allowed: Quantities = field(default_factory=dict)
    max_allowed: Quantities = field(default_factory=dict)
    controlled_resources: tuple[str, ...] = RESOURCES
    controlled_values: str | None = None
    # Behind alpha gates upstream; read only to be refused.
    oom_bump_up_ratio: Any = None
    oom_min_bump_up: Any = None
    memory_aggregation_interval_seconds: Any = None
    memory_aggregation_interval_count: Any = None
    startup_boost: Any = None


class ResourcePolicy(Struct):
    container_policies: tuple[ContainerPolicy, ...] = ()


class Spec(Struct):
    target_ref: Named | None = None
    update_policy: UpdatePolicy | None = None
    resource_policy: ResourcePolicy = field(default_factory=ResourcePolicy)
    recommenders: tuple[Named, ...] = ()
    startup_boost: Any = None


class Condition(Struct):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    last_transition_time: str | None = None


class ContainerRecommendation(Struct):
    container_name: str = ""
    target: Quantities = field(default_factory=dict)
    lower_bound: Quantities = field(default_factory=dict)
    upper_bound: Quantities = field(default_factory=dict)
    uncapped_target: Quantities = field(default_factory=dict)


class PodRecommendation(Struct):
    container_recommendations: tuple[ContainerRecommendation, ...] = ()


class Status(Struct):
    recommendation: PodRecommendation | None = None
    conditions: tuple[Condition, ...] = ()
    observed_generation: int | None = None


class VpaObject(Object):
    spec: Spec = field(default_factory=Spec)
    status: Status = field(default_factory=Status)


class Policy(NamedTuple):
    """What a VPA allows for one container."""

    off: bool
    minimum: Amounts
    maximum: Amounts
    resources: tuple[str, ...]
    requests_only: bool

    @classmethod
    def of(cls, wire: ContainerPolicy) -> Self:
        bounds = parse_amounts(wire.min_allowed), parse_amounts(wire.max_allowed)
        return cls(wire.mode == OFF, *bounds, wire.controlled_resources, wire.controlled_values == "RequestsOnly")


_UNRESTRICTED = Policy.of(ContainerPolicy())


class Recommendation(NamedTuple):
    target: Amounts
    lower: Amounts
    upper: Amounts


class Vpa:
    __slots__ = ("_policies", "_recommendations", "metadata", "mode", "spec", "status", "unreadable", "update_policy")

    def __init__(self, wire: VpaObject, unreadable: str = "") -> None:
        self.unreadable = unreadable
        """Why its object could not be read, if so. It still rules its target, and then nothing is changed there."""
        self.metadata: Metadata = wire.metadata
        self.spec = wire.spec
        self.status = wire.status
        self.update_policy = wire.spec.update_policy or UpdatePolicy()
        self.mode = self.update_policy.update_mode or RECREATE
        self._policies = {
            p.container_name: Policy.of(p) for p in reversed(wire.spec.resource_policy.container_policies)
        }
        self._recommendations: dict[str, Recommendation] | None = None

    def policy(self, container: str) -> Policy:
        """An exact name beats `*`; the two are not merged."""
        return self._policies.get(container) or self._policies.get("*", _UNRESTRICTED)

    @property
    def recommendations(self) -> Mapping[str, Recommendation]:
        """Raises `ValueError`. The recommender never asks, so it can replace a status that makes no sense."""
        if self.unreadable:
            raise ValueError(self.unreadable)
        if self._recommendations is None:
            self._recommendations = {
                each.container_name: Recommendation(
                    parse_amounts(each.target), parse_amounts(each.lower_bound), parse_amounts(each.upper_bound)
                )
                for each in (self.status.recommendation or PodRecommendation()).container_recommendations
            }
        return self._recommendations

    @property
    def seniority(self) -> tuple[float, str]:
        """Of several VPAs on one controller, the lowest rules: the oldest, then the first by name."""
        return seconds(self.metadata.creation_timestamp), self.metadata.name


class _Mode(Struct):
    update_mode: str | None = None


class _Claim(Struct):
    target_ref: Named | None = None
    update_policy: _Mode = field(default_factory=_Mode)


class _Claimant(Struct):
    spec: _Claim = field(default_factory=_Claim)


def unreadable_vpa(found: Unreadable) -> Vpa:
    """Without it, a younger VPA would take over the target, and the checkpoints would be removed as orphans."""
    claim = found.part(_Claimant).spec
    spec = Spec(target_ref=claim.target_ref, update_policy=UpdatePolicy(update_mode=claim.update_policy.update_mode))
    return Vpa(VpaObject(metadata=found.metadata, spec=spec), found.reason)
