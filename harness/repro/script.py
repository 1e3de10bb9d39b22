"""Does to a replay's cluster what its scenario says should happen, each thing at its time."""

import functools
import math
from collections import deque
from collections.abc import Callable

import msgspec

from ..cloud.group import Group
from ..environment.case import CaseEnvironment
from ..kube.objects import is_ready
from ..model.shape import Faults
from ..model.units import seconds
from .ageing import Ageing
from .format import Workload
from .loader import ScenarioLoader
from .timed import Event
from .timers import BOOT_TIME
from .vertical import Following


class Script:
    """The load and the timed faults that are still to come."""

    def __init__(
        self,
        environment: CaseEnvironment,
        loaded: ScenarioLoader,
        ageing: Ageing,
        *,
        following: Following,
        restart: Callable[[], None],
    ) -> None:
        self._environment, self._loaded, self._ageing, self._restart = environment, loaded, ageing, restart
        self._following = following
        self._usual = {name: group.faults for name, group in environment.cloud.groups.items()}
        self._replicas: dict[str, tuple[Workload, int]] = {}
        steps: list[tuple[int, Callable[[], None]]] = [
            (event.second, functools.partial(self._befall, event)) for event in loaded.scenario.events
        ]
        for workload in loaded.scenario.workloads:
            count = workload.replicas
            for second, wanted in workload.load.replicas.items() if workload.load else ():
                if count != (count := wanted):
                    steps.append((second, functools.partial(self._want, workload, wanted)))
        steps += [(second, lambda: None) for second in following.moments]
        self._steps = deque(sorted(steps, key=lambda step: step[0]))

    @property
    def next_second(self) -> float:
        return self._steps[0][0] if self._steps else math.inf

    def play(self, now: int) -> bool:
        """Does all that is due, and returns whether there was anything."""
        if self.next_second > now:
            return False
        while self.next_second <= now:
            self._steps.popleft()[1]()
        # The room that one workload gives up is free before another asks for it, whichever controller is quicker.
        for shrinks in (True, False):
            for workload, count in self._replicas.values():
                if (count < self._loaded.replicas_of(workload)) == shrinks:
                    self._loaded.scale(workload, count)
            self._environment.rest.wait()
        self._replicas.clear()
        self._following.play(now, self._ageing.catch_up_pods)
        return True

    def _want(self, workload: Workload, count: int) -> None:
        self._replicas[workload.title] = workload, count

    def _befall(self, event: Event) -> None:
        if event.group is None:
            self._restart()
            return
        environment, group = self._environment, self._environment.cloud.groups[event.group]
        environment.timeline.add("case", f"{event.group}: {msgspec.json.encode(event).decode()}")
        booted = {key: each.machine.name for key, each in group.state.instances.items() if each.has_booted}
        ready = [name for name in booted.values() if (n := environment.plane.mirror.get("Node", name)) and is_ready(n)]
        if event.faults:
            sound = msgspec.structs.asdict(Faults())
            added = {key: value for key, value in msgspec.structs.asdict(event.faults).items() if value != sound[key]}
            group.set_faults(msgspec.structs.replace(group.faults, **added))
        elif event.recover:
            self._recover(group, [name for name in booted.values() if name not in ready])
        elif event.unready:
            self._ageing.catch_up(exactly=True)
        for name in ready[: event.unready]:
            environment.kubelets.report(name, "Ready", holds=False)
        for provider_id in list(booted)[: event.lose]:
            group.terminate(provider_id)
        group.grow(min(event.grow, group.spec.max - group.target))
        environment.rest.wait()

    def _recover(self, group: Group, unready: list[str]) -> None:
        group.recover()
        usual = self._usual[group.spec.name]
        boot_delay = usual.boot_delay if seconds(usual.boot_delay) < math.inf else BOOT_TIME
        group.set_faults(Faults(boot_delay=boot_delay, delete_delay=usual.delete_delay))
        for name in unready:
            self._environment.kubelets.report(name, "Ready", holds=True)
