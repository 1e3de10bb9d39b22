"""A subject as a Deployment on kind's real node, with its ServiceAccount's own token."""

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import yaml

from ..kube.api import Api
from ..kube.mirror import Mirror
from ..kube.objects import Object, name_of, namespace_of
from ..model.errors import HarnessError
from ..model.folders import CLUSTERS
from ..model.network import Address, Port
from ..process.node import RealNode, mounted
from ..process.supervisor import Watched
from .images import Image

SUBJECT_LABEL = "scalecheck.invalid/subject"

_API_HOST = "kubernetes"  # A name in the API server's certificate.
_STILL_STARTING = (None, "ContainerCreating")


class InCluster:
    """The subject is a pod."""

    api_flags: Sequence[str] = ()

    def __init__(
        self,
        image: Image,
        account: str,
        *,
        node: RealNode,
        api: Api,
        mirror: Mirror,
        api_address: tuple[str, int],
        harness: Address,
        wait: Callable[[Callable[[], object], str], None],
        cleanups: contextlib.ExitStack,
        variables: Mapping[str, str],
    ) -> None:
        self.harness = harness
        self._image, self._account, self._api_address = image, account, api_address
        self._node, self._api, self._mirror = node, api, mirror
        self._wait, self._cleanups, self._variables = wait, cleanups, variables

    def port(self) -> Port:
        port = self._node.take_port()
        self._cleanups.callback(self._node.return_port, port)
        return port

    def start(self, title: str, command: Sequence[str], log: Path, on_exit: Callable[[], None]) -> Watched:
        """The mirror signals each change of the pod's status, so `on_exit` is not needed."""
        self._node.load_image(self._image.name)
        name = self._node.unique_name()
        head = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "kube-system"}}
        environment = {"KUBERNETES_SERVICE_HOST": _API_HOST, "KUBERNETES_SERVICE_PORT": str(self._api_address[1])}
        config_map = self._api.create(head | {"data": {**self._variables, **environment}})
        deployment = self._api.create(deployment_of(name, self._pod_spec(name, command)))
        run = _Deployed(title, command, log, deployment, self._node, self._api, self._mirror)
        try:
            self._wait(run.has_started, f"the pod of {title} to start")
        except HarnessError:
            run.kill()
            raise
        # Without its environment the container cannot be restarted, so a subject that has exited stays so.
        self._api.delete(config_map)
        return run

    def _pod_spec(self, config_map: str, command: Sequence[str]) -> Object:
        folders = named_folders(command, self._node.shared)
        container = {
            "image": self._image.name,
            "command": [word.replace("$", "$$") for word in command],  # The kubelet would expand $(NAME).
            "envFrom": [{"configMapRef": {"name": config_map}}],
            "volumeMounts": [
                {"name": f"files-{index}", "mountPath": str(folder), "readOnly": True}
                for index, folder in enumerate(folders)
            ],
        }
        return {
            "nodeName": self._node.name,
            "serviceAccountName": self._account,
            "securityContext": {"runAsUser": self._node.owner},
            "hostAliases": [{"ip": self._api_address[0], "hostnames": [_API_HOST]}],
            "containers": [container],
            "volumes": [
                {"name": f"files-{index}", "hostPath": {"path": mounted(folder), "type": "Directory"}}
                for index, folder in enumerate(folders)
            ],
        }


def named_folders(command: Sequence[str], shared: Path) -> list[Path]:
    """The case's private folders to which flags point. The pod gets no others: they hold others' credentials."""
    inside = f"{shared}{os.sep}"
    tails = (word.partition(inside)[2] for word in command)
    return sorted({shared / tail.partition(os.sep)[0] for tail in tails if tail})


def deployment_of(name: str, pod_spec: Object) -> Object:
    """The shipped manifest, completed."""
    deployment: Object = yaml.load((CLUSTERS / "kind" / "subject.yaml").read_bytes(), yaml.CSafeLoader)
    labels, template = {SUBJECT_LABEL: name}, deployment["spec"]["template"]
    container = template["spec"]["containers"][0] | pod_spec["containers"][0]
    deployment["metadata"]["name"] = name
    deployment["spec"]["selector"] = {"matchLabels": labels}
    template["metadata"] = {"labels": labels}
    template["spec"] |= pod_spec | {"containers": [container]}
    return deployment


class _Deployed(Watched):
    def __init__(
        self,
        title: str,
        command: Sequence[str],
        log: Path,
        deployment: Object,
        node: RealNode,
        api: Api,
        mirror: Mirror,
    ) -> None:
        super().__init__(title, command, log)
        self._deployment, self._node, self._api, self._mirror = deployment, node, api, mirror
        self._is_removed = False
        self._exit_code: int | None = None
        log.touch()

    @property
    def status(self) -> int | None:
        container = self._container()
        for state in (container.get("lastState", {}), container.get("state", {})):
            if "terminated" in state and self._exit_code is None:
                self._exit_code = state["terminated"]["exitCode"]
        return self._exit_code

    def has_started(self) -> bool:
        container = self._container()
        if "containerID" in container:
            return True
        waiting = container.get("state", {}).get("waiting", {})
        if waiting.get("reason") not in _STILL_STARTING:
            raise HarnessError(f"the pod of {self.name} cannot start: {waiting['reason']}: {waiting.get('message')}")
        return False

    def terminate(self) -> None:
        self._signal("TERM")

    def kill(self) -> None:
        if self._is_removed:
            return
        # The cluster itself may be what broke.
        with contextlib.suppress(HarnessError):
            self._signal("KILL")
        self.read_log()
        self._is_removed = True
        self._exit_code = -9 if self.status is None else self.status
        with contextlib.suppress(HarnessError):
            self._api.delete(self._deployment)

    def read_log(self) -> str:
        if not self._is_removed and (pod := self._pod()):
            with contextlib.suppress(HarnessError):
                self.log.write_bytes(self._node.log(namespace_of(pod), name_of(pod), pod["metadata"]["uid"]))
        return super().read_log()

    def _signal(self, name: str) -> None:
        if self.status is None and (container := self._container().get("containerID")):
            self._node.signal(container, name)

    def _pod(self) -> Object | None:
        prefix = f"{name_of(self._deployment)}-"
        return next((pod for name, pod in self._mirror.real_pods.copy().items() if name.startswith(prefix)), None)

    def _container(self) -> Object:
        pod = self._pod()
        container: Object = next(iter(pod["status"].get("containerStatuses", ())), {}) if pod else {}
        return container
