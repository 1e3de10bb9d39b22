import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from scalecheck.process.supervisor import Process
from scalecheck.process.variables import child_environment

PARENT = """
import sys, time
from pathlib import Path
from scalecheck.process.supervisor import Process, scratch_folder

with scratch_folder() as folder:
    child = Process("child", ["sh", "-c", "trap '' TERM; sleep 600 & echo started; wait"], folder / "log")
    while not child.log_tail():
        time.sleep(0.01)
    print(folder, flush=True)
    sys.stdin.read()
"""


def await_end(processes):
    """An orphan that nobody reaps stays a zombie, which holds nothing."""
    for _ in range(400):
        _, processes = psutil.wait_procs(processes, timeout=0.05)
        processes = [process for process in processes if not is_zombie(process)]
        if not processes:
            return
    pytest.fail(f"still running: {processes}")


def is_zombie(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_an_early_exit_is_announced_with_its_status_and_log(tmp_path):
    exited = threading.Event()
    process = Process(
        "the server", ["sh", "-c", "seq 100; echo no such flag >&2; exit 7"], tmp_path / "log", on_exit=exited.set
    )

    assert exited.wait(20)
    process.kill()

    assert process.describe_exit().startswith("the server exited with status 7. Its log ends:\n77\n")
    assert process.describe_exit().endswith("no such flag")


@pytest.mark.parametrize("frames", [3, 100])
def test_the_reason_for_a_panic_is_told_once_however_long_its_stack(tmp_path, frames):
    process = Process("it", ["sh", "-c", f"echo 'panic: nil map'; seq {frames}; exit 2"], tmp_path / "log")

    process.wait(20)
    process.kill()

    assert process.log_tail().count("panic: nil map") == 1
    assert process.log_tail().endswith(f"\n{frames}")


def test_descendants_and_scratch_files_die_with_a_killed_parent():
    with subprocess.Popen(
        [sys.executable, "-c", PARENT], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as parent:
        folder = Path(parent.stdout.readline().strip())
        descendants = psutil.Process(parent.pid).children(recursive=True)
        assert "sleep" in [process.name() for process in descendants]
        assert folder.stat().st_mode & 0o077 == 0

        os.kill(parent.pid, signal.SIGKILL)

    await_end(descendants)
    assert not folder.exists()


def test_a_program_that_cannot_start_leaves_no_guardian(tmp_path):
    before = set(psutil.Process().children())

    with pytest.raises(FileNotFoundError):
        Process("ghost", [str(tmp_path / "missing")], tmp_path / "log")

    assert set(psutil.Process().children()) <= before


def test_children_inherit_no_route_to_another_cluster(monkeypatch):
    for name in ("KUBECONFIG", "KUBERNETES_SERVICE_HOST", "HTTPS_PROXY", "http_proxy"):
        monkeypatch.setenv(name, "the-users-own")

    assert "the-users-own" not in child_environment().values()


ORPHANING = """
import os, pathlib, signal, threading, psutil

def test_orphaning(cluster):
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    pathlib.Path("pids").write_text(" ".join(str(each.pid) for each in family))
    os.kill(os.getppid(), signal.SIGKILL)
    try:
        threading.Event().wait()
    finally:
        pathlib.Path("waited-for-xdist").touch()
"""


def test_a_worker_and_its_cluster_die_with_a_killed_controller(pytester):
    pytester.runpytest_subprocess(pytester.makepyfile(ORPHANING), "-n1", timeout=120)
    pids = set(map(int, (pytester.path / "pids").read_text().split()))

    await_end([process for process in psutil.process_iter() if process.pid in pids])

    assert len(pids) > 4
    assert not (pytester.path / "waited-for-xdist").exists()
