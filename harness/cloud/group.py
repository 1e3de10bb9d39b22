"""One node group of the fake cloud: its instances, and how its faults play out."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..model.machine import Machine
from ..model.shape import Faults, NodeGroup
from ..model.units import amount, seconds


class Machines(Protocol):
    """Whatever turns instances into nodes."""

    def establish(self, machines: Sequence[Machine]) -> None: ...
    def register(self, machine: Machine, faults: Faults) -> None: ...
    def advertise_gpus(self, machine: Machine) -> None: ...
    def report(self, name: str, condition: str, *, holds: bool) -> None: ...
    def remove_taints(self, name: str, taints: Sequence[str]) -> None: ...
    def shut_down(self, name: str) -> None: ...


@dataclass
class Instance:
    machine: Machine
    has_booted: bool = False
    error: str | None = None
    """The shortage for which it will never boot."""
    is_deleting: bool = False


class Group:
    """Callers hold the cloud's lock, and so do delayed steps."""

    def __init__(self, spec: NodeGroup, domain: str, machines: Machines, changed: threading.Condition) -> None:
        self.spec = spec
        self.faults = Faults()
        self.instances: dict[str, Instance] = {}
        """By provider id, oldest first."""
        self.undelivered = 0
        """How far the target is ahead of the instances."""
        self.recoveries = 0
        self._stock: float = math.inf
        self._domain = domain
        self._machines = machines
        self._changed = changed
        self._made = 0
        self._postponed: dict[Callable[[], None], threading.Timer | None] = {}
        self.set_faults(spec.faults)

    @property
    def target(self) -> int:
        return len(self.instances) + self.undelivered

    @property
    def has_timers(self) -> bool:
        return any(self._postponed.copy().values())

    def establish(self) -> None:
        instances = [self._new_instance() for _ in range(self.spec.size)]
        for instance in instances:
            instance.has_booted = True
        self._machines.establish([instance.machine for instance in instances])

    def set_faults(self, faults: Faults) -> None:
        self.faults = faults
        self._stock = math.inf if faults.stock is None else faults.stock

    def recover(self) -> None:
        """Ends every fault, and finishes whatever one was holding up."""
        self.set_faults(Faults())
        self.recoveries += 1
        while self._postponed:
            self._run(next(iter(self._postponed)))
        owed, self.undelivered = self.undelivered, 0
        self.grow(owed)

    def grow(self, count: int) -> None:
        for _ in range(count):
            if self._stock > 0:
                self._stock -= 1
                self._launch(self._new_instance())
            elif self.faults.shortage == "silent":
                self.undelivered += 1
            else:
                self._new_instance().error = self.faults.shortage

    def terminate(self, provider_id: str) -> None:
        instance = self.instances.pop(provider_id)
        if instance.has_booted:
            self._machines.shut_down(instance.machine.name)

    def close(self) -> None:
        for timer in filter(None, self._postponed.values()):
            timer.cancel()
        self._postponed.clear()

    def _new_instance(self) -> Instance:
        missing_memory = amount(self.faults.memory_jitter) * (self._made % 3) // 2
        self._made += 1
        machine = Machine(f"{self.spec.name}-{self._made}.{self._domain}", self.spec, missing_memory)
        self.instances[machine.provider_id] = instance = Instance(machine)
        return instance

    def _launch(self, instance: Instance) -> None:
        machine, faults = instance.machine, self.faults

        def boot() -> None:
            if machine.provider_id not in self.instances:
                return
            instance.has_booted = True
            self._machines.register(machine, faults)
            if delay := seconds(faults.gpu_delay):
                self._after(delay, lambda: self._machines.advertise_gpus(machine))
            if faults.boot_unready:
                self._after(math.inf, lambda: self._machines.report(machine.name, "Ready", holds=True))
            if faults.startup_taints:
                self._after(math.inf, lambda: self._machines.remove_taints(machine.name, faults.startup_taints))

        self._after(seconds(faults.boot_delay), boot)

    def _after(self, delay: float, step: Callable[[], None]) -> None:
        if not delay:
            step()
        elif math.isinf(delay):
            self._postponed[step] = None
        else:
            self._postponed[step] = timer = threading.Timer(delay, self._run, [step])
            timer.daemon = True
            timer.start()

    def _run(self, step: Callable[[], None]) -> None:
        with self._changed:
            if step in self._postponed:
                step()
                if timer := self._postponed.pop(step):
                    timer.cancel()
