"""Builds a scenario's cluster. Nodes, ReplicaSets, DaemonSets and their pods go into etcd in bulk."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus

import msgspec

from ..environment.case import CaseEnvironment
from ..environment.pod_ageing import KEEP_FRESH_ANNOTATION, PENDING_POD_AGE
from ..kube.api import ApiError
from ..kube.objects import Object, name_of, namespace_of
from ..kubelet.pods import IMAGE, LINGER_ANNOTATION, RUN_TIME_ANNOTATION, ended_status
from ..model.errors import InputError
from ..model.machine import ZONE_LABEL, node_condition
from ..model.shape import FORMAT_VERSION, Networking, Shape, parse_taint
from ..model.units import amount, quantity_text, seconds, timestamp
from ..scenario import Cluster, bulk, manifests
from . import capacity, fields, flags, selectors, starting_point, storage
from .custom_controllers import CustomControllers, herd
from .fields import REQUIRED
from .format import CONDITION_TAINTS, NODE_NAME, PLACEABLE_KINDS, NodeState, Scenario, Workload, pod_mark
from .replicas import Replicas

WORKLOAD_LABEL = "scalecheck.invalid/workload"
"""Its value is the workload's place in the scenario."""

_BEFORE_PODS = ("PriorityClass", "LimitRange", "StorageClass", "PersistentVolume", "PersistentVolumeClaim")
_CALLS_AT_ONCE = 4


class ScenarioLoader:
    def __init__(self, environment: CaseEnvironment, scenario: Scenario, *, keeps_pods_fresh: bool = False) -> None:
        """Unless it `keeps_pods_fresh`, a pending pod is made a minute old at once."""
        self.scenario = scenario
        self._keeps_pods_fresh = keeps_pods_fresh
        self._counts: dict[str, int] = {}
        self._replicas = Replicas(environment, 0 if keeps_pods_fresh else PENDING_POD_AGE)
        self._stood_in_for = {each.title for each in scenario.workloads if _needs_no_controller(each, scenario)}
        self.cluster = Cluster(environment)
        self.controllers: dict[str, Object] = {}
        """By the title of their workloads."""
        self._environment = environment
        self._numbers = {each.title: number for number, each in enumerate(scenario.workloads)}
        self._groups = {group.name for group in scenario.node_groups}
        self._custom = CustomControllers(environment)

    def build(self) -> "ScenarioLoader":
        scenario = self.scenario
        networking = scenario.networking or Networking()
        self.cluster.load_shape(
            Shape(
                version=FORMAT_VERSION,
                node_groups=scenario.node_groups,
                networking=networking,
                gpu_label=scenario.gpu_label,
            )
        )
        self._environment.plane.etcd_writer.store(self._node(name, state) for name, state in scenario.nodes.items())
        self._add_namespaces()
        if priorities := scenario.expander_priorities:
            self.cluster.expander_priorities(
                "\n".join(f"{rank}: {msgspec.json.encode(patterns).decode()}" for rank, patterns in priorities.items())
            )
        first = [item for kind in _BEFORE_PODS for item in scenario.of_kind(kind)]
        self.create(storage.storable(first, self.node_name, scenario.attach_limit))
        self.create([self._with_images(item) for item in self._served(capacity.FOR_PODS)])
        self._add_workloads()
        if scenario.of_kind("CapacityBuffer") or flags.is_on("capacity-buffer-controller-enabled", scenario.flags):
            self.cluster.capacity.allow_buffers()
        for item in self._served(capacity.FOR_THE_AUTOSCALER):
            self.create([item])  # One by one, because the older is served first.
        for name, count in scenario.booting.items():
            self._environment.cloud.groups[name].grow(count)
        if scenario.booting:
            self._environment.rest.wait()
        return self

    def node_name(self, name: str) -> str:
        """The cluster's name for one of the scenario's nodes."""
        named = NODE_NAME.fullmatch(name)
        return f"{name}.{self._environment.namespace}" if named and named["group"] in self._groups else name

    def selector(self, workload: Workload) -> dict[str, str]:
        return {WORKLOAD_LABEL: str(self._numbers[workload.title])}

    def workload_of(self, pod: Object) -> Workload | None:
        number = pod["metadata"].get("labels", {}).get(WORKLOAD_LABEL)
        return self.scenario.workloads[int(number)] if number else None

    def replicas_of(self, workload: Workload) -> int:
        return self._counts.get(workload.title, workload.replicas)

    def scale(self, workload: Workload, replicas: int) -> None:
        """The caller waits for the cluster to come to rest."""
        if replicas == self.replicas_of(workload):
            return
        self._counts[workload.title], controller = replicas, self.controllers[workload.title]
        self._environment.timeline.add("case", f"scales {workload.name} to {replicas}")
        if workload.title in self._stood_in_for:
            self._replicas.scale(controller, replicas)
        else:
            key = "parallelism" if workload.kind == "Job" else "replicas"
            self._environment.plane.api.patch(controller, {"spec": {key: replicas}})

    def create(self, items: Sequence[Object]) -> list[Object]:
        def create_one(item: Object) -> Object:
            with _refusal_of(f"{item['kind']} {'/'.join(filter(None, [namespace_of(item), name_of(item)]))}"):
                return self._environment.create(item)

        with ThreadPoolExecutor(_CALLS_AT_ONCE) as threads:
            created = list(threads.map(create_one, items))
        if created:
            self._environment.rest.wait()
        return created

    def _served(self, kinds: fields.Kinds) -> list[Object]:
        items = [item for kind in kinds for item in self.scenario.of_kind(kind)]
        for item in items:
            self.cluster.require(item["apiVersion"], item["kind"])
        return items

    def _with_images(self, item: Object) -> Object:
        if "template" not in item:
            return item
        return item | {"template": item["template"] | {"spec": self._pod_spec(item["template"].get("spec", {}))}}

    def _node(self, name: str, state: NodeState) -> Object:
        node = self._environment.plane.mirror.get("Node", self.node_name(name))
        assert node
        metadata, spec, status = node["metadata"], node["spec"], node["status"]
        if zone := state.labels.get(ZONE_LABEL):
            self._environment.cloud.groups[name.rpartition("-")[0]].assign_zone(spec["providerID"], zone)
        taints = [*state.taints, *(f"{CONDITION_TAINTS[kind]}:NoSchedule" for kind in state.conditions)]
        ready = status["conditions"] if state.ready else [node_condition("Ready", holds=False)]
        sizes = {"capacity": state.capacity, "allocatable": state.allocatable}
        return node | {
            "metadata": metadata
            | {
                "labels": metadata["labels"] | state.labels,
                "annotations": metadata.get("annotations", {}) | state.annotations,
            },
            "spec": spec
            | {
                "unschedulable": state.cordoned,
                "taints": [
                    *spec.get("taints", ()),
                    *(parse_taint(each) for each in taints if parse_taint(each) not in spec.get("taints", ())),
                ],
            },
            "status": status
            | {
                part: status[part] | {key: quantity_text(amount(size)) for key, size in own.items()}
                for part, own in sizes.items()
            }
            | {"conditions": [*ready, *(node_condition(kind, holds=True) for kind in state.conditions)]},
        }

    def _add_namespaces(self) -> None:
        """They outlast the case: the plane takes whatever appears in an erased namespace for a leftover."""
        plane, scenario = self._environment.plane, self.scenario
        labels = {name_of(item): item["metadata"].get("labels", {}) for item in scenario.of_kind("Namespace")}
        used = {*labels, *(each.namespace for each in scenario.workloads), *map(namespace_of, scenario.objects)} - {""}
        plane.add_lasting_namespaces({name: labels.get(name, {}) for name in sorted(used)})
        self._environment.rest.wait()

    def _add_workloads(self) -> None:
        workloads = self.scenario.workloads
        templates = {each.title: self._template(each) for each in workloads}
        admitted = self._admit(templates)
        # On a real node the DaemonSets' pods come first.
        daemons = [each for each in workloads if each.kind == "DaemonSet"]
        others = [each for each in workloads if each.kind in PLACEABLE_KINDS and each.kind != "DaemonSet"]
        self._plant([each for each in daemons if not each.nodes], templates, admitted)
        self._plant([*(each for each in daemons if each.nodes), *others], templates, admitted)
        self.create(self.scenario.of_kind("PodDisruptionBudget"))
        # Manifests that come with a dump are changes to it, so they follow the check.
        starting_point.check(self.scenario, self._environment.plane.mirror, self.workload_of)
        later = [each for each in workloads if each.kind not in PLACEABLE_KINDS]
        self._plant([each for each in later if each.title in self._stood_in_for], templates, admitted)
        rest = [each for each in later if each.title not in self._stood_in_for]
        created = self.create([_controller(each, templates[each.title]) for each in rest])
        self.controllers |= {each.title: item for each, item in zip(rest, created, strict=True)}

    def _pod_spec(self, given: Object) -> Object:
        spec: Object = selectors.with_nodes_renamed(given, self.node_name)
        for container in (*spec.get("containers", ()), *spec.get("initContainers", ())):
            container["image"] = IMAGE
        for volume in spec.get("volumes", ()):
            if "hostPath" in volume:
                volume["hostPath"] = {"path": "/nonexistent"}
        spec["tolerations"] = [
            {key: value for key, value in each.items() if value != ""} for each in spec.get("tolerations", ())
        ]
        return spec | {"automountServiceAccountToken": False}

    def _template(self, workload: Workload) -> Object:
        metadata = workload.template.get("metadata", {})
        labels = metadata.get("labels", {}) | self.selector(workload)
        # Pods that are written into etcd have their age from the start.
        needs_no_ageing = self._keeps_pods_fresh or workload.title in self._stood_in_for
        marks = {KEEP_FRESH_ANNOTATION: needs_no_ageing and "true", RUN_TIME_ANNOTATION: workload.runs_for}
        marks[LINGER_ANNOTATION] = workload.lingers and "true"
        if marks := {key: value for key, value in marks.items() if value}:
            metadata = metadata | {"annotations": metadata.get("annotations", {}) | marks}
        return {"metadata": metadata | {"labels": labels}, "spec": self._pod_spec(workload.template["spec"])}

    def _admit(self, templates: dict[str, Object]) -> dict[str, Object]:
        """Each workload's pod as the API server would store it."""
        limited = {namespace_of(item) for item in self.scenario.of_kind("LimitRange")}

        def likeness(workload: Workload) -> object:
            spec = msgspec.json.encode(templates[workload.title]["spec"])
            return spec, workload.namespace in limited and workload.namespace, b"LabelKeys" in spec and workload.title

        def admit(workload: Workload) -> Object:
            with _refusal_of(workload.title):
                return bulk.admit(self._environment, templates[workload.title], workload.namespace)

        likenesses = {each.title: likeness(each) for each in self.scenario.workloads}
        distinct = {likenesses[each.title]: each for each in self.scenario.workloads}
        with ThreadPoolExecutor(_CALLS_AT_ONCE) as threads:
            admitted = dict(zip(distinct, threads.map(admit, distinct.values()), strict=True))
        return {title: admitted[key] for title, key in likenesses.items()}

    def _plant(self, workloads: list[Workload], templates: dict[str, Object], admitted: dict[str, Object]) -> None:
        if not workloads:
            return
        owned = [each for each in workloads if each.kind != "Pod"]
        herded = [each for each in workloads if each.kind == "Pod" and each.controller]
        self.controllers |= zip((each.title for each in herded), self.create([*map(herd, herded)]), strict=True)
        for each in owned:
            planted = msgspec.structs.replace(each, kind="ReplicaSet") if each.kind == "Deployment" else each
            self.controllers[each.title] = bulk.stamped(_controller(planted, templates[each.title]))
        pods = {each.title: [*self._pods(each, templates[each.title], admitted[each.title])] for each in workloads}
        for title in filter(self._stood_in_for.__contains__, pods):
            owner = self.controllers[title]
            metadata = templates[title]["metadata"] | {"namespace": namespace_of(owner)}
            self._replicas.adopt(owner, admitted[title], metadata, pods[title])
        owners = [self.controllers[each.title] for each in owned if each.title not in self._stood_in_for]
        bulk.store(self._environment, owners, list(itertools.chain.from_iterable(pods.values())))
        for each in herded:
            if each.replaces_pods:
                self._custom.run(self.controllers[each.title], templates[each.title])

    def _pods(self, workload: Workload, template: Object, admitted: Object) -> Iterator[Object]:
        is_new = workload.kind == "Deployment" and self._keeps_pods_fresh
        metadata = template["metadata"] | {
            "namespace": workload.namespace,
            "creationTimestamp": timestamp(0 if is_new else seconds(workload.age)),
        }
        is_daemon, is_single = workload.kind == "DaemonSet", workload.kind == "Pod" and workload.replicas == 1
        unplaced = itertools.repeat(None, 0 if is_daemon else workload.replicas - len(workload.nodes))
        stem, place = workload.name[:200].rstrip(".-"), self._numbers[workload.title]
        nodes_by_pod = {
            workload.name if is_single else f"{stem}-{pod_mark(place, number)}": node
            for number, node in enumerate([*map(self.node_name, workload.nodes), *unplaced])
        }
        unready = range(len(workload.nodes) - workload.unready, len(workload.nodes))
        for number, pod in enumerate(
            bulk.copies(admitted, metadata, self.controllers.get(workload.title), nodes_by_pod)
        ):
            if number in unready:
                pod["status"] = pod["status"] | ended_status(pod, "Running")
            yield pod | {"spec": _tied_to_its_node(pod["spec"])} if is_daemon else pod


@contextlib.contextmanager
def _refusal_of(title: str) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise
        cause = str(error).partition(f" {error.status}: ")[2].replace('Pod "dry-run" is invalid: ', "")
        raise InputError(f"Kubernetes refuses {title}: {cause or error}") from None


def _needs_no_controller(workload: Workload, scenario: Scenario) -> bool:
    """A VPA's admission controller must see each new pod, so only a real controller can make those."""
    has_load = workload.load is not None and bool(workload.load.replicas)
    if (
        not has_load
        or workload.lingers
        or workload.kind not in ("Deployment", "ReplicaSet")
        or scenario.vpas_of(workload)
    ):
        return False
    # A Deployment becomes a ReplicaSet of its name, so that must be free.
    as_set = workload.title.replace("Deployment", "ReplicaSet", 1)
    return all(each is workload or each.title != as_set for each in scenario.workloads)


def _controller(workload: Workload, template: Object) -> Object:
    manifest = manifests.workload(workload.kind, workload.name, workload.replicas, template, label=WORKLOAD_LABEL)
    manifest["metadata"]["namespace"] = workload.namespace
    if workload.kind == "DaemonSet":
        manifest["spec"]["updateStrategy"] = {"type": "OnDelete"}  # Its first pods are of no revision that it knows.
    elif workload.kind == "StatefulSet":
        manifest["spec"]["volumeClaimTemplates"] = storage.claim_templates(workload.claims)
        manifest["spec"]["podManagementPolicy"] = "OrderedReady" if workload.ordered else "Parallel"
    return manifest


def _tied_to_its_node(spec: Object) -> Object:
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [spec["nodeName"]]}]}
    return spec | {"affinity": spec.get("affinity", {}) | {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}}
