"""Objects that the API accepts and few people write. Each may cost only itself."""

import pytest

from scalecheck.scenario.vertical import resources

from ..sources import pull, report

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


def owned_by(config_map, **fields):
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        **{key: config_map["metadata"][key] for key in ("name", "uid")},
    } | fields


@pull(6712)
@report(6709)
def test_a_pod_whose_owner_cannot_be_scaled_is_passed_over(cluster, vpa):
    """A pod that a ConfigMap controls stays, and the updater goes on to the Deployment's pods."""
    web = vpa.workload(replicas=2, requests=SMALL)
    odd = vpa.workload("odd", kind="Pod", requests=SMALL, labels=web.selector)
    owner = owned_by(cluster.config_map("owner", {}), controller=True)
    cluster.patch(odd.object, {"metadata": {"ownerReferences": [owner]}})
    web.autoscale().recommend(LARGE)

    vpa.updater().settle()

    assert web.evicted
    assert odd.name not in web.evicted


def test_a_second_owner_that_is_no_controller_changes_nothing(cluster, vpa):
    """An owner reference may leave out `controller`, and may come before the one that sets it."""
    web = vpa.workload(replicas=2, requests=SMALL)
    owner = owned_by(cluster.config_map("owner", {}))
    for pod in web.pods:
        cluster.patch(pod, {"metadata": {"ownerReferences": [owner, *pod["metadata"]["ownerReferences"]]}})
    web.autoscale().recommend(LARGE)

    vpa.updater().settle()

    assert web.evicted
