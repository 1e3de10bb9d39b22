import pytest

from scalecheck.scenario import Template

from ..sources import pull

pytestmark = pytest.mark.ca

UNDERSTATED = {"cpu": 4, "template": Template(cpu=2)}


@pytest.mark.parametrize(("size", "added"), [(0, 0), (1, 1)], ids=["from-zero", "live-node"])
def test_a_live_node_outranks_the_providers_template(cluster, size, added):
    """If the provider understates a machine, a pod that needs the truth gets a node only once one can be seen."""
    group = cluster.node_group("a", size=size, **UNDERSTATED)
    cluster.deployment("web", replicas=size + 1, cpu=3)

    cluster.autoscaler().settle()

    assert group.added == added


def test_a_groups_last_node_is_remembered(cluster):
    """After a group has gone to zero, what its nodes were like still outranks the provider's template."""
    group = cluster.node_group("a", size=1, **UNDERSTATED)
    autoscaler = cluster.autoscaler().settle()
    group.resize(0)

    web = cluster.deployment("web", cpu=3)
    autoscaler.settle()

    assert group.added == 1
    web.wait_running()


def test_a_label_missing_from_the_template_prevents_growth_from_zero(cluster):
    """From zero, only the labels that the provider declares count."""
    group = cluster.node_group("a", labels={"pool": "web"}, template=Template(labels={}))
    cluster.deployment("web", node_selector={"pool": "web"})
    autoscaler = cluster.autoscaler().settle()
    assert group.added == 0

    cluster.deployment("anywhere")
    autoscaler.settle()
    assert group.added == 1


@pytest.mark.parametrize(
    ("taint", "flags", "added"),
    [
        pytest.param("status-taint.cluster-autoscaler.kubernetes.io/hot", ["--status-taint=x"], 1, id="prefix"),
        pytest.param("example.com/hot", ["--status-taint=example.com/hot"], 1, id="flag"),
        pytest.param("example.com/hot", [], 0, id="undeclared"),
    ],
)
def test_a_status_taint_stays_out_of_the_template(cluster, taint, flags, added):
    """A live node's taint is taken to be on every new node too, unless it is declared to be a passing status."""
    group = cluster.node_group("a", size=1)
    group.nodes[0].taint(f"{taint}:NoSchedule")
    cluster.deployment("web", cpu=1)

    cluster.autoscaler(*flags).settle()

    assert group.added == added


@pytest.mark.parametrize(
    ("daemon", "taints"),
    [({"node_selector": {"pool": "other"}}, []), ({}, ["team=a:NoSchedule"])],
    ids=["other-selector", "no-toleration"],
)
def test_a_daemon_that_will_not_run_there_takes_no_room(cluster, daemon, taints):
    """Only DaemonSets that would run on the new node are subtracted from it."""
    group = cluster.node_group("a", **cluster.room(cpu=4), taints=taints)
    cluster.daemon_set("agent", cpu=1, **daemon)
    web = cluster.deployment("web", cpu=4, tolerates=taints)

    cluster.autoscaler().settle()

    assert group.added == 1
    web.wait_running()


def test_static_pods_take_room_on_every_new_node(cluster):
    """A live node's static pods are expected on its successors too."""
    group = cluster.node_group("a", size=1, max=2, cpu=4)
    cluster.pod("kube-proxy", on=group.nodes[0], cpu=1, annotations={"kubernetes.io/config.mirror": "hash"})
    cluster.deployment("web", cpu=4)
    autoscaler = cluster.autoscaler().settle()
    assert group.added == 0

    cluster.deployment("smaller", replicas=2, cpu=2)
    autoscaler.settle()
    assert group.added == 1


def test_a_pending_daemon_adds_no_node(cluster):
    """A DaemonSet's pod belongs to one node, so another node cannot help it."""
    group = cluster.node_group("a", size=1, cpu=4)
    cluster.deployment("web", cpu=4)
    agent = cluster.daemon_set("agent", cpu=1)
    autoscaler = cluster.autoscaler().settle()
    assert (agent.pending, group.added) == (1, 0)

    cluster.deployment("ordinary", cpu=1)
    autoscaler.settle()
    assert group.added == 1


@pytest.mark.parametrize(("forced", "added"), [("false", 1), ("true", 0)])
def test_force_ds_counts_daemons_that_are_missing_from_the_live_node(cluster, forced, added):
    """With --force-ds, a DaemonSet that found no room on the live node still takes room on a new one."""
    group = cluster.node_group("a", size=1, cpu=4, faults={"boot_delay": "forever"})
    web = cluster.deployment("web", cpu=4)
    cluster.daemon_set("agent", cpu=1)
    web.scale(2)

    cluster.autoscaler(f"--force-ds={forced}").settle()

    assert group.added == added


def test_memory_jitter_between_instances_keeps_groups_balanced(cluster):
    """Groups whose live nodes differ a little in memory, as instances do, go on sharing scale-ups."""
    groups = [cluster.node_group(name, memory="16G", faults={"memory_jitter": "200M"}) for name in ("a", "b")]
    for group, size in zip(groups, (1, 3), strict=True):
        group.resize(size)
        for node in group.nodes[:-1]:
            group.lose(node)
        group.nodes[0].age("1h")
    assert len({group.nodes[0].object["status"]["capacity"]["memory"] for group in groups}) == 2
    cluster.deployment("web", replicas=4, cpu=3)

    cluster.autoscaler("--balance-similar-node-groups").settle()

    assert [group.added for group in groups] == [1, 1]


@pull(9702)
@pytest.mark.needs("template-node-label")
def test_a_pod_can_ask_for_a_simulated_node(cluster):
    """Every template has a label of its own, for pods that need a label which real nodes get only after they boot."""
    group = cluster.node_group("a", faults={"boot_delay": "forever"})
    keys = "example.com/discovered", "cluster-autoscaler.kubernetes.io/template-node"
    terms = [{"matchExpressions": [{"key": key, "operator": "In", "values": ["true"]}]} for key in keys]
    either = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    cluster.deployment("strict", replicas=2, cpu=3, node_selector={keys[0]: "true"})
    cluster.deployment("lenient", cpu=3, spec={"affinity": either})

    cluster.autoscaler().settle()

    assert group.increases == [1]


@pull(7841)
@pytest.mark.needs("node-critical-daemons")
@pytest.mark.parametrize(("priority", "added"), [("system-node-critical", 0), ("system-cluster-critical", 1)])
def test_a_node_critical_daemon_always_takes_room(cluster, priority, added):
    """It counts on a new node although it is missing from the live one. A lesser daemon does not."""
    group = cluster.node_group("a", size=1, cpu=4, faults={"boot_delay": "forever"})
    cluster.pod("holder", cpu=4, priority_class="system-node-critical")
    cluster.daemon_set("agent", cpu=1, priority_class=priority)
    cluster.deployment("web", cpu="3500m")

    cluster.autoscaler().settle()

    assert group.added == added


@pytest.mark.parametrize(("span", "added"), [("50m", 1), ("61m", 0)], ids=["within", "past"])
def test_the_memory_of_a_groups_last_node_expires(cluster, span, added):
    """After --node-info-cache-expire-time, an empty group is judged by the provider's template again."""
    group = cluster.node_group("a", size=1, cpu=4, template=Template(cpu=2))
    autoscaler = cluster.autoscaler("--node-info-cache-expire-time=1h").settle()
    group.resize(0)
    autoscaler.settle()

    # A provider's caches may have taken some minutes to notice the resize.
    cluster.advance(span)
    cluster.deployment("web", cpu=3)
    autoscaler.settle()

    assert group.added == added
