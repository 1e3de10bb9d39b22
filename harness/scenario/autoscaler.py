"""A Cluster Autoscaler under test."""

from collections.abc import Sequence
from typing import Self

import yaml

from ..cloud.externalgrpc import ExternalGrpcFront
from ..kube.audit import AuditLog
from ..kube.objects import Object, has_taint, name_of
from ..model.component import AUTOSCALER
from ..model.errors import HarnessError, MissingFeatureError, SubjectError
from ..process.relay import Relay
from ..subjects import ca
from .looping import Looping
from .sites import site_of
from .stage import Stage

__tracebackhide__ = True

DELETION_TAINT = "ToBeDeletedByClusterAutoscaler"
SOFT_TAINT = "DeletionCandidateOfClusterAutoscaler"
SCALE_DOWN_AT_ONCE = "--scale-down-unneeded-time=0s"


class Autoscaler(Looping):
    def __init__(self, stage: Stage, flags: Sequence[str], *, mutual_tls: bool, through: Relay | None) -> None:
        self._own_requests = AuditLog(stage.plane.access.audit_log)
        if stage.cluster_api:
            port = through.port if through else None
            super().__init__(stage, *stage.cluster_api.launch(flags, mutual_tls=mutual_tls, api_port=port))
            return
        gate = stage.new_gate()
        address = site_of(stage, AUTOSCALER).harness
        self._front = ExternalGrpcFront(stage.cloud, gate, stage.private_folder(), address, mutual_tls=mutual_tls)
        stage.cleanups.callback(self._front.close)
        stage.checks.append(self._check_front)
        subject = stage.launch(
            AUTOSCALER,
            case=flags,
            wiring=self._front.flags,
            tuning=ca.TUNING if "kube-client-qps" in stage.programs[AUTOSCALER].flags else ca.TUNING_WITHOUT_QPS,
            api_port=through.port if through else None,
        )
        super().__init__(stage, subject, gate)

    @property
    def nodes_being_removed(self) -> list[str]:
        return [name_of(node) for node in self._stage.mirror.list("Node") if has_taint(node, DELETION_TAINT)]

    def next_batch(self, *, within_loops: int = 3, extra_seconds: float = 0) -> list[str]:
        """Steps loop by loop, and returns the nodes that the first loop to remove any marks for deletion."""
        earlier = self._doomed()
        for _ in range(within_loops):
            self.loop(extra_seconds=extra_seconds)
            if batch := self._doomed() - earlier:
                return sorted(batch)
        return []

    def finish_removals(self) -> Self:
        """Runs no loop until the nodes that it is removing have gone, as a long interval would."""
        self._stage.wait(lambda: not self.nodes_being_removed, "the nodes that are being removed to go")
        return self

    def status(self, name: str = "cluster-autoscaler-status", namespace: str = "kube-system") -> Object:
        """The status ConfigMap's report. The case skips if that is free text, as it was before 1.30."""
        self._stage.mirror.sync()
        config_map = self._stage.mirror.get("ConfigMap", name, namespace)
        if config_map is None:
            raise SubjectError(f"there is no ConfigMap {namespace}/{name}")
        text = config_map.get("data", {}).get("status", "")
        if text.startswith("Cluster-autoscaler status at"):
            raise MissingFeatureError("this Cluster Autoscaler writes its status as free text")
        try:
            report = yaml.load(text, yaml.CSafeLoader)
        except yaml.YAMLError:
            report = None
        if not isinstance(report, dict):
            raise SubjectError(f"the status in {namespace}/{name} is no YAML mapping: {text!r}")
        return report

    def _prepare_first_loop(self) -> None:
        """Older releases count on a 10 s interval to fill their caches. With ours they would act on empty ones."""
        self._expect_start(lambda: self.loops, "begun")
        cluster_api = self._stage.cluster_api
        if cluster_api and not any(each.resource == "pods" for each in self._own_requests.requests()):
            # It is held before it has asked for anything, and the next chance to hold it is after a loop.
            with cluster_api.rehearsal(self._subject, SOFT_TAINT):
                self._gate.open(1)
                self._expect_start(lambda: self._gate.finished, "finished")
                self._await_caches()
        else:
            self._await_caches()

    def _await_caches(self) -> None:
        # A subject that lists without watching has no caches to fill, and only loses this time.
        timeout = self._stage.settings.patience / 4
        self._polled(lambda: self._own_requests.is_watching(AUTOSCALER.account, "nodes", "pods"), timeout)

    def _await_first_loop(self, extra_seconds: float) -> None:
        super()._await_first_loop(extra_seconds)
        if self._stage.cluster_api:
            self._stage.cluster_api.require_support(self._subject.release)

    def _doomed(self) -> set[str]:
        return {*self.nodes_being_removed, *(node for call in self._stage.cloud.calls for node in call.nodes)}

    def _unfinished_work(self) -> str | None:
        with_the_cloud = {node for call in self._stage.cloud.calls if call.outcome == "held" for node in call.nodes}
        return next(
            (f"node {node} is being removed" for node in self.nodes_being_removed if node not in with_the_cloud), None
        )

    def _check_front(self) -> None:
        if failure := self._front.failure:
            raise HarnessError(f"the fake cloud failed: {failure!r}") from failure
