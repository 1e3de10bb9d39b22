"""The VerticalPodAutoscaler object: its form on the wire, and the form that decisions are made on."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from msgspec import field

from ..runtime.objects import Metadata, Object, Struct, Unreadable, seconds
from ..runtime.quantity import milli, whole
from .amounts import RESOURCES, Amounts, Quantities, parse_amounts

API_VERSION = "autoscaling.k8s.io/v1"
KIND = "VerticalPodAutoscaler"
VPAS = "verticalpodautoscalers"

OFF, INITIAL, RECREATE, AUTO, IN_PLACE_OR_RECREATE = "Off", "Initial", "Recreate", "Auto", "InPlaceOrRecreate"
IN_PLACE = "InPlace"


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
    evict_after_oom_seconds: int | None = field(default=None, name="evictAfterOOMSeconds")


class CpuBoost(Struct):
    type: str = ""
    factor: int | None = None
    quantity: str | int | float | None = None
    duration_seconds: int | None = None


class StartupBoost(Struct):
    cpu: CpuBoost | None = None


class ContainerPolicy(Struct):
    container_name: str = ""
    mode: str | None = None
    min_allowed: Quantities = field(default_factory=dict)
    max_allowed: Quantities = field(default_factory=dict)
    controlled_resources: tuple[str, ...] = RESOURCES
    controlled_values: str | None = None
    oom_bump_up_ratio: str | int | float | None = None
    oom_min_bump_up: str | int | float | None = None
    memory_aggregation_interval_seconds: int | None = None
    memory_aggregation_interval_count: int | None = None
    startup_boost: StartupBoost | None = None


class ResourcePolicy(Struct):
    container_policies: tuple[ContainerPolicy, ...] = ()


class Spec(Struct):
    target_ref: Named | None = None
    update_policy: UpdatePolicy | None = None
    resource_policy: ResourcePolicy = field(default_factory=ResourcePolicy)
    recommenders: tuple[Named, ...] = ()
    startup_boost: StartupBoost | None = None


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


class Boost(NamedTuple):
    """CPU is multiplied and added to, until the pod has been ready for so many seconds."""

    factor: int
    millicores: int
    seconds: int


class MemoryRules(NamedTuple):
    """What a VPA sets for one container in place of the recommender's flags."""

    oom_ratio: float | None
    oom_min_bytes: int | None
    window: int | None
    windows: int | None

    @classmethod
    def of(cls, wire: ContainerPolicy) -> Self:
        ratio, least = wire.oom_bump_up_ratio, wire.oom_min_bump_up
        counts = wire.memory_aggregation_interval_seconds, wire.memory_aggregation_interval_count
        return cls(
            None if ratio is None else milli(ratio) / 1000,
            None if least is None else whole(least),
            *(count if count and count > 0 else None for count in counts),
        )


class Policy(NamedTuple):
    """What a VPA allows for one container."""

    off: bool
    minimum: Amounts
    maximum: Amounts
    resources: tuple[str, ...]
    requests_only: bool
    memory_rules: MemoryRules
    boost: StartupBoost | None

    @classmethod
    def of(cls, wire: ContainerPolicy) -> Self:
        bounds = parse_amounts(wire.min_allowed), parse_amounts(wire.max_allowed)
        controlled = wire.controlled_resources, wire.controlled_values == "RequestsOnly"
        return cls(wire.mode == OFF, *bounds, *controlled, MemoryRules.of(wire), wire.startup_boost)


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
    def has_boost(self) -> bool:
        return bool(self.spec.startup_boost) or any(policy.boost for policy in self._policies.values())

    def boost(self, container: str) -> Boost | None:
        """A container's own boost replaces the VPA's, except for a duration that it leaves out."""
        given = [each.cpu for each in (self.policy(container).boost, self.spec.startup_boost) if each and each.cpu]
        if not given:
            return None
        lasts = next((each.duration_seconds for each in given if each.duration_seconds is not None), 0)
        return Boost(given[0].factor or 1, milli(given[0].quantity or 0), lasts)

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
