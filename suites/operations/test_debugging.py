import pytest

pytestmark = pytest.mark.ca

SNAPSHOTS = "--debugging-snapshot-enabled"


def names(items):
    return sorted(item["metadata"]["name"] for item in items or ())


def test_the_snapshot_has_the_nodes_and_their_pods(cluster):
    """/snapshotz lists each node with the pods that run on it."""
    busy, idle = cluster.node_group("a", size=2).nodes
    cluster.pod("web", on=busy)

    snapshot = cluster.autoscaler(SNAPSHOTS).settle().debugging_snapshot()

    pods = {each["Node"]["metadata"]["name"]: names(each["Pods"]) for each in snapshot["NodeList"]}
    assert (pods[busy.name], pods[idle.name]) == (["web"], [])


def test_the_snapshot_has_the_templates_and_the_pods_that_wait_for_a_node(cluster):
    """It shows what a new node is expected to be, and which pending pods fit one that is on its way."""
    cluster.node_group("a", labels={"pool": "web"}, faults={"boot_delay": "forever"})
    cluster.pod("web", cpu=3)
    cluster.pod("giant", cpu=64)

    snapshot = cluster.autoscaler(SNAPSHOTS).settle().debugging_snapshot()

    (template,) = snapshot["TemplateNodes"].values()
    assert template["Node"]["metadata"]["labels"]["pool"] == "web"
    assert names(snapshot["UnscheduledPodsCanBeScheduled"]) == ["web"]


def test_the_snapshot_is_served_only_on_request(cluster):
    """It holds every pod's spec, so without the flag there is no such page."""
    cluster.node_group("a", size=1)
    plain = cluster.autoscaler().loop()
    assert plain.http_status("/snapshotz") == 404
    plain.kill()

    assert cluster.autoscaler(SNAPSHOTS).debugging_snapshot()["NodeList"]
