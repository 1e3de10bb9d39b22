import kubernetes
import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE
from scalecheck.scenario.vertical import resources

pytestmark = pytest.mark.ca


@pytest.mark.parametrize(
    ("before", "after", "outcome", "stays"),
    [
        pytest.param(3, 1, "in-progress", True, id="shrinking", marks=pytest.mark.needs("pod-resizes")),
        pytest.param(3, 1, "done", False, id="shrunk"),
        pytest.param(1, 3, "deferred", True, id="waiting-to-grow"),
        pytest.param(1, 3, "infeasible", False, id="never-to-grow", marks=pytest.mark.needs("pod-resizes")),
    ],
)
def test_a_pod_in_mid_resize_holds_the_larger_size(cluster, vpa, before, after, outcome, stays):
    """No pod is moved into room that a resize has yet to free, or is waiting to take."""
    served = kubernetes.client.CoreV1Api(cluster.client).get_api_resources().resources
    if all(each.name != "pods/resize" for each in served):
        pytest.skip("this Kubernetes cannot resize pods in place")
    cluster.node_group("hosts", size=1, min=1, max=1, cpu=4)
    resident = vpa.workload("resident", requests=resources(before, "100Mi"))
    resident.answer_resizes(outcome)
    (pod,) = resident.pods
    container = pod["spec"]["containers"][0] | {"resources": {"requests": {"cpu": after, "memory": "100Mi"}}}
    cluster.patch(pod, {"spec": {"containers": [container]}}, "resize")
    (node,) = cluster.node_group("a", size=1, cpu=8).nodes
    cluster.replica_set("web", on=[node], cpu=2)

    cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()

    assert node.exists == stays
