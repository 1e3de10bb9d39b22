"""What makes a VPA object invalid."""

from collections.abc import Iterator

from ...runtime.quantity import scaled
from ..amounts import CPU, MEMORY
from ..vpa import AUTO, IN_PLACE_OR_RECREATE, INITIAL, OFF, RECREATE, ContainerPolicy, Spec, UpdatePolicy

_MODES = (OFF, INITIAL, RECREATE, IN_PLACE_OR_RECREATE, AUTO)
_FINEST = {CPU: (10**6, "millicores"), MEMORY: (10**9, "bytes")}


def problems(spec: Spec, old: Spec | None) -> list[str]:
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
    # An object stored under another admission controller must stay editable.
    tolerated = set(_alpha_fields(old)) if old else set()
    found += [f"{path}: is an alpha feature, which is off" for path in _alpha_fields(spec) if path not in tolerated]
    return found


def _update_problems(policy: UpdatePolicy) -> Iterator[str]:
    if policy.update_mode not in (*_MODES, "InPlace"):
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


def _alpha_fields(spec: Spec) -> Iterator[str]:
    update = spec.update_policy or UpdatePolicy()
    values = {
        "spec.startupBoost": spec.startup_boost,
        "spec.updatePolicy.evictAfterOOMSeconds": update.evict_after_oom_seconds,
        "spec.updatePolicy.updateMode InPlace": update.update_mode == "InPlace" or None,
    }
    for index, policy in enumerate(spec.resource_policy.container_policies):
        path = f"spec.resourcePolicy.containerPolicies[{index}]"
        values[f"{path}.oomBumpUpRatio"] = policy.oom_bump_up_ratio
        values[f"{path}.oomMinBumpUp"] = policy.oom_min_bump_up
        values[f"{path}.memoryAggregationIntervalSeconds"] = policy.memory_aggregation_interval_seconds
        values[f"{path}.memoryAggregationIntervalCount"] = policy.memory_aggregation_interval_count
        values[f"{path}.startupBoost"] = policy.startup_boost
    return (path for path, value in values.items() if value is not None)
