"""What a CapacityQuota allows, and what its nodes use."""

import re
from collections.abc import Iterable

from ...runtime.objects import LabelSelector, Requirement
from ..model.capacity import Quota
from ..model.nodes import amounts
from .limits import NodeQuota

_VALUE = r"[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?"
_KEY = rf"([a-z0-9]([-a-z0-9.]{{0,251}}[a-z0-9])?/)?{_VALUE}"
_TAKES_VALUES = {"In": True, "NotIn": True, "Exists": False, "DoesNotExist": False}


def read_quota(quota: Quota) -> list[NodeQuota]:
    """A limit for each of its resources. Raises ValueError, with a sentence for its status, if it is not valid."""
    selector = quota.spec.selector
    for requirement in _requirements(selector):
        _check(requirement)
    limits = amounts({name: str(limit) for name, limit in quota.spec.limits.resources.items()})
    if negative := [name for name, limit in limits.items() if limit < 0]:
        raise ValueError(f"the limit on {negative[0]} is negative")
    return [NodeQuota(quota.metadata.name, selector, resource, limit) for resource, limit in limits.items()]


def _requirements(selector: LabelSelector) -> Iterable[Requirement]:
    yield from (Requirement(key, "In", (value,)) for key, value in selector.match_labels.items())
    yield from selector.match_expressions


def _check(requirement: Requirement) -> None:
    key, operator, values = requirement.key, requirement.operator, requirement.values
    if operator not in _TAKES_VALUES:
        raise ValueError(f"{operator!r} is not an operator of a label selector")
    if bool(values) != _TAKES_VALUES[operator]:
        raise ValueError(f"the operator {operator} {'takes no' if values else 'needs'} values")
    if not re.fullmatch(_KEY, key, re.ASCII):
        raise ValueError(f"{key!r} is not the key of a label")
    if odd := [value for value in values if value and not re.fullmatch(_VALUE, value, re.ASCII)]:
        raise ValueError(f"{odd[0]!r} is not the value of a label")
