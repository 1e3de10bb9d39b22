"""Connects a case's Cluster Autoscalers to the fake cloud through Cluster API."""

import functools
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import ClassVar

import msgspec
import yaml
from packaging.version import Version

from ...backends.plane import ControlPlane
from ...cloud.model import Cloud
from ...kube.objects import Object
from ...model.errors import MissingFeatureError
from ...model.folders import CLUSTERS
from ...model.machine import Platform
from ...model.names import require_known
from ...process.scope import Scope
from ...subjects.releases import feature_named
from ..protocol import Connection, Request
from ..status_writes import StatusWrites
from ..webhook import Webhook
from . import objects
from .controllers import Controllers

__tracebackhide__ = True

_SCALES_FROM_ZERO = Version("1.25")
_PRICE_EXPANDER = re.compile(r"--expander=(.*,)?price(,.*)?")


class _Platform(Platform):
    static_pods = MappingProxyType({"kube-proxy": "100m"})

    def labels(self, given: dict[str, str], gpu_label: str) -> dict[str, str]:
        """This provider's GPU label is fixed, so it goes wherever the case puts the cloud's."""
        return given | ({objects.GPU_LABEL: given[gpu_label]} if gpu_label in given else {})


class ClusterApi:
    """An autoscaler makes no call in each loop, so a webhook holds it at the status report that ends the loop."""

    platform: ClassVar[Platform] = _Platform()
    manifests: ClassVar[Sequence[Path]] = sorted((CLUSTERS / "clusterapi").glob("*.yaml"))
    own_kinds: ClassVar[Collection[str]] = ("Machine", "MachineDeployment", "MachineSet", objects.TEMPLATE_KIND)
    has_slow_deletions: ClassVar[bool] = False
    can_move_clock_in_outage: ClassVar[bool] = True

    def __init__(self, cloud: Cloud, plane: ControlPlane, namespace: str, scope: Scope) -> None:
        self._cloud, self._plane, self._namespace, self._scope = cloud, plane, namespace, scope
        self._controllers = Controllers(cloud, namespace, plane.mirror, plane.etcd_writer)
        self._variables: dict[str, str] = {}

    def pin_version(self, version: str) -> None:
        """Autoscalers that start from now on read this version of the API, and not the preferred one."""
        require_known([version], objects.VERSIONS, "a version of Cluster API that is served")
        self._variables = {"CAPI_VERSION": version}

    def connect(self, request: Request) -> Connection:
        if request.mutual_tls:
            raise MissingFeatureError("Cluster API has no connection of its own to secure")
        if any(map(_PRICE_EXPANDER.fullmatch, request.flags)):
            raise MissingFeatureError("Cluster API has no prices")
        self.require_support(None)
        self.before_loop()
        return self._status_writes.connection(["--cloud-provider=clusterapi"], self._variables)

    def require_support(self, release: str | None) -> None:
        if lack := next(self._lacks(), None):
            raise MissingFeatureError(f"Cluster API has no {lack}")
        if release:
            self._require_support_of(release)

    def before_loop(self) -> None:
        if self._controllers.publish():
            self._plane.publish()

    def _require_support_of(self, release: str) -> None:
        groups = self._cloud.managed_groups
        if Version(release) < _SCALES_FROM_ZERO and not all(group.target for group in groups):
            raise MissingFeatureError(f"with Cluster API, releases before {_SCALES_FROM_ZERO} see no empty group")
        resources = [resource for group in groups for resource in objects.known_only_by_template(group)]
        if resources and not (feature := feature_named("infrastructure-by-group")).is_in(release):
            raise MissingFeatureError(f"{feature.title} in {release}, so an empty group's {resources[0]} is unknown")

    def _lacks(self) -> Iterator[str]:
        if self._cloud.is_down:
            yield "server of its own that could be down"
        for group in self._cloud.managed_groups:
            yield from objects.lacks(group)
            name = group.spec.name
            known_as = f"MachineDeployment/{self._namespace}/{name}"
            for pattern in self._priority_patterns():
                if bool(pattern.search(name)) != bool(pattern.search(known_as)):
                    yield f"bare group names: {pattern.pattern!r} would be matched against MachineDeployment/.../{name}"

    def _priority_patterns(self) -> list[re.Pattern[str]]:
        config_map = self._plane.mirror.get("ConfigMap", "cluster-autoscaler-priority-expander", "kube-system") or {}
        try:
            tiers = yaml.load(config_map.get("data", {}).get("priorities", ""), yaml.CSafeLoader)
            return [re.compile(each) for tier in msgspec.convert(tiers, dict[int, list[str]]).values() for each in tier]
        except (yaml.YAMLError, msgspec.ValidationError, re.error):
            return []  # They are as useless with any provider.

    @functools.cached_property
    def _status_writes(self) -> StatusWrites:
        """Both webhooks are put in force for the first autoscaler, so that a case without one pays nothing."""
        sizes = ["machinedeployments", "machinedeployments/scale"]
        Webhook(self._plane, self._scope, self._resize, group=objects.API_GROUP, resources=sizes)
        return StatusWrites(self._plane, self._scope, self.before_loop)

    def _resize(self, request: Object) -> None:
        self._controllers.resize(request["name"], request["object"]["spec"].get("replicas", 0))
