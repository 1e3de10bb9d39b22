"""Pod affinity, anti-affinity and topology spread.

All three ask how many pods of some kind are in a node's domain. Each distinct question gets a `Tally`, built when
first asked and then updated as pods move, so that checking a node costs a few dictionary look-ups.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, NamedTuple

from ..model.nodes import Node
from ..model.shapes import AffinityTerm, PodSelector, Shape, Spread
from .hosts import Host

Labels = Mapping[str, str]


class Tally:
    """Selected pods by domain: by the value of the label `key`, over the hosts that `includes` accepts."""

    def __init__(self, key: str, selects: Callable[[Shape], bool], includes: Callable[[Node], bool] | None) -> None:
        self.key, self.selects, self.includes = key, selects, includes
        self.pods: dict[str | None, int] = {}
        self.total = 0
        # The rest is kept only with `includes`, for spread: it needs to know the emptiest domain.
        self._members: set[Host] = set()
        self._hosts: Counter[str] = Counter()
        self._domains_by_count: Counter[int] = Counter()

    def join(self, host: Host) -> None:
        if self.includes and self.includes(host.node):
            self._members.add(host)
            self._hosts[domain := host.node.labels[self.key]] += 1
            if self._hosts[domain] == 1:
                self._domains_by_count[0] += 1

    def leave(self, host: Host) -> None:
        """The host's pods must have been subtracted."""
        if host in self._members:
            self._members.remove(host)
            if _decrement(self._hosts, host.node.labels[self.key]):
                _decrement(self._domains_by_count, 0)

    def add(self, host: Host, count: int) -> None:
        domain = host.node.labels.get(self.key)
        if domain is None or (self.includes and host not in self._members):
            return
        before = self.pods.get(domain, 0)
        self.pods[domain] = before + count
        self.total += count
        if self.includes:
            _decrement(self._domains_by_count, before)
            self._domains_by_count[before + count] += 1

    def fewest(self, min_domains: int) -> int:
        return min(self._domains_by_count, default=0) if len(self._hosts) >= min_domains else 0


class Rules(NamedTuple):
    """The tallies that bear on one shape."""

    avoid: tuple[Tally, ...]
    seek: tuple[Tally, ...]
    seeks_itself: bool
    spread: tuple[tuple[Tally, int, int], ...]
    """Each with how far a domain may already be above the emptiest, and the least number of domains."""

    def repelled_by(self, labels: Labels) -> str | None:
        """The topology key of an anti-affinity that forbids the node. More pods can never lift that."""
        for tally in self.avoid:
            if tally.pods.get(labels.get(tally.key)):
                return tally.key
        return None

    def domain_keys(self) -> list[str]:
        """The only labels that `domain_refusal` reads."""
        return [tally.key for tally in self.seek] + [tally.key for tally, _, _ in self.spread]

    def progress(self) -> list[int]:
        """While pods only arrive, a domain that was refused stays refused until this changes."""
        return [tally.total for tally in self.seek] + [tally.fewest(least) for tally, _, least in self.spread]

    def domain_refusal(self, labels: Labels) -> str | None:
        """Why affinity or spread forbids the node for now. More pods elsewhere may lift that."""
        for tally, slack, min_domains in self.spread:
            domain = labels.get(tally.key)
            if domain is None or tally.pods.get(domain, 0) - tally.fewest(min_domains) > slack:
                return "node(s) didn't match pod topology spread constraints"
        for tally in self.seek:
            # The first of a set of pods that seek each other may go anywhere.
            first = self.seeks_itself and not any(other.total for other in self.seek)
            if tally.key not in labels or not (first or tally.pods.get(labels[tally.key])):
                return "node(s) didn't match pod affinity rules"
        return None


class Topology:
    """Follows `hosts`, a live collection: call `join`, `leave` and `moved` after every change to it."""

    def __init__(self, hosts: Collection[Host], namespaces: Mapping[str, Labels]) -> None:
        self._hosts, self._namespaces = hosts, namespaces
        self._tallies: dict[Hashable, Tally] = {}
        self._spread_tallies: list[Tally] = []
        self._rules: dict[Shape, Rules | None] = {}
        self._counted_in: dict[Shape, tuple[int, list[Tally]]] = {}
        self._residents: defaultdict[Shape, Counter[Host]] = defaultdict(Counter)
        """Kept only once there is a tally, so that a cluster without such rules pays nothing."""
        self._anti_terms = {term for host in hosts for pod in host.pods for term in pod.shape.anti_affinity}

    def rules(self, shape: Shape) -> Rules | None:
        """None if no other pod can matter to this one."""
        if shape not in self._rules:
            self._rules[shape] = self._compile(shape)
        return self._rules[shape]

    def join(self, host: Host) -> None:
        for tally in self._spread_tallies:
            tally.join(host)
        for pod in host.pods:
            self.moved(pod.shape, host, 1)

    def leave(self, host: Host) -> None:
        if self._tallies:
            for shape, count in Counter(pod.shape for pod in host.pods).items():
                self.moved(shape, host, -count)
            for tally in self._spread_tallies:
                tally.leave(host)

    def moved(self, shape: Shape, host: Host, count: int) -> None:
        """`count` pods have arrived on the host, or left it if negative."""
        if shape.anti_affinity and not self._anti_terms.issuperset(shape.anti_affinity):
            self._anti_terms.update(shape.anti_affinity)
            self._rules.clear()
        if self._tallies:
            _decrement(self._residents[shape], host, -count)
            for tally in self._tallies_counting(shape):
                tally.add(host, count)

    def _tallies_counting(self, shape: Shape) -> list[Tally]:
        checked, tallies = self._counted_in.get(shape) or (0, [])
        if checked < len(self._tallies):
            tallies += [tally for tally in list(self._tallies.values())[checked:] if tally.selects(shape)]
            self._counted_in[shape] = len(self._tallies), tallies
        return tallies

    def _compile(self, shape: Shape) -> Rules | None:
        avoid = [self._matching((term.selector,), term.key) for term in shape.anti_affinity]
        avoid += [self._holding(term) for term in self._anti_terms if term.selector.matches(shape, self._namespaces)]
        if not (avoid or shape.affinity or shape.spreads):
            return None
        # The scheduler counts a pod towards affinity only if it matches all of the terms.
        sought = tuple(term.selector for term in shape.affinity)
        return Rules(
            avoid=tuple(avoid),
            seek=tuple(self._matching(sought, term.key) for term in shape.affinity),
            seeks_itself=all(selector.matches(shape, self._namespaces) for selector in sought),
            spread=tuple(
                (self._spreading(shape, s), s.max_skew - s.selector.matches(shape, self._namespaces), s.min_domains)
                for s in shape.spreads
            ),
        )

    def _matching(self, selectors: tuple[PodSelector, ...], key: str) -> Tally:
        namespaces = self._namespaces
        return self._tally(("matching", selectors), key, lambda s: all(x.matches(s, namespaces) for x in selectors))

    def _holding(self, term: AffinityTerm) -> Tally:
        return self._tally(("holding", term), term.key, lambda shape: term in shape.anti_affinity)

    def _spreading(self, shape: Shape, spread: Spread) -> Tally:
        needs, keys, namespaces = shape.needs, frozenset(s.key for s in shape.spreads), self._namespaces

        def selects(other: Shape) -> bool:
            # As in the scheduler, an empty selector counts nothing here.
            return bool(spread.selector.labels) and not other.terminating and spread.selector.matches(other, namespaces)

        def includes(node: Node) -> bool:
            return (
                keys <= node.labels.keys()
                and (not spread.honors_affinity or needs.selects(node))
                and not (spread.honors_taints and needs.untolerated(node))
            )

        placement = tuple(needs.node_selector.items()), needs.node_terms, needs.tolerations
        return self._tally(("spreading", spread, keys, placement), spread.key, selects, includes)

    def _tally(
        self,
        question: Hashable,
        key: str,
        selects: Callable[[Shape], bool],
        includes: Callable[[Node], bool] | None = None,
    ) -> Tally:
        if known := self._tallies.get((question, key)):
            return known
        if not self._tallies:
            for host in self._hosts:
                for pod in host.pods:
                    self._residents[pod.shape][host] += 1
        tally = self._tallies[question, key] = Tally(key, selects, includes)
        if includes:
            self._spread_tallies.append(tally)
            for host in self._hosts:
                tally.join(host)
        for shape, hosts in self._residents.items():
            if selects(shape):
                for host, count in hosts.items():
                    tally.add(host, count)
        return tally


def _decrement(counter: Counter[Any], key: Hashable, amount: int = 1) -> bool:
    """Drops the key at zero, and says whether it did."""
    counter[key] -= amount
    if counter[key]:
        return False
    counter.pop(key)
    return True
