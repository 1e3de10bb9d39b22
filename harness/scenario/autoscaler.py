"""A Cluster Autoscaler under test."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Self

import msgspec
import yaml

from ..environment.case import CaseEnvironment
from ..environment.warm_up import SOFT_TAINT, warm_up
from ..kube.objects import Object, has_taint, name_of
from ..model.component import AUTOSCALER
from ..model.errors import MissingFeatureError, SubjectError
from ..pacing.gate import HeldAt
from ..process.relay import Relay
from ..providers.protocol import Request
from ..subjects import ca
from .looping import Looping

__all__ = ["DELETION_TAINT", "SCALE_DOWN_AT_ONCE", "SOFT_TAINT", "Autoscaler"]
__tracebackhide__ = True

DELETION_TAINT = "ToBeDeletedByClusterAutoscaler"
SCALE_DOWN_AT_ONCE = "--scale-down-unneeded-time=0s"


class Autoscaler(Looping):
    """A running Cluster Autoscaler, connected to the fake cloud through the run's provider."""

    def __init__(
        self,
        environment: CaseEnvironment,
        flags: Sequence[str],
        *,
        mutual_tls: bool = False,
        through: Relay | None = None,
        default_timers: bool = False,
        default_interval: bool = False,
    ) -> None:
        subjects, provider = environment.subjects, environment.provider
        connection = provider.connect(Request(flags, subjects.site(AUTOSCALER).harness, mutual_tls))
        # An autoscaler that is held at its status report has to write one, however long that takes.
        is_throttled = "kube-client-qps" not in subjects.programs[AUTOSCALER].flags
        is_throttled &= connection.gate.held_at is HeldAt.CALL
        subject = subjects.launch(
            AUTOSCALER,
            case=flags,
            wiring=connection.flags,
            tuning=ca.tuning(
                default_timers=default_timers, default_interval=default_interval, is_throttled=is_throttled
            ),
            variables=connection.variables,
            api_port=through.port if through else None,
        )
        connection.on_start(subject)
        environment.clock.follow_caches(subject, connection.caches)
        environment.timeline.add("case", " ".join(["starts", subject.title, *flags]))
        driver = environment.drive(subject, connection.gate)
        driver.has_own_interval = default_interval
        driver.hooks.before_first = self._before_first_loop
        driver.hooks.before_driving = lambda: provider.require_support(None)
        driver.hooks.before_each = provider.before_loop
        driver.hooks.before_any = self._expire_stale_caches
        driver.hooks.unfinished_work = self._unfinished_work
        super().__init__(environment, driver)
        self._calls_seen = len(environment.cloud.calls)

    def loop(self, times: int = 1, *, extra_seconds: float = 0) -> Self:
        super().loop(times, extra_seconds=extra_seconds)
        if not self._driver.can_be_held:
            raise MissingFeatureError("only an autoscaler that writes its status in each loop can be stepped")
        return self

    @property
    def nodes_being_removed(self) -> list[str]:
        return [
            name_of(node) for node in self._environment.plane.mirror.list("Node") if has_taint(node, DELETION_TAINT)
        ]

    def next_batch(self, *, within_loops: int = 3, extra_seconds: float = 0) -> list[str]:
        """Steps loop by loop, and returns the nodes that the first loop to remove any marks for deletion."""
        earlier = self._doomed()
        for _ in range(within_loops):
            self.loop(extra_seconds=extra_seconds)
            if batch := self._doomed() - earlier:
                return sorted(batch)
        return []

    def next_scale_up(self, *, within_loops: int = 3) -> dict[str, int]:
        """Steps loop by loop, and returns the nodes that the first loop to ask for any asks of each group."""
        earlier = len(self._environment.cloud.calls)
        for _ in range(within_loops):
            self.loop()
            if increases := [call for call in self._environment.cloud.calls[earlier:] if call.action == "increase"]:
                groups = {call.group for call in increases}
                return {group: sum(call.count for call in increases if call.group == group) for group in groups}
        return {}

    def finish_removals(self) -> Self:
        """Runs no loop until the nodes that it is removing have gone, as a long interval would."""
        self._environment.waits.until(lambda: not self.nodes_being_removed, "the nodes that are being removed to go")
        return self

    def status(self, name: str = "cluster-autoscaler-status", namespace: str = "kube-system") -> Object:
        """The status ConfigMap's report. The case skips if that is free text, as it was before 1.30."""
        self._environment.plane.mirror.sync()
        config_map = self._environment.plane.mirror.get("ConfigMap", name, namespace)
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

    def debugging_snapshot(self) -> Object:
        """What `/snapshotz` answers. It needs `--debugging-snapshot-enabled`, and loops run until the answer comes."""
        self.loop()
        with ThreadPoolExecutor(1, "debugging snapshot") as thread:
            request = thread.submit(self._subject.http_get, "/snapshotz")
            self.wait_until(request.done, "the debugging snapshot")
        answer = request.result()
        if answer.status != HTTPStatus.OK:
            raise SubjectError(f"/snapshotz answers {answer.status}: {answer.data[:200]!r}")
        try:
            return msgspec.json.decode(answer.data, type=Object)
        except msgspec.DecodeError as error:
            raise SubjectError(f"/snapshotz answers with no JSON object: {error}") from None

    def _before_first_loop(self) -> None:
        warm_up(self._environment, self._driver)
        self._environment.provider.require_support(self._subject.release)

    def _expire_stale_caches(self) -> None:
        earlier, self._calls_seen = self._calls_seen, len(self._environment.cloud.calls)
        self._environment.clock.expire_stale_caches(self._subject, has_just_acted=self._calls_seen > earlier)

    def _doomed(self) -> set[str]:
        return {*self.nodes_being_removed, *(node for call in self._environment.cloud.calls for node in call.nodes)}

    def _unfinished_work(self) -> str | None:
        with_the_cloud = {
            node for call in self._environment.cloud.calls if call.outcome == "held" for node in call.nodes
        }
        return next(
            (f"node {node} is being removed" for node in self.nodes_being_removed if node not in with_the_cloud), None
        )
