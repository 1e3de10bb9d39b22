"""Runs the subjects on a scenario until nothing more happens, or the same keeps happening."""

import dataclasses
import time
from collections import Counter

import msgspec

from ...cloud.model import Call
from ...model.component import AUTOSCALER
from ...model.units import FOREVER, seconds
from ...scenario.looping import QUIET_LOOPS
from ...scenario.stage import Stage
from ...scenario.vertical import Vpa
from .. import flags
from ..outcome import GroupOutcome, Outcome, Step
from ..scenario import Scenario
from . import reasons, timers, vertical
from .scene import Scene

__tracebackhide__ = True

DEFAULT_TIME_LIMIT = 60.0

_VISITS_OF_AN_OSCILLATION = 3
_LINGERING_LOOPS = 2
_DRAIN_WAIT = 1.0  # Seconds. A drain that takes longer goes on beside the next loops.
_PODS_PER_SECOND_OF_PATIENCE = 100


def build(stage: Stage, scenario: Scenario) -> Scene:
    patience = stage.settings.patience + scenario.pod_count / _PODS_PER_SECOND_OF_PATIENCE
    stage.settings = dataclasses.replace(stage.settings, patience=patience)
    return Scene(stage, timers.with_quick_groups(scenario)).build()


class Replay:
    """The autoscaler gets one loop at a time, with the cluster at rest, as a scan interval of seconds gives it."""

    def __init__(self, stage: Stage, scene: Scene, vpa: Vpa) -> None:
        self._stage, self._scene, self._vpa = stage, scene, vpa
        self._flags = flags.of(AUTOSCALER, scene.scenario.flags)
        self._loop_of_call: list[int] = []
        self._slow_groups = (
            []
            if stage.cluster_api
            else [
                group for group in stage.cloud.managed_groups if seconds(group.faults.delete_delay) < seconds(FOREVER)
            ]
        )

    def run(self, time_limit: float = DEFAULT_TIME_LIMIT) -> Outcome:
        stage = self._stage
        vertical.start(stage, self._scene, self._vpa)
        for group in self._slow_groups:
            group.faults = msgspec.structs.replace(group.faults, delete_delay=FOREVER)
        known = stage.programs[AUTOSCALER].flags
        self._autoscaler = self._scene.cluster.autoscaler(*timers.with_short_timers(self._flags, known, "0s"))
        deadline, quiet, log_start = time.monotonic() + time_limit, 0, 0
        while quiet < QUIET_LOOPS and not self._oscillates() and time.monotonic() < deadline:
            activity = stage.activity
            self._step()
            if stage.activity == activity and not self._autoscaler.unfinished_work:
                quiet += 1
            else:
                quiet, log_start = 0, len(self._autoscaler.log)
        return self._outcome(settled=quiet >= QUIET_LOOPS, log=self._autoscaler.log[log_start:])

    def _step(self) -> None:
        """A real node takes a while to go. If that keeps its pods pending, the autoscaler gets to see it."""
        stage = self._stage
        pending = len(reasons.pending_pods(stage))
        self._loop()
        if not self._held():
            return
        if len(reasons.pending_pods(stage)) > pending:
            for _ in range(_LINGERING_LOOPS):
                self._loop()
        held = self._held()
        with stage.cloud.lock:
            for group in self._slow_groups:
                group.recoveries += 1
            stage.cloud.lock.notify_all()
        stage.wait(lambda: all(call.outcome != "held" for call in held), "the cloud to delete nodes")
        stage.await_rest()

    def _loop(self) -> None:
        stage = self._stage
        self._autoscaler.loop()
        stage.holds_within(lambda: not self._autoscaler.unfinished_work, _DRAIN_WAIT)
        stage.await_rest()
        self._loop_of_call += [stage.timeline.loop] * (len(stage.cloud.calls) - len(self._loop_of_call))

    def _held(self) -> list[Call]:
        names = {group.spec.name for group in self._slow_groups}
        return [call for call in self._stage.cloud.calls if call.outcome == "held" and call.group in names]

    def _oscillates(self) -> bool:
        """Whether the groups keep coming back to the same sizes."""
        sizes = dict.fromkeys(self._stage.cloud.groups, 0)
        visits = Counter([tuple(sizes.values())])
        for call in list(self._stage.cloud.calls):
            if call.outcome == "granted":
                sizes[call.group] += _change(call)
                visits[tuple(sizes.values())] += 1
        return max(visits.values()) >= _VISITS_OF_AN_OSCILLATION

    def _outcome(self, *, settled: bool, log: str) -> Outcome:
        stage = self._stage
        groups = {
            name: GroupOutcome(group.spec.size, group.target, group.spec.min, group.spec.max)
            for name, group in stage.cloud.groups.items()
        }
        pending = reasons.pending(stage, self._scene)
        return Outcome(
            node_groups=groups,
            pending_pods=sum(each.pods for each in pending),
            oscillates=self._oscillates(),
            settled=settled,
            steps=[
                Step(loop, call.group, _change(call), list(call.nodes), refused=call.outcome == "refused")
                for loop, call in zip(self._loop_of_call, stage.cloud.calls, strict=False)
            ],
            pending=pending,
            kept_nodes=reasons.kept(stage, self._flags, log) if settled else [],
            recommendations=vertical.targets(stage),
            broken_rules=list(dict.fromkeys(stage.cloud.violations)),
        )


def _change(call: Call) -> int:
    return call.count if call.action == "increase" else -call.count
