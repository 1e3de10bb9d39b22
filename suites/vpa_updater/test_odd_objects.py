"""Objects that the API accepts and few people write. Each may cost only itself."""

import pytest

from scalecheck.scenario.vertical import resources

pytestmark = pytest.mark.vpa

SMALL, LARGE = resources("100m", "100Mi"), resources("200m", "200Mi")
ENORMOUS = "1e102"


def test_an_odd_vpa_still_rules_its_target(cluster, vpa):
    """A younger VPA does not take over from one with an enormous maximum."""
    ruled, other = (vpa.workload(name, replicas=2, requests=SMALL) for name in ("ruled", "other"))
    senior = ruled.autoscale()
    senior.recommend(SMALL)
    policy = {"containerName": "*", "maxAllowed": {"memory": ENORMOUS}}
    cluster.patch(senior.object, {"spec": {"resourcePolicy": {"containerPolicies": [policy]}}})
    ruled.autoscale(name="younger").recommend(LARGE)
    other.autoscale().recommend(LARGE)

    vpa.updater().settle()

    assert (bool(ruled.evicted), bool(other.evicted)) == (False, True)


def test_an_odd_limit_range_does_not_stop_updates_elsewhere(cluster, vpa):
    """Pods are updated although another namespace allows an enormous size."""
    metadata = {"name": "odd", "namespace": vpa.other_namespace()}
    spec = {"limits": [{"type": "Pod", "max": {"memory": ENORMOUS}}]}
    cluster.create({"apiVersion": "v1", "kind": "LimitRange", "metadata": metadata, "spec": spec})
    web = vpa.workload(replicas=2, requests=SMALL)
    web.autoscale().recommend(LARGE)

    vpa.updater().settle()

    assert web.evicted
