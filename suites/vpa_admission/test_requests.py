import pytest

from scalecheck.scenario.vertical import resources

from ..sources import pull

pytestmark = pytest.mark.vpa

NOTHING, OLD, NEW = resources(), resources("100m", "100Mi"), resources("250m", "200Mi")


@pytest.fixture
def web(vpa):
    return vpa.workload(requests=OLD)


@pytest.mark.parametrize(
    ("mode", "requests"),
    [("Recreate", NEW), ("Initial", NEW), ("InPlaceOrRecreate", NEW), ("Off", OLD)],
    ids=["Recreate", "Initial", "InPlaceOrRecreate", "Off"],
)
def test_a_new_pod_starts_with_the_target(vpa, web, mode, requests):
    """In every mode but Off the requests become the target, and no limit appears."""
    web.autoscale(mode).recommend(NEW, lower=resources("1m", "1Mi"), upper=resources(9, "9Gi"))
    vpa.admission()

    pod = web.recreate()

    assert (pod.requests(), pod.limits()) == (requests, NOTHING)


@pytest.mark.parametrize("kind", ["StatefulSet", "DaemonSet", "Herd"])
def test_pods_of_other_controllers_are_matched(vpa, kind):
    """A pod is matched through its topmost controller, be that its direct owner or a custom resource."""
    web = vpa.workload(kind=kind, requests=OLD)
    web.autoscale().recommend(NEW)
    vpa.admission()

    assert web.recreate().requests() == NEW


def test_a_pod_without_requests_gets_them(vpa):
    """The target is added where the template asks for nothing."""
    web = vpa.workload()
    web.autoscale().recommend(NEW)
    vpa.admission()

    assert web.recreate().requests() == NEW


@pytest.mark.parametrize("requests", [OLD, NOTHING], ids=["with-requests", "without"])
def test_without_a_recommendation_a_pod_is_left_as_it_is(vpa, requests):
    """A VPA that has nothing to say yet changes no resources."""
    web = vpa.workload(requests=requests)
    advised = vpa.workload("advised", requests=requests)
    web.autoscale()
    advised.autoscale().recommend(NEW)
    vpa.admission()

    assert (web.recreate().requests(), advised.recreate().requests()) == (requests, NEW)


@pull(9691)
def test_an_extended_resource_in_a_recommendation_does_not_cost_the_pod(cluster, vpa):
    """Another recommender may name a resource with a slash in it, and the pod still starts with its CPU target."""
    dongle = {"example.com/dongle": "1"}
    cluster.node_group("a", size=1)
    web = vpa.workload(replicas=0, requests=OLD)
    (container,) = web.object["spec"]["template"]["spec"]["containers"]
    container = container | {"resources": {"requests": OLD.quantities() | dongle, "limits": dongle}}
    cluster.patch(web.object, {"spec": {"replicas": 1, "template": {"spec": {"containers": [container]}}}})
    advised = {"containerName": "main", "target": NEW.quantities() | dongle}
    cluster.patch(
        web.autoscale().object, {"status": {"recommendation": {"containerRecommendations": [advised]}}}, "status"
    )
    vpa.admission()

    assert web.recreate().requests() == NEW


def test_a_resource_without_a_target_keeps_its_request(vpa, web):
    """A recommendation for CPU alone leaves memory as it was."""
    web.autoscale().recommend(resources(cpu="250m"))
    vpa.admission()

    assert web.recreate().requests() == resources("250m", "100Mi")


@pytest.mark.parametrize("limit_range", [False, True], ids=["plain", "under-a-limit-range"])
@pytest.mark.parametrize(
    ("recommended", "requests"),
    [(["main", "proxy", "gone"], [NEW, NEW]), (["gone"], [OLD, OLD]), (["proxy"], [OLD, NEW])],
    ids=["extra", "unmatched", "partial"],
)
def test_recommendations_are_matched_by_container_name(vpa, recommended, requests, limit_range):
    """A container without a recommendation stays as it is, and a recommendation without a container is ignored."""
    web = vpa.workload(kind="ReplicaSet", requests=OLD, limits=OLD, sidecars={"proxy": OLD})
    advice = web.autoscale()
    for container in recommended:
        advice.recommend(NEW, container=container)
    if limit_range:
        vpa.limit_range("Pod", max={"cpu": "500m", "memory": "400Mi"})
    vpa.admission()

    pod = web.recreate()

    assert [pod.requests(), pod.requests("proxy")] == requests


def test_a_pod_records_what_admission_saw_and_did(vpa):
    """The annotations list the containers that were there, which tells injected sidecars apart, and name the VPA."""
    web = vpa.workload(requests=OLD, sidecars={"proxy": OLD}, annotations={"team": "shop"})
    web.autoscale(name="sizer").recommend(NEW)
    vpa.admission()

    annotations = web.recreate().annotations

    assert (annotations.get("vpaObservedContainers"), annotations.get("team")) == ("main, proxy", "shop")
    assert "sizer" in annotations.get("vpaUpdates", "")


def test_a_native_sidecar_is_left_alone(vpa):
    """Init containers keep their requests, even if the status has a recommendation by their name."""
    mesh = {"name": "mesh", "image": "none", "restartPolicy": "Always", "resources": {"requests": OLD.quantities()}}
    web = vpa.workload(requests=OLD, spec={"initContainers": [mesh]})
    web.autoscale().recommend(NEW).recommend(NEW, container="mesh")
    vpa.admission()

    pod = web.recreate()

    assert (pod.requests(), pod.requests("mesh")) == (NEW, OLD)


@pytest.mark.parametrize(
    ("policy", "requests"),
    [
        pytest.param({"maxAllowed": {"cpu": "233m", "memory": "150Mi"}}, resources("233m", "150Mi"), id="maximum"),
        pytest.param({"minAllowed": {"cpu": "300m", "memory": "250Mi"}}, resources("300m", "250Mi"), id="minimum"),
    ],
)
def test_the_vpas_bounds_apply_at_admission_too(vpa, web, policy, requests):
    """A target outside `minAllowed` or `maxAllowed` is capped, even before the recommender has caught up."""
    web.autoscale(policy=policy).recommend(NEW)
    vpa.admission()

    assert web.recreate().requests() == requests


@pytest.mark.parametrize(
    ("older_mode", "cpu"), [("Recreate", 300), ("Off", 200)], ids=["the-oldest", "unless-it-is-off"]
)
def test_of_several_vpas_the_oldest_wins(vpa, web, older_mode, cpu):
    """Age decides between VPAs on one controller, among those that are not Off."""
    web.autoscale(name="a-newer").recommend(resources("200m"))
    web.autoscale(older_mode, name="z-older").recommend(resources("300m")).age("1m")
    vpa.admission()

    assert web.recreate().requests().cpu == cpu


def test_matching_labels_are_not_enough(vpa, web):
    """A pod of another controller is left alone, even though the VPA's selector matches it."""
    lookalike = vpa.workload("lookalike", kind="StatefulSet", requests=OLD, labels=web.selector)
    web.autoscale().recommend(NEW)
    vpa.admission()

    web.recreate()

    assert {pod.name.startswith(lookalike.name): pod.requests() for pod in web.replicas} == {True: OLD, False: NEW}


def test_a_vpa_reaches_no_other_namespace(vpa, web):
    """A Deployment of the same name elsewhere is left alone."""
    namesake = vpa.workload(requests=OLD, namespace=vpa.other_namespace())
    web.autoscale().recommend(NEW)
    vpa.admission()

    assert (web.recreate().requests(), namesake.recreate().requests()) == (NEW, OLD)
