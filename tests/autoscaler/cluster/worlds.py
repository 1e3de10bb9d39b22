"""Small clusters to plan on, strategies that make random ones, and a slow, plain scheduler to judge the plans."""

import random
from collections import Counter
from functools import partial
from itertools import count
from typing import NamedTuple

import msgspec
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.decide import demand, expanders
from scalecheck_autoscaler.cluster.decide.health import HealthTracker
from scalecheck_autoscaler.cluster.decide.limits import Limits
from scalecheck_autoscaler.cluster.decide.scale_down import InFlight, ScaleDownPlanner
from scalecheck_autoscaler.cluster.decide.scale_up import ScaleUpPlanner
from scalecheck_autoscaler.cluster.decide.templates import Template, Templates
from scalecheck_autoscaler.cluster.model import wire
from scalecheck_autoscaler.cluster.model.groups import Group, GroupOptions, Instance
from scalecheck_autoscaler.cluster.model.nodes import HOSTNAME, Node
from scalecheck_autoscaler.cluster.model.pods import Controller, Verdict, read_pod
from scalecheck_autoscaler.cluster.model.snapshot import Snapshot
from scalecheck_autoscaler.cluster.options import Options
from scalecheck_autoscaler.runtime.moment import Moment

ZONE = "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
GI = 1 << 30
GPU_LABEL = "accelerator"
serial = count()


class Ask(NamedTuple):
    """A pod in the few terms that the plain scheduler understands. Rules are (app, topology key, ...)."""

    cpu: int = 1000
    memory: int = 0
    app: str = "web"
    zone: str | None = None
    tolerant: bool = False
    port: int | None = None
    avoids: tuple | None = None
    seeks: tuple | None = None
    spread: tuple | None = None

    def spec(self):
        def term(app, key, *_):
            return {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}

        requests = {"cpu": f"{self.cpu}m", "memory": f"{self.memory}Gi"}
        spec = {
            "containers": [{"resources": {"requests": requests}, "ports": [{"hostPort": self.port or 0}]}],
            "nodeSelector": {ZONE: self.zone} if self.zone else {},
            "tolerations": [{"key": "special", "operator": "Exists"}] * self.tolerant,
            "affinity": {
                "podAntiAffinity": {REQUIRED: [term(*self.avoids)] if self.avoids else []},
                "podAffinity": {REQUIRED: [term(*self.seeks)] if self.seeks else []},
            },
        }
        if self.spread:
            *_, skew, domains, taints = self.spread
            limits = {"maxSkew": skew, "minDomains": domains, "nodeTaintsPolicy": taints}
            spec["topologySpreadConstraints"] = [term(*self.spread) | limits]
        return spec


def make_pod(ask=Ask(), *, node="", owner="ReplicaSet", namespace="default", annotations=(), **spec):  # noqa: B008
    owners = [{"apiVersion": "apps/v1", "kind": owner, "name": "owner", "controller": True}] if owner else []
    metadata = {"name": f"pod-{next(serial)}", "namespace": namespace, "labels": {"app": ask.app}}
    metadata |= {"ownerReferences": owners, "annotations": dict(annotations)}
    pod = read_pod(msgspec.convert({"metadata": metadata, "spec": ask.spec() | {"nodeName": node} | spec}, wire.Pod))
    pod.verdict = Verdict.OTHER if node else Verdict.UNSCHEDULABLE
    return pod


def make_node(cpu=4000, memory=16 * GI, zone="a", tainted=False, labels=(), **more):
    name = f"node-{next(serial)}"
    resources = {"cpu": cpu, "memory": memory, "pods": 110} | more
    return Node(
        name=name,
        provider_id=name,
        labels={HOSTNAME: name, **({ZONE: zone} if zone else {}), **dict(labels)},
        taints=(wire.Taint("special", effect="NoSchedule"),) * tainted,
        capacity=resources,
        allocatable=resources,
    )


class World:
    """A cluster and a cloud held in lists, with the planners called as the loop calls them."""

    def __init__(self, *flags):
        self.options, self.now = Options(flags), Moment(timer=1000.0, wall=1e9)
        self.tracker, self.planner = HealthTracker(self.options), ScaleDownPlanner(self.options)
        self.groups, self.machines, self.nodes, self.pods, self.asks = [], {}, [], [], {}
        self.extras, self.in_flight, self.orders = {}, InFlight({}), demand.Orders()

    def wait(self, seconds):
        self.now = Moment(self.now.timer + seconds, self.now.wall + seconds)

    def group(self, size=0, min_size=0, max_size=100, zero_or_max=False, **machine):
        settings = GroupOptions(self.options.scale_down_utilization_threshold, 0.5, 0, 0, 900, False, zero_or_max)
        name = f"group-{len(self.groups)}"
        group = Group(id=name, min_size=min_size, max_size=max_size, target=size, options=settings, instances=[])
        self.groups.append(group)
        self.machines[group] = partial(make_node, **machine)
        for _ in range(size):
            self.boot(group)
        return group

    def boot(self, group):
        self.nodes.append(node := self.machines[group]())
        group.instances.append(Instance(node.provider_id))
        return node

    def pod(self, ask=Ask(), on=None, copies=1, **details):  # noqa: B008
        for _ in range(copies):
            self.pods.append(pod := make_pod(ask, node=on.name if on else "", **details))
            self.asks[pod] = ask
        return pod

    def look(self):
        owners = {Controller(kind, "default", "owner"): 3 for kind in ("ReplicaSet", "DaemonSet")}
        owners[Controller("ReplicaSet", "kube-system", "owner")] = 3
        self.snapshot = Snapshot(nodes=self.nodes, pods=self.pods, replicas=owners, **self.extras)
        workload, templates = demand.sort_pods(self.pods, self.options), Templates(self.options)
        self.cluster = self.tracker.assess(self.groups, self.nodes, GPU_LABEL, self.now)
        self.template_of = lambda group: templates.build(
            group, self.cluster, workload.on_node, self.snapshot.daemon_sets, lambda _: Template(self.machines[group]())
        )
        self.simulation, self.homeless = demand.project(
            self.snapshot, workload, self.cluster, self.template_of, self.in_flight.removals, self.orders
        )
        return self.cluster

    def scale_up(self, *chain):
        self.look()
        chain = chain or [expanders.SELF_CONTAINED[name] for name in self.options.expander]
        planner = ScaleUpPlanner(self.simulation, self.cluster, self.template_of, self.options)
        plan = planner.for_pods(self.homeless, partial(expanders.choose, chain=chain, rng=random.Random(0)))
        for group, increase in plan.increases.items():
            group.target += increase
            self.tracker.scaled_up(group, increase, self.now.timer)
        self.orders.note(plan.helped, plan.increases)
        return plan

    def scale_down(self):
        self.look()
        self.planner.survey(self.simulation, self.snapshot, self.cluster, self.in_flight, self.now)
        limits = Limits.for_shrinking(self.cluster, self.template_of, self.options, self.in_flight.removals)
        return [removal.node for unit in self.planner.select(limits, self.in_flight, self.now) for removal in unit]

    def layout(self):
        """The simulation as the plain scheduler takes it."""
        return {host.node: [self.asks[pod] for pod in host.pods] for host in self.simulation.hosts.values()}

    def fill(self, asks):
        """Bind each pod that the plain scheduler can place, trying nodes in turn."""
        layout = {node: [] for node in self.nodes}
        for index, ask in enumerate(asks):
            start = index % len(self.nodes) if self.nodes else 0
            if node := next((n for n in self.nodes[start:] + self.nodes[:start] if fits(ask, n, layout)), None):
                layout[node].append(ask)
                self.pod(ask, on=node)


def tolerates(ask, node):
    return all(ask.tolerant and taint.key == "special" for taint in node.taints)


def selects(ask, node):
    return ask.zone in (None, node.labels.get(ZONE))


def fits_alone(ask, node, neighbours):
    return (
        selects(ask, node)
        and tolerates(ask, node)
        and (not ask.cpu or ask.cpu + sum(other.cpu for other in neighbours) <= node.allocatable["cpu"])
        and (not ask.memory or (ask.memory + sum(o.memory for o in neighbours)) * GI <= node.allocatable["memory"])
        and not (ask.port and any(other.port == ask.port for other in neighbours))
    )


def fits(ask, node, layout):
    """Whether the scheduler's filters let the pod on the node, worked out from scratch."""

    def near(key):
        domain = node.labels.get(key)
        return [other for n, asks in layout.items() if domain and n.labels.get(key) == domain for other in asks]

    if ask.avoids and any(other.app == ask.avoids[0] for other in near(ask.avoids[1])):
        return False
    if any(other.avoids == (ask.app, key) for key in (ZONE, HOSTNAME) for other in near(key)):
        return False
    if ask.seeks:
        app, key = ask.seeks
        first = ask.app == app and not any(o.app == app for n, asks in layout.items() if key in n.labels for o in asks)
        if key not in node.labels or not (first or any(other.app == app for other in near(key))):
            return False
    if ask.spread:
        app, key, skew, min_domains, taints = ask.spread
        counts = Counter()
        for n, asks in layout.items():
            if key in n.labels and selects(ask, n) and (taints == "Ignore" or tolerates(ask, n)):
                counts[n.labels[key]] += sum(other.app == app for other in asks)
        fewest = min(counts.values()) if len(counts) >= min_domains else 0
        if key not in node.labels or counts[node.labels[key]] + (ask.app == app) - fewest > skew:
            return False
    return fits_alone(ask, node, layout[node])


def seldom(strategy):
    return st.sampled_from([False, False, True]).flatmap(lambda present: strategy if present else st.none())


apps, keys, zones = st.sampled_from(["web", "db"]), st.sampled_from([ZONE, HOSTNAME]), st.sampled_from("abc")
plain = {
    "cpu": st.sampled_from([0, 300, 700, 1000, 1900, 3000]),
    "memory": st.integers(0, 5),
    "app": apps,
    "zone": seldom(zones),
    "tolerant": st.booleans(),
    "port": seldom(st.just(80)),
}
plain_asks = st.builds(Ask, **plain, avoids=st.none(), seeks=st.none(), spread=st.none())
asks = st.builds(
    Ask,
    **plain,
    avoids=seldom(st.tuples(apps, keys)),
    seeks=seldom(st.tuples(apps, keys)),
    spread=seldom(st.tuples(apps, keys, st.integers(1, 2), st.integers(1, 3), st.sampled_from(["Honor", "Ignore"]))),
)
machines = st.fixed_dictionaries(
    {
        "cpu": st.sampled_from([2000, 4000, 8000]),
        "memory": st.sampled_from([8 * GI, 16 * GI]),
        "zone": st.sampled_from(["a", "b", "c", None]),
        "tainted": st.sampled_from([False, False, False, True]),
    }
)


def replicated(asks):
    sets = st.lists(st.tuples(asks, st.integers(1, 6)), min_size=1, max_size=5)
    return sets.map(lambda pairs: [ask for ask, copies in pairs for _ in range(copies)])
