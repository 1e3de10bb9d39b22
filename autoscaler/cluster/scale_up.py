"""The steps of a loop that add nodes: for pending pods, for provisioning requests, and up to groups' minimums."""

import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ..runtime import clock, log
from .capacity import Capacity
from .decide import demand, expanders
from .decide.expanders import Option
from .decide.limits import NODES
from .decide.scale_down import Cooldowns
from .decide.scale_up import ScaleUpPlanner
from .decide.simulation import Simulation
from .growth import Grower
from .kube.events import Events
from .kube.priorities import by_priority
from .kube.watch import ClusterWatch
from .metrics import Metrics
from .model.groups import Group
from .model.pods import Pod
from .options import Options
from .providers import Provider
from .view import View


class ScaleUp:
    """Plans each scale-up, has the `Grower` carry it out, and reports it. Each step returns whether it scaled."""

    def __init__(
        self,
        options: Options,
        *,
        watch: ClusterWatch,
        provider: Provider,
        grower: Grower,
        capacity: Capacity,
        cooldowns: Cooldowns,
        events: Events,
        metrics: Metrics,
    ) -> None:
        self._options, self._provider, self._grower = options, provider, grower
        self._capacity, self._cooldowns = capacity, cooldowns
        self._events, self._metrics = events, metrics
        self.orders = demand.Orders()
        self._random = random.Random()
        self._expanders = dict(expanders.SELF_CONTAINED)
        self._expanders["priority"] = partial(by_priority, watch, events)
        if "grpc" in options.expander:
            from .providers.grpc_expander import GrpcExpander

            self._expanders["grpc"] = GrpcExpander(options.grpc_expander_url, options.grpc_expander_cert)

    def for_pods(self, view: View, simulation: Simulation, pods: Sequence[Pod]) -> bool:
        is_late, scaled = clock.time_limit(self._options.salvo_scale_up_budget), False
        while pods and (grown := self._once_for_pods(view, simulation, pods)):
            scaled = True
            if not self._options.salvo_scale_up or is_late():
                break
            pods = demand.left_without(pods, grown, simulation, view.template_of)
        return scaled

    def for_requests(self, view: View, simulation: Simulation) -> bool:
        return self._capacity.requests is not None and self._capacity.requests.serve(
            simulation,
            view.in_flight.removals,
            view.snapshot.pods,
            view.now,
            planner=partial(self._planner, view, simulation),
            choose=self._chooser(view),
            grow=partial(self._grow, view),
        )

    def for_minimums(self, view: View, simulation: Simulation) -> bool:
        if all(health.group.target >= health.group.min_size for health in view.cluster.groups.values()):
            return False
        increases = self._planner(view, simulation).for_minimums()
        return bool(increases and self._grow(view, increases))

    def _once_for_pods(self, view: View, simulation: Simulation, pods: Sequence[Pod]) -> Mapping[Group, int]:
        log.info(f"{len(pods)} pods need a new node", v=2)
        plan = self._planner(view, simulation).for_pods(pods, self._chooser(view))
        for limit in set(plan.limits_reached):
            if limit == NODES:
                message = f"Max total nodes in cluster reached: {self._options.max_nodes_total}"
                self._events.on_status("MaxNodesTotalReached", message, warning=True)
            elif any(limit == quota.name for quota in self._capacity.quotas):
                self._metrics.skipped.labels("up", "CapacityQuota").inc()
            else:
                self._metrics.stopped_by_limit("up", limit)
        if not plan.increases:
            for pod in pods:
                self._events.on_pod(
                    pod, "NotTriggerScaleUp", f"pod didn't trigger scale-up: {plan.refusals[pod.shape]}"
                )
            return {}
        changes = {g: f"{{{g.id} {g.target}->{g.target + n} (max: {g.max_size})}}" for g, n in plan.increases.items()}
        grown = self._grow(view, plan.increases)
        self.orders.note(plan.helped, grown)
        message = f"pod triggered scale-up: [{' '.join(changes[group] for group in grown)}]"
        for pod in plan.helped if grown else ():
            self._events.on_pod(pod, "TriggeredScaleUp", message)
        return {group: plan.increases[group] for group in grown}

    def _planner(self, view: View, simulation: Simulation) -> ScaleUpPlanner:
        quotas = self._capacity.quotas
        return ScaleUpPlanner(simulation, view.cluster, view.template_of, self._options, clock.time_limit, quotas)

    def _chooser(self, view: View) -> Callable[[Sequence[Option]], Option | None]:
        """Chooses among the groups that would help, by the expanders that `--expander` names."""
        price = expanders.cheapest(self._provider, len(view.cluster.ready_nodes), view.cluster.gpu_label)
        known = {**self._expanders, "price": price}
        return partial(expanders.choose, chain=[known[name] for name in self._options.expander], rng=self._random)

    def _grow(self, view: View, increases: Mapping[Group, int]) -> list[Group]:
        grown = self._grower.grow(increases, view.cluster, view.template_of, view.now.timer)
        for group in grown:
            self._cooldowns.start(group, view.now.timer + self._options.scale_down_delay_after_add)
        return grown
