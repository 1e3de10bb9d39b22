import pytest

from scalecheck.scenario.vertical import resources

pytestmark = pytest.mark.vpa

ELECTION = "--leader-elect=true", "--leader-elect-retry-period=30ms"
RIVAL = {"holderIdentity": "another-replica", "leaseDurationSeconds": 3600}


def lease(name, **spec):
    metadata = {"name": name, "namespace": "kube-system"}
    return {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}


def holder(cluster, name):
    leases = cluster.objects("Lease", "kube-system")
    return next((each["spec"].get("holderIdentity") for each in leases if each["metadata"]["name"] == name), None)


@pytest.fixture
def has_acted(vpa):
    """Gives both programs work, and tells whether either has done it."""
    web = vpa.workload(replicas=2)
    advice = web.autoscale().recommend(resources(cpu=1))
    return lambda: bool(web.evicted or advice.conditions)


@pytest.mark.parametrize(
    ("program", "name", "release"),
    [
        pytest.param("recommender", "vpa-recommender-lease", {"holderIdentity": ""}, id="recommender-released"),
        pytest.param("updater", "vpa-updater", {"holderIdentity": ""}, id="updater-released"),
        pytest.param("updater", "vpa-updater", {"leaseDurationSeconds": 1}, id="updater-expired"),
    ],
)
def test_a_replica_acts_only_once_it_has_the_lease(cluster, vpa, has_acted, program, name, release):
    """While another replica holds the lease nothing is done, and when that lets go or falls silent this takes over."""
    held = cluster.create(lease(name, **RIVAL))
    subject = getattr(vpa, program)(*ELECTION)
    assert subject.stands_by()
    assert not has_acted()

    cluster.patch(held, {"spec": release})
    subject.settle()

    assert has_acted()
    assert holder(cluster, name) not in (None, "", RIVAL["holderIdentity"])


def test_recommenders_with_different_leases_do_not_exclude_each_other(cluster, vpa, has_acted):
    """A second recommender, with a lease of another name, works beside the first one's leader."""
    cluster.create(lease("vpa-recommender-lease", **RIVAL))

    vpa.recommender(*ELECTION, "--leader-elect-resource-name=vpa-recommender").settle()

    assert has_acted()
    assert holder(cluster, "vpa-recommender")


def test_an_updater_that_loses_the_lease_exits(cluster, vpa, has_acted):
    """Two updaters would each evict their share of the replicas, so the deposed one ends itself."""
    updater = vpa.updater(*ELECTION, "--leader-elect-lease-duration=5s", "--leader-elect-renew-deadline=4s").settle()
    assert has_acted()

    assert updater.exits_after(lambda: cluster.patch(lease("vpa-updater"), {"spec": RIVAL})) != 0
