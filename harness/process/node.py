"""kind's one real machine: a container with a kubelet that runs the pods which name it."""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path

from ..model.errors import HarnessError
from ..model.network import Address, Port
from .engine import docker
from .ports import LOOPBACK

SUBJECT_PORTS = range(20000, 20012)  # These ports lie below the ones that the node's kernel hands out.
MOUNT_ROOT = "/scalecheck"


def mounted(path: Path) -> str:
    """Where the node sees a file of the cluster's shared folder."""
    return f"{MOUNT_ROOT}{path}"


class RealNode:
    """The container that is kind's only real node."""

    def __init__(self, name: str, shared: Path, published: Mapping[int, int], load: Callable[[str], None]) -> None:
        self.name = name
        """The name of the container and of the node. The mirror sets apart every object whose name contains it."""
        self.shared = shared
        self.load_image = functools.cache(load)
        self._serials = itertools.count(1)
        # Every interface of the node: its loopback for the API server, and the kind bridge for the published port.
        everywhere = Address(listen="0.0.0.0")
        self._free_ports = deque(Port(everywhere, number, (LOOPBACK, published[number])) for number in SUBJECT_PORTS)

    def unique_name(self) -> str:
        """A new name for an object that belongs on this node, and that cases must not see."""
        return f"{self.name}-{next(self._serials)}"

    @functools.cached_property
    def owner(self) -> int:
        """Who we are to the node. Engines that run in a VM or without root map users."""
        return int(self.run("stat", "--format=%u", mounted(self.shared)))

    def take_port(self) -> Port:
        if not self._free_ports:
            raise HarnessError(f"the deployed subjects of one case have only {len(SUBJECT_PORTS)} ports")
        return self._free_ports.popleft()

    def return_port(self, port: Port) -> None:
        self._free_ports.append(port)

    def run(self, *command: str) -> bytes:
        return docker("exec", self.name, *command)

    def signal(self, container: str, name: str) -> None:
        """Signals the first process of a pod's container, given as the pod's status gives it."""
        self.run("ctr", "--namespace=k8s.io", "tasks", "kill", f"--signal={name}", container.partition("://")[2])

    def log(self, namespace: str, pod: str, uid: str) -> bytes:
        """The log of the first run of a pod's only container. The API serves logs only from nodes that it knows."""
        unprefixed = 'set -- "$1"/*/*.log; cut --delimiter=" " --fields=4- "$1"'
        return self.run("sh", "-c", unprefixed, "log", _log_folder(namespace, pod, uid))

    def await_output(self, namespace: str, pod: str, uid: str, container: str) -> None:
        log = f"{_log_folder(namespace, pod, uid)}/{container}/0.log"
        self.run("timeout", "60", "sh", "-c", 'until [ -s "$1" ]; do sleep 0.05; done', "wait", log)


def _log_folder(namespace: str, pod: str, uid: str) -> str:
    return f"/var/log/pods/{namespace}_{pod}_{uid}"
