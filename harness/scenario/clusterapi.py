"""Connects a case's Cluster Autoscalers to the fake cloud through Cluster API."""

import contextlib
import functools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec
import yaml
from packaging.version import Version

from ..cloud import clusterapi_objects
from ..cloud.clusterapi import ClusterApiFront
from ..cloud.clusterapi_webhook import Webhook
from ..kube.objects import Object, has_taint, name_of
from ..model.component import AUTOSCALER
from ..model.errors import HarnessError, MissingFeatureError, SubjectError
from ..model.shape import NodeGroup
from ..subjects import ca
from ..subjects.launcher import Subject
from ..timeline.metered import MeteredGate

if TYPE_CHECKING:
    from .stage import Stage

__tracebackhide__ = True

_SCALES_FROM_ZERO = Version("1.25")
_FAR_AHEAD = 365 * 24 * 3600  # Seconds; more than a case has aged any pod by.
_LONGEST_LULL = 2.0  # Seconds. With the longest hold, it must stay within the 30 that a webhook has.
_PRICE_EXPANDER = re.compile(r"--expander=(.*,)?price(,.*)?")


class ClusterApi:
    def __init__(self, stage: "Stage") -> None:
        self._stage = stage
        self._front = ClusterApiFront(stage.cloud, stage.namespace, stage.mirror, stage.plane.backdoor)
        self._gates: dict[Subject, MeteredGate] = {}
        self._is_reached = False
        stage.cloud.adapt = self._with_gpu_label

    def serve(self) -> list[str]:
        """Puts the cloud into the cluster, and returns the flags with which an autoscaler finds it."""
        self.require_support()
        self._publish()
        self._await_webhook()
        return ["--cloud-provider=clusterapi"]

    def launch(self, flags: Sequence[str], *, mutual_tls: bool, api_port: int | None) -> tuple[Subject, MeteredGate]:
        stage = self._stage
        if mutual_tls:
            raise MissingFeatureError("Cluster API has no connection of its own to secure")
        if any(map(_PRICE_EXPANDER.fullmatch, flags)):
            raise MissingFeatureError("Cluster API has no prices")
        wiring = self.serve()
        subject = stage.launch(AUTOSCALER, case=flags, wiring=wiring, tuning=ca.TUNING_FOR_REPORTS, api_port=api_port)
        gate = MeteredGate(stage.plane.pulse, stage.timeline, lambda: _metrics_page(subject), self._prepare_loop)
        stage.cleanups.callback(gate.end)
        self._gates[subject] = gate
        return subject, gate

    def require_support(self, release: str | None = None) -> None:
        """Skips the case if its scene cannot be put to an autoscaler of this release through Cluster API."""
        groups = self._stage.cloud.managed_groups
        if lack := next(self._lacks(), None):
            raise MissingFeatureError(f"Cluster API has no {lack}")
        if release and Version(release) < _SCALES_FROM_ZERO and not all(group.target for group in groups):
            raise MissingFeatureError(f"with Cluster API, releases before {_SCALES_FROM_ZERO} see no empty group")

    @contextlib.contextmanager
    def rehearsal(self, subject: Subject, soft_taint: str) -> Iterator[None]:
        """Makes a loop on half-filled caches harmless, and leaves it out of the count.

        Meanwhile no pending pod is old enough for a scale-up. One loop cannot remove a node, only mark it.
        """
        stage = self._stage
        pending = [pod for pod in stage.mirror.list("Pod") if "nodeName" not in pod["spec"]]
        unmarked = {name_of(node) for node in stage.mirror.list("Node") if not has_taint(node, soft_taint)}
        for pod in pending:
            stage.plane.backdoor.age(pod, -_FAR_AHEAD)
        stage.await_rest()
        yield
        self._gates[subject].count_afresh()
        for pod in pending:
            stage.plane.backdoor.age(pod, _FAR_AHEAD)
        stage.mirror.sync()
        for node in stage.mirror.list("Node"):
            if name_of(node) in unmarked and has_taint(node, soft_taint):
                stage.kubelets.remove_taints(name_of(node), [f"{soft_taint}:PreferNoSchedule"])
        stage.await_rest()

    def _lacks(self) -> Iterator[str]:
        cloud = self._stage.cloud
        if cloud.is_down:
            yield "server of its own that could be down"
        for group in cloud.managed_groups:
            yield from clusterapi_objects.lacks(group)
            name = group.spec.name
            known_as = f"MachineDeployment/{self._stage.namespace}/{name}"
            for pattern in self._priority_patterns():
                if bool(pattern.search(name)) != bool(pattern.search(known_as)):
                    yield f"bare group names: {pattern.pattern!r} would be matched against MachineDeployment/.../{name}"

    def _priority_patterns(self) -> list[re.Pattern[str]]:
        config_map = self._stage.mirror.get("ConfigMap", "cluster-autoscaler-priority-expander", "kube-system") or {}
        try:
            tiers = yaml.load(config_map.get("data", {}).get("priorities", ""), yaml.CSafeLoader)
            return [re.compile(each) for tier in msgspec.convert(tiers, dict[int, list[str]]).values() for each in tier]
        except (yaml.YAMLError, msgspec.ValidationError, re.error):
            return []  # They are as useless with any provider.

    def _with_gpu_label(self, spec: NodeGroup) -> NodeGroup:
        """This provider's GPU label is fixed, so it goes wherever the case puts the cloud's."""

        def labelled(labels: dict[str, str]) -> dict[str, str]:
            model = labels.get(self._stage.cloud.gpu_label)
            return labels if model is None else labels | {clusterapi_objects.GPU_LABEL: model}

        template = spec.template
        if template and template.labels:
            template = msgspec.structs.replace(template, labels=labelled(template.labels))
        return msgspec.structs.replace(spec, labels=labelled(spec.labels), template=template)

    def _prepare_loop(self) -> None:
        """Old releases order a node again if they catch it Ready and still tainted, as a long interval seldom does."""
        self._publish()
        self._stage.mirror.sync()
        self._stage.plane.pulse.wait(lambda: not self._stage.motion_in_kubernetes(), _LONGEST_LULL)

    def _publish(self) -> None:
        if self._front.publish():
            self._stage.plane.publish()

    @functools.cached_property
    def _webhook(self) -> Webhook:
        stage = self._stage
        webhook = Webhook(self._judge, stage.private_folder(), stage.plane.access.bridge)
        stage.cleanups.callback(webhook.close)
        stage.checks.append(self._check)
        stage.api.create(webhook.registration())
        return webhook

    def _await_webhook(self) -> None:
        """Only a call shows that the API server has taken up a registration."""
        _ = self._webhook
        probe = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "probe", "namespace": "default"}}
        for _attempt in range(1000):
            if self._is_reached:
                return
            self._stage.api.create(probe, dry_run=True)
        raise HarnessError("the API server does not call the fake cloud's webhook")

    def _judge(self, request: Object) -> None:
        self._is_reached = True
        if request.get("dryRun"):
            return
        written = request["object"]
        if request["resource"]["resource"] == "machinedeployments":
            self._front.resize(request["name"], written["spec"].get("replicas", 0))
        elif request["userInfo"]["username"].endswith(f":{AUTOSCALER.account}") and "status" in written.get("data", {}):
            self._pass_report()

    def _pass_report(self) -> None:
        """Replicas share an account. A report is taken to be that of the oldest that is not being held already."""
        running = [gate for subject, gate in self._gates.copy().items() if subject.process.status is None]
        if running:
            min(running, key=lambda gate: bool(gate.holding)).report()
        else:
            self._publish()  # For an autoscaler that a person has started.

    def _check(self) -> None:
        for failure in filter(None, [self._webhook.failure, *(gate.failure for gate in self._gates.values())]):
            raise HarnessError(f"the fake cloud failed: {failure!r}") from failure


def _metrics_page(subject: Subject) -> bytes:
    """Empty while the subject does not serve one."""
    with contextlib.suppress(SubjectError):
        return subject.http_get("/metrics").data
    return b""
