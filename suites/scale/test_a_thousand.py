import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

from ..sources import report

pytestmark = [pytest.mark.ca, pytest.mark.scale]

A_WHILE = 240  # Seconds beyond the usual patience. Each node and pod costs the API server several writes.


@report(5870)
@pytest.mark.parametrize("flag", ["max-empty-bulk-delete", "max-scale-down-parallelism"])
def test_a_thousand_empty_nodes_go_in_one_wave(cluster, flag):
    """Either flag alone lets a thousand deletions be in flight at once."""
    group = cluster.node_group("a", size=1000, max=1000, faults={"delete_delay": "forever"})

    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE, f"--{flag}=1000")

    assert len(autoscaler.next_batch(extra_seconds=A_WHILE)) == 1000
    autoscaler.wait_until(lambda: group.deletions_in_flight == 1000, "every deletion to reach the cloud")


def test_three_zones_grow_evenly_to_a_thousand_nodes(cluster):
    """From zero, a thousand pods get a node each, shared evenly between the zones."""
    groups = [cluster.node_group(zone, zone=zone, max=1000) for zone in "abc"]
    web = cluster.crowd("web", pending=1000, cpu=3)

    autoscaler = cluster.autoscaler("--balance-similar-node-groups")
    autoscaler.wait_until(lambda: web.running == 1000, "the pods to run", extra_seconds=A_WHILE).loop(2)

    assert sorted(group.added for group in groups) == [333, 333, 334]


def test_a_thousand_hopeless_pods_hold_up_no_others(cluster):
    """Pods that fit no group do not delay the first loop's scale-up for those that do."""
    group = cluster.node_group("a", size=1, min=1)
    hopeless = cluster.crowd("hopeless", pending=1000, cpu=5)
    web = cluster.deployment("web", replicas=11, cpu=3)

    autoscaler = cluster.autoscaler().loop()

    assert group.increases == [10]
    autoscaler.wait_until(lambda: web.running == 11, "the pods to run", extra_seconds=A_WHILE).loop(2)
    assert (group.increases, hopeless.pending) == ([10], 1000)
