"""What makes a VPA object invalid."""

from collections.abc import Container, Iterator

from ...runtime.quantity import scaled
from ..amounts import CPU, MEMORY, RESOURCES
from ..options import BOOST_GATE, IN_PLACE_GATE, PER_VPA_GATE
from ..vpa import (
    AUTO,
    IN_PLACE,
    IN_PLACE_OR_RECREATE,
    INITIAL,
    OFF,
    RECREATE,
    ContainerPolicy,
    Spec,
    StartupBoost,
    UpdatePolicy,
)

_MODES = (OFF, INITIAL, RECREATE, IN_PLACE_OR_RECREATE, IN_PLACE, AUTO)
_FINEST = {CPU: (10**6, "millicores"), MEMORY: (10**9, "bytes")}


def problems(spec: Spec, old: Spec | None, gates: Container[str]) -> list[str]:
    """One line for each fault, starting with the field's path. `old` is the stored spec if this is an update."""
    found = []
    if not spec.target_ref and not old:
        found.append("spec.targetRef: is required")
    if len(spec.recommenders) > 1:
        found.append("spec.recommenders: may name only one")
    if spec.update_policy:
        found += [f"spec.updatePolicy.{problem}" for problem in _update_problems(spec.update_policy)]
    for index, policy in enumerate(spec.resource_policy.container_policies):
        found += [
            f"spec.resourcePolicy.containerPolicies[{index}].{problem}" for problem in _container_problems(policy)
        ]
    found += [f"spec.{problem}" for problem in _boost_problems(spec.startup_boost)]
    # An object stored under another admission controller must stay editable.
    used_gates = set(_gated_fields(old).values()) if old else set()
    for path, gate in _gated_fields(spec).items():
        if gate not in gates and gate not in used_gates:
            found.append(f"{path}: needs the feature gate {gate}, which is off")
    for resource in sorted(_controlled(spec) - {*RESOURCES} - (_controlled(old) if old else set())):
        found.append(f"spec.resourcePolicy: controlledResources may hold only cpu and memory, not {resource}")
    return found


def _update_problems(policy: UpdatePolicy) -> Iterator[str]:
    if policy.update_mode not in _MODES:
        yield f"updateMode: must be one of {', '.join(_MODES)}"
    if policy.min_replicas is not None and policy.min_replicas < 1:
        yield "minReplicas: must be at least 1"


def _container_problems(policy: ContainerPolicy) -> Iterator[str]:
    if not policy.container_name:
        yield "containerName: is required"
    if policy.mode not in (None, AUTO, OFF):
        yield "mode: must be Auto or Off"
    if policy.mode == OFF and policy.controlled_values == "RequestsAndLimits":
        yield "controlledValues: has no meaning in mode Off"
    yield from _memory_rule_problems(policy)
    yield from _boost_problems(policy.startup_boost)
    nanos: dict[tuple[str, str], int] = {}
    for bound, quantities in (("minAllowed", policy.min_allowed), ("maxAllowed", policy.max_allowed)):
        for resource, quantity in quantities.items():
            step, unit = _FINEST.get(resource, (1, ""))
            try:
                nanos[bound, resource] = scaled(quantity, 9)
            except ValueError as error:
                yield f"{bound}[{resource}]: {error}"
            if nanos.get((bound, resource), 0) % step:
                yield f"{bound}[{resource}]: must be a whole number of {unit}"
    for (bound, resource), maximum in nanos.items():
        if bound == "maxAllowed" and maximum < nanos.get(("minAllowed", resource), maximum):
            yield f"maxAllowed[{resource}]: is below minAllowed"


def _memory_rule_problems(policy: ContainerPolicy) -> Iterator[str]:
    for name, quantity, least in (
        ("oomBumpUpRatio", policy.oom_bump_up_ratio, 1),
        ("oomMinBumpUp", policy.oom_min_bump_up, 0),
        ("memoryAggregationIntervalSeconds", policy.memory_aggregation_interval_seconds, 1),
        ("memoryAggregationIntervalCount", policy.memory_aggregation_interval_count, 1),
    ):
        try:
            if quantity is not None and scaled(quantity, 9) < least * 10**9:
                yield f"{name}: must be at least {least}"
        except ValueError as error:
            yield f"{name}: {error}"


def _boost_problems(boost: StartupBoost | None) -> Iterator[str]:
    if not boost or not (cpu := boost.cpu):
        return
    if cpu.type == "Factor":
        if (cpu.factor or 0) < 1:
            yield "startupBoost.cpu.factor: must be at least 1"
    elif cpu.type != "Quantity" or cpu.quantity is None:
        yield "startupBoost.cpu: must be of type Factor with a factor, or of type Quantity with a quantity"
    else:
        try:
            if scaled(cpu.quantity, 9) % _FINEST[CPU][0]:
                yield "startupBoost.cpu.quantity: must be a whole number of millicores"
        except ValueError as error:
            yield f"startupBoost.cpu.quantity: {error}"


def _controlled(spec: Spec) -> set[str]:
    return {name for policy in spec.resource_policy.container_policies for name in policy.controlled_resources}


def _gated_fields(spec: Spec) -> dict[str, str]:
    """The gate of each alpha field that is set, by the field's path."""
    update = spec.update_policy or UpdatePolicy()
    fields: list[tuple[str, object, str]] = [
        ("spec.startupBoost", spec.startup_boost, BOOST_GATE),
        ("spec.updatePolicy.evictAfterOOMSeconds", update.evict_after_oom_seconds, PER_VPA_GATE),
        ("spec.updatePolicy.updateMode InPlace", update.update_mode == IN_PLACE or None, IN_PLACE_GATE),
    ]
    for index, policy in enumerate(spec.resource_policy.container_policies):
        path = f"spec.resourcePolicy.containerPolicies[{index}]"
        fields += [
            (f"{path}.oomBumpUpRatio", policy.oom_bump_up_ratio, PER_VPA_GATE),
            (f"{path}.oomMinBumpUp", policy.oom_min_bump_up, PER_VPA_GATE),
            (f"{path}.memoryAggregationIntervalSeconds", policy.memory_aggregation_interval_seconds, PER_VPA_GATE),
            (f"{path}.memoryAggregationIntervalCount", policy.memory_aggregation_interval_count, PER_VPA_GATE),
            (f"{path}.startupBoost", policy.startup_boost, BOOST_GATE),
        ]
    return {path: gate for path, value, gate in fields if value is not None}
