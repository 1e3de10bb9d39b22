"""Small reports that are easy to replay wrongly. The head of each gives its command and its right result."""

import re
import shlex
from pathlib import Path

import pytest

from scalecheck.cli.inputs import add_inputs, read_input
from scalecheck.cli.parser import Parser
from scalecheck.model.errors import InputError
from scalecheck.repro import saving, timers

from .pastes import WEB, ZONE, groups, made, said

REPORTS = Path(__file__).with_name("reports")


def read(name, *more_files):
    """With the options of the command in its head."""
    command = re.search(r"Command: scalecheck repro (.*)", (REPORTS / name).read_text())[1]
    add_inputs(parser := Parser("repro", ""))
    given = parser.parse_args(shlex.split(command))
    return read_input(given, [*(str(REPORTS / file) for file in given.files), *map(str, more_files)])


@pytest.fixture
def play(replay, tmp_path):
    """With short timers, since no result here turns on one."""

    def save_and_replay(name):
        (tmp_path / "saved.yaml").write_text(saving.scenario_text(timers.shortened(read(name).scenario)))
        return replay(tmp_path / "saved.yaml")

    return save_and_replay


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("budget-crashloop.yaml", {"general": (2, 2)}),
        ("eks-pods-per-node.yaml", {"small": (1, 3)}),
        ("eksctl-selector.yaml", {"large": (1, 1)}),
        ("flux.yaml", {"w": (3, 3)}),
        ("from-zero.yaml", {"w": (0, 3)}),
        ("group-over-zones.yaml", {"general": (3, 9)}),
        ("kops-kubelet.yaml", {"workers": (1, 2)}),
        ("no-disk.yaml", {"w": (1, 1)}),
        ("rollout.yaml", {"w": (2, 4)}),
        ("unlisted-group.yaml", {"system": (2, 2), "apps": (1, 1)}),
    ],
)
def test_the_groups_reach_their_sizes_and_every_pod_runs(play, name, sizes):
    outcome = play(name)

    assert {name: (group.before, group.after) for name, group in outcome.node_groups.items()} == sizes
    assert (outcome.settled, outcome.pending_pods) == (True, 0)


def test_a_regional_pool_grows_beyond_the_limit_of_one_zone(play):
    outcome = play("gke-regional.yaml")

    assert [(group.before, group.min, group.max) for group in outcome.node_groups.values()] == [(1, 1, 3)] * 3
    assert (sum(outcome.sizes.values()), outcome.pending_pods) == (6, 0)


def test_a_node_under_disk_pressure_takes_no_pod(play):
    outcome = play("disk-pressure.yaml")

    assert ([step.change for step in outcome.steps if step.change > 0], outcome.pending_pods) == ([1], 0)


def test_pods_spread_over_the_zones_of_an_eksctl_cluster(play, cluster):
    play("eksctl-cluster-zones.yaml")

    zone_of = {each["metadata"]["name"]: each["metadata"]["labels"][ZONE] for each in cluster.objects("Node")}
    pods = [each for each in cluster.objects("Pod") if each["metadata"]["name"].startswith("shop-")]
    assert sorted(zone_of[each["spec"]["nodeName"]] for each in pods) == ["eu-west-1a", "eu-west-1b"]


def test_a_pod_with_an_unbound_claim_gets_no_node(play):
    outcome = play("unbound-claim.yaml")

    assert (outcome.steps, ["unbound immediate" in each.scheduler for each in outcome.pending]) == ([], [True])


def test_a_pod_that_asks_for_a_whole_machine_stays_pending(play):
    outcome = play("whole-node.yaml")

    assert (outcome.sizes, outcome.pending_pods) == ({"general": 0}, 1)
    assert "Insufficient cpu" in outcome.pending[0].autoscaler
    assert groups(read("whole-node.yaml"))["general"].reserved["cpu"] == "80m"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("capi-topology.yaml", {"general": {"min": 1, "max": 4, "cpu": "4", "memory": "16Gi"}}),
        ("describe-node.txt", {"general": {"size": 1, "pods": 29, "cpu": "2", "taints": ["team=data:NoSchedule"]}}),
        ("machine-types.yaml", {"cheap": {"cpu": "2"}, "wide": {"cpu": "64"}, "training": {"cpu": "192", "gpus": 8}}),
        ("node-group.tf", {"general": {"size": 1, "min": 1, "max": 4, "cpu": "2"}}),
        ("option-overridden.txt", {"general": {"min": 0, "max": 2}}),
    ],
)
def test_the_groups_are_read(name, expected):
    found = groups(read(name))

    assert {name: {key: getattr(group, key) for key in expected[name]} for name, group in found.items()} == expected


def test_fragments_are_read_once_they_have_their_deployment(tmp_path):
    with pytest.raises(InputError, match=r"part of a pod \(topologySpreadConstraints\). Add its Deployment"):
        read("fragments.md")
    (tmp_path / "web.yaml").write_text(WEB)

    reading = read("fragments.md", tmp_path / "web.yaml")

    (group,) = reading.scenario.node_groups
    assert (group.min, group.max, group.labels["team"]) == (0, 2, "data")
    assert reading.scenario.flags == ["--expander=most-pods"]
    assert made(reading)["web"].template["spec"]["topologySpreadConstraints"][0]["maxSkew"] == 1


def test_a_null_limit_is_no_limit():
    (container,) = made(read("null-limit.yaml"))["shop"].template["spec"]["containers"]

    assert container["resources"] == {"requests": {"cpu": "250m"}, "limits": {"memory": "1Gi"}}


def test_priorities_without_their_expander_are_said_to_do_nothing():
    assert "do nothing without --expander=priority" in said(read("priorities-unused.yaml"))
