"""Which DRA claim holds which devices, as pods are placed and moved in a simulation."""

import functools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from ..model import device_wire, wire
from ..model.devices import Device, Pool
from ..model.nodes import Node
from ..model.pods import Pod
from ..model.shapes import Shape, selects_node
from ..model.snapshot import Snapshot
from .allocator import Grant, Offer, allocate
from .volumes import Alternatives, only_node

_MOST_CONSUMERS = 256

_DeviceKey = tuple[str, str, str, str]
"""A node, a driver, a pool and a device. The node is empty for a device of the network."""


class _Holding(NamedTuple):
    """An allocated claim."""

    devices: Sequence[_DeviceKey]
    places: Sequence[Alternatives]
    """A node must satisfy all of them."""
    consumers: frozenset[str]


class Claims:
    """Each change adds the step that undoes it to `undo`."""

    def __init__(self, snapshot: Snapshot, undo: list[Callable[[], None]]) -> None:
        self._snapshot, self._dra, self._undo = snapshot, snapshot.devices, undo
        self._holdings: dict[Hashable, _Holding] = {}
        self._taken = Counter[_DeviceKey]()
        allocated = {key: claim for key, claim in self._dra.claims.items() if claim.status.allocation}
        nodes = snapshot.nodes if allocated else ()
        homes = {(pool.driver, pool.name): node.name for node in nodes for pool in node.pools}
        for key, claim in allocated.items():
            self._store(key, _holding_of(claim, homes))

    def refusal(self, shape: Shape, node: Node) -> str | None:
        answer = self._plan(shape, node)
        return answer if isinstance(answer, str) else None

    def depends_on_other_nodes(self, shape: Shape) -> bool:
        """Whether a pod that leaves another node could make room for such a pod."""
        return bool(self._dra.network_pools) or any(each.resource_claim_name for each in shape.device_claims)

    def take(self, pod: Pod, node: Node) -> None:
        """Allocates the pod's claims. A pod that does not fit gets nothing."""
        if isinstance(grants := self._plan(pod.shape, node), str):
            return
        for index, key in enumerate(_keys(pod, node.name, is_real=False)):
            held = self._holdings.get(key) or _new_holding([each for each in grants if each.claim == index], node)
            self._change(key, held._replace(consumers=held.consumers | {pod.key}))

    def release(self, pod: Pod, node: str) -> None:
        """A claim gives up its devices when its last pod goes."""
        for key in _keys(pod, node, is_real=pod.node == node):
            if held := self._holdings.get(key):
                consumers = held.consumers - {pod.key}
                self._change(key, held._replace(consumers=consumers) if consumers else None)

    def share_taken(self, node: Node) -> float:
        """Of the devices in the node's most used pool."""
        shares = (
            sum(self._taken[_key(node, pool, device)] > 0 for device in pool.devices) / (len(pool.devices) or 1)
            for pool in node.pools
        )
        return max(shares, default=0)

    def _plan(self, shape: Shape, node: Node) -> list[Grant] | str:
        """The devices that such a pod would newly get, or why it cannot have them."""
        wanted, shared = [], set()
        for each in shape.device_claims:
            key = f"{shape.namespace}/{each.resource_claim_name}"
            claim = self._dra.claims.get(key) or self._made_from.get((shape.namespace, each))
            if claim is None:
                return f"resource claim {each.name} does not exist, or cannot be read"
            held = self._holdings.get(key)
            if held and not all(selects_node(place, node) for place in held.places):
                return "resourceclaim not available on the node"
            if held and len(held.consumers) >= _MOST_CONSUMERS:
                return "resourceclaim in use"
            wanted.append(device_wire.Wanted() if held or key in shared else claim.spec.devices)
            shared |= {key} if each.resource_claim_name else set()
        network = (pool for pool in self._dra.network_pools if pool.reach is None or selects_node(pool.reach, node))
        offers = [
            Offer(pool, device, not self._taken[_key(node, pool, device)])
            for pool in (*node.pools, *network)
            for device in pool.devices
        ]
        grants = allocate(wanted, offers, self._dra.classes)
        return "cannot allocate all claims" if grants is None else grants

    @functools.cached_property
    def _made_from(self) -> dict[tuple[str, wire.PodClaim], device_wire.Claim]:
        """The newest claim from each template. It stands for the template, which upstream's roles may not read."""
        found = {}
        for pod in sorted((pod for pod in self._snapshot.pods if pod.own_claims), key=lambda pod: pod.created):
            for each, key in zip(pod.shape.device_claims, _keys(pod, pod.node, is_real=True), strict=True):
                if each.resource_claim_template_name and (claim := self._dra.claims.get(str(key))):
                    found[pod.shape.namespace, each] = claim
        return found

    def _change(self, key: Hashable, holding: _Holding | None) -> None:
        self._undo.append(functools.partial(self._store, key, self._holdings.get(key)))
        self._store(key, holding)

    def _store(self, key: Hashable, holding: _Holding | None) -> None:
        if earlier := self._holdings.pop(key, None):
            self._taken.subtract(earlier.devices)
        if holding:
            self._holdings[key] = holding
            self._taken.update(holding.devices)


def _keys(pod: Pod, node: str, *, is_real: bool) -> list[Hashable]:
    """A pod that the simulation has placed gets new claims from its templates, as its replacement would."""
    made, keys = dict(pod.own_claims) if is_real else {}, list[Hashable]()
    for each in pod.shape.device_claims:
        name = each.resource_claim_name or made.get(each.name)
        keys.append(f"{pod.shape.namespace}/{name}" if name else (node, pod, each.name))
    return keys


def _key(node: Node, pool: Pool, device: Device) -> _DeviceKey:
    return node.name if pool.node else "", pool.driver, pool.name, device.name


def _holding_of(claim: device_wire.Claim, homes: dict[tuple[str, str], str]) -> _Holding:
    allocation = claim.status.allocation or device_wire.Allocation()
    return _Holding(
        [
            (homes.get((each.driver, each.pool), ""), each.driver, each.pool, each.device)
            for each in allocation.devices.results
            if not each.admin_access
        ],
        [allocation.node_selector.node_selector_terms] if allocation.node_selector else [],
        frozenset(f"{claim.metadata.namespace}/{each.name}" for each in claim.status.reserved_for),
    )


def _new_holding(grants: Iterable[Grant], node: Node) -> _Holding:
    devices, places = [], set()
    for grant in grants:
        pool = grant.offer.pool
        places.add(only_node(node.name) if pool.node else pool.reach)
        if not grant.choice.admin_access:
            devices.append(_key(node, pool, grant.offer.device))
    return _Holding(devices, [place for place in places if place is not None], frozenset())
