"""What only a real API server can show."""

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from scalecheck.kube.api import ApiError
from scalecheck.scenario import SCALE_DOWN_AT_ONCE

from . import odd_objects as odd

MAKERS = odd.pods, odd.nodes, odd.claims, odd.volumes, odd.csi_nodes, odd.budgets, odd.limit_ranges, odd.vpas


def vpa_with(**spec):
    head = {"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler", "metadata": {"name": "web"}}
    return head | {"spec": {"targetRef": {"kind": "Deployment", "name": "web"}} | spec}


def policy(**fields):
    return {"resourcePolicy": {"containerPolicies": [fields]}}


@settings(
    max_examples=25, deadline=None, derandomize=True, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)
@given(st.tuples(*(make("odd") for make in (*MAKERS, odd.checkpoints))))
def test_the_generated_objects_are_valid(cluster, scalecheck_environment, items):
    for item in items:
        placed = item | {"metadata": item["metadata"] | {"namespace": cluster.namespace}}

        assert scalecheck_environment.plane.api.create(placed, dry_run=True)["kind"] == item["kind"]


def test_a_pod_that_python_cannot_read_keeps_its_node(cluster):
    held, idle = cluster.node_group("a", size=2).nodes
    (pod,) = cluster.pod("odd", on=held).pods
    condition = {"type": "example.com/odd", "status": "True", "lastTransitionTime": odd.YEAR_ZERO}
    cluster.patch(pod, {"status": {"conditions": [*pod["status"]["conditions"], condition]}}, "status")

    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert (held.exists, idle.exists) == (True, False)
    autoscaler.wait_until(lambda: cluster.events("ScaleDownBlocked", on=held.name), "an event that says why")


def test_the_health_check_fails_until_the_api_server_has_been_reached(cluster, scalecheck_environment):
    link = cluster.api_link()
    link.cut()
    autoscaler = cluster.autoscaler(through=link)
    # Its first complaint comes after it has begun to listen.
    assert scalecheck_environment.waits.poll(lambda: autoscaler.warnings)
    assert autoscaler.http_status("/health-check") == 500

    link.restore()

    assert autoscaler.loop().http_status("/health-check") == 200


@pytest.mark.parametrize(
    ("refused", "accepted"),
    [
        ({"updatePolicy": {"updateMode": "recreate"}}, {"updatePolicy": {"updateMode": "Off"}}),
        ({"updatePolicy": {"evictAfterOOMSeconds": 0}}, {"updatePolicy": {"evictAfterOOMSeconds": 1}}),
        (policy(mode="Initial"), policy(mode="Off")),
        (policy(memoryAggregationIntervalSeconds=0), policy(memoryAggregationIntervalSeconds=1)),
        (policy(memoryAggregationIntervalCount=0), policy(memoryAggregationIntervalCount=1)),
        (policy(maxAllowed={"cpu": "1K"}), policy(maxAllowed={"cpu": "1e102"})),
        (
            policy(startupBoost={"cpu": {"type": "Factor"}}),
            policy(startupBoost={"cpu": {"type": "Factor", "factor": 2}}),
        ),
        (
            {"startupBoost": {"cpu": {"type": "Quantity", "quantity": "1", "factor": 2}}},
            {"startupBoost": {"cpu": {"type": "Quantity", "quantity": "1"}}},
        ),
    ],
)
def test_the_vpa_definition_has_upstreams_enums_and_bounds(cluster, refused, accepted):
    with pytest.raises(ApiError, match="is invalid"):
        cluster.create(vpa_with(**refused))

    assert cluster.create(vpa_with(**accepted))
