"""One node group of the fake cloud: its instances, and how its faults play out."""

import dataclasses
import math
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from ..model.case_time import CaseTime, Timer
from ..model.machine import Machine, Platform
from ..model.shape import Faults, NodeGroup
from ..model.units import amount, seconds


class Machines(Protocol):
    """Whatever turns instances into nodes."""

    def establish(self, machines: Sequence[Machine]) -> None: ...
    def register(self, machine: Machine, faults: Faults) -> None: ...
    def advertise_gpus(self, machine: Machine) -> None: ...
    def start_drivers(self, machine: Machine) -> None: ...
    def report(self, name: str, condition: str, *, holds: bool) -> None: ...
    def remove_taints(self, name: str, taints: Sequence[str]) -> None: ...
    def shut_down(self, name: str) -> None: ...


@dataclasses.dataclass(frozen=True)
class Instance:
    """A machine as the cloud's API would report it."""

    machine: Machine
    has_booted: bool = False
    error: str | None = None
    """The shortage for which it will never boot."""
    is_deleting: bool = False


class GroupState(NamedTuple):
    """A group at one moment."""

    target: int
    instances: dict[str, Instance]
    """By provider id, oldest first."""

    @property
    def undelivered(self) -> int:
        """How far the target is ahead of the instances."""
        return self.target - len(self.instances)


class Group:
    """Any thread may call it. It shares the cloud's lock, so that the cloud can check and change it in one step."""

    def __init__(
        self,
        spec: NodeGroup,
        *,
        domain: str,
        platform: Platform,
        machines: Machines,
        time: CaseTime,
        lock: threading.Condition,
    ) -> None:
        self.spec = spec
        self.faults = Faults()
        self._instances: dict[str, Instance] = {}
        self._undelivered = 0
        self._stock: float = math.inf
        self._domain, self._platform, self._machines, self._time, self._lock = domain, platform, machines, time, lock
        self._made = 0
        self._by_zone = Counter[str | None]()
        self._postponed: dict[Callable[[], None], Timer | None] = {}
        self._deletions: list[Callable[[], None]] = []
        machines.establish([self._new_machine(has_booted=True) for _ in range(spec.size)])
        self.set_faults(spec.faults)

    @property
    def target(self) -> int:
        with self._lock:
            return len(self._instances) + self._undelivered

    @property
    def state(self) -> GroupState:
        with self._lock:
            return GroupState(self.target, self._instances.copy())

    def instance(self, provider_id: str) -> Instance | None:
        return self._instances.get(provider_id)

    def assign_zone(self, provider_id: str, zone: str) -> None:
        """For a machine whose Node has been put in another zone, so that later machines even the zones out."""
        with self._lock:
            instance = self._instances[provider_id]
            self._by_zone.update({instance.machine.zone: -1})
            self._by_zone[zone] += 1
            moved = dataclasses.replace(instance.machine, chosen_zone=zone)
            self._instances[provider_id] = dataclasses.replace(instance, machine=moved)

    def set_faults(self, faults: Faults) -> None:
        with self._lock:
            self.faults = faults
            self._stock = math.inf if faults.stock is None else faults.stock

    def recover(self) -> None:
        """Ends every fault, and finishes whatever one was holding up."""
        with self._lock:
            self.set_faults(Faults())
            while self._postponed:
                self._run(next(iter(self._postponed)))
            owed, self._undelivered = self._undelivered, 0
            self.grow(owed)

    def grow(self, count: int) -> None:
        with self._lock:
            for _ in range(count):
                if self._stock > 0:
                    self._stock -= 1
                    self._launch(self._new_machine())
                elif self.faults.shortage == "silent":
                    self._undelivered += 1
                else:
                    self._new_machine(error=self.faults.shortage)

    def resize(self, size: int) -> None:
        """Cancels capacity that has no instance first, and then terminates the newest instances."""
        with self._lock:
            self.grow(size - self.target)
            self._undelivered = max(size - len(self._instances), 0)
            for provider_id in list(self._instances)[size:]:
                self.terminate(provider_id)

    def terminate(self, provider_id: str) -> None:
        with self._lock:
            instance = self._instances.pop(provider_id)
            self._by_zone[instance.machine.zone] -= 1
            if instance.has_booted:
                self._machines.shut_down(instance.machine.name)

    def begin_deletion(self, provider_ids: Sequence[str], finish: Callable[[], None]) -> None:
        """Calls `finish`, with the lock held, once the group's deletion delay is over."""
        with self._lock:
            if delay := seconds(self.faults.delete_delay):
                for provider_id in self._instances.keys() & set(provider_ids):
                    self._change(provider_id, is_deleting=True)
                self._deletions.append(finish)
            self._after(delay, finish)

    def finish_deletions(self) -> None:
        """Ends the delay of the deletions that are in flight."""
        with self._lock:
            while self._deletions:
                self._run(self._deletions.pop(0))

    def close(self) -> None:
        with self._lock:
            self._postponed.clear()

    def _new_machine(self, *, has_booted: bool = False, error: str | None = None) -> Machine:
        missing_memory = amount(self.faults.memory_jitter) * (self._made % 3) // 2
        self._made += 1
        name, zone = f"{self.spec.name}-{self._made}", self._next_zone(is_first=has_booted)
        machine = Machine(f"{name}.{self._domain}", self.spec, missing_memory, self._platform, zone)
        self._by_zone[machine.zone] += 1
        self._instances[machine.provider_id] = Instance(machine, has_booted, error)
        return machine

    def _next_zone(self, *, is_first: bool) -> str | None:
        """The one with the fewest machines. A group's first machines take the zones in order.

        Later, the oldest machine's zone comes last among equals. An autoscaler judges the group by that machine, and
        would stop asking for nodes for a spread of pods once its zone was ahead.
        """
        oldest = None if is_first else next((each.machine.zone for each in self._instances.values()), None)
        return min(self.spec.zones, key=lambda zone: (self._by_zone[zone], zone == oldest), default=None)

    def _change(self, provider_id: str, **fields: bool) -> None:
        self._instances[provider_id] = dataclasses.replace(self._instances[provider_id], **fields)  # type: ignore[arg-type]

    def _launch(self, machine: Machine) -> None:
        faults = self.faults

        def boot() -> None:
            if machine.provider_id not in self._instances:
                return
            self._change(machine.provider_id, has_booted=True)
            self._machines.register(machine, faults)
            if delay := seconds(faults.gpu_delay):
                self._after(delay, lambda: self._machines.advertise_gpus(machine))
            if delay := seconds(faults.driver_delay):
                self._after(delay, lambda: self._machines.start_drivers(machine))
            if faults.boot_unready:
                self._after(math.inf, lambda: self._machines.report(machine.name, "Ready", holds=True))
            if faults.startup_taints:
                self._after(math.inf, lambda: self._machines.remove_taints(machine.name, faults.startup_taints))

        self._after(seconds(faults.boot_delay), boot)

    def _after(self, delay: float, step: Callable[[], None]) -> None:
        if not delay:
            step()
        else:
            self._postponed[step] = None if math.isinf(delay) else self._time.after(delay, lambda: self._run(step))

    def _run(self, step: Callable[[], None]) -> None:
        with self._lock:
            if step in self._postponed:
                step()
                if timer := self._postponed.pop(step):
                    self._time.cancel(timer)
