"""One pass of the autoscaler: observe, decide, act, report."""

from collections import Counter
from functools import cache

from ..runtime import clock, log
from ..runtime.client import ApiError, Client
from ..runtime.events import EventRecorder
from ..runtime.metrics import set_only
from .capacity import Capacity
from .decide import demand
from .decide.drivers import awaiting_drivers
from .decide.health import HealthTracker
from .decide.limits import Limits
from .decide.scale_down import ScaleDownPlanner
from .decide.simulation import Simulation
from .decide.templates import Template, Templates
from .growth import Grower
from .kube import status
from .kube.debugging import DebuggingSnapshot
from .kube.drain import Drainer
from .kube.events import Events
from .kube.taints import Taints
from .kube.watch import ClusterWatch
from .metrics import Metrics
from .model.groups import Group, GroupOptions
from .model.nodes import Node
from .model.pods import Verdict
from .options import Options
from .providers import CloudError, Provider
from .removal import Remover
from .scale_up import ScaleUp
from .view import View


class Autoscaler:
    def __init__(
        self,
        options: Options,
        client: Client,
        watch: ClusterWatch,
        provider: Provider,
        recorder: EventRecorder,
        metrics: Metrics,
        debugging: DebuggingSnapshot | None = None,
    ) -> None:
        self._options, self._watch, self._provider = options, watch, provider
        self._metrics, self._debugging = metrics, debugging
        self._events = events = Events(recorder, options)
        self.status = status.StatusConfigMap(client, events, options)
        self._tracker = HealthTracker(options)
        self._templates = Templates(options)
        self._planner = ScaleDownPlanner(options)
        self._taints = Taints(client, watch.nodes, events, options)
        self._grower = Grower(provider, self._tracker, events, metrics, options)
        drainer = Drainer(client, watch, events, metrics, options)
        self._remover = Remover(provider, watch, self._taints, drainer, events, metrics, options)
        self._capacity = Capacity(options, client, watch, metrics)
        self._scale_up = ScaleUp(
            options,
            watch=watch,
            provider=provider,
            grower=self._grower,
            capacity=self._capacity,
            cooldowns=self._planner.cooldowns,
            events=events,
            metrics=metrics,
        )
        self._first_loop = True
        self._defaults = GroupOptions(
            utilization_threshold=options.scale_down_utilization_threshold,
            gpu_utilization_threshold=options.scale_down_gpu_utilization_threshold,
            unneeded_time=options.scale_down_unneeded_time,
            unready_time=options.scale_down_unready_time,
            provision_time=options.max_node_provision_time,
            ignore_daemonsets_utilization=options.ignore_daemonsets_utilization,
        )

    def run_once(self) -> bool:
        """Returns whether it scaled. Raises `CloudError` or `ApiError` if it could not see enough to decide."""
        with self._metrics.timed("cloudProviderRefresh"):
            self._provider.refresh()
        if stale := self._watch.out_of_touch():
            raise ApiError(0, f"out of touch with the API server for {', '.join(stale)}")
        with self._metrics.timed("updateClusterState"):
            view = self._observe()
        if self._first_loop:
            self._first_loop = False
            managed = [node for node in view.snapshot.nodes if node.name in view.cluster.group_of]
            self._taints.inherit(managed, self._planner.inherit(managed, view.now))
        if self._taints.clean_up():
            view = self._observe()
        self._capacity.reconcile(view.snapshot, view.now)

        if not self._options.scale_up_from_zero and not view.cluster.ready_nodes:
            message = "Cluster has no ready nodes." if view.snapshot.nodes else "Cluster has no nodes."
            self._halt(message)
            self.status.write(status.initializing(message), view.now)
            return False
        if self._grower.repair(view.cluster):
            view = self._observe()
        scaled = False
        if view.cluster.healthy:
            with self._metrics.timed("autoscaling"):
                scaled = self._scale(view)
        else:
            self._halt("Cluster is unhealthy")
        self.status.write(status.describe(view.cluster, self._planner.unneeded.values()), view.now)
        return scaled

    def _halt(self, message: str) -> None:
        self._planner.forget()
        self._metrics.safe.set(0)
        self._events.on_status("ClusterUnhealthy", message, warning=True)

    def _observe(self) -> View:
        # Removals are read before targets. One that ends in between is then counted twice, never missed.
        in_flight = self._remover.in_flight()
        groups, gpu_label = self._provider.groups(self._defaults), self._provider.gpu_label()
        snapshot, now = self._watch.snapshot(), clock.now()
        workload = demand.sort_pods(snapshot.pods, self._options)
        starting = set()
        if snapshot.devices.classes or self._options.enable_csi_node_aware_scheduling:
            starting = awaiting_drivers(groups, snapshot.nodes, self._model_of, self._options, now.wall)
        cluster = self._tracker.assess(groups, snapshot.nodes, gpu_label, now, starting)
        self._templates.learn(cluster, workload.on_node, now)
        self._grower.report_failures(cluster)
        self._metrics.observe(cluster)
        self._metrics.pending_deletions.set(len(in_flight.removals))

        @cache
        def template_of(group: Group) -> Template | None:
            try:
                ask_cloud = self._provider.template
                return self._templates.build(group, cluster, workload.on_node, snapshot.daemon_sets, ask_cloud)
            except CloudError as error:
                log.warning(f"Group {group.id} has no template and cannot grow: {error}")
                return None

        if snapshot.devices.classes:
            self._metrics.observe_pools(cluster, template_of)
        return View(now, snapshot, workload, cluster, template_of, in_flight)

    def _model_of(self, group: Group) -> Node | None:
        try:
            template = self._templates.example(group) or self._provider.template(group)
        except CloudError:
            return None
        return template.node if template else None

    def _scale(self, view: View) -> bool:
        options, pending = self._options, view.workload.pending
        unjudged = sum(pod.verdict is Verdict.NONE_YET for pod in pending)
        self._metrics.unschedulable_pods.labels("unschedulable").set(len(pending) - unjudged)
        self._metrics.unschedulable_pods.labels("scheduler_unprocessed").set(unjudged)
        workload = view.workload._replace(pending=self._capacity.pending(pending, view.snapshot, view.now))
        with self._metrics.timed("filterOutSchedulable"):
            simulation, homeless = demand.project(
                view.snapshot, workload, view.cluster, view.template_of, view.in_flight.removals, self._scale_up.orders
            )
        if self._debugging:
            templates = {name: view.template_of(health.group) for name, health in view.cluster.groups.items()}
            fitting = {pod.key for pod in set(pending) - set(homeless)}
            self._debugging.note({name: each for name, each in templates.items() if each}, fitting)
        if proactive := self._capacity.proactive:
            homeless = proactive.cap(homeless)
        homeless = [pod for pod in homeless if demand.old_enough(pod, options, view.now.wall)]
        waiting = demand.still_arriving(homeless, options, view.now.wall)

        scaled = False
        if waiting:
            log.info("Unschedulable pods are very new; waiting for more", v=1)
        elif homeless:
            with self._metrics.timed("scaleUp"):
                scaled = self._scale_up.for_pods(view, simulation, homeless)
            if proactive and not scaled:
                proactive.back_off(homeless, view.now)
        scaled |= self._scale_up.for_requests(view, simulation)
        if options.enforce_node_group_min_size:
            scaled |= self._scale_up.for_minimums(view, simulation)
        if options.scale_down_enabled:
            # A group's target may just have grown, but its minimum must be kept by nodes that exist.
            scaled |= self._scale_down(view, simulation, paused=waiting or scaled)
        return scaled

    def _scale_down(self, view: View, simulation: Simulation, *, paused: bool) -> bool:
        planner, metrics = self._planner, self._metrics
        while self._remover.failures:
            group, moment = self._remover.failures.popleft()
            planner.cooldowns.start(group, moment + self._options.scale_down_delay_after_failure)
        with metrics.timed("findUnneeded"):
            known, is_late = set(planner.unneeded), clock.time_limit(self._options.scale_down_simulation_timeout)
            planner.survey(simulation, view.snapshot, view.cluster, view.in_flight, view.now, is_late)
        for seconds in planner.reprieves:
            metrics.note_overdue(seconds, deleted=False)
        if self._options.max_node_skip_eval_time_tracker_enabled:
            metrics.longest_unexamined.set(planner.longest_unexamined(view.now.timer))
        for name in planner.unneeded.keys() - known:
            log.info(f"Node {name} is unneeded", v=2)
        for name, blocker in planner.blockers.items():
            log.info(f"Node {name} cannot be removed: {blocker}", v=2)
        for node, doubt in planner.doubts.items():
            self._events.on_node(node, "ScaleDownBlocked", f"the node is kept: {doubt}", warning=True)

        paused = paused or planner.cooldowns.holds(None, view.now.timer)
        removed = False
        if not paused:
            with metrics.timed("scaleDown"):
                removed = bool(planner.unneeded) and self._remove(view)
        metrics.cooling_down.set(paused)
        metrics.unneeded.set(len(planner.unneeded))
        set_only(metrics.unremovable, {(str(why.value),): n for why, n in Counter(planner.kept.values()).items()})
        self._taints.mark_candidates(view.cluster.group_of, planner.unneeded)
        return removed

    def _remove(self, view: View) -> bool:
        limits = Limits.for_shrinking(view.cluster, view.template_of, self._options, view.in_flight.removals)
        units = self._planner.select(limits, view.in_flight, view.now)
        for limit in self._planner.limits_reached:
            self._metrics.stopped_by_limit("down", limit)
        started = self._remover.start(units, view.cluster.gpu_label) if units else []
        for unit in started:
            self._planner.cooldowns.start(unit[0].group, view.now.timer + self._options.scale_down_delay_after_delete)
            for removal in unit:
                self._metrics.note_overdue(self._planner.note_removal(removal.node, view.now.timer), deleted=True)
        return bool(started)
