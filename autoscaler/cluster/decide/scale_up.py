"""Which groups to grow, and by how much."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..model.groups import Group
from ..model.pods import Pod
from ..model.shapes import Shape
from ..options import Options
from .balancing import deal, similar
from .expanders import Option
from .health import ClusterHealth, GroupHealth
from .hosts import Host
from .limits import NODES, Limits, NodeQuota
from .simulation import Placer, Simulation, batches
from .templates import Template, TemplateOf


class ScaleUp(NamedTuple):
    increases: Mapping[Group, int]
    helped: Sequence[Pod]
    refusals: Mapping[Shape, str]
    """Why no group can help. Filled only when nothing grows."""
    limits_reached: Sequence[str]


TimeLimit = Callable[[float], Callable[[], bool]]
"""Starts a limit of so many seconds, and returns the test of whether they are spent."""


def _never() -> bool:
    return False


def pack(
    simulation: Simulation, template: Template, pods: Sequence[Pod], most: int, is_late: Callable[[], bool] = _never
) -> list[Host]:
    """Add up to `most` nodes to the simulation, each only when a pod fits nowhere else, and return them."""
    on_new = Placer(simulation, [])
    # A pod on a new node can even out a spread or satisfy an affinity, and so open old nodes to the next pod.
    anywhere = Placer(simulation, list(simulation.hosts.values()))
    for batch in batches(pods, template.node):
        shape = batch[0].shape
        placer = anywhere if shape.spreads or shape.affinity else on_new
        placer.place(batch)
        while batch and len(on_new.hosts) < most and not (on_new.hosts and is_late()):
            mark = simulation.mark()
            host = simulation.add(template.host())
            if simulation.refusal(shape, host):
                simulation.undo(mark)
                break
            simulation.assign(host, [batch.popleft()])
            on_new.hosts.append(host)
            anywhere.hosts.append(host)
            if batch:
                placer.place(batch)
    return on_new.hosts


class ScaleUpPlanner:
    """Plans for one loop. The simulation is left as it was found."""

    def __init__(
        self,
        simulation: Simulation,
        cluster: ClusterHealth,
        template_of: TemplateOf,
        options: Options,
        time_limit: TimeLimit = lambda _: _never,
        quotas: Sequence[NodeQuota] = (),
    ) -> None:
        self._simulation, self._options = simulation, options
        self._template_of, self._time_limit = template_of, time_limit
        self._limits = Limits.for_growth(cluster, template_of, options, quotas)
        self._limits_reached: list[str] = []
        self._templates: dict[Group, Template] = {}
        self._skipped: dict[Group, str] = {}
        for health in cluster.groups.values():
            if reason := self._admit(health, template_of):
                self._skipped[health.group] = reason

    def for_pods(self, pods: Sequence[Pod], choose: Callable[[Sequence[Option]], Option | None]) -> ScaleUp:
        is_late, options = self._time_limit(self._options.max_binpacking_time), list[Option]()
        for group in self._templates:
            if not (options and is_late()) and (option := self._option(group, pods)):
                options.append(option)
        if not options:
            refusals = {shape: self._explain(shape) for shape in {pod.shape for pod in pods}}
            return ScaleUp({}, (), refusals, self._limits_reached)
        if (best := choose(options)) is None:
            refusals = dict.fromkeys((pod.shape for pod in pods), "the expander rejected every option")
            return ScaleUp({}, (), refusals, self._limits_reached)
        increases = {}
        for group, share in deal(best.nodes, [best.group, *best.sharing]).items():
            if allowed := self._take(group, share):
                increases[group] = allowed
        return ScaleUp(increases, best.pods, {}, self._limits_reached)

    def for_minimums(self) -> dict[Group, int]:
        """What brings each group up to its minimum, as far as the limits allow."""
        short = [group for group in self._templates if group.target < group.min_size]
        increases = {group: self._take(group, min(group.min_size, group.max_size) - group.target) for group in short}
        return {group: increase for group, increase in increases.items() if increase}

    def _admit(self, health: GroupHealth, template_of: TemplateOf) -> str | None:
        group = health.group
        if group.unreadable:
            return "node group cannot be read"
        if group.target >= group.max_size:
            return "max node group size reached"
        if not health.healthy:
            return "not ready for scale-up"
        if health.backoff:
            return "in backoff after failed scale-up"
        template = template_of(group)
        if template is None:
            return "no template for a new node"
        headroom, limit = self._limits.headroom(template.node)
        if headroom < (group.max_size - group.target if group.options.zero_or_max else 1):
            self._limits_reached.append(limit)
            return "max total nodes in cluster reached" if limit == NODES else f"max cluster {limit} limit reached"
        self._templates[group] = template
        return None

    def _take(self, group: Group, wanted: int) -> int:
        node = self._templates[group].node
        allowed = min(wanted, self._limits.headroom(node)[0])
        self._limits.add(node, allowed)
        return allowed

    def _option(self, group: Group, pods: Sequence[Pod]) -> Option | None:
        template, peers = self._templates[group], self._similar(group)
        is_late = self._time_limit(self._options.max_nodegroup_binpacking_duration)
        while True:
            room = sum(each.max_size - each.target for each in (group, *peers))
            headroom, limit = self._limits.headroom(template.node)
            most = min(room, headroom, self._options.max_nodes_per_scaleup or sys.maxsize)
            with self._simulation.what_if():
                hosts = pack(self._simulation, template, pods, most, is_late)
                placed = [pod for host in hosts for pod in host.pods[len(template.pods) :]]
            if not hosts:
                return None
            shapes = {pod.shape for pod in placed}
            able = [peer for peer in peers if self._takes_all(peer, shapes)]
            # If the packing counted on room in groups that cannot take these pods, it is done again without them.
            if len(hosts) <= sum(each.max_size - each.target for each in (group, *able)):
                break
            peers = able
        if len(hosts) == headroom and len(placed) < len(pods):
            self._limits_reached.append(limit)
        return Option(group, template, room if group.options.zero_or_max else len(hosts), placed, able)

    def _similar(self, group: Group) -> list[Group]:
        if not self._options.balance_similar_node_groups or group.options.zero_or_max:
            return []
        return [
            other
            for other, template in self._templates.items()
            if other is not group
            and not other.options.zero_or_max
            and similar(self._templates[group], template, self._options)
        ]

    def _takes_all(self, group: Group, shapes: set[Shape]) -> bool:
        with self._simulation.what_if():
            host = self._simulation.add(self._templates[group].host())
            return not any(self._simulation.refusal(shape, host) for shape in shapes)

    def _explain(self, shape: Shape) -> str:
        reasons = Counter[str]()
        for group in (*self._skipped, *self._templates):
            reason = self._skipped.get(group)
            is_simulated = not reason or self._options.scaleup_simulation_for_skipped_node_groups_enabled
            if is_simulated and (template := self._template_of(group)):
                with self._simulation.what_if():
                    reason = self._simulation.refusal(shape, self._simulation.add(template.host())) or reason
            reasons.update([reason] if reason else [])
        return ", ".join(f"{count} {reason}" for reason, count in reasons.items()) or "there are no node groups"
