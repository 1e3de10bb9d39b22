"""What can be shown of kind, and of `scalecheck clean`, on a machine that has no container engine."""

import ast
import importlib.metadata
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import scalecheck_autoscaler
from scalecheck.backends import kind_config, local
from scalecheck.model.errors import InputError
from scalecheck.model.settings import Settings
from scalecheck.plugin import options
from scalecheck.subjects import deployed, images

pytestmark = pytest.mark.usefixtures("no_engine")


@pytest.mark.parametrize("has_client", [True, False], ids=["not-running", "not-installed"])
def test_a_missing_engine_takes_one_line(machine, has_client):
    result = machine.scalecheck("run", "gpu", "--backend=kind", **({} if has_client else {"PATH": "/nonexistent"}))

    (line,) = filter(None, (result.stdout + result.stderr).splitlines())
    assert "--backend kind needs a running Docker engine" in line
    assert result.returncode == 4


def test_macos_is_pointed_to_kind(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")

    with pytest.raises(InputError, match="Use --backend kind"):
        local.find_programs(Settings())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (Settings(deploy=True), "--deploy needs --backend kind"),
        (Settings(kind_image="node"), "--kind-image needs --backend kind"),
        (Settings("kind", images={"autoscaler": ""}), "--autoscaler-image: the name is empty"),
        (Settings("kind", kubernetes_bin=Path("bin")), "--kubernetes-bin needs --backend local"),
        (Settings("kind", commands={"autoscaler": "ca"}, images={"autoscaler": "rc"}), "not both"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        settings.check()


def test_the_command_to_repeat_a_run_keeps_its_images(pytester):
    config = pytester.parseconfig(*shlex.split("--backend kind --deploy --kind-image n --vpa-updater-image u:1"))

    repeated = pytester.parseconfig(*options.as_arguments(config))

    expected = Settings("kind", kind_image="n", deploy=True, images={"vpa-updater": "u:1"})
    assert options.settings(repeated) == expected


@pytest.mark.parametrize(
    ("settings", "image"),
    [
        (Settings(), "kindest/node:v1.34.3"),
        (Settings(kubernetes_version="v1.31"), "kindest/node:v1.31.14"),
        (Settings(kubernetes_version="1.33.1"), "kindest/node:v1.33.1"),
        (Settings(kind_image="own/node"), "own/node"),
    ],
)
def test_the_node_image_is_the_stock_one_unless_named(monkeypatch, settings, image):
    monkeypatch.delenv("SCALECHECK_KIND_IMAGE", raising=False)

    assert kind_config.node_image(settings) == image


def test_a_release_without_a_known_image_asks_for_a_full_version(monkeypatch):
    monkeypatch.delenv("SCALECHECK_KIND_IMAGE", raising=False)

    with pytest.raises(InputError, match=r"such as 1\.99\.0"):
        kind_config.node_image(Settings(kubernetes_version="1.99"))


def test_the_image_installs_whatever_the_subjects_import():
    modules = {
        name.partition(".")[0]
        for path in Path(scalecheck_autoscaler.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level)
        for name in ([node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names])
    }
    providers = importlib.metadata.packages_distributions()
    installed = {Requirement(line).name for line in images.requirements().splitlines()}

    outside = modules - sys.stdlib_module_names
    assert "grpc" in outside
    assert {name for name in outside if installed.isdisjoint(map(canonicalize_name, providers[name]))} == set()


def test_a_pod_gets_only_the_private_folders_that_its_flags_name():
    command = ["ca", "--cloud-config=/run/shared/a/cloud.json", "--key", "/run/shared/b/k", "--x=/run/shared-not/c/k"]

    assert deployed.named_folders(command, Path("/run/shared")) == [Path("/run/shared/a"), Path("/run/shared/b")]


def test_cases_that_need_a_real_kubelet_are_left_out_of_a_local_run(machine):
    mixed = machine.scalecheck("run", "kubelet_fidelity", "gpu", "--collect-only", "-q")
    alone = machine.scalecheck("run", "kubelet_fidelity")

    assert {line.partition("/")[0] for line in mixed.stdout.splitlines() if "::" in line} == {"gpu"}
    assert "need --backend kind" in alone.stderr
    assert alone.returncode == 4


def test_clean_removes_a_local_run_once_it_is_dead_and_the_users_cluster_is_never_touched(machine, decoy):
    kubeconfigs = decoy.files()
    strangers = machine.temporary / "scalecheck-notes"
    strangers.mkdir()
    run = machine.start()
    machine.await_case(run)
    (ours,) = set(machine.scratch_folders()) - {strangers}

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=ours) as users_shell:
        assert machine.scalecheck("clean").stdout == "Nothing to remove.\n"
        orphans = machine.kill_with_guardians(run)
        assert {"etcd", "kube-apiserver"} < {process.name() for process in orphans}

        assert f"Would remove folder {ours}" in machine.scalecheck("clean", "--dry-run").stdout
        assert ours.exists()
        assert machine.scalecheck("clean").returncode == 0

        machine.await_end(orphans)
        assert users_shell.poll() is None
    assert machine.scratch_folders() == [strangers]
    assert decoy.files() == kubeconfigs
    assert not decoy.was_contacted
