"""Finds devices on one node for all the claims of one pod."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..model import device_wire
from ..model.devices import Device, Pool

_MOST_STEPS = 20_000
"""The search is exponential at worst. Past this many steps the pod is taken not to fit."""


class Offer(NamedTuple):
    """A device that a node can reach."""

    pool: Pool
    device: Device
    is_free: bool


class Grant(NamedTuple):
    """A device for one request of one claim."""

    claim: int
    """Its place among the claims that were asked about."""
    request: str
    choice: device_wire.Choice
    offer: Offer


class _NoAnswerError(Exception):
    """A selector cannot be evaluated, or the search has taken too long."""


def allocate(
    claims: Sequence[device_wire.Wanted], offers: Sequence[Offer], classes: Mapping[str, device_wire.DeviceClass]
) -> list[Grant] | None:
    """None if the claims cannot all be served."""
    requests = [(index, request) for index, claim in enumerate(claims) for request in claim.requests]
    try:
        return next(_Search(claims, offers, classes).serve(requests, []), None)
    except _NoAnswerError:
        return None


class _Search:
    """Tries each request's choices in their order, and goes back on an earlier request if a later one finds nothing."""

    def __init__(
        self,
        claims: Sequence[device_wire.Wanted],
        offers: Sequence[Offer],
        classes: Mapping[str, device_wire.DeviceClass],
    ) -> None:
        self._claims, self._offers, self._classes = claims, offers, classes
        self._steps = 0

    def serve(self, requests: Sequence[tuple[int, device_wire.Request]], so_far: list[Grant]) -> Iterator[list[Grant]]:
        if not requests:
            yield so_far
            return
        claim, request = requests[0]
        for choice in (request.exactly,) if request.exactly else request.first_available:
            matching = [offer for offer in self._offers if self._matches(choice, offer)]
            count = choice.count
            if choice.allocation_mode == "All":
                # Nobody can tell what all the devices are while a pool is incomplete.
                count = len(matching) if all(offer.pool.is_complete for offer in self._offers) else 0
            candidates = [
                Grant(claim, request.name, choice, offer) for offer in matching if _is_usable(offer, choice, so_far)
            ]
            for grants in self._pick(candidates, count, so_far) if count else ():
                yield from self.serve(requests[1:], grants)

    def _pick(self, candidates: Sequence[Grant], count: int, so_far: list[Grant]) -> Iterator[list[Grant]]:
        if not count:
            yield so_far
            return
        for index in range(len(candidates) - count + 1):
            self._steps += 1
            if self._steps > _MOST_STEPS:
                raise _NoAnswerError
            if self._keeps_constraints(grant := candidates[index], so_far):
                yield from self._pick(candidates[index + 1 :], count - 1, [*so_far, grant])

    def _matches(self, choice: device_wire.Choice, offer: Offer) -> bool:
        # The library of CEL costs 20 MiB, which a cluster without claims is spared.
        from .device_selectors import selects

        if (device_class := self._classes.get(choice.device_class_name)) is None:
            raise _NoAnswerError
        for selector in (*device_class.spec.selectors, *choice.selectors):
            if (is_selected := selects(selector.cel.expression, offer.device.traits)) is None:
                raise _NoAnswerError
            if not is_selected:
                return False
        return True

    def _keeps_constraints(self, grant: Grant, so_far: Sequence[Grant]) -> bool:
        for constraint in self._claims[grant.claim].constraints:
            if not _is_bound_by(constraint, grant):
                continue
            name = constraint.match_attribute or constraint.distinct_attribute
            value = grant.offer.device.traits.attribute(name)
            peers = (each for each in so_far if each.claim == grant.claim and _is_bound_by(constraint, each))
            alike = {each.offer.device.traits.attribute(name) == value for each in peers}
            if value is None or (not constraint.match_attribute) in alike:
                return False
        return True


def _is_usable(offer: Offer, choice: device_wire.Choice, so_far: Sequence[Grant]) -> bool:
    """Access for an administrator takes no device away, and can be had to one that is in use."""
    is_free = offer.is_free and not any(each.offer is offer and not each.choice.admin_access for each in so_far)
    return offer.device.is_simulated and offer.pool.is_complete and (is_free or choice.admin_access)


def _is_bound_by(constraint: device_wire.Constraint, grant: Grant) -> bool:
    names = grant.request, f"{grant.request}/{grant.choice.name}"
    return not constraint.requests or any(name in constraint.requests for name in names)
