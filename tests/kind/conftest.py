"""Runs of scalecheck as a user starts them, each with a temporary folder and a home of its own."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest
import yaml

from scalecheck.model.folders import cache_folder

SCALECHECK = [sys.executable, "-m", "scalecheck.cli"]
HOLDING_CASE = """
    import pathlib, threading

    def test_holds(cluster):
        cluster.node_group("a", cpu=4, memory="16G", size=1)
        cluster.autoscaler().loop()
        pathlib.Path(__file__).with_name("holding").touch()
        threading.Event().wait()
"""


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.temporary = folder / "tmp"
        self.temporary.mkdir()
        self.environment = os.environ | {"TMPDIR": str(self.temporary), "SCALECHECK_CACHE": str(cache_folder())}
        self.started = []

    def scalecheck(self, *arguments, **environment):
        command = [*SCALECHECK, *arguments]
        return subprocess.run(command, env=self.environment | environment, capture_output=True, text=True, timeout=900)

    def case(self, source):
        path = self.folder / "test_own.py"
        path.write_text(textwrap.dedent(source))
        return str(path)

    def start(self, *options):
        """A run, in a process group of its own as a shell would make, whose one case never ends."""
        run = psutil.Popen(
            [*SCALECHECK, "run", self.case(HOLDING_CASE), "--patience=120", *options],
            env=self.environment,
            process_group=0,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.started.append(run)
        return run

    def await_case(self, run):
        self.await_(lambda: run.poll() is not None or (self.folder / "holding").exists())
        assert run.poll() is None

    def await_(self, holds):
        deadline = time.monotonic() + 600
        while not holds():
            assert time.monotonic() < deadline
            time.sleep(0.1)

    def await_end(self, processes):
        self.await_(lambda: not self.running(processes))

    def kill_with_guardians(self, run):
        """As a CI runner or the kernel might. Returns the programs that nobody is left to end."""
        family = run.children(recursive=True)
        guardians = [process for process in self.running(family) if "scalecheck-guardian" in process.cmdline()]
        for process in [*guardians, run]:
            process.kill()
        run.wait()
        self.await_end(guardians)
        self.started += family
        return self.running(family)

    def running(self, processes):
        alive = []
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    alive.append(process)
        return alive

    def scratch_folders(self):
        return sorted(self.temporary.glob("scalecheck-*"))


@pytest.fixture
def machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("machine").resolve())
    yield machine
    for process in machine.running(machine.started):
        process.kill()


@pytest.fixture
def no_engine(machine):
    machine.environment.pop("DOCKER_CONTEXT", None)
    machine.environment["DOCKER_HOST"] = "unix:///nonexistent/scalecheck.sock"


class Decoy:
    """The user's own cluster: a port that only counts callers, and every kubeconfig that could lead to it."""

    def __init__(self, machine, listener):
        host, port = listener.getsockname()
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "own", "cluster": {"server": f"https://{host}:{port}"}}],
            "users": [{"name": "own", "user": {"token": "decoy"}}],
            "contexts": [{"name": "own", "context": {"cluster": "own", "user": "own"}}],
            "current-context": "own",
        }
        self.home, self.listener = machine.folder / "home", listener
        (self.home / ".kube").mkdir(parents=True)
        for name in ("config", "named"):
            (self.home / ".kube" / name).write_text("# Rewriting would lose this line.\n" + yaml.safe_dump(config))
        machine.environment.setdefault("DOCKER_CONFIG", str(Path.home() / ".docker"))
        machine.environment |= {
            "HOME": str(self.home),
            "KUBECONFIG": str(self.home / ".kube" / "named"),
            "KUBERNETES_MASTER": f"https://{host}:{port}",
            "KUBERNETES_SERVICE_HOST": host,
            "KUBERNETES_SERVICE_PORT": str(port),
        }

    def files(self):
        return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in (self.home / ".kube").iterdir()}

    @property
    def was_contacted(self):
        return bool(select.select([self.listener], [], [], 0)[0])


@pytest.fixture
def decoy(machine):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        decoy = Decoy(machine, listener)
        yield decoy
        socket.create_connection(listener.getsockname()).close()
        assert decoy.was_contacted, "the decoy does not notice callers"
