"""Connects a case's Cluster Autoscalers to the fake cloud through Cluster API."""

import contextlib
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
from ...model.component import AUTOSCALER
from ...model.errors import HarnessError, MissingFeatureError, SubjectError
from ...model.folders import CLUSTERS
from ...model.machine import Platform
from ...pacing.gate import Gate, HeldAt
from ...pacing.metric import MetricWatch
from ...process.scope import Scope
from ...subjects.launcher import Subject
from ..protocol import Connection, Request
from . import objects
from .controllers import Controllers
from .webhook import Webhook

__tracebackhide__ = True

_SCALES_FROM_ZERO = Version("1.25")
_PRICE_EXPANDER = re.compile(r"--expander=(.*,)?price(,.*)?")
_FINISHED = re.compile(rb'\ncluster_autoscaler_function_duration_seconds_count\{function="main"\} (\S+)')
_HAS_BEGUN = b'\ncluster_autoscaler_last_activity{activity="main"}'


class _Platform(Platform):
    static_pods = MappingProxyType({"kube-proxy": "100m"})

    def labels(self, given: dict[str, str], gpu_label: str) -> dict[str, str]:
        """This provider's GPU label is fixed, so it goes wherever the case puts the cloud's."""
        return given | ({objects.GPU_LABEL: given[gpu_label]} if gpu_label in given else {})


class ClusterApi:
    """An autoscaler makes no call in each loop, so a webhook holds it at the status report that ends the loop."""

    platform: ClassVar[Platform] = _Platform()
    manifests: ClassVar[Sequence[Path]] = sorted((CLUSTERS / "clusterapi").glob("*.yaml"))
    own_kinds: ClassVar[Collection[str]] = ("Machine", "MachineDeployment", "MachineSet")
    has_slow_deletions: ClassVar[bool] = False

    def __init__(self, cloud: Cloud, plane: ControlPlane, namespace: str, scope: Scope) -> None:
        self._cloud, self._plane, self._namespace, self._scope = cloud, plane, namespace, scope
        self._controllers = Controllers(cloud, namespace, plane.mirror, plane.etcd_writer)
        self._reporters: list[tuple[Subject, Gate, MetricWatch]] = []
        self._is_reached = False

    def connect(self, request: Request) -> Connection:
        if request.mutual_tls:
            raise MissingFeatureError("Cluster API has no connection of its own to secure")
        if any(map(_PRICE_EXPANDER.fullmatch, request.flags)):
            raise MissingFeatureError("Cluster API has no prices")
        self.require_support(None)
        self.before_loop()
        self._await_webhook()
        gate = Gate(HeldAt.WRITE, self._plane.changes)
        self._scope.callback(gate.end)
        return Connection(["--cloud-provider=clusterapi"], gate, on_start=functools.partial(self._follow, gate))

    def require_support(self, release: str | None) -> None:
        if lack := next(self._lacks(), None):
            raise MissingFeatureError(f"Cluster API has no {lack}")
        has_empty_group = not all(group.target for group in self._cloud.managed_groups)
        if release and Version(release) < _SCALES_FROM_ZERO and has_empty_group:
            raise MissingFeatureError(f"with Cluster API, releases before {_SCALES_FROM_ZERO} see no empty group")

    def before_loop(self) -> None:
        if self._controllers.publish():
            self._plane.publish()

    def _follow(self, gate: Gate, subject: Subject) -> None:
        watch = MetricWatch(gate, lambda: _finished_loops(_metrics_page(subject)), self.before_loop)
        self._scope.callback(watch.close)
        self._scope.watch(watch.check)
        self._reporters.append((subject, gate, watch))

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
    def _webhook(self) -> Webhook:
        webhook = Webhook(self._review, self._scope.private_folder(), self._plane.access.bridge)
        self._scope.callback(webhook.close)
        self._scope.watch(self._check)
        self._plane.api.create(webhook.registration())
        return webhook

    def _await_webhook(self) -> None:
        """Only a call shows that the API server has taken up a registration."""
        _ = self._webhook
        probe = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "probe", "namespace": "default"}}
        for _attempt in range(1000):
            if self._is_reached:
                return
            self._plane.api.create(probe, dry_run=True)
        raise HarnessError("the API server does not call the fake cloud's webhook")

    def _review(self, request: Object) -> None:
        self._is_reached = True
        if request.get("dryRun"):
            return
        written = request["object"]
        if request["resource"]["resource"] == "machinedeployments":
            self._controllers.resize(request["name"], written["spec"].get("replicas", 0))
        elif request["userInfo"]["username"].endswith(f":{AUTOSCALER.account}") and "status" in written.get("data", {}):
            self.before_loop()  # For an autoscaler whose loops nobody steps.
            self._hold_report()

    def _hold_report(self) -> None:
        """Replicas share an account. A report is taken to be that of the oldest that is not being held already."""
        running = [reporter for reporter in self._reporters.copy() if reporter[0].is_running]
        if running:
            subject, _, watch = min(running, key=lambda reporter: reporter[1].is_holding)
            page = _metrics_page(subject)
            watch.note_write(_finished_loops(page) + (_HAS_BEGUN in page))

    def _check(self) -> None:
        if failure := self._webhook.failure:
            raise HarnessError(f"the fake cloud failed: {failure!r}") from failure


def _metrics_page(subject: Subject) -> bytes:
    """Empty while the subject does not serve one."""
    with contextlib.suppress(SubjectError):
        return subject.http_get("/metrics").data
    return b""


def _finished_loops(metrics_page: bytes) -> float:
    count = _FINISHED.search(metrics_page)
    return float(count[1]) if count else 0
