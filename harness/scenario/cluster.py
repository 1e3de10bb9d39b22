"""The `cluster` that a case builds its scene with. Each step returns once the cluster is at rest again."""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, TypeVar, Unpack

import kubernetes

from ..environment.case import CaseEnvironment
from ..kube.api import ApiError
from ..kube.objects import Object
from ..kubelet import csi, dra
from ..model.component import AUTOSCALER
from ..model.errors import InputError, MissingFeatureError
from ..model.machine import Machine
from ..model.names import require_known
from ..model.shape import DEVICE_DRIVER, Faults, GroupOptions, NodeGroup, Shape, Template, load_shape
from ..model.units import Quantity, amount, finite_seconds, quantity_text
from ..process.relay import Relay
from ..timeline.story import Story
from . import bulk, devices, manifests
from .autoscaler import Autoscaler
from .capacity import Capacity
from .groups import Group, Node
from .manifests import PodOptions
from .workloads import Workload

__tracebackhide__ = True

_Provider = TypeVar("_Provider")


class Cluster:
    """A real Kubernetes cluster with a fake cloud, and a clock that the case moves."""

    def __init__(self, environment: CaseEnvironment) -> None:
        self.namespace = environment.namespace
        self.groups: dict[str, Group] = {}
        self.capacity = Capacity(environment)
        self._environment = environment

    # Time

    @property
    def now(self) -> float:
        """The case's clock, in seconds from an arbitrary start. It runs in real time, and `advance` adds to it."""
        return self._environment.clock.time.now()

    def advance(self, duration: str) -> None:
        """Lets this much time pass at once, for the subjects, the objects and the fakes. No loop runs meanwhile."""
        self._environment.timeline.add("case", f"advances the clock by {duration}")
        self._environment.clock.advance(finite_seconds(duration))

    def story(self) -> Story:
        """The timeline so far."""
        return self._environment.timeline.story()

    # Machines

    def node_group(self, name: str, **fields: Any) -> Group:
        """Adds a node group. `model.shape.NodeGroup` lists the fields. One that has fields itself may be a dict."""
        for field, kind in (("faults", Faults), ("options", GroupOptions), ("template", Template)):
            if isinstance(fields.get(field), dict):
                fields[field] = kind(**fields[field])
        fields["faults"] = fields.get("faults") or Faults()
        return self._add_group(NodeGroup(name=name, **fields))

    def room(self, *, cpu: Quantity = 4, pods: int = 110) -> dict[str, Any]:
        """The fields for an empty group whose nodes have exactly this much left beside the provider's static pods."""
        static = self._environment.cloud.platform.static_pods
        return {"cpu": quantity_text(amount(cpu) + sum(map(amount, static.values()))), "pods": pods + len(static)}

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
        self._environment.cloud.gpu_label = key

    @contextlib.contextmanager
    def provider_outage(self) -> Iterator[None]:
        self._environment.timeline.add("case", "takes the provider down")
        self._environment.cloud.is_down = True
        if not self._environment.provider.can_move_clock_in_outage:
            self._environment.clock.obstacle = "during an outage, which could stall this provider's client"
        yield
        self._environment.clock.obstacle = None
        self._environment.timeline.add("case", "brings the provider back")
        self._environment.cloud.is_down = False

    def provider(self, kind: type[_Provider]) -> _Provider:
        """The run's provider, for the controls that only it has. The case skips under any other."""
        if not isinstance(self._environment.provider, kind):
            raise MissingFeatureError(f"the case uses the controls of the provider {kind.__name__}")
        return self._environment.provider

    def _add_group(self, spec: NodeGroup) -> Group:
        # Its first nodes go straight into etcd, so the API server gets to judge their labels and resources here.
        if spec.devices:
            self.require(dra.API_VERSION, "ResourceSlice")
        try:
            for item in ((machine := Machine(spec.name, spec)).node(), *dra.slices_of(machine)):
                self._environment.plane.api.create(item, dry_run=True)
        except ApiError as error:
            raise InputError(f"node group {spec.name}: {error}") from None
        self.groups[spec.name] = group = Group(self._environment, self._environment.cloud.add_group(spec))
        self._environment.rest.wait()
        return group

    # Workloads

    def workload(
        self, kind: str, name: str, *, replicas: int = 1, fields: Object | None = None, **options: Unpack[PodOptions]
    ) -> Workload:
        """A Pod, or any of Kubernetes' own controllers. A CronJob is suspended, so it starts nothing itself.

        `fields` replace those of the controller's own spec.
        """
        manifest = manifests.workload(kind, name, replicas, manifests.pod_template(name, **options))
        manifest["spec"] |= fields or {}
        manifest["metadata"]["namespace"] = options.get("namespace", self.namespace)
        self._environment.timeline.add("case", f"creates {kind} {name}")
        return Workload(self._environment, self.create(manifest))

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
        owner, pods = bulk.crowd(self._environment, name, places, **options)
        self._environment.timeline.add("case", f"creates ReplicaSet {name} with {len(pods)} pods")
        bulk.store(self._environment, [owner], pods)
        return Workload(self._environment, owner)

    def disruption_budget(self, workload: Workload, **spec: int | str) -> Object:
        """Creates a PodDisruptionBudget for the workload. It takes `minAvailable` or `maxUnavailable`."""
        require_known(
            spec, ("minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy", "selector"), "a field of a budget"
        )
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

    def storage_class(
        self,
        name: str = "standard",
        *,
        attach_limit: int = csi.DEFAULT_ATTACH_LIMIT,
        zones: Sequence[str] = (),
        immediate: bool = False,
    ) -> str:
        """A class of the fake CSI driver, and the default if it is the first. Returns its name."""
        is_first = not self.objects("StorageClass")
        self.create(
            csi.storage_class(
                name, attach_limit=attach_limit, zones=(*zones,), immediate=immediate, is_default=is_first
            )
        )
        return name

    def claim(self, name: str, *, storage_class: str | None = None) -> Object:
        """Creates a claim of 1Gi, and returns the part of a pod's `spec` that mounts it."""
        wanted = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        head = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}}
        self.create(head | {"spec": wanted | {"storageClassName": storage_class}})
        return {"volumes": [{"name": name, "persistentVolumeClaim": {"claimName": name}}]}

    def device_class(self, driver: str = DEVICE_DRIVER) -> str:
        """A DeviceClass of all the devices of a DRA driver. Returns its name, which is the driver's."""
        self.require(dra.API_VERSION, "DeviceClass")
        self.create(devices.device_class(driver))
        return driver

    def device_claim(
        self, name: str, *requests: Object | list[Object], shared: bool = False, matching: str | None = None
    ) -> Object:
        """Returns the part of a pod's `spec` by which it gets devices of its own, or `shared` with other pods.

        A request comes from `devices_of`, and a list of them is one of which the first available is taken. All the
        devices must have the same value of the attribute `matching`.
        """
        self.create(devices.claim(name, requests or [devices.devices_of()], shared=shared, matching=matching))
        return {
            "resourceClaims": [{"name": name, "resourceClaimName" if shared else "resourceClaimTemplateName": name}]
        }

    # Any object

    def create(self, manifest: Object) -> Object:
        created = self._environment.create(manifest)
        self._environment.rest.wait()
        return created

    def require(self, api_version: str, kind: str) -> None:
        """Skips the case if this release of Kubernetes has no such kind."""
        try:
            self._environment.plane.api.is_namespaced({"apiVersion": api_version, "kind": kind})
        except ApiError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            raise MissingFeatureError(
                f"Kubernetes {self._environment.plane.version} has no {kind} in {api_version}"
            ) from None

    def config_map(self, name: str, data: dict[str, str], *, namespace: str | None = None) -> Object:
        metadata = {"name": name, "namespace": namespace or self.namespace}
        return self.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})

    def expander_priorities(self, priorities: str) -> Object:
        """The priority expander's ConfigMap, with this YAML."""
        name = "cluster-autoscaler-priority-expander"
        return self.config_map(name, {"priorities": priorities}, namespace="kube-system")

    def patch(self, item: Object, change: Object, subresource: str = "") -> None:
        self._environment.plane.api.patch(item, change, subresource)
        self._environment.rest.wait()

    def objects(self, kind: str, namespace: str | None = None) -> list[Object]:
        """The objects of a kind as they are now. They are shared: do not change them."""
        return self._environment.plane.mirror.list(kind, namespace)

    def events(self, reason: str, *, on: str | None = None) -> list[Object]:
        """The events with this reason, on any object or on the one of this name."""
        return [
            event
            for event in self.objects("Event")
            if event.get("reason") == reason and on in (None, event["involvedObject"].get("name"))
        ]

    def asked_for(self, resource: str) -> list[str]:
        """The object's name in each request that a subject made for a resource such as `pods/eviction`."""
        return [each.name for each in self._environment.audit.requests() if each.resource == resource]

    @functools.cached_property
    def client(self) -> Any:
        """An administrator's `kubernetes.client.ApiClient`, for whatever else a case needs."""
        kubeconfig = self._environment.plane.api.endpoint.write_kubeconfig(
            self._environment.scope.private_folder() / "kubeconfig"
        )
        client = kubernetes.config.new_client_from_config(str(kubeconfig), persist_config=False)
        return self._environment.scope.enter_context(client)

    # Subjects

    def autoscaler(
        self,
        *flags: str,
        mutual_tls: bool = False,
        through: Relay | None = None,
        default_timers: bool = False,
        default_interval: bool = False,
    ) -> Autoscaler:
        """Starts a Cluster Autoscaler. If it lacks one of these flags, and so does its release, the case skips.

        It does not wait after tainting a node or before rechecking one, unless it has its `default_timers`.
        """
        return Autoscaler(
            self._environment,
            flags,
            mutual_tls=mutual_tls,
            through=through,
            default_timers=default_timers,
            default_interval=default_interval,
        )

    def autoscaler_offers(self, flag: str) -> bool:
        """Whether the Cluster Autoscaler's help lists this flag."""
        return flag.lstrip("-") in self._environment.subjects.programs[AUTOSCALER].flags

    def api_link(self) -> Relay:
        """A way to the API server that can be `cut` and `restore`d, for a subject to be started `through`."""
        endpoint = self._environment.plane.api.endpoint
        return self._environment.scope.enter_context(contextlib.closing(Relay(endpoint.host, endpoint.port)))
