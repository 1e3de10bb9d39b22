"""`repro`, `up` and `--keep-on-failure` as their users meet them. Each starts a control plane, so they are few."""

import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import kubernetes
import pytest

from scalecheck.cli import main
from scalecheck.model.errors import InputError
from scalecheck.repro import saving

from .commands import SCALECHECK, await_line, client_of, running, scalecheck

ROOT = Path(__file__).parents[3]


def test_from_a_pasted_report_to_a_fixed_verdict(tmp_path, examples):
    """The manual's walk-through, with a mutant as the build that has the bug."""
    shutil.copytree(ROOT / "autoscaler", tmp_path / "autoscaler")
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    subprocess.run(
        ["git", "apply", ROOT / "tests/mutants/ca/threshold-excludes-its-boundary.patch"], cwd=tmp_path, check=True
    )
    before = shlex.join(["env", f"PYTHONPATH={tmp_path}", sys.executable, "-P", "-m", "autoscaler.cluster"])
    after = shlex.join([sys.executable, "-m", "scalecheck_autoscaler.cluster"])
    case, report = tmp_path / "zero-threshold" / "test_zero_threshold.py", (examples / "issue.md").read_text()

    replayed = scalecheck(
        "repro", "--autoscaler", before, "--save", case.parent, "--report-dir", tmp_path / "report", input=report
    )

    assert replayed.returncode == 0, replayed.stderr
    assert "exactly at the utilisation threshold of 0%" in replayed.stdout
    assert "<svg" in (tmp_path / "report" / "timeline.html").read_text()
    assert 'assert outcome.sizes["workers"] == 3' in case.read_text()

    case.write_text(case.read_text().replace('["workers"] == 3', '["workers"] == 1'))
    judged = "--cases", case.parent, "--others", "none", "--repeats", 1, "--format", "json"
    verified = scalecheck("verify", "--before", before, "--after", after, *judged)

    assert verified.returncode == 0, verified.stdout + verified.stderr
    assert '"fixed"' in verified.stdout


def test_a_dump_of_a_live_cluster_replays_to_the_same_outcome(tmp_path, examples, paste, replay):
    inputs = examples / "eksctl.yaml", examples / "manifests.yaml"
    with running(*SCALECHECK, "up", *inputs, "--no-subject", "--", "--max-nodes-total=2") as up:
        kubeconfig, client = client_of(up)
        await_line(up, "Start the autoscaler with:")
        command = shlex.split(next(up.stdout))
        await_line(up, "Pending pods: 5")
        with client:
            lists = [
                client.call_api(*client.param_serialize("GET", f"/api/v1/{kind}")).read() for kind in ("nodes", "pods")
            ]
        with running(*command):
            await_line(up, "increase general by 1")
            await_line(up, "Pending pods: 3")
        up.send_signal(signal.SIGINT)
        assert up.wait(60) == 0
    assert not kubeconfig.exists()

    (tmp_path / "saved.yaml").write_text(saving.scenario_text(paste(*lists, node_groups=()).scenario))
    outcome = replay(tmp_path / "saved.yaml")

    assert (outcome.sizes, outcome.pending_pods) == ({"general": 2, "gpu": 0}, 3)


def test_a_failed_cases_cluster_is_kept_until_ctrl_c(tmp_path):
    case = "def test_{}(cluster):\n    cluster.node_group('a', size=1, max=3)\n    cluster.autoscaler().loop()\n"
    failing = case.format("fails") + "    assert not cluster.deployment('web', replicas=2, cpu=3).pending\n"
    (tmp_path / "test_kept.py").write_text(failing + case.format("never_runs"))

    with running(*SCALECHECK, "run", tmp_path / "test_kept.py", "--keep-on-failure") as run:
        _, client = client_of(run)
        await_line(run, "Pending pods: 0")
        with client:
            assert len(kubernetes.client.CoreV1Api(client).list_node().items) == 2
        run.send_signal(signal.SIGINT)

        assert "(failed: 1)" in await_line(run, "scalecheck verdict")
        assert run.wait(60) == pytest.ExitCode.TESTS_FAILED


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["repro", "no-such-file"], "no such file, and not a shipped shape"),
        (["repro", "gpu", "--jsno"], "unrecognized arguments: --jsno"),
        (["repro", "gpu", "--node-group", "a"], "is not NAME=TYPE:MIN:MAX"),
        (["up", "--no-subject", "--provider", "clusterapi"], "--provider externalgrpc"),
        (["up", "--no-subject", "--vpa-updater", "mine"], "--vpa-updater has no effect"),
        (["up", "--", "--cloud-provider=aws"], "Choose the provider with --provider"),
        (["repro", "gpu", "--keep-names"], "needs --save"),
    ],
)
def test_usage_errors_start_nothing(arguments, message, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["scalecheck", *arguments])

    assert main() == pytest.ExitCode.USAGE_ERROR
    assert message in capsys.readouterr().err


def test_saving_never_overwrites(tmp_path):
    (tmp_path / "scenario.yaml").touch()

    with pytest.raises(InputError, match="is there already"):
        saving.Destination(tmp_path)


def test_run_does_not_import_the_other_commands():
    check = "import sys, scalecheck.cli, scalecheck.plugin; sys.exit(any('repro' in name for name in sys.modules))"

    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_flag_that_stops_the_build_is_the_finding_and_is_saved(tmp_path, build):
    flags = "--max-empty-bulk-delete=50 --node-autoprovisioning-enabled=false --expander=random"
    newer = build("$REAL --help | grep -v bulk-delete")

    replayed = scalecheck("repro", "-", "gpu", "--autoscaler", newer, "--save", tmp_path / "case", input=flags)
    saved = scalecheck("run", tmp_path / "case", "--autoscaler", newer)

    assert (replayed.returncode, saved.returncode) == (1, 1)
    assert "has no --max-empty-bulk-delete, --node-autoprovisioning-enabled" in replayed.stderr
    assert "--max-empty-bulk-delete=50" in (tmp_path / "case/scenario.yaml").read_text()


def test_up_starts_a_vpa_program_that_is_named(build):
    with running(*SCALECHECK, "up", "--vpa-recommender", build(module="vertical.recommender")) as up:
        log = Path(await_line(up, "The log of the VPA recommender").split()[-1])
        assert log.exists()
        up.send_signal(signal.SIGINT)
        assert up.wait(60) == 0
