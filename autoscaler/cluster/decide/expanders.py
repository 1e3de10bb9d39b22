"""Ways to choose among the groups that could take the pending pods."""

import math
import random
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from ..model.groups import Group
from ..model.nodes import Node
from ..model.pods import Pod
from .templates import Template


class Option(NamedTuple):
    group: Group
    template: Template
    nodes: int
    pods: Sequence[Pod]
    """Those that would run on the new nodes."""
    sharing: Sequence[Group] = ()
    """Similar groups that could take the same pods."""


Expander = Callable[[Sequence[Option]], Sequence[Option]]
"""Keeps the best options. If it keeps none, nothing grows."""


def choose(options: Sequence[Option], chain: Sequence[Expander], rng: random.Random) -> Option | None:
    for expander in chain:
        if not (options := expander(options)):
            return None
    return rng.choice(options)


def _lowest(score: Callable[[Option], float] | Callable[[Option], tuple[float, ...]]) -> Expander:
    def keep(options: Sequence[Option]) -> Sequence[Option]:
        scores = [score(option) for option in options]
        best = min(scores)
        return [option for option, value in zip(options, scores, strict=True) if value == best]

    return keep


def _waste(option: Option) -> tuple[float, ...]:
    """The shares that stay unused. For pods without requests these are alike, and then the amounts decide."""
    bought = {resource: option.template.node.capacity.get(resource, 0) * option.nodes for resource in ("cpu", "memory")}

    def unused(resource: str) -> int:
        return bought[resource] - sum(pod.shape.needs.requests.get(resource, 0) for pod in option.pods)

    return sum(unused(resource) / (amount or 1) for resource, amount in bought.items()), *map(unused, bought)


SELF_CONTAINED: Mapping[str, Expander] = {
    "random": lambda options: options,
    "most-pods": _lowest(lambda option: -len(option.pods)),
    "least-nodes": _lowest(lambda option: option.nodes),
    "least-waste": _lowest(_waste),
}


class Priorities:
    """The priority expander's table: a number for each list of patterns, which are searched for in group ids."""

    def __init__(self, table: Mapping[int, Sequence[str]]) -> None:
        try:
            self._patterns = [(rank, re.compile(pattern)) for rank, patterns in table.items() for pattern in patterns]
        except re.error as error:
            raise ValueError(f"{error.pattern!r} is not a regular expression: {error}") from None
        except (OverflowError, RecursionError) as error:
            raise ValueError(f"a regular expression is too large: {error}") from None

    def rank(self, group: Group) -> float:
        """Minus infinity for a group that is not listed."""
        return max((rank for rank, pattern in self._patterns if pattern.search(group.id)), default=-math.inf)

    def __call__(self, options: Sequence[Option]) -> Sequence[Option]:
        return _lowest(lambda option: -self.rank(option.group))(options)


class Prices(Protocol):
    """The cost of an hour; None if it is not known."""

    def node_price(self, node: Node) -> float | None: ...
    def pod_price(self, requests: Mapping[str, int]) -> float | None: ...


_SMALL_POD = {"cpu": 500, "memory": 500 << 20}
_CLUSTER_SIZES = (2, 6, 20, 60, 200)
"""The preferred node has one core, and twice as many past each of these numbers of nodes."""
_GPU_MISFIT = 1000


def cheapest(prices: Prices, cluster_size: int, gpu_label: str) -> Expander:
    """Lowest cost for the pods' worth, weighted against nodes of an odd size for the cluster, and against GPUs."""
    preferred_cpu = 1000 << bisect_left(_CLUSTER_SIZES, cluster_size)

    def score(option: Option) -> float:
        node = option.template.node
        node_price, worth = prices.node_price(node), 0.0
        for needs, count in Counter(pod.shape.needs for pod in option.pods).items():
            pod_price = prices.pod_price(needs.requests)
            if node_price is None or pod_price is None:
                return math.inf
            worth += pod_price * count
        # A small pod on both sides keeps tiny requests from dominating the ratio.
        damping = prices.pod_price(_SMALL_POD) or 0
        ratio = ((node_price or 0) * option.nodes + damping) / (worth + damping or 1)
        if gpu_label in node.labels or node.gpu_resource:
            return ratio * _GPU_MISFIT
        cpu = node.capacity.get("cpu") or 1
        misfit = max(cpu / preferred_cpu, preferred_cpu / cpu)
        # Size matters less the more nodes are bought.
        return ratio * (1 + (misfit - 1) * (1 - math.tanh((option.nodes - 1) / 15)))

    return _lowest(score)
