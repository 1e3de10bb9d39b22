"""Runs the subjects on a scenario until its load ends, nothing more happens, or the same keeps happening."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..cloud.model import Call
from ..environment.case import CaseEnvironment
from ..model.case_time import SHORT_DELAY
from ..model.component import AUTOSCALER
from ..scenario.vertical import Vpa
from ..subjects import ca
from ..subjects.program import flag_values
from ..timeline.course import OSCILLATION
from . import builds, flags, reasons, timers, vertical
from .ageing import Ageing
from .deletions import SlowDeletions
from .figures import Figures, figures_of
from .format import Scenario
from .ledger import Ledger
from .loader import ScenarioLoader
from .outcome import GroupOutcome, Outcome, Step
from .playback import Playback
from .schedule import Schedule, delays_pods
from .script import Script

__tracebackhide__ = True

DEFAULT_TIME_LIMIT = 60.0

_VISITS_OF_AN_OSCILLATION = 3
_PODS_PER_SECOND_OF_PATIENCE = 100


@dataclass(frozen=True)
class Manner:
    """How a scenario is played."""

    every_loop: bool = False
    """Whether quiet stretches are played too."""
    looks_early: bool = False
    """Whether to look for timers that are shorter than the flags say."""
    until: float = math.inf
    """The second at which to stop, if that is before the end."""
    gives_reasons: bool = True
    on_progress: Callable[[int], None] = lambda _: None
    """Gets the second of each loop."""


def build(environment: CaseEnvironment, scenario: Scenario, own_flags: Sequence[str] = ()) -> ScenarioLoader:
    environment.waits.patience += scenario.pod_count / _PODS_PER_SECOND_OF_PATIENCE
    is_real = scenario.timers == "real"
    if is_real:
        environment.clock.time.short_delay = 0  # No delay may pass in real time, which differs between machines.
    keeps_fresh = is_real and delays_pods(scenario, _flags_in_force(environment, scenario, own_flags))
    return ScenarioLoader(environment, timers.with_groups_delays(scenario), keeps_pods_fresh=keeps_fresh).build()


def _flags_in_force(environment: CaseEnvironment, scenario: Scenario, own_flags: Sequence[str]) -> dict[str, str]:
    given = dict(map(flags.split, flags.of(AUTOSCALER, scenario.flags)))
    return given | environment.subjects.programs[AUTOSCALER].own_flags | dict(flag_values(own_flags))


class Replay:
    """The autoscaler gets one loop at a time, with the cluster at rest."""

    def __init__(
        self, environment: CaseEnvironment, loaded: ScenarioLoader, vpa: Vpa, own_flags: Sequence[str] = ()
    ) -> None:
        """`own_flags` are the user's, beyond those that a scenario may set."""
        self._environment, self._loaded, self._own_flags = environment, loaded, own_flags
        self._scenario = loaded.scenario
        self._in_force = _flags_in_force(environment, loaded.scenario, own_flags)
        self._following = vertical.start(environment, loaded, vpa)
        self.ledger = Ledger(environment.plane.mirror, environment.cloud, loaded.workload_of)
        environment.scope.enter_context(environment.plane.mirror.listening(self.ledger.observe))
        self._moments: list[tuple[int, int]] = []
        """The loop and the second of each call to the cloud."""
        self._calls_before_last_input = 0
        self._changes = -1

    def run(self, time_limit: float = DEFAULT_TIME_LIMIT, manner: Manner = Manner()) -> Outcome:
        """The `time_limit` is for a scenario that has no end of its own, and counts from its last event."""
        is_real = self._scenario.timers == "real"
        deletions = SlowDeletions(self._environment, self.ledger, longest_replaced=0 if is_real else SHORT_DELAY)
        self._start_autoscaler()
        settled = self._play(deletions, time_limit, manner) if is_real else self._settle(deletions, time_limit)
        self._environment.rest.wait()
        return self._outcome(settled=settled and not self._oscillates(), gives_reasons=manner.gives_reasons)

    def figures(self, until: int) -> Figures:
        return figures_of(self.ledger, {group.name: group.price for group in self._scenario.node_groups}, until)

    def _start_autoscaler(self) -> None:
        program, given = self._environment.subjects.programs[AUTOSCALER], flags.of(AUTOSCALER, self._scenario.flags)
        is_real = self._scenario.timers == "real"
        given = given if is_real else timers.with_short_timers(given, program.flags, "0s")
        # The user's interval sets how far the clock moves between loops. The process itself must not wait it out.
        interval = [ca.INTERVAL] if is_real and "scan-interval" in self._in_force else []
        chosen = [*builds.not_set_by(program, given), *self._own_flags, *interval]
        self._autoscaler = self._loaded.cluster.autoscaler(*chosen, default_timers=True)
        self._driver = self._environment.drivers[-1]
        self._log_start = self._log_end = 0

    def _restart_autoscaler(self) -> None:
        self._autoscaler.kill()
        self._start_autoscaler()

    def _play(self, deletions: SlowDeletions, time_limit: float, manner: Manner) -> bool:
        environment, scenario, ledger = self._environment, self._scenario, self.ledger
        ageing = Ageing(environment.plane, ledger, delays_pods=delays_pods(scenario, self._in_force))
        environment.clock.is_timed = ageing.is_timed
        script = Script(environment, self._loaded, ageing, following=self._following, restart=self._restart_autoscaler)
        schedule = Schedule(scenario, self._in_force, looks_early=manner.looks_early)
        deadline, coming = time.monotonic() + time_limit, script.next_second

        def is_over() -> bool:
            nonlocal deadline, coming
            if coming != (coming := script.next_second) or coming < math.inf:
                deadline, self._calls_before_last_input = time.monotonic() + time_limit, len(environment.cloud.calls)
            self._note_loop()
            manner.on_progress(ledger.now)
            return scenario.end is None and (self._oscillates() or time.monotonic() > deadline)

        playback = Playback(
            environment, ledger=ledger, schedule=schedule, script=script, ageing=ageing, deletions=deletions
        )
        end = math.inf if scenario.end is None else scenario.end
        return playback.run(end, until=manner.until, every_loop=manner.every_loop, is_over=is_over)

    def _settle(self, deletions: SlowDeletions, time_limit: float) -> bool:
        deadline = time.monotonic() + time_limit

        def after_loop() -> bool:
            deletions.let_go()
            self._note_loop()
            return self._oscillates() or time.monotonic() > deadline

        self.ledger.record()
        settled = self._driver.settle(enough=after_loop)
        if not self._oscillates():
            self.ledger.record()
        self.ledger.course.record(0, {OSCILLATION: int(self._oscillates())})
        return settled

    def _note_loop(self) -> None:
        new_calls, log = len(self._environment.cloud.calls) - len(self._moments), self._driver.subject.process.log
        self._moments += [(self._environment.timeline.loop, self.ledger.now)] * new_calls
        start, self._log_end = self._log_end, log.stat().st_size if log.exists() else 0  # A pod's log comes later.
        if self._changes != self.ledger.changes:
            # The first loop after a change has the reasons for what stays, unless it has changed more itself.
            self._changes, self._log_start = self.ledger.changes, self._log_end if new_calls else start

    def _oscillates(self) -> bool:
        """Whether the groups keep coming back to the same sizes, although nothing else changes."""
        sizes = dict.fromkeys(self._environment.cloud.groups, 0)
        visits = Counter([tuple(sizes.values())])
        for call in self._environment.cloud.calls[self._calls_before_last_input :]:
            if call.outcome == "granted":
                sizes[call.group] += _change(call)
                visits[tuple(sizes.values())] += 1
        return max(visits.values()) >= _VISITS_OF_AN_OSCILLATION

    def _outcome(self, *, settled: bool, gives_reasons: bool) -> Outcome:
        environment, is_real = self._environment, self._scenario.timers == "real"
        groups = {
            name: GroupOutcome(group.spec.size, group.target, group.spec.min, group.spec.max)
            for name, group in environment.cloud.groups.items()
        }
        steps = [
            Step(loop, call.group, _change(call), list(call.nodes), call.outcome == "refused", at if is_real else None)
            for (loop, at), call in zip(self._moments, environment.cloud.calls, strict=False)
        ]
        given = [f"--{name}={value}" for name, value in self._in_force.items()]
        explains_nodes = gives_reasons and not self._oscillates()
        return Outcome(
            node_groups=groups,
            pending_pods=self.ledger.pending,
            oscillates=self._oscillates(),
            settled=settled,
            steps=steps,
            pending=reasons.pending(environment, self._loaded) if gives_reasons else [],
            kept_nodes=reasons.kept(environment, given, self._last_log()) if explains_nodes else [],
            recommendations=vertical.targets(environment),
            broken_rules=list(dict.fromkeys(environment.cloud.violations)),
            figures=None if self._scenario.end is None else self.figures(self.ledger.now),
            course=self.ledger.course,
        )

    def _last_log(self) -> str:
        return self._driver.subject.log.encode()[self._log_start :].decode(errors="replace")


def _change(call: Call) -> int:
    return call.count if call.action == "increase" else -call.count
