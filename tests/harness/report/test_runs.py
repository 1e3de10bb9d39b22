"""Reports of real runs."""

import socket
import subprocess
import sys
from xml.etree import ElementTree

from scalecheck.report.format import read

WITHOUT_CLUSTER = """
import pytest

@pytest.fixture
def scalecheck_environment(): pass

@pytest.mark.parametrize("number", range(3))
def test_passes(scalecheck_environment, number): pass

def test_fails(scalecheck_environment): assert 1 == 2

def test_skips(scalecheck_environment): pytest.skip("lacks a flag")
"""

LEAKY = """
import json

def test_fails(cluster, scalecheck_environment):
    group = cluster.node_group("a", size=1, cpu=4)
    cluster.create({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"k": "aHVudGVyMg=="}})
    cluster.deployment("web", replicas=3, cpu=3, container={"env": [{"name": "DB_PASSWORD", "value": "hunter2"}]})
    cluster.autoscaler().settle()
    environment = scalecheck_environment
    token = environment.plane.token("cluster-autoscaler")
    admin = environment.plane.api.endpoint.write_kubeconfig(environment.scope.private_folder() / "admin").read_text()
    (environment.subjects.artefacts / "careless.log").write_text(f"{token}\\n{admin}")
    assert group.size == 2, token
"""

SOCKET_WORKER = """
import socket, sys
from execnet.gateway_base import get_execmodel
from execnet.script import socketserver
socketserver.execmodel = get_execmodel("main_thread_only")
socketserver.exec_from_one_connection(socket.socket(fileno=int(sys.argv[1])))
"""


def test_two_shards_merged_equal_one_run_and_one_alone_is_refused(pytester, scalecheck):
    pytester.makepyfile(test_mine=WITHOUT_CLUSTER)
    whole = scalecheck("run", "test_mine.py", "--report-dir=whole")
    for index in "12":
        scalecheck("run", "test_mine.py", f"--shard={index}/2", f"--report-dir={index}")

    merging = scalecheck("report", "--merge", "1", "2/report.json", "--report-dir=merged")
    refusal = scalecheck("report", "--merge", "1", "--report-dir=half")

    one, merged, first = (read(pytester.path / name) for name in ("whole", "merged", "1"))
    assert merging.ret == whole.ret == 1
    assert (len(first.cases), len(one.cases)) == (3, 5)
    assert [(c.id, c.outcome) for c in merged.cases] == [(c.id, c.outcome) for c in one.cases]
    assert (merged.verdict, merged.command) == ("failure", "scalecheck run test_mine.py")
    totals = ElementTree.parse(pytester.path / "merged/junit.xml").getroot().attrib
    assert (totals["tests"], totals["failures"], totals["skipped"]) == ("5", "1", "1")
    assert (refusal.ret, refusal.errlines) == (4, ["scalecheck: cannot merge without shard 2/2"])
    assert not (pytester.path / "half").exists()


def test_a_remote_worker_sends_back_a_failure_with_its_artefacts_and_no_credential(pytester, scalecheck, tmp_path):
    case = pytester.makepyfile(test_leaky=LEAKY)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-c", SOCKET_WORKER, str(listener.fileno())]
        worker = subprocess.Popen(command, cwd=tmp_path, pass_fds=[listener.fileno()])
        address = f"socket=127.0.0.1:{listener.getsockname()[1]}"
    try:
        result = scalecheck("run", case, "--report-dir", "out", "--dist=load", "--tx", address)
    finally:
        worker.kill()
        worker.wait()

    assert result.ret == 1
    report = read(out := pytester.path / "out")
    (failed,) = report.cases
    levels = {level.name: [value for _, value in level.steps] for level in failed.timeline.levels}
    assert (levels["a"], levels["pending pods"][0], levels["pending pods"][-1]) == ([1, 3], 2, 0)
    assert [subject.component for subject in report.subjects if subject.sha256] == ["autoscaler"]
    kept = {(out / name).name: (out / name).read_text() for name in failed.artefacts}
    assert kept.keys() == {"autoscaler-1.log", "careless.log", "objects.yaml"}
    assert "DB_PASSWORD" in kept["objects.yaml"]
    everything = "".join(path.read_text() for path in out.rglob("*") if path.is_file())
    assert [secret for secret in ("hunter2", "aHVudGVyMg", "eyJhbGci", "LS0tLS1C") if secret in everything] == []
    assert not list(tmp_path.rglob("report.json"))
