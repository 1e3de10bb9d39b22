"""Where a subject runs: as a process on this machine, unless it is deployed in the cluster."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from ..model.network import ON_LOOPBACK, Address, Port
from ..process.ports import free_port
from ..process.supervisor import Process, Watched


class Site(Protocol):
    """The place where one run of one subject happens."""

    harness: Address
    """For the servers that the subject calls."""
    api_flags: Sequence[str]
    """The flags that lead the subject to the API server."""

    def port(self) -> Port: ...

    def start(self, title: str, command: Sequence[str], log: Path, on_exit: Callable[[], None]) -> Watched: ...


class ThisMachine:
    """The subject is a child process."""

    def __init__(self, kubeconfig: Path, address: Address, environment: Mapping[str, str]) -> None:
        self.harness = ON_LOOPBACK
        self.api_flags: Sequence[str] = [f"--kubeconfig={kubeconfig}"]
        self._environment = environment
        self._address = address

    def port(self) -> Port:
        number = free_port(self._address.listen)
        return Port(self._address, number, (self._address.listen, number))

    def start(self, title: str, command: Sequence[str], log: Path, on_exit: Callable[[], None]) -> Watched:
        return Process(title, command, log, on_exit=on_exit, environment=self._environment)
