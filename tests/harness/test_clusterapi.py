import subprocess
import sys
import textwrap
import threading

import pytest
from packaging.version import Version

from scalecheck.backends import releases
from scalecheck.model.change_signal import ChangeSignal
from scalecheck.model.errors import InputError, MissingFeatureError
from scalecheck.model.settings import Settings
from scalecheck.pacing.status_reports import MeteredGate
from scalecheck.timeline.record import Timeline

PATIENCE = 30

OWN_CASES = """
    import pytest

    from scalecheck.kube.api import ApiError


    def test_a_held_subject_sees_the_whole_scene(cluster):
        group = cluster.node_group("a", size=1)
        autoscaler = cluster.autoscaler().loop(2)
        for name in "abc":
            cluster.deployment(name, cpu=3)
        assert (autoscaler.loops, group.increases) == (3, [])

        autoscaler.settle()

        assert group.increases == [2]


    def test_replicas_are_not_lowered_without_a_mark(cluster, scalecheck_environment):
        group = cluster.node_group("a", size=1, min=1)
        cluster.autoscaler().loop()
        (deployment,) = cluster.objects("MachineDeployment")

        with pytest.raises(ApiError, match="of its own choice"):
            cluster.patch(deployment, {"spec": {"replicas": 0}})

        assert group.size == 1
        assert "without marking" in scalecheck_environment.cloud.violations.pop()


    def test_what_cannot_be_staged_skips(cluster):
        cluster.node_group("a", size=1, faults={"delete_delay": "forever"})
        cluster.autoscaler()
"""

SHIPPED_CASES = [
    "failures/test_cloud.py::test_a_partial_delivery_is_kept",
    "failures/test_cloud.py::test_a_refused_deletion_gives_the_node_back",
    "gpu/test_readiness.py::test_a_labelled_node_is_waited_for[gce]",
    "operations/test_reporting.py::test_where_the_status_goes[off]",
    "scale_down/test_timers.py::test_a_groups_own_timer_outranks_the_flag",
    "scale_down/test_timers.py::test_soft_taints_are_rationed[2]",
]


def test_cases_run_through_cluster_api(tmp_path):
    (own := tmp_path / "test_own.py").write_text(textwrap.dedent(OWN_CASES))
    command = [sys.executable, "-m", "scalecheck.cli", "run", *SHIPPED_CASES, own, "--provider=clusterapi", "-rs"]

    output = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False).stdout

    assert "verdict: partial (passed: 8, skipped: 1)" in output, output
    assert "Cluster API has no deletion that stays in flight" in output


class Looper:
    """A subject's metrics, and the gate that reads them."""

    def __init__(self):
        self.finished = None
        self.changes = ChangeSignal()
        self.gate = MeteredGate(self.changes, Timeline(), self.page, lambda: None)

    def page(self):
        if self.finished is None:
            return b""
        return (
            b'\ncluster_autoscaler_last_activity{activity="main"} 1'
            b'\ncluster_autoscaler_function_duration_seconds_count{function="main"} %d' % self.finished
        )

    def run(self, loops):
        self.gate.report()
        for self.finished in range(loops):
            # An API server may ask a webhook twice about one write.
            self.gate.report()
            self.gate.report()

    def reaches(self, holds):
        return self.changes.wait(holds, PATIENCE)


@pytest.fixture
def looper():
    looper = Looper()
    yield looper
    looper.gate.end()


def test_a_subject_that_reports_is_stepped_exactly(looper):
    gate = looper.gate
    threading.Thread(target=looper.run, args=(9,), daemon=True).start()
    assert looper.reaches(lambda: gate.arrived)
    assert looper.finished is None

    gate.open(3)
    assert looper.reaches(lambda: gate.finished >= 3)
    gate.close()

    assert (gate.started, gate.finished, looper.finished) == (3, 3, 2)


def test_a_silent_subject_is_counted_but_not_stepped(looper):
    looper.gate.open(1)
    looper.finished = 7
    assert looper.reaches(lambda: looper.gate.finished == 7)

    looper.finished = 9

    assert looper.gate.started == 10
    with pytest.raises(MissingFeatureError, match="writes its status"):
        looper.gate.close()


@pytest.mark.parametrize(
    ("release", "flags"),
    [
        ("1.17", {"insecure-port": 0}),
        ("1.23", {"insecure-port": 0, "enable-priority-and-fairness": "false"}),
        ("1.24", {"enable-priority-and-fairness": "false"}),
    ],
)
def test_old_api_servers_get_their_own_flags(release, flags):
    assert releases.adjust({"enable-priority-and-fairness": "false"}, "kube-apiserver", Version(release)) == flags


def test_the_users_own_programs_are_asked_for_their_release(tmp_path):
    server, settings = tmp_path / "kube-apiserver", Settings(kubernetes_bin=tmp_path)
    server.touch(0o755)

    server.write_text("#!/bin/sh\necho Kubernetes v1.18.8")
    assert releases.release_of(tmp_path, settings) == Version("1.18")
    server.write_text("#!/bin/sh\necho Kubernetes v1.9.0")
    with pytest.raises(InputError, match=r"1\.17 or later"):
        releases.release_of(tmp_path, settings)
