"""Pods that exist only in the simulation, to keep room for pods that are yet to come."""

from typing import NamedTuple

from .pods import Pod
from .shapes import Shape

MOST_STAND_INS = 150_000
"""For one owner. Kubernetes supports no more pods than this in a whole cluster."""


class Owner(NamedTuple):
    """The object that stand-ins keep room for."""

    kind: str
    namespace: str
    name: str
    uid: str
    api_version: str


class StandIn(Pod, kw_only=True):
    """It takes room like a pending pod, can always be moved to another node, and is never evicted."""

    owner: Owner | None = None
    """It gets the events that would be the pod's. Without one, they are dropped."""


def stand_ins(name: str, shape: Shape, count: int, owner: Owner | None = None) -> list[Pod]:
    """Each has the same name in every loop, so that it finds the node ordered for it. No real name has a `#`."""
    settings = {"safe-to-evict": "true"}
    return [
        StandIn(name=f"{name}#{index}", shape=shape, owner=owner, settings=settings)
        for index in range(min(count, MOST_STAND_INS))
    ]
