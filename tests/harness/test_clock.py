"""Moving the clock of a real program, and of a case."""

import contextlib
import platform
import sys
import time
from datetime import datetime

import pytest
import urllib3
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.backends import local
from scalecheck.model.errors import MissingFeatureError, SubjectError
from scalecheck.model.settings import Settings
from scalecheck.model.units import duration_text, seconds
from scalecheck.process.clock_offset import ClockOffset
from scalecheck.process.ports import free_port
from scalecheck.process.supervisor import Process
from scalecheck.scenario import GPU_RESOURCE

PATIENCE = 60
TELLS_TIME = """
import time
while True:
    print(time.clock_gettime(time.CLOCK_BOOTTIME), time.monotonic(), time.time(), flush=True)
    time.sleep(0.01)
"""


def eventually(look):
    deadline = time.monotonic() + PATIENCE
    while not (seen := look()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return seen


@pytest.fixture
def start(tmp_path):
    """Behind a wrapper script that stays its parent."""
    with contextlib.ExitStack() as running:

        def started(*command):
            process = Process(
                "it", ["/bin/sh", "-c", '"$@"; exit', "sh", *map(str, command)], tmp_path / "log", folder=tmp_path
            )
            running.callback(process.kill)
            return process

        yield started


def test_a_python_programs_boot_time_moves_and_no_other_clock(start):
    process = start(sys.executable, "-c", TELLS_TIME)
    eventually(process.read_log)

    def ahead():
        told = map(float, process.read_log().splitlines()[-2:][0].split())
        ours = time.clock_gettime(time.CLOCK_BOOTTIME), time.monotonic(), time.time()
        return [round((theirs - now) / 3600) for theirs, now in zip(told, ours, strict=True)]

    with contextlib.closing(ClockOffset(process.pid)) as offset:
        offset.move(3600.5)
        offset.move(3599.5)

        assert eventually(lambda: ahead()[0] == 2 and ahead()) == [2, 0, 0]
        assert (offset.was_read, offset.is_go) == (True, False)


def test_an_unmodified_go_programs_timers_follow(start):
    """etcd stands in for upstream's binaries. It times a lease in memory."""
    url = f"http://127.0.0.1:{free_port()}"
    peers = ["--listen-peer-urls=unix://peers:0", "--initial-advertise-peer-urls=unix://peers:0"]
    addresses = [
        f"--listen-client-urls={url}",
        f"--advertise-client-urls={url}",
        "--initial-cluster=default=unix://peers:0",
    ]
    process = start(local.find_programs(Settings()) / "etcd", *peers, *addresses, "--election-timeout=500")

    def call(path, **request):
        with contextlib.suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("POST", f"{url}/v3/lease/{path}", json=request, retries=False).json()
        return {}

    lease = eventually(lambda: call("grant", TTL=7200).get("ID"))
    with contextlib.closing(ClockOffset(process.pid)) as offset:
        offset.move(3600)

        assert round(int(call("timetolive", ID=lease)["TTL"]) / 3600, 1) == 1
        assert (offset.was_read, offset.is_go) == (True, True)


def test_one_move_takes_the_fakes_and_the_timestamps_through_each_step(cluster):
    group = cluster.node_group("a", gpus=1, faults={"boot_delay": "3m", "gpu_delay": "2m"})
    job = cluster.workload("Job", "job", gpus=1, runs_for="4m")
    group.resize(1)
    start = cluster.now

    cluster.advance("8m")

    (node,), (pod,) = group.nodes, job.pods
    stamps = node.object["metadata"]["creationTimestamp"], pod["status"]["startTime"]
    assert [(time.time() - datetime.fromisoformat(each).timestamp()) // 60 for each in stamps] == [5, 3]
    assert GPU_RESOURCE in node.object["status"]["allocatable"]
    cluster.advance("1m")
    assert (job.pods, (cluster.now - start) // 60) == ([], 9)
    assert cluster.story().entries[-1].seconds > 540


def test_a_lingering_pod_is_killed_at_the_end_of_its_grace_period(cluster):
    cluster.node_group("a", size=1)
    web = cluster.deployment("web", lingers=True, spec={"terminationGracePeriodSeconds": 45})
    web.scale(0)

    cluster.advance("44s")
    assert web.terminating
    cluster.advance("1s")
    assert not web.terminating


def test_a_wait_passes_its_patience_on_the_subjects_clock_and_no_more(cluster):
    soon = cluster.node_group("soon", size=1, options={"scale_down_unneeded_time": "15s"})
    late = cluster.node_group("late", size=1, options={"scale_down_unneeded_time": "10m"})
    autoscaler = cluster.autoscaler().wait_until(lambda: not soon.nodes, "the first node to go")

    with pytest.raises(SubjectError, match="waited 20 s for the second"):
        autoscaler.wait_until(lambda: not late.nodes, "the second")

    assert (soon.size, late.size) == (0, 1)


def test_where_no_clock_can_be_moved_a_move_skips_and_a_pause_waits(cluster, monkeypatch):
    autoscaler = cluster.autoscaler().loop()
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    start = time.monotonic()

    autoscaler.pause(0.2)

    assert time.monotonic() - start >= 0.2
    with pytest.raises(MissingFeatureError, match="needs Linux on x86-64"):
        cluster.advance("10m")


def test_a_subject_that_never_reads_the_moved_clock_skips(pytester, scalecheck, build):
    pytester.makepyfile(**{"other/sitecustomize": "import time\ntime.CLOCK_BOOTTIME = time.CLOCK_MONOTONIC"})
    monotonic = build(on_start='PYTHONPATH=other exec $REAL "$@"')

    result = scalecheck("run", "timers", "-k", "ready-10m", "--autoscaler", monotonic)

    result.stdout.fnmatch_lines(["SKIPPED*keeps its timers on one that cannot be moved*"])


@given(st.integers(0, 10**9))
def test_a_duration_reads_back_from_its_text(milliseconds):
    assert seconds(duration_text(milliseconds / 1000)) == pytest.approx(milliseconds / 1000, abs=1e-6)
