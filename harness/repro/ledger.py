"""Keeps the life of every pod and machine of a replay, and the cluster's totals, as the mirror reports changes."""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from ..backends.scheduler_probe import is_probe
from ..cloud.model import Cloud
from ..kube.mirror import Mirror
from ..kube.objects import Object, condition, has_taint, is_live, is_ready, name_of
from ..model.shape import GPU_RESOURCE
from ..model.units import amount
from ..scenario import DELETION_TAINT, SOFT_TAINT
from ..timeline import course
from . import capacity
from .format import Workload
from .readers.templates import MIRROR_ANNOTATION
from .requests import RESOURCES, is_daemon, requested

NEVER = math.inf

Amounts = dict[str, int]


@dataclass(eq=False)
class PodLife:
    """One pod. Times are seconds of the replay."""

    workload: Workload | None
    is_of_its_node: bool
    """Whether it is a DaemonSet's or a static pod."""
    created: float
    placed: float = NEVER
    ended: float = NEVER
    node: str = ""
    was_evicted: bool = False
    had_to_start: bool = True
    """False if it was running already when the replay began."""
    requests: Amounts = field(default_factory=dict)

    def is_pending_at(self, second: float) -> bool:
        return self.created <= second < min(self.placed, self.ended)


@dataclass(eq=False)
class MachineLife:
    """One machine. Times are seconds of the replay."""

    group: str
    ordered: float
    """Before 0 for those that the cluster starts with."""
    by_autoscaler: bool
    gone: float = NEVER


@dataclass(eq=False)
class NodeLife:
    """One Node object."""

    registered: float
    marked: float = NEVER
    """When the autoscaler last began to remove it."""
    allocatable: Amounts = field(default_factory=dict)
    is_ready: bool = False
    is_draining: bool = False
    is_unneeded: bool = False


class Ledger:
    """Listens to the mirror. Its cost follows the number of changes, and not the size of the cluster."""

    def __init__(self, mirror: Mirror, cloud: Cloud, workload_of: Callable[[Object], Workload | None]) -> None:
        self.now = 0
        self.course = course.Course()
        self.pods: dict[str, PodLife] = {}
        self.machines: dict[str, MachineLife] = {}
        self.nodes: dict[str, NodeLife] = {}
        """All that there have been, by uid for pods and otherwise by name."""
        self.present: dict[str, NodeLife] = {}
        self.pending = 0
        self.changes = 0
        """Counts what could bear on a decision. Ageing an object does not."""
        self._cloud, self._workload_of = cloud, workload_of
        self._demand, self._placed = Counter[str](), Counter[str]()
        self._movable: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._requests: dict[bytes, Amounts] = {}
        self._running: set[str] = set()
        self._lock = threading.RLock()
        for item in (*mirror.list("Node"), *mirror.list("Pod")):
            self.observe(None, item)
        for life in self.pods.values():
            life.had_to_start = not life.node
        self.count_machines(by_autoscaler=False, at=-1)

    def observe(self, before: Object | None, after: Object | None) -> None:
        item = after or before
        assert item
        with self._lock:
            if item["kind"] == "Node":
                self._observe_node(name_of(item), after)
            elif item["kind"] == "Pod" and not is_probe(item):
                self._observe_pod(item, is_there=after is not None)
            elif item["kind"] in capacity.FOR_THE_AUTOSCALER:
                self.changes += _answers(before) != _answers(after)

    def count_machines(self, *, by_autoscaler: bool, at: float | None = None) -> None:
        """Notes those that have come or gone since the last call. One that failed to be made does not count."""
        running = {
            instance.machine.name: name
            for name, group in self._cloud.groups.items()
            for instance in group.state.instances.values()
            if not instance.error
        }
        for name in running.keys() - self._running:
            self.machines[name] = MachineLife(running[name], self.now if at is None else at, by_autoscaler)
        for name in self._running - running.keys():
            self.machines[name].gone = self.now
        self._running = set(running)

    def record(self) -> None:
        """Adds the present to the course."""
        self.count_machines(by_autoscaler=True)
        groups, machines = self._cloud.groups, Counter(self.machines[name].group for name in self._running)
        refusals = Counter(call.group for call in self._cloud.calls if call.outcome == "refused")
        with self._lock:
            nodes = self.present.values()
            values = {
                course.PENDING: self.pending,
                course.NODES: sum(group.target for group in groups.values()),
                course.DRAINING: sum(node.is_draining for node in nodes),
                course.UNNEEDED: sum(node.is_unneeded for node in nodes),
            }
            for resource in course.UNITS:
                values[f"{course.DEMAND} {resource}"] = self._demand[resource]
                values[f"{course.PLACED} {resource}"] = self._placed[resource]
                values[f"{course.CAPACITY} {resource}"] = sum(n.allocatable[resource] for n in nodes if n.is_ready)
        for name, group in groups.items():
            values[f"{course.SIZE} {name}"] = group.target
            values[f"{course.MACHINES} {name}"] = machines[name]
            values[f"{course.REFUSALS} {name}"] = refusals[name]
        self.course.record(self.now, values)

    def is_growing(self) -> bool:
        """Whether a pod waits for a node, or a group for a ready one."""
        with self._lock:
            ready = sum(node.is_ready for node in self.present.values())
        return bool(self.pending) or ready != sum(group.target for group in self._cloud.groups.values())

    def removable(self, threshold: float) -> dict[str, bool]:
        """Every node that an autoscaler might remove, and whether it has marked that node as unneeded."""
        free = {group.spec.name for group in self._cloud.managed_groups if group.target > group.spec.min}
        with self._lock:
            return {
                name: node.is_unneeded
                for name, node in self.present.items()
                if (machine := self.machines.get(name))
                and machine.group in free
                and (node.is_unneeded or not node.is_ready or self._least_use(name, node) <= threshold)
            }

    def _least_use(self, name: str, node: NodeLife) -> float:
        """Whatever an autoscaler counts, it finds the node no emptier than this."""
        resources = [GPU_RESOURCE] if node.allocatable[GPU_RESOURCE] else course.UNITS
        return max(self._movable[name][each] / (node.allocatable[each] or 1) for each in resources)

    def _observe_node(self, name: str, node: Object | None) -> None:
        if node is None:
            self.present.pop(name, None)
            self.changes += 1
            return
        life = self.present[name] = self.nodes.setdefault(name, NodeLife(self.now))
        offered = node["status"].get("allocatable", {})
        allocatable = {each: int(amount(offered.get(each, 0)) / unit) for each, unit in RESOURCES.items()}
        state = allocatable, is_ready(node), has_taint(node, DELETION_TAINT), has_taint(node, SOFT_TAINT)
        if state != (life.allocatable, life.is_ready, life.is_draining, life.is_unneeded):
            self.changes += 1
            life.marked = self.now if state[2] and not life.is_draining else life.marked
            life.allocatable, life.is_ready, life.is_draining, life.is_unneeded = state

    def _observe_pod(self, pod: Object, *, is_there: bool) -> None:
        if (life := self.pods.get(uid := pod["metadata"]["uid"])) is None:
            is_of_its_node = is_daemon(pod) or MIRROR_ANNOTATION in pod["metadata"].get("annotations", {})
            life = self.pods[uid] = PodLife(self._workload_of(pod), is_of_its_node, self.now)
        life.was_evicted |= condition(pod, "DisruptionTarget").get("reason") == "EvictionByEvictionAPI"
        node = pod["spec"].get("nodeName", "")
        requests = self._requests_of(pod["spec"]) if is_there and is_live(pod) else {}
        if (node, requests) == (life.node, life.requests):
            return
        self.changes += 1
        self._count(life, -1)
        life.node, life.requests = node, requests
        life.placed = min(life.placed, self.now) if node else NEVER
        life.ended = NEVER if requests else min(life.ended, self.now)
        self._count(life, +1)

    def _count(self, life: PodLife, sign: int) -> None:
        self.pending += sign * bool(life.requests and not life.node)
        for resource, size in life.requests.items():
            self._demand[resource] += sign * size
            if life.node:
                self._placed[resource] += sign * size
                self._movable[life.node][resource] += 0 if life.is_of_its_node else sign * size

    def _requests_of(self, spec: Object) -> Amounts:
        key = msgspec.json.encode([spec.get(part) for part in ("containers", "initContainers", "resources")])
        if key not in self._requests:
            self._requests[key] = {each: int(requested([spec], each) / unit) for each, unit in RESOURCES.items()}
        return self._requests[key]


def _answers(item: Object | None) -> object:
    conditions = (item or {}).get("status", {}).get("conditions") or ()
    return sorted((each["type"], each["status"]) for each in conditions)
