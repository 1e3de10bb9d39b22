"""Which groups are interchangeable, and how new nodes are shared among them."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence

from ..model.groups import Group
from ..model.nodes import DEPRECATED_LABELS, HOSTNAME, Node
from ..options import Options
from .hosts import Host
from .templates import Template

_IGNORED_LABELS = {
    HOSTNAME,
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
    "beta.kubernetes.io/fluentd-ds-ready",
    "kops.k8s.io/instancegroup",
}
_IGNORED_ON_AWS = {
    *("alpha.eksctl.io/instance-id", "alpha.eksctl.io/nodegroup-name", "eks.amazonaws.com/nodegroup", "lifecycle"),
    *("k8s.amazonaws.com/eniConfig", "topology.ebs.csi.aws.com/zone", "topology.k8s.aws/zone-id"),
}


def similar(one: Template, other: Template, options: Options) -> bool:
    a, b = one.node, other.node
    if options.balancing_label:
        return all(key in a.labels and a.labels[key] == b.labels.get(key) for key in options.balancing_label)
    return (
        _telling_labels(a, options) == _telling_labels(b, options)
        and _offered(a.capacity) | {"memory": 0} == _offered(b.capacity) | {"memory": 0}
        and _within(_memory(a), _memory(b), options.memory_difference_ratio)
        and _within(_offered(a.allocatable), _offered(b.allocatable), options.max_allocatable_difference_ratio)
        and _within(_free(one), _free(other), options.max_free_difference_ratio)
    )


def deal(count: int, groups: Sequence[Group]) -> Counter[Group]:
    """Give each new node to the group with the smallest target that has room. Ties go to the earlier group."""
    shares: Counter[Group] = Counter()
    sizes = sorted((group.target, index) for index, group in enumerate(groups))
    while count and sizes:
        size, index = heapq.heappop(sizes)
        if size < groups[index].max_size:
            shares[groups[index]] += 1
            count -= 1
            heapq.heappush(sizes, (size + 1, index))
    return shares


def _telling_labels(node: Node, options: Options) -> dict[str, str]:
    return {
        key: value
        for key, value in node.labels.items()
        if key not in _IGNORED_LABELS
        and key not in options.balancing_ignore_label
        and not (options.cloud_provider == "aws" and key in _IGNORED_ON_AWS)
        # An old label that only repeats its successor says nothing.
        and node.labels.get(DEPRECATED_LABELS.get(key, "")) != value
    }


def _offered(amounts: Mapping[str, int]) -> dict[str, int]:
    """A kubelet reports resources of which it has none, such as huge pages, and a provider's template does not."""
    return {name: amount for name, amount in amounts.items() if amount}


def _memory(node: Node) -> dict[str, int]:
    return {name: amount for name, amount in node.capacity.items() if name == "memory"}


def _free(template: Template) -> dict[str, int]:
    host = Host(template.node, template.pods)
    # Pods request no `pods`, so the number of DaemonSets alone makes no difference.
    return {name: host.free(name) for name in _offered(template.node.allocatable) if name != "pods"}


def _within(a: Mapping[str, int], b: Mapping[str, int], ratio: float) -> bool:
    def close(name: str) -> bool:
        # In thousandths and floating point, so that the boundary falls on the same byte as upstream's.
        smaller, larger = sorted(float(amounts[name] * (1 if name == "cpu" else 1000)) for amounts in (a, b))
        return larger - smaller <= larger * ratio

    return a.keys() == b.keys() and all(map(close, a))
