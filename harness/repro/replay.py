"""Runs the subjects on a scenario until nothing more happens, or the same keeps happening."""

import time
from collections import Counter

import msgspec

from ..cloud.model import Call
from ..environment.case import CaseEnvironment
from ..model.component import AUTOSCALER
from ..model.units import FOREVER, seconds
from ..scenario.vertical import Vpa
from . import builds, flags, reasons, timers, vertical
from .format import Scenario
from .loader import ScenarioLoader
from .outcome import GroupOutcome, Outcome, Step

__tracebackhide__ = True

DEFAULT_TIME_LIMIT = 60.0

_VISITS_OF_AN_OSCILLATION = 3
_LINGERING_LOOPS = 2
_PODS_PER_SECOND_OF_PATIENCE = 100


def build(environment: CaseEnvironment, scenario: Scenario) -> ScenarioLoader:
    environment.waits.patience += scenario.pod_count / _PODS_PER_SECOND_OF_PATIENCE
    return ScenarioLoader(environment, timers.with_quick_groups(scenario)).build()


class Replay:
    """The autoscaler gets one loop at a time, with the cluster at rest, as a scan interval of seconds gives it."""

    def __init__(self, environment: CaseEnvironment, loaded: ScenarioLoader, vpa: Vpa) -> None:
        self._environment, self._loaded, self._vpa = environment, loaded, vpa
        self._flags = flags.of(AUTOSCALER, loaded.scenario.flags)
        self._loop_of_call: list[int] = []
        groups = environment.cloud.managed_groups if environment.provider.has_slow_deletions else []
        self._slow_groups = [group for group in groups if seconds(group.faults.delete_delay) < seconds(FOREVER)]
        self._pending, self._lingered = len(reasons.pending_pods(environment)), 0

    def run(self, time_limit: float = DEFAULT_TIME_LIMIT) -> Outcome:
        environment, program = self._environment, self._environment.subjects.programs[AUTOSCALER]
        vertical.start(environment, self._loaded, self._vpa)
        for group in self._slow_groups:
            group.set_faults(msgspec.structs.replace(group.faults, delete_delay=FOREVER))
        chosen = builds.not_set_by(program, timers.with_short_timers(self._flags, program.flags, "0s"))
        autoscaler, deadline = self._loaded.cluster.autoscaler(*chosen), time.monotonic() + time_limit
        activity, log_start = environment.rest.activity(), 0

        def after_loop() -> bool:
            nonlocal activity, log_start
            self._loop_of_call += [environment.timeline.loop] * (len(environment.cloud.calls) - len(self._loop_of_call))
            self._let_nodes_go()
            if activity != (activity := environment.rest.activity()):
                log_start = len(autoscaler.log)
            return self._oscillates() or time.monotonic() > deadline

        settled = environment.drivers[-1].settle(enough=after_loop)
        environment.rest.wait()
        return self._outcome(settled=settled, log=autoscaler.log[log_start:])

    def _let_nodes_go(self) -> None:
        """A real node takes a while to go. If that keeps its pods pending, the autoscaler gets to see it."""
        environment, names = self._environment, {group.spec.name for group in self._slow_groups}
        environment.rest.wait()
        pending = len(reasons.pending_pods(environment))
        if not any(call.outcome == "held" and call.group in names for call in environment.cloud.calls):
            self._pending = min(self._pending, pending)
        elif pending > self._pending and self._lingered < _LINGERING_LOOPS:
            self._lingered += 1
        else:
            self._lingered = 0
            for group in self._slow_groups:
                group.finish_deletions()
            environment.rest.wait()

    def _oscillates(self) -> bool:
        """Whether the groups keep coming back to the same sizes."""
        sizes = dict.fromkeys(self._environment.cloud.groups, 0)
        visits = Counter([tuple(sizes.values())])
        for call in list(self._environment.cloud.calls):
            if call.outcome == "granted":
                sizes[call.group] += _change(call)
                visits[tuple(sizes.values())] += 1
        return max(visits.values()) >= _VISITS_OF_AN_OSCILLATION

    def _outcome(self, *, settled: bool, log: str) -> Outcome:
        environment = self._environment
        groups = {
            name: GroupOutcome(group.spec.size, group.target, group.spec.min, group.spec.max)
            for name, group in environment.cloud.groups.items()
        }
        pending = reasons.pending(environment, self._loaded)
        return Outcome(
            node_groups=groups,
            pending_pods=sum(each.pods for each in pending),
            oscillates=self._oscillates(),
            settled=settled,
            steps=[
                Step(loop, call.group, _change(call), list(call.nodes), refused=call.outcome == "refused")
                for loop, call in zip(self._loop_of_call, environment.cloud.calls, strict=False)
            ],
            pending=pending,
            kept_nodes=reasons.kept(environment, self._flags, log) if settled else [],
            recommendations=vertical.targets(environment),
            broken_rules=list(dict.fromkeys(environment.cloud.violations)),
        )


def _change(call: Call) -> int:
    return call.count if call.action == "increase" else -call.count
