"""The older versions of Cluster API, which `CAPI_VERSION` chooses. All other cases run on v1beta2."""

import pytest

from scalecheck.providers.clusterapi.provider import ClusterApi
from scalecheck.scenario import SCALE_DOWN_AT_ONCE

pytestmark = [pytest.mark.ca, pytest.mark.provider("clusterapi")]


@pytest.fixture(autouse=True, params=["v1beta1", "v1alpha3"])
def version(request, cluster):
    cluster.provider(ClusterApi).pin_version(request.param)


def test_a_group_grows_and_shrinks(cluster):
    """Replicas are raised for a pending pod, and its Machine is marked and removed once the pod has gone."""
    group = cluster.node_group("a", size=1, min=1)
    web = cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE, "--scale-down-delay-after-add=0s").settle()
    web.wait_running()

    web.scale(1)
    autoscaler.settle()

    assert (group.increases, len(group.removed), web.running) == ([1], 1, 1)


def test_a_failed_machine_is_replaced_from_another_group(cluster):
    """These versions have the failure at the top of the Machine's status."""
    snug, roomy = cluster.node_group("snug", cpu=4, faults={"stock": 0}), cluster.node_group("roomy", cpu=8)
    cluster.deployment("web", cpu=3)

    cluster.autoscaler("--expander=least-waste").settle()

    assert (snug.increases, snug.size, roomy.increases) == ([1], 0, [1])
