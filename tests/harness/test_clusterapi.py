import subprocess
import sys
import textwrap

import pytest
from packaging.version import Version

from scalecheck.backends import releases
from scalecheck.model.errors import InputError
from scalecheck.model.settings import Settings

OWN_CASES = """
    import pytest

    from scalecheck.kube.api import ApiError


    def test_a_held_subject_sees_the_whole_scene(cluster):
        group = cluster.node_group("a", size=1)
        autoscaler = cluster.autoscaler().loop(2)
        for name in "abc":
            cluster.deployment(name, cpu=3)
        assert group.increases == []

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


    def test_an_empty_groups_nodes_run_the_kube_proxy_that_the_provider_expects(cluster):
        group = cluster.node_group("a", cpu=4)
        group.resize(1)

        fits, too_big = cluster.pod("fits", cpu="3900m"), cluster.pod("too-big", cpu="1m")

        assert (fits.running, too_big.pending) == (1, 1)


    CURRENT = {"name"}, {"phase", "deprecated"}, {"apiGroup", "kind", "name"}
    OLDER = {"apiVersion", "kind", "name"}, {"phase", "failureReason", "failureMessage"}, {"apiVersion", "kind", "name"}


    @pytest.mark.parametrize(("version", "fields"), [("v1beta2", CURRENT), ("v1beta1", OLDER), ("v1alpha3", OLDER)])
    def test_each_version_has_only_its_own_fields(cluster, scalecheck_environment, version, fields):
        cluster.node_group("a", size=1, faults={"stock": 0}).resize(2)
        scalecheck_environment.provider.before_loop()
        api = scalecheck_environment.plane.api

        def read(plural):
            return api.request("GET", f"/apis/cluster.x-k8s.io/{version}/{plural}?resourceVersion=0")["items"]

        running, failed = (machine["status"] for machine in read("machines"))
        reference = read("machinedeployments")[0]["spec"]["template"]["spec"]["infrastructureRef"]
        assert (set(running["nodeRef"]), set(failed), set(reference)) == fields


    def test_what_cannot_be_staged_skips(cluster):
        cluster.node_group("a", size=1, faults={"delete_delay": "forever"})
        cluster.autoscaler()
"""

SHIPPED_CASES = [
    "failures/test_cloud.py::test_a_partial_delivery_is_kept",
    "failures/test_cloud.py::test_a_refused_deletion_gives_the_node_back",
    "timers/test_scale_down.py::test_an_unneeded_node_is_kept_for_a_while[ready-10m]",
    "gpu/test_readiness.py::test_a_labelled_node_is_waited_for[gce]",
    "operations/test_reporting.py::test_where_the_status_goes[off]",
    "scale_down/test_timers.py::test_a_groups_own_timer_outranks_the_flag",
    "scale_down/test_timers.py::test_soft_taints_are_rationed[2]",
]


def test_cases_run_through_cluster_api(tmp_path):
    (own := tmp_path / "test_own.py").write_text(textwrap.dedent(OWN_CASES))
    command = [sys.executable, "-m", "scalecheck.cli", "run", *SHIPPED_CASES, own, "--provider=clusterapi", "-rs"]

    output = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=False).stdout

    assert "verdict: partial (passed: 13, skipped: 1)" in output, output
    assert "Cluster API has no deletion that stays in flight" in output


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
