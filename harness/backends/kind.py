"""The `kind` back end: a real kind cluster, made to look as empty as the local control plane."""

import base64
import contextlib
import secrets
import shutil
import socket
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml

from ..kube.api import Api
from ..kube.etcd import Etcd
from ..kube.objects import Object, name_of, namespace_of
from ..kube.tls import Endpoint, Identity
from ..model.errors import HarnessError, InputError
from ..model.network import Address
from ..model.settings import DEFAULT_KUBERNETES_VERSION, Settings
from ..process import engine
from ..process.node import RealNode
from ..process.ports import LOOPBACK
from ..process.supervisor import Process, scratch_folder
from ..process.variables import docker_environment
from . import conda, kind_config
from .access import Access

NAME_PREFIX = "scalecheck-"
_KIND_TIMEOUT = 600.0
_REGISTRATION_TIMEOUT = 60.0
_STORAGE_NAMESPACE = "local-path-storage"
_SURPLUS_KINDS = {"DaemonSet", "Deployment", "Event", "Pod", "ReplicaSet", "StorageClass"}
_KUBECONFIG = "admin.kubeconfig"


def find_program() -> Path:
    return Path(shutil.which("kind") or conda.fetch(["kubernetes-kind"], ["kind"]) / "kind")


def prepare(settings: Settings) -> None:
    image = kind_config.node_image(settings)
    engine.require()
    find_program()
    engine.fetch_image(image, "--kind-image")


@contextlib.contextmanager
def start(settings: Settings) -> Iterator[Access]:
    prepare(settings)
    name = NAME_PREFIX + secrets.token_hex(4)
    remove = engine.removal(_container_of(name))
    # kind writes the kubeconfig last. Until then it may have a container on its way, which one attempt would miss.
    with scratch_folder(f'{remove}; [ -e "$1/{_KUBECONFIG}" ] || {{ sleep 2; {remove}; }}') as folder:
        cluster = _Cluster(name, folder)
        cluster.create(settings)
        yield cluster.access(settings)


def _container_of(cluster: str) -> str:
    return f"{cluster}-control-plane"


class _Cluster:
    def __init__(self, name: str, folder: Path) -> None:
        self._name = name
        self._container = _container_of(name)
        self._folder = folder
        self._shared = folder / "shared"
        self._kubeconfig = folder / _KUBECONFIG

    def create(self, settings: Settings) -> None:
        image = kind_config.node_image(settings)
        self._shared.mkdir(mode=0o700)
        config = kind_config.write(self._folder / "kind.yaml", self._shared, settings)
        self._kind("create", "cluster", f"--image={image}", f"--config={config}", f"--kubeconfig={self._kubeconfig}")

    def access(self, settings: Settings) -> Access:
        details = engine.inspect("container", self._container)
        if details is None:
            raise HarnessError(f"the container {self._container} has gone")
        network = details["NetworkSettings"]
        published = {int(port.partition("/")[0]): int(to[0]["HostPort"]) for port, to in network["Ports"].items() if to}
        node = RealNode(self._container, self._shared, published, self._load)
        _check_version(node, settings)
        api = Endpoint("the API server", LOOPBACK, published[kind_config.API_PORT], self._admin())
        etcd = Endpoint("etcd", LOOPBACK, published[kind_config.ETCD_PORT], self._etcd_client(node))
        _withdraw(node, etcd)
        _publish_authority(api)
        return Access(
            api,
            etcd,
            audit_log=self._shared / kind_config.AUDIT_LOG,
            private_folder=self._shared,
            check=lambda: None,  # If the node dies, the mirror loses etcd and says so.
            bridge=_bridge(node, network["Networks"]),
            node=node,
            is_surplus=_is_surplus,
        )

    def _load(self, image: str) -> None:
        self._kind("load", "docker-image", image)

    def _kind(self, *arguments: str) -> None:
        title, command = f"`kind {arguments[0]}`", [str(find_program()), *arguments, f"--name={self._name}"]
        # kind stages images in the temporary folder, and would leave them there if it were killed.
        own = {"KIND_EXPERIMENTAL_PROVIDER": engine.DOCKER, "TMPDIR": str(self._folder)}
        try:
            process = Process(
                title, command, self._folder / "kind.log", environment=docker_environment(self._kubeconfig) | own
            )
        except OSError as error:
            raise HarnessError(f"cannot start {command[0]}: {error.strerror}") from None
        try:
            if process.wait(_KIND_TIMEOUT) is None:
                raise HarnessError(f"{title} had not finished after {_KIND_TIMEOUT:.0f} s:\n{process.log_tail()}")
        finally:
            process.kill()
        if process.status:
            raise HarnessError(process.describe_exit())

    def _admin(self) -> Identity:
        config = yaml.safe_load(self._kubeconfig.read_bytes())
        fields = config["clusters"][0]["cluster"] | config["users"][0]["user"]
        parts = "certificate-authority", "client-certificate", "client-key"
        return self._store("admin", [base64.b64decode(fields[f"{part}-data"]) for part in parts])

    def _etcd_client(self, node: RealNode) -> Identity:
        parts = "ca.crt", "healthcheck-client.crt", "healthcheck-client.key"
        return self._store("etcd", [node.run("cat", f"/etc/kubernetes/pki/etcd/{part}") for part in parts])

    def _store(self, name: str, contents: list[bytes]) -> Identity:
        files = [self._folder / f"{name}{ending}" for ending in ("-ca.crt", ".crt", ".key")]
        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content)
        return Identity(*files)


def _check_version(node: RealNode, settings: Settings) -> None:
    wanted = settings.kubernetes_version.removeprefix("v")
    if wanted != DEFAULT_KUBERNETES_VERSION:
        actual = node.run("cat", "/kind/version").decode().strip().removeprefix("v")
        if not f"{actual}.".startswith(f"{wanted}."):
            raise InputError(f"--kubernetes-version is {wanted}, but the node image has Kubernetes {actual}")


def _withdraw(node: RealNode, endpoint: Endpoint) -> None:
    """Erases the real Node, so that no autoscaler counts it and the scheduler puts nothing there.

    Its kubelet registers only once, and goes on running the control plane and any pod that names the node.
    """
    with contextlib.closing(Etcd(endpoint)) as etcd:
        # This is the last step of registering, and a kubelet that cannot take it starts over.
        deadline = time.monotonic() + _REGISTRATION_TIMEOUT
        while not etcd.get(f"/registry/csinodes/{node.name}".encode()):
            if time.monotonic() > deadline:
                raise HarnessError(f"the kubelet of {node.name} did not finish registering")
            time.sleep(0.1)
        etcd.delete(record.key for record in etcd.everything()[0] if node.name.encode() in record.key)


def _publish_authority(endpoint: Endpoint) -> None:
    """Pods that mount a token need this. Kubernetes' own publisher would put a copy into every case's namespace."""
    api = Api(endpoint)
    with contextlib.closing(api.connection):
        metadata = {"name": "kube-root-ca.crt", "namespace": "kube-system"}
        data = {"ca.crt": endpoint.identity.authority.read_text()}
        api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})


def _bridge(node: RealNode, networks: Mapping[str, Object]) -> Address:
    """The bridge's gateway is this machine, unless the engine runs in a VM, which then forwards to our loopback."""
    gateway: str = next(iter(networks.values()))["Gateway"]
    with contextlib.suppress(OSError), socket.create_server((gateway, 0)):
        return Address(listen=gateway, dial=gateway)
    try:
        return Address(dial=node.run("getent", "ahostsv4", "host.docker.internal").split()[0].decode())
    except HarnessError:
        raise HarnessError(
            f"the kind node cannot reach this machine: {gateway} is not ours, and host.docker.internal is unknown"
        ) from None


def _is_surplus(item: Object) -> bool:
    """What kind installs and `local` lacks: DNS, and a default storage class with its provisioner."""
    return item["kind"] in _SURPLUS_KINDS or bool(
        {name_of(item), namespace_of(item)} & {_STORAGE_NAMESPACE, "kube-dns"}
    )
