"""The `local` back end: etcd and the Kubernetes control plane as processes on loopback."""

import contextlib
import functools
import os
import platform
import sys
import time
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from pathlib import Path

import msgspec
from packaging.version import Version

from ..kube import audit
from ..kube.tls import Authority, Connection, Endpoint, UnreachableError
from ..model.change_signal import ChangeSignal
from ..model.errors import HarnessError, InputError
from ..model.settings import Settings
from ..process.ports import LOOPBACK, free_port
from ..process.supervisor import Process, scratch_folder
from ..process.variables import child_environment
from . import conda, releases
from .access import Access
from .tuning import API_SERVER_FLAGS, ETCD_FLAGS, SCHEDULER_FLAGS, controller_flags, go_variables

PROGRAMS = ("etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager")
ETCD = "etcd=3.4"
"""The harness edits objects through etcd's own API, and has been run with this release only."""
_TUNING = {"etcd": ETCD_FLAGS, "kube-apiserver": API_SERVER_FLAGS, "kube-scheduler": SCHEDULER_FLAGS}
_START_TIMEOUT = 90.0
_PROBE_INTERVAL = 0.03


def find_programs(settings: Settings) -> Path:
    if folder := settings.kubernetes_bin:
        if missing := [name for name in PROGRAMS if not os.access(folder / name, os.X_OK)]:
            raise InputError(f"--kubernetes-bin: {folder} has no executable {', '.join(missing)}")
        return folder.absolute()
    if sys.platform != "linux":
        raise InputError(
            "--backend local has a control plane for Linux only. Use --backend kind, which needs Docker, "
            "or name your own programs with --kubernetes-bin"
        )
    if (machine := platform.machine()) != "x86_64":
        raise InputError(
            f"conda-forge has a Kubernetes control plane for x86-64 only, and this machine is {machine}. "
            f"Use --backend kind, which needs Docker. Or put {', '.join(PROGRAMS)} from the releases of "
            "Kubernetes and etcd into one folder, and name it with --kubernetes-bin"
        )
    return conda.fetch([f"kubernetes-server={settings.checked_kubernetes_version()}", ETCD], PROGRAMS)


@contextlib.contextmanager
def start(settings: Settings, changes: ChangeSignal, *, stock: bool = False) -> Iterator[Access]:
    """No case can run on a `stock` control plane. It is what benchmarks compare with."""
    programs = find_programs(settings)
    release = releases.release_of(programs, settings)
    controllers = controller_flags(settings, has_dra=release >= releases.FIRST_WITH_DRA)
    tuning = {} if stock else _TUNING | {"kube-controller-manager": controllers}
    with (
        scratch_folder() as folder,
        contextlib.closing(_Processes(programs, release, folder, changes, tuning)) as processes,
    ):
        try:
            etcd = processes.start_etcd()
            api = processes.start_api_server(etcd)
            processes.start_controllers(api)
            yield Access(api, etcd, folder / "audit.log", folder, processes.check)
        except HarnessError:
            if not settings.kubernetes_bin:
                conda.discard_if_damaged(programs)
            raise


class _Processes:
    def __init__(
        self,
        programs: Path,
        release: Version,
        folder: Path,
        changes: ChangeSignal,
        tuning: Mapping[str, Mapping[str, object]],
    ) -> None:
        self._tuning = tuning
        self._programs = programs
        self._release = release
        self._folder = folder
        self._changes = changes
        self._running: list[Process] = []

    def start_etcd(self) -> Endpoint:
        # An authority of its own, so that no certificate for the API opens etcd.
        identity = Authority(self._folder, "etcd-ca").issue("etcd")
        etcd = Endpoint("etcd", LOOPBACK, free_port(), identity)
        peers = "unix://peers:0"  # A socket file in the private folder.
        flags = {
            "data-dir": "etcd-data",
            "listen-client-urls": etcd.url,
            "advertise-client-urls": etcd.url,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
            "cert-file": identity.certificate,
            "key-file": identity.key,
            "trusted-ca-file": identity.authority,
            "client-cert-auth": "true",
        }
        self._spawn("etcd", flags)
        self._await_health(etcd, "/health")
        return etcd

    def start_api_server(self, etcd: Endpoint) -> Endpoint:
        authority = Authority(self._folder, "api-ca")
        server, signer = authority.issue("kube-apiserver"), authority.issue("token-signer")
        api = Endpoint("the API server", LOOPBACK, free_port(), authority.issue("admin", group="system:masters"))
        (self._folder / "audit-policy.json").write_bytes(msgspec.json.encode(audit.POLICY))
        (self._folder / "audit.log").touch()
        flags = {
            "bind-address": api.host,
            "advertise-address": api.host,
            "secure-port": api.port,
            "endpoint-reconciler-type": "none",  # Endpoints refuse a loopback address.
            "tls-cert-file": server.certificate,
            "tls-private-key-file": server.key,
            "client-ca-file": authority.certificate,
            "anonymous-auth": "false",
            "authorization-mode": "RBAC",
            "etcd-servers": etcd.url,
            "etcd-cafile": etcd.identity.authority,
            "etcd-certfile": etcd.identity.certificate,
            "etcd-keyfile": etcd.identity.key,
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": signer.key,
            "service-account-signing-key-file": signer.key,
            "service-cluster-ip-range": "10.96.0.0/16",
            "allow-privileged": "true",
            "audit-policy-file": "audit-policy.json",
            "audit-log-path": "audit.log",
        }
        self._spawn("kube-apiserver", flags)
        self._await_health(api, "/readyz")
        return api

    def start_controllers(self, api: Endpoint) -> None:
        shared = {"kubeconfig": api.write_kubeconfig(self._folder / "admin.kubeconfig"), "secure-port": 0}
        self._spawn("kube-controller-manager", shared)
        self._spawn("kube-scheduler", shared)

    def check(self) -> None:
        for process in self._running:
            if process.status is not None:
                raise HarnessError(process.describe_exit())

    def close(self) -> None:
        while self._running:
            self._running.pop().kill()

    def _spawn(self, name: str, flags: Mapping[str, object]) -> None:
        flags = releases.adjust({**flags, **self._tuning.get(name, {})}, name, self._release)
        command = [str(self._programs / name), *(f"--{flag}={value}" for flag, value in flags.items())]
        environment = child_environment() | (go_variables() if self._tuning else {})
        start = functools.partial(Process, environment=environment, folder=self._folder)
        try:
            self._running.append(start(name, command, self._folder / f"{name}.log", on_exit=self._changes.notify))
        except OSError as error:
            raise HarnessError(f"cannot start {command[0]}: {error.strerror}") from None

    def _await_health(self, endpoint: Endpoint, path: str) -> None:
        """The one place that polls: a server cannot be watched before it is up."""
        deadline = time.monotonic() + _START_TIMEOUT
        newest = self._running[-1]
        with contextlib.closing(Connection(endpoint)) as connection:
            while time.monotonic() < deadline:
                self.check()
                with contextlib.suppress(UnreachableError):
                    if connection.send("GET", path).status == HTTPStatus.OK:
                        return
                newest.wait(_PROBE_INTERVAL)
        raise HarnessError(f"{newest.name} was not ready after {_START_TIMEOUT:.0f} s:\n{newest.log_tail()}")
