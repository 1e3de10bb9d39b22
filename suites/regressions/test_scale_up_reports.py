"""Public reports of a scale-up that never comes, goes too far, or goes to the wrong group."""

import pytest

from scalecheck.providers.externalgrpc.provider import ExternalGrpc
from scalecheck.scenario import (
    HOSTNAME_LABEL,
    SCALE_DOWN_AT_ONCE,
    ZONE_LABEL,
    Template,
    affinity_to,
    anti_affinity_to,
    spread_of,
)

from ..sources import report

pytestmark = pytest.mark.ca

BALANCE = "--balance-similar-node-groups"
NEVER_BOOTS = {"boot_delay": "forever"}
DELIVERS_NOTHING = {"stock": 0, "shortage": "silent"}
TERMINATING = "example.com/terminating"


@pytest.fixture
def full_zones(cluster):
    """Three zonal groups with one full node each, whose further nodes boot only when the group recovers."""
    groups = [cluster.node_group(zone, zone=zone, size=1, faults=NEVER_BOOTS) for zone in "abc"]
    cluster.deployment("filler", replicas=3, cpu=3)
    return groups


@report(5624)
@pytest.mark.parametrize(
    ("limit", "added"),
    [
        pytest.param("--cores-total=0:16", 3, id="room-for-all"),
        pytest.param("--cores-total=0:12", 2, id="cores"),
        pytest.param("--max-nodes-total=3", 2, id="nodes"),
    ],
)
def test_5624_minimums_share_the_cluster_wide_limit(cluster, limit, added):
    """Groups that are raised to their minimums together stay within a limit that each would meet alone."""
    cluster.node_group("system", size=1, min=1, cpu=4)
    groups = [cluster.node_group(name, min=1, cpu=4) for name in "abc"]

    cluster.autoscaler("--enforce-node-group-min-size", limit).settle()

    assert sum(group.added for group in groups) == added


@report(4942)
@pytest.mark.provider("clusterapi")
def test_4942_a_group_far_below_its_minimum_still_grows(cluster):
    """A pending pod gets a node although one more does not bring the group up to its minimum."""
    cluster.node_group("a", size=1, min=4)
    web = cluster.deployment("web", replicas=2, cpu=3)

    cluster.autoscaler().settle()

    assert web.running == 2


@report(6227, 4110)
@pytest.mark.parametrize("priority", [-1, -11], ids=["placeholder", "expendable"])
def test_6227_a_pod_that_never_preempts_gets_a_node(cluster, priority):
    """The room that a pod of lower priority holds is of no use to a pod whose preemption policy is Never."""
    group = cluster.node_group("a", size=1)
    cluster.deployment("filler", cpu=3, priority_class=cluster.priority_class(priority))
    web = cluster.deployment("web", cpu=3, priority_class=cluster.priority_class(100, preempts=False))

    cluster.autoscaler().settle()

    assert (group.added, web.running) == (1, 1)


@report(6452)
@pytest.mark.parametrize("flags", [[], [f"--status-taint={TERMINATING}"]], ids=["undeclared", "declared"])
def test_6452_a_taint_goes_with_the_last_node(cluster, flags):
    """A taint that a group's last node got just before it ended does not keep the group at zero."""
    group = cluster.node_group("a", size=1)
    (node,) = group.nodes
    autoscaler = cluster.autoscaler(*flags).settle()
    node.taint(f"{TERMINATING}:NoSchedule")
    autoscaler.settle()
    group.lose(node)

    web = cluster.deployment("web", cpu=3)
    autoscaler.settle()

    assert (group.added, web.running) == (1, 1)


@report(4989, 2833)
@pytest.mark.parametrize("requests", [{"cpu": "100m"}, {}], ids=["small-request", "no-request"])
def test_4989_least_waste_takes_the_smallest_machine(cluster, requests):
    """Pods that need a node each but hardly any resources get the machines that leave the fewest cores idle."""
    small = cluster.node_group("small", cpu=4, faults=NEVER_BOOTS)
    for name in "abc":
        cluster.node_group(name, cpu=64, faults=NEVER_BOOTS)
    cluster.deployment("web", replicas=10, host_port=8080, **requests)

    # With ten separate choices among four groups, chance is right once in a million runs.
    cluster.autoscaler("--expander=least-waste", "--max-nodes-per-scaleup=1").settle()

    assert small.added == 10, "not every node is a small one"


@report(7513)
@pytest.mark.parametrize("flags", [[], ["--balancing-label=pool"]], ids=["default", "by-label"])
def test_7513_a_resource_of_zero_does_not_defeat_balancing(cluster, flags):
    """A group whose node reports no huge pages is like an empty group whose template does not mention them."""
    machine = {"labels": {"pool": "web"}, "resources": {"hugepages-1Gi": 0}, "template": Template(resources={})}
    live, empty = cluster.node_group("live", size=1, **machine), cluster.node_group("empty", **machine)
    cluster.expander_priorities("10: [live]")
    cluster.deployment("web", replicas=4, cpu=3)

    cluster.autoscaler(BALANCE, "--expander=priority", *flags).settle()

    assert (live.size, empty.size) == (2, 2)


@report(4305)
def test_4305_balancing_leaves_a_zonal_pod_its_zone(cluster):
    """Of three similar groups at zero, only the one in the zone that the pods select grows."""
    groups = [cluster.node_group(zone, zone=zone) for zone in "abc"]
    database = cluster.workload("StatefulSet", "database", replicas=3, cpu=3, node_selector={ZONE_LABEL: "b"})

    cluster.autoscaler(BALANCE).settle()

    assert ([group.added for group in groups], database.running) == ([0, 3, 0], 3)


@report(9150)
def test_9150_zonal_spread_does_not_wait_for_each_node(cluster, full_zones):
    """Under a hard zone spread, all the nodes are ordered before the first has booted."""
    cluster.deployment("web", replicas=6, cpu=3, spec=spread_of("web", ZONE_LABEL))

    cluster.autoscaler(BALANCE).settle()

    assert [group.added for group in full_zones] == [2, 2, 2]


@report(5531)
def test_5531_zones_that_boot_in_turn_need_no_extra_node(cluster, full_zones):
    """Three replicas under a hard zone spread get three nodes, although these arrive one after another."""
    database = cluster.workload("StatefulSet", "database", replicas=3, cpu=3, spec=spread_of("database", ZONE_LABEL))
    autoscaler = cluster.autoscaler().settle()

    for group in full_zones:
        group.recover()
        autoscaler.settle()

    assert ([group.added for group in full_zones], database.running) == ([1, 1, 1], 3)


@report(5019)
@pytest.mark.parametrize(("rule", "added"), [("DoNotSchedule", 4), ("ScheduleAnyway", 1)])
def test_5019_one_full_node_limits_a_host_spread(cluster, rule, added):
    """A node without room for a replica holds every other node to one, unless the spread is soft."""
    group = cluster.node_group("a", size=1, cpu=4)
    cluster.deployment("filler", cpu=4)
    spread = spread_of("web", HOSTNAME_LABEL, whenUnsatisfiable=rule)
    web = cluster.deployment("web", replicas=4, cpu="500m", spec=spread)

    cluster.autoscaler().settle()

    assert (group.added, web.running) == (added, 4)


@report(4082)
def test_4082_booting_nodes_are_separate_hosts(cluster):
    """Replicas that avoid each other wait for the preferred group's nodes, and get none from the next group."""
    spot = cluster.node_group("spot", faults=NEVER_BOOTS)
    fallback = cluster.node_group("fallback")
    cluster.expander_priorities("20: [spot]\n10: [fallback]")
    cluster.deployment("web", replicas=4, cpu="100m", spec=anti_affinity_to("web", HOSTNAME_LABEL))

    cluster.autoscaler("--expander=priority").settle()

    assert (spot.increases, fallback.increases) == ([4], [])


@report(1520)
@pytest.mark.parametrize("size", [0, 1], ids=["from-zero", "live-node"])
def test_1520_affinity_to_a_daemon(cluster, size):
    """A pod that must run beside a DaemonSet's pod gets a node, because the new node will have one."""
    group = cluster.node_group("a", size=size)
    cluster.daemon_set("logging")
    web = cluster.deployment("web", replicas=size + 1, cpu=3, spec=affinity_to("logging", HOSTNAME_LABEL))

    cluster.autoscaler().settle()

    assert (group.added, web.running) == (1, size + 1)


@report(2087, 6031)
@pytest.mark.parametrize(("priority", "added", "agents"), [(0, 0, 0), (1000, 1, 2)], ids=["equal", "higher"])
def test_2087_a_daemon_needs_priority_to_get_on_a_full_node(cluster, priority, added, agents):
    """A node is added only if the daemon preempts a pod from the node that has reached its pod limit."""
    group = cluster.node_group("a", size=1, pods=3)
    web = cluster.deployment("web", replicas=3)
    agent = cluster.daemon_set("agent", priority_class=cluster.priority_class(priority))

    cluster.autoscaler().settle()

    assert (group.added, agent.running, web.running) == (added, agents, 3)


@report(2434)
@pytest.mark.parametrize(("tolerates", "added"), [(False, (0, 1)), (True, (1, 0))], ids=["intolerant", "tolerant"])
def test_2434_the_taint_for_critical_addons_counts(cluster, tolerates, added):
    """A group with the taint CriticalAddonsOnly grows only for pods that tolerate it."""
    taints = ["CriticalAddonsOnly=true:NoSchedule"]
    system, general = cluster.node_group("system", cpu=4, taints=taints), cluster.node_group("general", cpu=8)
    cluster.deployment("web", cpu=3, tolerates=taints if tolerates else [])

    cluster.autoscaler("--expander=least-waste").settle()

    assert (system.added, general.added) == added


@report(1133, 3490)
@pytest.mark.provider("externalgrpc")
def test_1133_an_empty_group_that_delivers_nothing_is_given_up(cluster):
    """If a group at zero accepts an increase and no instance ever appears, the next group serves the pod."""
    spot, fallback = cluster.node_group("spot", faults=DELIVERS_NOTHING), cluster.node_group("fallback")
    cluster.expander_priorities("20: [spot]\n10: [fallback]")
    cluster.deployment("web", cpu=3)

    cluster.autoscaler("--expander=priority").settle().run_for("32m", every="4m").settle()

    assert (spot.increases, fallback.increases) == ([1], [1])


@report(5903, 4958)
def test_5903_a_long_backoff_reaches_the_third_priority(cluster):
    """With a backoff that outlasts the provisioning time, two groups that deliver nothing do not take turns."""
    groups = [cluster.node_group(name, size=1, min=1, faults=DELIVERS_NOTHING) for name in ("top", "second")]
    groups.append(cluster.node_group("third"))
    cluster.expander_priorities("30: [top]\n20: [second]\n10: [third]")
    web = cluster.deployment("web", replicas=3, cpu=3)
    autoscaler = cluster.autoscaler("--expander=priority", "--initial-node-group-backoff-duration=30m").settle()

    for _ in range(2):
        cluster.advance("16m")
        autoscaler.settle()

    assert ([group.increases for group in groups], web.running) == ([[1], [1], [1]], 3)


@report(4456, 3072)
def test_4456_a_long_drain_holds_up_no_scale_up(cluster):
    """A pod that arrives while a node of its group is being drained gets a new node."""
    group = cluster.node_group("a", size=1)
    slow = cluster.deployment("slow", lingers=True)
    cluster.node_group("spare", size=1, min=1, max=1, cpu=2)
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).wait_until(lambda: slow.terminating, "an eviction")

    cluster.deployment("web", cpu=3)
    autoscaler.loop(4)

    assert group.increases == [1]


@report(10161)
@pytest.mark.parametrize(("flags", "added"), [([], 0), (["--ok-total-unready-count=4"], 1)], ids=["default", "raised"])
def test_10161_unready_nodes_outside_every_group(cluster, flags, added):
    """Unmanaged nodes count towards the health of the cluster, so a fleet of unready ones needs a higher allowance."""
    for node in cluster.node_group("fleet", size=4, managed=False).nodes:
        node.report("Ready", False)
    group = cluster.node_group("a", size=1)
    cluster.deployment("web", replicas=2, cpu=3)

    cluster.autoscaler(*flags).settle()

    assert group.added == added


@report(6018, 5959)
@pytest.mark.provider("externalgrpc")
def test_6018_a_group_of_unready_nodes_holds_up_no_other(cluster):
    """With a provider that has no templates, a group whose nodes are all unready does not stop another's growth."""
    (broken,) = cluster.node_group("broken", size=1, max=1).nodes
    broken.report("Ready", False)
    group = cluster.node_group("a", size=1)
    cluster.deployment("web", replicas=2, cpu=3)

    with cluster.provider(ExternalGrpc).failing("NodeGroupTemplateNodeInfo", status="UNIMPLEMENTED"):
        cluster.autoscaler().settle()

    assert group.increases == [1]


@report(8380)
@pytest.mark.provider("externalgrpc")
def test_8380_a_cordoned_node_can_be_the_template(cluster):
    """With --scale-from-unschedulable, a group grows from its cordoned node if the provider has no templates."""
    group = cluster.node_group("a", size=1, min=1)
    group.nodes[0].cordon()
    web = cluster.deployment("web", cpu=3)

    with cluster.provider(ExternalGrpc).failing("NodeGroupTemplateNodeInfo", status="UNIMPLEMENTED"):
        cluster.autoscaler("--scale-from-unschedulable").settle()

    assert (group.added, web.running) == (1, 1)
