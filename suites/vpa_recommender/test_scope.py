import pytest

from scalecheck.scenario.vertical import steady

pytestmark = pytest.mark.vpa

USAGE, TARGET = steady(cpu="500m", during="5m"), 587


@pytest.mark.parametrize(
    "kind", ["Deployment", "StatefulSet", "DaemonSet", "ReplicationController", "Job", "CronJob", "Herd"]
)
def test_every_kind_of_controller_can_be_a_target(vpa, kind):
    """Pods are found through a built-in controller's selector, or through a custom one's scale subresource."""
    web = vpa.workload(kind=kind)
    web.use(USAGE)
    advice = web.autoscale()

    vpa.recommender().settle()

    assert advice.target().cpu == TARGET
    assert advice.conditions == {"RecommendationProvided"}


def test_mode_off_still_gets_recommendations(vpa):
    """The update mode is nothing to the recommender."""
    web = vpa.workload()
    web.use(USAGE)
    advice = web.autoscale("Off")

    vpa.recommender().settle()

    assert advice.target().cpu == TARGET


@pytest.mark.parametrize(
    ("flags", "served"),
    [([], [None, "default"]), (["--recommender-name=frugal"], ["frugal"])],
    ids=["default", "named"],
)
def test_a_recommender_serves_the_vpas_that_name_it(vpa, flags, served):
    """A VPA that names no recommender belongs to the default one."""
    web = vpa.workload()
    web.use(USAGE)
    advice = {name: web.autoscale(name=name or "unset", recommender=name) for name in (None, "default", "frugal")}

    vpa.recommender(*flags).settle()

    assert [name for name, each in advice.items() if each.containers] == served


@pytest.mark.parametrize(
    ("flag", "served"), [("vpa-object-namespace", [False, True]), ("ignored-vpa-object-namespaces", [True, False])]
)
def test_namespaces_can_be_chosen_or_ignored(vpa, flag, served):
    """A recommender can be held to one namespace, or kept out of some."""
    other = vpa.other_namespace()
    advice = vpa.workload().autoscale(), vpa.workload(namespace=other).autoscale()

    vpa.recommender(f"--{flag}={other}").settle()

    assert [bool(each.containers) for each in advice] == served


def test_no_pods_matched_holds_until_a_pod_runs(vpa):
    """A VPA whose target has no pods says so, and stops saying so with the first."""
    web = vpa.workload(replicas=0)
    advice = web.autoscale()
    recommender = vpa.recommender().settle()
    assert (advice.conditions, advice.containers) == ({"NoPodsMatched"}, [])

    web.scale(1)
    recommender.settle()

    assert advice.conditions == {"RecommendationProvided"}


def test_a_recommendation_survives_scaling_to_zero(vpa):
    """With its pods gone a VPA keeps its recommendation for when they return."""
    web = vpa.workload()
    web.use(USAGE)
    advice = web.autoscale()
    recommender = vpa.recommender().settle()

    web.scale(0)
    recommender.settle()

    assert advice.target().cpu == TARGET
    assert advice.conditions == {"NoPodsMatched", "RecommendationProvided"}


def test_a_missing_target_is_unsupported_until_it_exists(vpa):
    """A VPA may be created before its target, and is marked ConfigUnsupported meanwhile."""
    web = vpa.workload()
    late = web.object | {"metadata": {"name": "late", "namespace": web.namespace}}
    advice = web.autoscale(target=late)
    recommender = vpa.recommender().settle()
    assert "ConfigUnsupported" in advice.conditions

    vpa.workload("late")
    recommender.settle()

    assert advice.conditions == {"RecommendationProvided"}


def test_the_target_must_be_the_topmost_controller(cluster, vpa):
    """A VPA on a Deployment's ReplicaSet is marked ConfigUnsupported, and gets no recommendation."""
    web = vpa.workload()
    web.use(USAGE)
    advice = web.autoscale(target=cluster.objects("ReplicaSet", web.namespace)[0])

    vpa.recommender().settle()

    assert "ConfigUnsupported" in advice.conditions
    assert not advice.containers
