import pytest

from scalecheck.scenario import HOSTNAME_LABEL, ZONE_LABEL, affinity_to, anti_affinity_to, spread_of

pytestmark = pytest.mark.ca


def test_a_host_port_takes_a_node_each(cluster):
    """Replicas that want one host port get a node each."""
    group = cluster.node_group("a", size=1)
    web = cluster.deployment("web", replicas=3, host_port=8080)

    cluster.autoscaler().settle()

    assert group.increases == [2]
    web.wait_running()


@pytest.mark.parametrize(
    ("first", "second", "nodes"),
    [
        pytest.param({"protocol": "TCP"}, {"protocol": "UDP"}, 1, id="other-protocol"),
        pytest.param({"hostIP": "127.0.0.1"}, {"hostIP": "127.0.0.2"}, 1, id="other-address"),
        pytest.param({"hostIP": "127.0.0.1"}, {}, 2, id="every-address"),
    ],
)
def test_when_host_ports_clash(cluster, first, second, nodes):
    """One port number clashes only on the same protocol and an overlapping address."""
    group = cluster.node_group("a")
    pods = [
        cluster.pod(name, container={"ports": [{"containerPort": 53, "hostPort": 53, **port}]})
        for name, port in [("first", first), ("second", second)]
    ]

    cluster.autoscaler().settle()

    assert group.increases == [nodes]
    for pod in pods:
        pod.wait_running()


@pytest.mark.parametrize(("holder", "added"), [("DaemonSet", 0), ("Deployment", 1)])
def test_a_port_that_a_daemon_holds_adds_no_node(cluster, holder, added):
    """A new node would not help if a DaemonSet takes the port there too."""
    group = cluster.node_group("a", size=1)
    cluster.workload(holder, "proxy", host_port=8080)
    cluster.deployment("web", host_port=8080)

    cluster.autoscaler().settle()

    assert group.added == added


def test_anti_affinity_by_host(cluster):
    """Replicas that avoid each other get a node each."""
    group = cluster.node_group("a", size=1)
    web = cluster.deployment("web", replicas=3, spec=anti_affinity_to("web", HOSTNAME_LABEL))

    cluster.autoscaler().settle()

    assert group.increases == [2]
    web.wait_running()


def test_anti_affinity_by_zone(cluster):
    """With two zones, two of three replicas get a node, and nothing is added for the third."""
    groups = [cluster.node_group(zone, zone=zone) for zone in ("east", "west")]
    web = cluster.deployment("web", replicas=3, spec=anti_affinity_to("web", ZONE_LABEL))

    cluster.autoscaler().settle()

    assert [group.added for group in groups] == [1, 1]
    web.wait_running(2)


def test_a_running_pods_anti_affinity_binds_newcomers(cluster):
    """A pod without constraints of its own is kept out of a zone by a pod that avoids it."""
    east = cluster.node_group("east", zone="east", size=1, cpu=2)
    cluster.deployment("database", spec=anti_affinity_to("web", ZONE_LABEL))
    west = cluster.node_group("west", zone="west", cpu=8)
    web = cluster.deployment("web", cpu=2)

    cluster.autoscaler("--expander=least-waste").settle()

    assert (east.added, west.added) == (0, 1)
    web.wait_running()


@pytest.mark.parametrize(("scope", "nodes"), [({}, 1), ({"namespaceSelector": {}}, 2)], ids=["own", "all"])
def test_anti_affinity_keeps_to_its_namespaces(cluster, scope, nodes):
    """A pod in another namespace is avoided only if the term reaches that far."""
    group = cluster.node_group("a")
    batch = cluster.pod("batch", namespace="default")
    web = cluster.pod("web", spec=anti_affinity_to("batch", HOSTNAME_LABEL, **scope))

    cluster.autoscaler().settle()

    assert group.increases == [nodes]
    web.wait_running()
    batch.wait_running()


@pytest.mark.parametrize(("topology", "added"), [(ZONE_LABEL, 1), (HOSTNAME_LABEL, 0)], ids=["zone", "host"])
def test_affinity_to_a_pod_on_a_full_node(cluster, topology, added):
    """A new node in the other pod's zone satisfies zone affinity, but no new node satisfies host affinity."""
    west = cluster.node_group("west", zone="west", size=1, cpu=8)
    cluster.deployment("database", cpu=8)
    east = cluster.node_group("east", zone="east", cpu=2)
    web = cluster.deployment("web", cpu=2, spec=affinity_to("database", topology))

    cluster.autoscaler("--expander=least-waste").settle()

    assert (east.added, west.added) == (0, added)
    web.wait_running(added)


def test_the_first_of_a_self_affine_set_may_go_anywhere(cluster):
    """Replicas that must share a node get one node, and those that do not fit there get none."""
    group = cluster.node_group("a", **cluster.room(cpu=4))
    web = cluster.deployment("web", replicas=3, cpu=2, spec=affinity_to("web", HOSTNAME_LABEL))

    cluster.autoscaler().settle()

    assert group.increases == [1]
    web.wait_running(2)


@pytest.mark.parametrize(
    ("constraint", "added"),
    [({"maxSkew": 1}, 1), ({"maxSkew": 2}, 2), ({"whenUnsatisfiable": "ScheduleAnyway"}, 3)],
    ids=["skew-1", "skew-2", "soft"],
)
def test_a_full_zone_holds_the_others_back(cluster, constraint, added):
    """While one zone is stuck at a single replica, another grows only as far as the skew allows."""
    cluster.node_group("east", zone="east", size=1, max=1)
    west = cluster.node_group("west", zone="west", size=1)
    web = cluster.deployment("web", replicas=5, cpu=3, spec=spread_of("web", ZONE_LABEL, **constraint))

    cluster.autoscaler().settle()

    assert west.added == added
    web.wait_running(2 + added)


def test_min_domains_calls_for_more_nodes(cluster):
    """Three small replicas that want three hosts get two more nodes, though all would fit on one."""
    group = cluster.node_group("a", size=1)
    web = cluster.deployment("web", replicas=3, cpu="100m", spec=spread_of("web", HOSTNAME_LABEL, minDomains=3))

    cluster.autoscaler().settle()

    assert group.added == 2
    web.wait_running()


@pytest.mark.parametrize(("policy", "added"), [("Honor", 3), ("Ignore", 1)])
@pytest.mark.parametrize(
    ("field", "barrier"),
    [("nodeAffinityPolicy", {}), ("nodeTaintsPolicy", {"labels": {"pool": "web"}, "taints": ["busy:NoSchedule"]})],
    ids=["affinity", "taints"],
)
def test_whether_a_closed_zone_counts(cluster, field, barrier, policy, added):
    """A zone that the pods cannot enter holds the spread back only under the policy Ignore."""
    cluster.node_group("east", zone="east", size=1, max=1, **barrier)
    west = cluster.node_group("west", zone="west", labels={"pool": "web"})
    spread = spread_of("web", ZONE_LABEL, **{field: policy})
    web = cluster.deployment("web", replicas=3, cpu=3, node_selector={"pool": "web"}, spec=spread)

    cluster.autoscaler().settle()

    assert west.added == added
    web.wait_running(added)
