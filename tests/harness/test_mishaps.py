"""When the machinery breaks, the subject is neither blamed nor passed."""

import os
import platform
import shutil
import socket

import pytest

from scalecheck import backends
from scalecheck.backends import conda, local
from scalecheck.model.errors import HarnessError, InputError
from scalecheck.model.settings import Settings

KILLINGS = """
import os, signal, psutil, pytest

@pytest.mark.parametrize("victim", ["kube-apiserver", "worker"])
def test_killing(cluster, victim):
    group = cluster.node_group("a")
    autoscaler = cluster.autoscaler().loop()
    pids = {child.name(): child.pid for child in psutil.Process().children()} | {"worker": os.getpid()}
    os.kill(pids[victim], signal.SIGKILL)
    autoscaler.settle()

def test_later(cluster):
    assert cluster.node_group("a", size=1).nodes[0].exists
"""


def test_a_killed_api_server_or_worker_is_an_error_and_later_cases_get_a_new_cluster(pytester):
    result = pytester.runpytest_subprocess(pytester.makepyfile(KILLINGS), "-n1", timeout=180)

    assert result.ret == pytest.ExitCode.INTERNAL_ERROR
    result.stdout.fnmatch_lines(["scalecheck verdict: error (passed: 1, error: 2)"])


@pytest.fixture
def cached_etcd(tmp_path, monkeypatch):
    """In a cache of its own, where a download is refused."""
    prefix = local.find_programs(Settings()).parent
    copy = tmp_path / "programs" / prefix.name
    shutil.copytree(prefix, copy, copy_function=os.symlink)
    for file in ("bin/etcd", "inventory"):
        (copy / file).unlink()
        shutil.copy(prefix / file, copy / file)
    monkeypatch.setenv("SCALECHECK_CACHE", str(tmp_path))

    def refuse(*_):
        raise HarnessError("a download began")

    monkeypatch.setattr(conda, "_install", refuse)
    assert local.find_programs(Settings()) == copy / "bin"
    return copy / "bin/etcd"


@pytest.mark.parametrize(
    "mishap",
    [lambda etcd: (etcd.parents[1] / "inventory").unlink(), lambda etcd: etcd.write_bytes(b"\x7fELF")],
    ids=["interrupted", "cut-short"],
)
def test_an_incomplete_cache_is_fetched_again(cached_etcd, mishap):
    mishap(cached_etcd)

    with pytest.raises(HarnessError, match="a download began"):
        local.find_programs(Settings())


def test_a_damaged_program_is_named_and_then_fetched_again(cached_etcd):
    with cached_etcd.open("r+b") as program:
        program.write(bytes(4096))

    with pytest.raises(HarnessError, match="bin/etcd is damaged"), backends.start(Settings()):
        pass
    with pytest.raises(HarnessError, match="a download began"):
        local.find_programs(Settings())


def test_a_taken_port_is_named(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        monkeypatch.setattr(local, "free_port", lambda: squatter.getsockname()[1])

        with pytest.raises(HarnessError, match="address already in use"), backends.start(Settings()):
            pass


def test_etcd_is_pinned_to_the_release_that_has_been_run(monkeypatch):
    monkeypatch.setattr(conda, "fetch", lambda specs, _: specs)

    assert "etcd=3.4" in local.find_programs(Settings())


def test_on_arm_the_ways_to_get_a_control_plane_are_named(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")

    with pytest.raises(InputError, match=r"x86-64 only.*--backend kind.*--kubernetes-bin"):
        local.find_programs(Settings())
