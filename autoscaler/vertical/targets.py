"""From a VPA to the pods that it selects, and from a pod to the VPA that rules it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..runtime.objects import LabelSelector, Metadata, Requirement
from .vpa import Vpa


class Reference(NamedTuple):
    api_version: str
    kind: str
    namespace: str
    name: str


class Controller(NamedTuple):
    selector: LabelSelector | None
    replicas: int | None
    """How many pods should be running; None for a Job, which has no such number."""
    owner: Reference | None


Lookup = Callable[[Reference], Controller | None]
"""Finds a built-in or scalable controller. None if it does not exist or is neither."""


class UnsupportedTargetError(Exception):
    """A VPA's `targetRef` leads to no pods. The message is for the VPA's owner."""


def owner_of(metadata: Metadata) -> Reference | None:
    owner = metadata.controller
    return Reference(owner.api_version, owner.kind, metadata.namespace, owner.name) if owner else None


def topmost(start: Reference | None, lookup: Lookup) -> Reference | None:
    """The last built-in or scalable controller on the way up from `start`; None if there is none, or a cycle."""
    chain: list[Reference] = []
    while start and (controller := lookup(start)):
        if start in chain:
            return None
        chain.append(start)
        start = controller.owner
    return chain[-1] if chain else None


def selector_of(vpa: Vpa, lookup: Lookup) -> LabelSelector:
    if not (named := vpa.spec.target_ref):
        raise UnsupportedTargetError("spec.targetRef is not set")
    target = Reference(named.api_version, named.kind, vpa.metadata.namespace, named.name)
    if not (controller := lookup(target)):
        raise UnsupportedTargetError(f"{named.kind} {named.name} does not exist, or has no scale subresource")
    if controller.owner and (top := topmost(target, lookup)) != target:
        parent = f"{top.kind} {top.name}" if top else "a cycle of owners"
        raise UnsupportedTargetError(f"{named.kind} {named.name} belongs to {parent}; target the topmost controller")
    if controller.selector is None:
        raise UnsupportedTargetError(f"{named.kind} {named.name} has no pod selector")
    return controller.selector


class Rulers:
    """Finds the VPA that rules a pod: the senior one among those that target its topmost controller."""

    def __init__(self, vpas: Iterable[Vpa], lookup: Lookup) -> None:
        self._lookup = lookup
        self._by_target: dict[tuple[str, str, str], list[Vpa]] = defaultdict(list)
        self._by_owner: dict[Reference | None, tuple[Vpa, LabelSelector] | None] = {}
        for vpa in vpas:
            if target := vpa.spec.target_ref:
                self._by_target[target.kind, vpa.metadata.namespace, target.name].append(vpa)

    def of(self, owner: Reference | None, labels: dict[str, str]) -> Vpa | None:
        if owner not in self._by_owner:
            self._by_owner[owner] = None  # If the lookup raises, the owner's other pods do not try it again.
            if self._by_target:
                self._by_owner[owner] = self._over(owner)
        found = self._by_owner[owner]
        return found[0] if found and found[1].matches(labels) else None

    def _over(self, owner: Reference | None) -> tuple[Vpa, LabelSelector] | None:
        top = topmost(owner, self._lookup)
        if not top or not (rivals := self._by_target.get((top.kind, top.namespace, top.name))):
            return None
        controller = self._lookup(top)
        if not controller or controller.selector is None:
            return None
        return rivals[0] if len(rivals) == 1 else min(rivals, key=lambda vpa: vpa.seniority), controller.selector


_TERM = r"\s*(!?)\s*([\w./-]+)\s*(?:(==?|!=)\s*([\w.-]*)|\s(in|notin)\s*\(([\w\s.,-]*)\))?\s*(?:,|$)"


def parse_selector(text: str) -> LabelSelector:
    """The text form of a selector, as the scale subresource gives it: `app=web,tier in (a,b),!canary`."""
    requirements, position, term = [], 0, re.compile(_TERM)
    while position < len(text):
        if not (match := term.match(text, position)):
            raise ValueError(f"{text!r} is not a label selector")
        negated, key, comparison, value, membership, values = match.groups()
        if comparison:
            requirements.append(Requirement(key, "NotIn" if comparison == "!=" else "In", (value,)))
        elif membership:
            listed = tuple(each.strip() for each in values.split(","))
            requirements.append(Requirement(key, "In" if membership == "in" else "NotIn", listed))
        else:
            requirements.append(Requirement(key, "DoesNotExist" if negated else "Exists"))
        position = match.end()
    return LabelSelector(match_expressions=tuple(requirements))


def format_selector(selector: LabelSelector) -> str:
    forms = {"In": "{} in ({})", "NotIn": "{} notin ({})", "Exists": "{}", "DoesNotExist": "!{}"}
    terms = [f"{key}={value}" for key, value in selector.match_labels.items()]
    terms += [forms[each.operator].format(each.key, ",".join(each.values)) for each in selector.match_expressions]
    return ",".join(terms)
