"""The life of a real kind cluster: `tox -e engine`, or `.ci/kind --exec pytest tests/kind -m engine`."""

import contextlib
import os
import signal

import pytest

from scalecheck.process.engine import docker
from scalecheck.subjects.images import python_subjects

pytestmark = pytest.mark.engine

KIND_LABEL = "io.x-k8s.kind.cluster"
CASES = """
    from kubernetes import client

    def test_the_cluster_is_as_empty_as_a_local_one(cluster):
        core, apps = client.CoreV1Api(cluster.client), client.AppsV1Api(cluster.client)
        assert core.list_node().items == []
        assert core.list_pod_for_all_namespaces().items == []
        assert apps.list_deployment_for_all_namespaces().items == []
        assert apps.list_daemon_set_for_all_namespaces().items == []
        assert client.StorageV1Api(cluster.client).list_storage_class().items == []

    def test_the_subject_is_a_deployment_that_the_case_does_not_see(cluster):
        anywhere = cluster.deployment("anywhere", spec={"tolerations": [{"operator": "Exists"}]})
        cluster.autoscaler().settle()

        (pod,) = client.CoreV1Api(cluster.client).list_namespaced_pod("kube-system").items
        assert (pod.status.phase, pod.spec.service_account_name) == ("Running", "cluster-autoscaler")
        assert pod.metadata.owner_references[0].kind == "ReplicaSet"
        assert cluster.objects("Pod", "kube-system") == []
        assert anywhere.pending == 1

    def test_a_subject_that_exits_is_told_apart(cluster):
        autoscaler = cluster.autoscaler("--max-nodes-total=$(many)")
        assert autoscaler.refuses_to_start()
        assert "$(many)" in autoscaler.log
"""


def containers():
    return set(docker("ps", "--all", "--quiet").decode().split())


@pytest.fixture
def new_containers():
    """Tells what has been added to the engine, volumes included."""

    def inventory():
        return containers() | set(docker("volume", "ls", "--quiet").decode().split())

    before = inventory()
    return lambda: inventory() - before


@contextlib.contextmanager
def created(*arguments):
    container = docker("create", *arguments).decode().strip()
    try:
        yield container[:12]
    finally:
        docker("rm", "--force", container)


def test_a_users_image_runs_in_an_empty_cluster_and_their_own_cluster_is_never_touched(machine, decoy, new_containers):
    kubeconfigs = decoy.files()
    # Like upstream's, it names its program in CMD.
    changes = "--change=ENTRYPOINT []", '--change=CMD ["python3", "-m", "scalecheck_autoscaler.cluster"]'
    with created(python_subjects().name) as container:
        image = docker("commit", *changes, container, "scalecheck-test:candidate").decode().strip()

    options = "--backend=kind", "--autoscaler-image=scalecheck-test:candidate", "--patience=120"
    result = machine.scalecheck("run", machine.case(CASES), *options)
    docker("rmi", image)

    assert "verdict: success (passed: 3)" in result.stdout, result.stdout + result.stderr
    assert decoy.files() == kubeconfigs
    assert not decoy.was_contacted
    assert (new_containers(), machine.scratch_folders()) == (set(), [])


@pytest.mark.parametrize("moment", ["while-creating", "in-a-case", "in-a-worker"])
def test_ctrl_c_leaves_nothing(machine, new_containers, moment):
    run = machine.start("--backend=kind", *(["-n", "1"] if moment == "in-a-worker" else ["--deploy"]))
    if moment == "while-creating":
        machine.await_(
            lambda: run.poll() is not None or docker("ps", "--all", "--quiet", f"--filter=label={KIND_LABEL}")
        )
    else:
        machine.await_case(run)
    family = run.children(recursive=True)
    assert new_containers()

    os.killpg(run.pid, signal.SIGINT)

    assert run.wait(120) == 2
    machine.await_end(family)
    assert (new_containers(), machine.scratch_folders()) == (set(), [])


def test_a_killed_run_still_deletes_its_cluster(machine, new_containers):
    run = machine.start("--backend=kind")
    machine.await_(lambda: run.poll() is not None or new_containers())
    family = run.children(recursive=True)
    assert new_containers()

    run.kill()

    machine.await_end(family)
    assert (new_containers(), machine.scratch_folders()) == (set(), [])


def test_clean_removes_our_cluster_once_its_run_is_dead_and_nobody_elses(machine, new_containers):
    with created(f"--label={KIND_LABEL}=scalecheck-0badcafe", python_subjects().name) as strangers:
        run = machine.start("--backend=kind")
        machine.await_case(run)
        alive = new_containers()

        assert machine.scalecheck("clean").stdout == "Nothing to remove.\n"
        orphans = machine.kill_with_guardians(run)
        assert new_containers() == alive > {strangers}

        assert "Removed kind cluster scalecheck-" in machine.scalecheck("clean").stdout

        machine.await_end(orphans)
        assert (new_containers(), machine.scratch_folders()) == ({strangers}, [])
