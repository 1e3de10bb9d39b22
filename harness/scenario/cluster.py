"""The `cluster` that a case builds its scene with. Each step returns once the cluster is at rest again."""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, Unpack

import kubernetes

from ..kube.api import ApiError
from ..kube.objects import Object
from ..model.errors import InputError, MissingFeatureError
from ..model.machine import Machine
from ..model.shape import Faults, NodeGroup, Shape, load_shape
from ..process.relay import Relay
from . import bulk, manifests
from .autoscaler import Autoscaler
from .groups import Group, Node
from .manifests import PodOptions
from .stage import Stage
from .workloads import Workload

__tracebackhide__ = True


class Cluster:
    def __init__(self, stage: Stage) -> None:
        self.namespace = stage.namespace
        self.groups: dict[str, Group] = {}
        self._stage = stage

    # Machines

    def node_group(self, name: str, *, faults: dict[str, Any] | None = None, **fields: Any) -> Group:
        """`model.shape.NodeGroup` lists the fields, and `Faults` the faults."""
        return self._add_group(NodeGroup(name=name, faults=Faults(**faults or {}), **fields))

    def load_shape(self, name_or_path: str | Path | Shape) -> dict[str, Group]:
        """Builds a shipped shape or a shape file, and returns the cluster's groups by name."""
        shape = name_or_path if isinstance(name_or_path, Shape) else load_shape(name_or_path)
        if shape.gpu_label is not None:
            self.set_gpu_label(shape.gpu_label)
        for spec in shape.node_groups:
            self._add_group(spec)
        if cni := shape.networking.cni:
            self.daemon_set(
                "calico-node",
                cpu=cni.cpu_request,
                namespace="kube-system",
                priority_class="system-node-critical",
                container={"name": "calico-node"},
                spec={"tolerations": [{"operator": "Exists"}]},
            )
        return self.groups

    def set_gpu_label(self, key: str) -> None:
        """The label by which the provider marks GPU nodes. An autoscaler asks only once."""
        self._stage.cloud.gpu_label = key

    @contextlib.contextmanager
    def provider_outage(self) -> Iterator[None]:
        self._stage.timeline.add("case", "takes the provider down")
        self._stage.cloud.is_down = True
        yield
        self._stage.timeline.add("case", "brings the provider back")
        self._stage.cloud.is_down = False

    def _add_group(self, spec: NodeGroup) -> Group:
        # Its first nodes go straight into etcd, so the API server gets to judge their labels and resources here.
        try:
            self._stage.api.create(Machine(spec.name, spec).node(), dry_run=True)
        except ApiError as error:
            raise InputError(f"node group {spec.name}: {error}") from None
        self.groups[spec.name] = group = Group(self._stage, self._stage.cloud.add_group(spec))
        self._stage.await_rest()
        return group

    # Workloads

    def workload(self, kind: str, name: str, *, replicas: int = 1, **options: Unpack[PodOptions]) -> Workload:
        """A Pod, or any of Kubernetes' own controllers. A CronJob is suspended, so it starts nothing itself."""
        manifest = manifests.workload(kind, name, replicas, manifests.pod_template(name, **options))
        manifest["metadata"]["namespace"] = options.get("namespace", self.namespace)
        self._stage.timeline.add("case", f"creates {kind} {name}")
        return Workload(self._stage, self.create(manifest))

    def deployment(self, name: str, *, replicas: int = 1, **options: Unpack[PodOptions]) -> Workload:
        return self.workload("Deployment", name, replicas=replicas, **options)

    def daemon_set(self, name: str, **options: Unpack[PodOptions]) -> Workload:
        return self.workload("DaemonSet", name, **options)

    def pod(self, name: str, *, on: Node | None = None, **options: Unpack[PodOptions]) -> Workload:
        """A pod without a controller."""
        if on:
            options["spec"] = options.get("spec", {}) | {"nodeName": on.name}
        return self.workload("Pod", name, **options)

    def replica_set(self, name: str, *, on: Sequence[Node], **options: Unpack[PodOptions]) -> Workload:
        """A replica on each of these nodes, whatever the scheduler thinks. Replacements are scheduled as usual."""
        placed = self.workload("ReplicaSet", name, replicas=0, **options)
        replicas = 0
        for node_name, repeats in itertools.groupby(node.name for node in on):
            replicas += len(list(repeats))
            self.patch(placed.object, {"spec": {"replicas": replicas, "template": {"spec": {"nodeName": node_name}}}})
        self.patch(placed.object, {"spec": {"template": {"spec": {"nodeName": None}}}})
        return placed

    def crowd(self, name: str, *, on: Sequence[Node] = (), pending: int = 0, **options: Unpack[PodOptions]) -> Workload:
        """A ReplicaSet whose pods are written in bulk: one running on each of these nodes, and so many more."""
        places = [*(node.name for node in on), *itertools.repeat(None, pending)]
        owner, pods = bulk.crowd(self._stage, name, places, **options)
        self._stage.timeline.add("case", f"creates ReplicaSet {name} with {len(pods)} pods")
        bulk.store(self._stage, [owner], pods)
        return Workload(self._stage, owner)

    def disruption_budget(self, workload: Workload, **spec: int | str) -> Object:
        """Takes `minAvailable` or `maxUnavailable`."""
        return self.create(
            {
                "apiVersion": "policy/v1",
                "kind": "PodDisruptionBudget",
                "metadata": {"name": workload.name, "namespace": workload.namespace},
                "spec": {"selector": {"matchLabels": workload.selector}, **spec},
            }
        )

    def priority_class(self, value: int, *, preempts: bool = True) -> str:
        """Returns the name to give as a workload's `priority_class`."""
        name = f"priority-{value}.{self.namespace}".replace("--", "-minus-")
        policy = "PreemptLowerPriority" if preempts else "Never"
        head = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name}}
        self.create(head | {"value": value, "preemptionPolicy": policy})
        return name

    # Any object

    def create(self, manifest: Object) -> Object:
        created = self._stage.create(manifest)
        self._stage.await_rest()
        return created

    def require(self, api_version: str, kind: str) -> None:
        """Skips the case if this release of Kubernetes has no such kind."""
        try:
            self._stage.api.is_namespaced({"apiVersion": api_version, "kind": kind})
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            raise MissingFeatureError(
                f"Kubernetes {self._stage.plane.version} has no {kind} in {api_version}"
            ) from None

    def config_map(self, name: str, data: dict[str, str], *, namespace: str | None = None) -> Object:
        metadata = {"name": name, "namespace": namespace or self.namespace}
        return self.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})

    def expander_priorities(self, priorities: str) -> Object:
        """The priority expander's ConfigMap, with this YAML."""
        name = "cluster-autoscaler-priority-expander"
        return self.config_map(name, {"priorities": priorities}, namespace="kube-system")

    def patch(self, item: Object, change: Object, subresource: str = "") -> None:
        self._stage.api.patch(item, change, subresource)
        self._stage.await_rest()

    def objects(self, kind: str, namespace: str | None = None) -> list[Object]:
        """The objects of a kind as they are now. They are shared: do not change them."""
        return self._stage.mirror.list(kind, namespace)

    def events(self, reason: str, *, on: str | None = None) -> list[Object]:
        """The events with this reason, on any object or on the one of this name."""
        return [
            event
            for event in self.objects("Event")
            if event.get("reason") == reason and on in (None, event["involvedObject"].get("name"))
        ]

    @functools.cached_property
    def client(self) -> Any:
        """An administrator's `kubernetes.client.ApiClient`, for whatever else a case needs."""
        kubeconfig = self._stage.api.endpoint.write_kubeconfig(self._stage.private_folder() / "kubeconfig")
        client = kubernetes.config.new_client_from_config(str(kubeconfig), persist_config=False)
        return self._stage.cleanups.enter_context(client)

    # Subjects

    def autoscaler(self, *flags: str, mutual_tls: bool = False, through: Relay | None = None) -> Autoscaler:
        """Starts a Cluster Autoscaler. If it lacks one of these flags, the case skips."""
        return Autoscaler(self._stage, flags, mutual_tls=mutual_tls, through=through)

    def api_link(self) -> Relay:
        """A way to the API server that can be `cut` and `restore`d, for a subject to be started `through`."""
        endpoint = self._stage.api.endpoint
        return self._stage.cleanups.enter_context(contextlib.closing(Relay(endpoint.host, endpoint.port)))
