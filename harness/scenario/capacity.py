"""Makes the objects that ask for capacity or limit it: provisioning requests, buffers and quotas."""

from collections.abc import Mapping
from typing import Unpack

from ..environment.case import CaseEnvironment
from ..kube.objects import Object, name_of
from ..model.component import AUTOSCALER
from ..model.units import Quantity
from . import manifests
from .capacity_objects import GROUP, Buffer, Quota, Request
from .manifests import PodOptions
from .workloads import Workload

__tracebackhide__ = True

CHECK_CAPACITY = f"check-capacity.{GROUP}"
ATOMIC_SCALE_UP = f"best-effort-atomic-scale-up.{GROUP}"

_RBAC = "rbac.authorization.k8s.io"
_NEEDED_FOR_BUFFERS = [
    {"apiGroups": [""], "resources": ["resourcequotas"], "verbs": ["list", "watch"]},
    {"apiGroups": ["*"], "resources": ["*/scale"], "verbs": ["get"]},
    {"apiGroups": [""], "resources": ["pods"], "verbs": ["create"]},
]


class Capacity:
    """What `cluster.capacity` gives. Each step returns once the cluster is at rest again."""

    def __init__(self, environment: CaseEnvironment) -> None:
        self._environment = environment

    def template(self, name: str, **options: Unpack[PodOptions]) -> Object:
        """A PodTemplate, with the options of a workload."""
        return self._create("v1", "PodTemplate", name, template=manifests.pod_template(name, **options))

    def request(
        self, name: str, class_name: str, pods: Mapping[str, int], *, parameters: Mapping[str, str] | None = None
    ) -> Request:
        """A ProvisioningRequest. `pods` has a count for each PodTemplate, by name."""
        sets = [{"podTemplateRef": {"name": template}, "count": count} for template, count in pods.items()]
        spec = {"provisioningClassName": class_name, "podSets": sets, "parameters": parameters or {}}
        return Request(self._environment, self._create(f"{GROUP}/v1", "ProvisioningRequest", name, spec=spec))

    def buffer(self, name: str, like: str | Workload | None, **spec: object) -> Buffer:
        """A CapacityBuffer for pods like those of a workload, or of the PodTemplate of that name."""
        if isinstance(like, Workload):
            group = like.object["apiVersion"].rpartition("/")[0]
            spec["scalableRef"] = {"apiGroup": group, "kind": like.object["kind"], "name": like.name}
        elif like:
            spec["podTemplateRef"] = {"name": like}
        return Buffer(self._environment, self._create(f"{GROUP}/v1beta1", "CapacityBuffer", name, spec=spec))

    def quota(self, name: str, *, selector: Object | None = None, **limits: Quantity) -> Quota:
        """A CapacityQuota on `nodes`, `cpu` or `memory`, for the nodes that a label selector matches or for all."""
        spec = {"limits": {"resources": limits}} | ({"selector": selector} if selector else {})
        return Quota(self._environment, self._create(f"{GROUP}/v1alpha1", "CapacityQuota", name, spec=spec))

    def resource_quota(
        self, name: str, hard: Mapping[str, Quantity], *, used: Mapping[str, Quantity] | None = None, **spec: object
    ) -> Object:
        """A ResourceQuota. Its controller does not run, so `used` starts as given and rises with each pod admitted."""
        created = self._create("v1", "ResourceQuota", name, spec={"hard": hard, **spec})
        status = {"hard": hard, "used": dict.fromkeys(hard, 0) | dict(used or {})}
        counted = self._environment.plane.api.patch(created, {"status": status}, "status")
        self._environment.rest.wait()
        return counted

    def allow_buffers(self) -> None:
        """Grants the autoscaler, for this case alone, what buffers need and upstream's chart leaves to the operator."""
        role = self._create(
            f"{_RBAC}/v1", "ClusterRole", f"buffers-{self._environment.namespace}", rules=_NEEDED_FOR_BUFFERS
        )
        self._create(
            f"{_RBAC}/v1",
            "ClusterRoleBinding",
            name_of(role),
            roleRef={"apiGroup": _RBAC, "kind": "ClusterRole", "name": name_of(role)},
            subjects=[{"kind": "ServiceAccount", "name": AUTOSCALER.account, "namespace": "kube-system"}],
        )

    def _create(self, api_version: str, kind: str, name: str, **fields: object) -> Object:
        self._environment.timeline.add("case", f"creates {kind} {name}")
        created = self._environment.create(
            {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}
        )
        self._environment.rest.wait()
        return created
