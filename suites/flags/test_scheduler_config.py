"""`--scheduler-config-file` tells the autoscaler how the cluster's scheduler departs from the default one."""

import pytest
import yaml

pytestmark = pytest.mark.ca

LICENCE = "example.com/licence"
NEVER_BOOTS = {
    "boot_delay": "forever"
}  # The real scheduler has no such configuration, and would leave the pod pending.


@pytest.fixture
def configured(folder):
    """Writes a configuration with one profile, and returns the flag for it."""

    def write(profile, kind="KubeSchedulerConfiguration"):
        path = folder / "scheduler.yaml"
        path.write_text(
            yaml.dump({"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": kind, "profiles": [profile]})
        )
        return f"--scheduler-config-file={path}"

    return write


def arguments(plugin, **given):
    return {"pluginConfig": [{"name": plugin, "args": given}]}


@pytest.mark.parametrize(
    ("ignored", "added"),
    [
        pytest.param({}, 0, id="none"),
        pytest.param({"ignoredResources": [LICENCE]}, 1, id="by-name"),
        pytest.param({"ignoredResourceGroups": ["example.com"]}, 1, id="by-group"),
    ],
)
def test_an_ignored_resource_need_not_be_on_the_node(cluster, configured, ignored, added):
    """A pod that asks for a resource which no node has gets a node if the scheduler does not check that resource."""
    group = cluster.node_group("a", faults=NEVER_BOOTS)
    cluster.deployment("web", cpu=3, resources={LICENCE: 1})

    cluster.autoscaler(configured(arguments("NodeResourcesFit", **ignored))).settle()

    assert group.added == added


def test_an_added_affinity_binds_every_pod(cluster, configured):
    """Only the group that the profile allows grows, although the other would waste less."""
    snug, roomy = cluster.node_group("snug", cpu=4), cluster.node_group("roomy", cpu=8, labels={"pool": "web"})
    cluster.deployment("web", cpu=3)
    terms = [{"matchExpressions": [{"key": "pool", "operator": "In", "values": ["web"]}]}]
    affinity = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}

    cluster.autoscaler("--expander=least-waste", configured(arguments("NodeAffinity", addedAffinity=affinity))).settle()

    assert (snug.added, roomy.added) == (0, 1)


@pytest.mark.parametrize(("plugin", "added"), [("TaintToleration", 1), ("NodePorts", 0)])
def test_a_disabled_filter_rules_nothing_out(cluster, configured, plugin, added):
    """A tainted group grows for a pod without a toleration, if the filter for taints is the one that is off."""
    group = cluster.node_group("a", taints=["team=a:NoSchedule"], faults=NEVER_BOOTS)
    cluster.deployment("web", cpu=3)

    cluster.autoscaler(configured({"plugins": {"multiPoint": {"disabled": [{"name": plugin}]}}})).settle()

    assert group.added == added


def test_a_file_of_another_kind_stops_it(cluster, configured):
    """The program ends with a failure that names the kind."""
    autoscaler = cluster.autoscaler(configured({}, kind="Unheard"))

    assert autoscaler.refuses_to_start()
    assert "Unheard" in autoscaler.log
