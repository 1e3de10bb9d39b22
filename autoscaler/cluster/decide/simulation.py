"""A model of the scheduler's filters over a cluster that can be changed and changed back."""

import math
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from ..model.nodes import HOSTNAME, Node
from ..model.pods import Pod
from ..model.shapes import Shape, selects_node
from ..model.snapshot import Snapshot
from .attachments import Attachments
from .claims import Claims
from .hosts import Host
from .topology import Rules, Topology
from .volumes import Alternatives, volume_constraints


class Simulation:
    def __init__(self, hosts: Iterable[Host], snapshot: Snapshot) -> None:
        self.hosts = {host.node.name: host for host in hosts}
        self.topology = Topology(self.hosts.values(), snapshot.namespaces)
        self.attachments = Attachments(self.hosts.values(), snapshot.storage)
        self._storage, self._heeds_taints = snapshot.storage, snapshot.heeds_taints
        self._volumes: dict[Shape, tuple[Alternatives, ...]] = {}
        self._undo: list[Callable[[], None]] = []
        self.claims = Claims(snapshot, self._undo)
        for host in self.hosts.values() if snapshot.devices.claims else ():
            self._take_devices((pod for pod in host.pods if pod.node != host.node.name), host)

    def refusal(self, shape: Shape, host: Host) -> str | None:
        """Why the scheduler would not put such a pod on the host; None if it would."""
        if reason := self.node_refusal(shape, host.node):
            return reason
        if not host.room(shape.needs):
            return host.shortage(shape.needs)
        if shape.mounts and self.attachments.is_taken(shape):
            return "node(s) unavailable due to a ReadWriteOncePod claim that another pod uses"
        if shape.mounts and self.attachments.exceeds_limit(shape, host):
            return "node(s) exceed max volume count"
        if shape.device_claims and (reason := self.claims.refusal(shape, host.node)):
            return reason
        if rules := self.topology.rules(shape):
            if rules.repelled_by(host.node.labels):
                return "node(s) didn't match pod anti-affinity rules"
            return rules.domain_refusal(host.node.labels)
        return None

    def node_refusal(self, shape: Shape, node: Node) -> str | None:
        """The part of `refusal` that no other pod affects."""
        if taint := shape.needs.untolerated(node if self._heeds_taints else replace(node, taints=())):
            return f"node(s) had untolerated taint {{{taint.key}: {taint.value}}}"
        if not shape.needs.selects(node):
            return "node(s) didn't match Pod's node affinity/selector"
        for alternatives in self.volumes(shape):
            if not selects_node(alternatives, node):
                return "node(s) had volume node affinity conflict" if alternatives else "unbound PersistentVolumeClaim"
        return None

    def volumes(self, shape: Shape) -> tuple[Alternatives, ...]:
        if shape.mounts and shape not in self._volumes:
            self._volumes[shape] = volume_constraints(shape, self._storage)
        return self._volumes.get(shape, ())

    def mark(self) -> int:
        """A point that `undo` can return to."""
        return len(self._undo)

    def undo(self, mark: int) -> None:
        while len(self._undo) > mark:
            self._undo.pop()()

    @contextmanager
    def what_if(self) -> Iterator[None]:
        mark = self.mark()
        yield
        self.undo(mark)

    def add(self, host: Host) -> Host:
        def remove() -> None:
            self._leave(self.hosts.pop(host.node.name))

        self.hosts[host.node.name] = host
        self._join(host)
        self._undo.append(remove)
        self._take_devices(host.pods, host)
        return host

    def assign(self, host: Host, pods: Sequence[Pod]) -> None:
        """Put pods of one shape on the host, unchecked."""
        shape, count = pods[0].shape, len(pods)

        def take_back() -> None:
            del host.pods[-count:]
            host.charge(shape.needs, -count)
            self.topology.moved(shape, host, -count)
            self.attachments.moved(pods, -1)

        host.pods += pods
        host.charge(shape.needs, count)
        self.topology.moved(shape, host, count)
        self.attachments.moved(pods, 1)
        self._undo.append(take_back)
        if shape.device_claims:
            self._take_devices(pods, host)

    def refit(self, host: Host, node: Node, pods: Iterable[Pod]) -> None:
        """Give the host another version of its node and other pods."""

        def become(node: Node, pods: Iterable[Pod]) -> None:
            self._leave(host)
            host.reset(node, pods)
            self._join(host)

        before = host.node, host.pods
        become(node, pods)
        self._undo.append(lambda: become(*before))
        for pod in before[1]:
            if pod.shape.device_claims and pod not in host.pods:
                self.claims.release(pod, node.name)

    def _take_devices(self, pods: Iterable[Pod], host: Host) -> None:
        for pod in pods:
            if pod.shape.device_claims:
                self.claims.take(pod, host.node)

    def _join(self, host: Host) -> None:
        self.topology.join(host)
        self.attachments.moved(host.pods, 1)

    def _leave(self, host: Host) -> None:
        self.topology.leave(host)
        self.attachments.moved(host.pods, -1)


class _Queue:
    """The hosts that may still take one kind of pod, grouped by the domains that affinity and spread judge."""

    def __init__(self) -> None:
        self.domains: OrderedDict[Hashable, deque[Host]] = OrderedDict()
        self.hosts_seen = 0
        self.refused: dict[Hashable, deque[Host]] = {}
        """Domains that are set aside for as long as the rules' progress stays at `refused_at`."""
        self.refused_at: list[int] = []

    def reopen(self, progress: list[int]) -> None:
        if progress != self.refused_at:
            for domain, hosts in self.refused.items():
                hosts.extend(self.domains.get(domain, ()))
            self.domains.update(self.refused)
            self.refused, self.refused_at = {}, progress


class Placer:
    """First-fit placement on `hosts`, a list that may grow.

    A host that refuses a kind of pod for good is not asked about that kind again, which keeps placement linear.
    That assumes pods only arrive. A caller that also removes them, or undoes placements, passes `reversible` and
    keeps `unsettled` to the hosts whose present state may yet be undone.
    """

    def __init__(self, simulation: Simulation, hosts: list[Host], *, reversible: bool = False) -> None:
        self.hosts = hosts
        self.closed: set[Host] = set()
        """Hosts that take no pod, whatever it tolerates."""
        self.unsettled: set[Host] = set()
        self._simulation, self._reversible = simulation, reversible
        self._queues: dict[Hashable, _Queue] = {}

    def place(self, pods: deque[Pod]) -> int:
        """Assign pods of one shape, taking them from the left until one fits nowhere. Returns how many were placed."""
        waiting, shape = len(pods), pods[0].shape
        attachments = self._simulation.attachments
        exclusive = shape.mounts and attachments.exclusive_claims(shape)
        while pods and not (exclusive and attachments.is_taken(shape)):
            rules = self._simulation.topology.rules(shape)
            host = self._find(shape, rules)
            if host is None:
                break
            # Under inter-pod rules every placement can change the next verdict.
            count = 1 if rules or exclusive or shape.device_claims else min(len(pods), host.room(shape.needs))
            self._simulation.assign(host, [pods.popleft() for _ in range(count)])
            if self._reversible:
                self.unsettled.add(host)
        return waiting - len(pods)

    def _find(self, shape: Shape, rules: Rules | None) -> Host | None:
        queue = self._queue(shape, rules)
        if rules:
            queue.reopen(rules.progress())
        domains = queue.domains
        for _ in range(len(domains)):
            domain, hosts = next(iter(domains.items()))
            open_domain = not (rules and rules.domain_refusal(hosts[0].node.labels))
            if open_domain and (host := self._first_fit(shape, rules, hosts)):
                return host
            if not open_domain and not self._reversible:
                queue.refused.setdefault(domain, deque()).extend(domains.pop(domain))
            elif hosts:
                domains.move_to_end(domain)
            else:
                del domains[domain]
        return None

    def _first_fit(self, shape: Shape, rules: Rules | None, hosts: deque[Host]) -> Host | None:
        for _ in range(len(hosts)):
            host = hosts[0]
            if not host.room(shape.needs) or host in self.closed or self._simulation.node_refusal(shape, host.node):
                for_good = True
            elif rules and (key := rules.repelled_by(host.node.labels)):
                for_good = key == HOSTNAME or not self._reversible
            elif shape.mounts and self._simulation.attachments.exceeds_limit(shape, host):
                # The queue is shared with pods that have other volumes.
                for_good = False
            elif shape.device_claims and self._simulation.claims.refusal(shape, host.node):
                for_good = not (self._reversible and self._simulation.claims.depends_on_other_nodes(shape))
            else:
                return host
            if for_good and host not in self.unsettled:
                hosts.popleft()
            else:
                hosts.rotate(-1)
        return None

    def _queue(self, shape: Shape, rules: Rules | None) -> _Queue:
        claims = shape.device_claims and (shape.namespace, shape.device_claims)
        kind = shape.needs, rules, self._simulation.volumes(shape), claims
        queue = self._queues.get(kind) or self._queues.setdefault(kind, _Queue())
        if queue.hosts_seen < len(self.hosts):
            # A pod that asks for none of a resource fits even where it is overcommitted.
            cpu, memory, unsettled = shape.needs.cpu or -math.inf, shape.needs.memory or -math.inf, self.unsettled
            roomy = [
                h for h in self.hosts[queue.hosts_seen :] if (h.cpu >= cpu and h.memory >= memory) or h in unsettled
            ]
            queue.hosts_seen = len(self.hosts)
            if keys := rules and rules.domain_keys():
                for host in roomy:
                    queue.domains.setdefault(tuple(map(host.node.labels.get, keys)), deque()).append(host)
            elif roomy:
                queue.domains.setdefault((), deque()).extend(roomy)
        return queue


def batches(pods: Iterable[Pod], yardstick: Node | None) -> list[deque[Pod]]:
    """Pods by shape, largest first: by their share of the yardstick's CPU plus their share of its memory."""
    by_shape: dict[Shape, deque[Pod]] = {}
    for pod in pods:
        (by_shape.get(pod.shape) or by_shape.setdefault(pod.shape, deque())).append(pod)
    allocatable = yardstick.allocatable if yardstick else {}
    cpu, memory = allocatable.get("cpu") or 1, allocatable.get("memory") or 1
    order = sorted(by_shape, key=lambda shape: -(shape.needs.cpu / cpu + shape.needs.memory / memory))
    return [by_shape[shape] for shape in order]


def place_all(pods: Iterable[Pod], placer: Placer, yardstick: Node | None) -> list[Pod]:
    """Place what can be placed, and return the rest."""
    waiting = batches(pods, yardstick)
    retry = waiting
    # One pod's arrival can satisfy another's affinity or spread.
    while sum(placer.place(batch) for batch in retry):
        retry = [batch for batch in retry if batch and (batch[0].shape.affinity or batch[0].shape.spreads)]
    return [pod for batch in waiting for pod in batch]
