"""Whole loops and reviews of the VPA's programs, on objects that are odd or cannot be read."""

import json
import re
import threading
from unittest.mock import patch

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scalecheck_autoscaler.runtime.client import Client
from scalecheck_autoscaler.runtime.metrics import Registry
from scalecheck_autoscaler.vertical.admission import options as admission_options
from scalecheck_autoscaler.vertical.admission import server
from scalecheck_autoscaler.vertical.admission.review import Review
from scalecheck_autoscaler.vertical.process import Surroundings
from scalecheck_autoscaler.vertical.recommender import loop as recommender
from scalecheck_autoscaler.vertical.updater import loop as updater

from . import odd_objects as odd

PODS, VPAS = ("p0", "p1", "p2"), ("a", "b")
WEB = {"metadata": {"name": "web"}, "spec": {"replicas": 2, "selector": {"matchLabels": {"app": "web"}}}}
UNREADABLE = {"resourcePolicy": {"containerPolicies": [{"containerName": "*", "maxAllowed": {"cpu": "1e1.5"}}]}}


def surroundings(api, options):
    with patch.object(Client, "connect", return_value=api):
        return Surroundings(options)


def recommend(api):
    options = recommender.Options(["--checkpoints-gc-interval=0s"])
    recommender.Recommender(options, surroundings(api, options), Registry("test")).run_once()
    return {path.split("/")[-2]: body[0]["value"] for path, body in api.written("patch", "/status")}


def update(api):
    options = updater.Options(["--use-admission-controller-status=false"])
    with patch.object(updater, "EventRecorder"):
        updater.Updater(options, surroundings(api, options), Registry("test"), threading.Event()).run_once()
    return [path.split("/")[-2] for path, _ in api.written("post", "/eviction") + api.written("patch", "/resize")]


def admit(api, resource, item):
    options = admission_options.Options()
    with patch.object(server, "load_identity"):
        webhook = server.Webhook(options, surroundings(api, options), Registry("test"))
    request = {"uid": "1", "namespace": "ns", "resource": {"resource": resource}, "object": item}
    return webhook.respond(msgspec.json.decode(json.dumps({"request": request}), type=Review))


def pod(name, since=None):
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "controller": True}
    return {
        "metadata": {"name": name, "labels": {"app": "web"}, "ownerReferences": [owner]},
        "spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "1"}}}]},
        "status": {"phase": "Running", "startTime": since},
    }


def vpa(name, target="2", **spec):
    advice = {"containerName": "main", "target": {"cpu": target}, "lowerBound": {"cpu": target}}
    return {
        "metadata": {"name": name},
        "spec": {"targetRef": {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web"}} | spec,
        "status": {"recommendation": {"containerRecommendations": [advice]}},
    }


@pytest.fixture
def api(listed_api):
    usual = {"pods": [pod("p0"), pod("p1")], "replicasets": [WEB], "verticalpodautoscalers": [vpa("a")]}
    return lambda **lists: listed_api(**usual | lists)


@settings(max_examples=200, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.fixed_dictionaries(
        {
            "pods": odd.each(odd.pods, PODS),
            "verticalpodautoscalers": odd.each(odd.vpas, VPAS),
            "verticalpodautoscalercheckpoints": odd.some(odd.checkpoints, VPAS),
            "limitranges": odd.some(odd.limit_ranges, ("l0",)),
            "readings": odd.some(odd.readings, PODS),
        }
    )
)
def test_no_loop_fails_and_a_bystander_is_served(listed_api, lists):
    def elsewhere(item):
        return item | {"metadata": item["metadata"] | {"namespace": "other"}}

    bystanders = {"pods": [pod("x0"), pod("x1")], "verticalpodautoscalers": [vpa("x")], "replicasets": [WEB]}
    lists = lists | {"replicasets": [WEB]}
    api = listed_api(
        **lists | {plural: [*lists[plural], *map(elsewhere, items)] for plural, items in bystanders.items()}
    )

    assert "x" in recommend(api)
    assert not api.written("delete")
    assert "x0" in update(api)
    for item in lists["pods"]:
        response = admit(api, "pods", item)
        assert response["allowed"]
        assert not re.search(rb'"(cpu|memory)":"-', response.get("patch", b""))
    for item in lists["verticalpodautoscalers"]:
        assert "allowed" in admit(api, "verticalpodautoscalers", item)


def test_the_usual_scene_is_acted_on(api):
    assert (update(api()), "patch" in admit(api(), "pods", pod("new"))) == (["p0"], True)


@pytest.mark.parametrize(
    "lists",
    [
        pytest.param({"verticalpodautoscalers": [vpa("a", **UNREADABLE), vpa("b")]}, id="senior-vpa"),
        pytest.param({"verticalpodautoscalers": [vpa("a", target="1e1.5")]}, id="recommendation"),
        pytest.param({"verticalpodautoscalers": [vpa("a", target="-1")]}, id="negative-recommendation"),
        pytest.param({"limitranges": [{"metadata": {"name": "l"}, "spec": {"limits": 1}}]}, id="limit-range"),
        pytest.param({"replicasets": [WEB | {"spec": {"selector": 1}}]}, id="controller"),
    ],
)
def test_pods_are_left_as_they_are_when_something_over_them_cannot_be_read(api, lists):
    assert (update(api(**lists)), admit(api(**lists), "pods", pod("new"))) == ([], {"uid": "1", "allowed": True})


def test_an_unreadable_pod_counts_as_a_replica_that_is_down(api):
    job = {"metadata": {"name": "web"}, "spec": WEB["spec"]}
    pods = [pod("p0"), pod("p1"), pod("p2", odd.YEAR_ZERO)]
    for each in pods:
        each["metadata"]["ownerReferences"][0]["kind"] = "Job"
    ruler = vpa("a", targetRef={"kind": "Job", "name": "web"})

    assert update(api(pods=pods[:2], jobs=[job], verticalpodautoscalers=[ruler])) == ["p0"]
    assert update(api(pods=pods, jobs=[job], verticalpodautoscalers=[ruler])) == []


def test_an_unreadable_vpa_keeps_its_checkpoints_and_its_status(api):
    checkpoints = [{"metadata": {"name": f"{name}-main"}, "spec": {"vpaObjectName": name}} for name in ("a", "gone")]
    scene = api(verticalpodautoscalers=[vpa("a", **UNREADABLE)], verticalpodautoscalercheckpoints=checkpoints)

    assert recommend(scene) == {}
    assert [path.rpartition("/")[2] for path, _ in scene.written("delete")] == ["gone-main"]


def test_a_recommendation_outlasts_a_target_that_cannot_be_read(api):
    status = recommend(api(replicasets=[WEB | {"spec": {"selector": 1}}]))["a"]

    assert status.recommendation.container_recommendations[0].target == {"cpu": "2"}
    assert "ConfigUnsupported" in [condition.type for condition in status.conditions]


def test_one_bad_reading_does_not_hide_the_next(api):
    def reading(name, at):
        return {"metadata": {"name": name}, "timestamp": at, "containers": [{"name": "main", "usage": {"cpu": "1"}}]}

    status = recommend(api(readings=[reading("p0", odd.YEAR_ZERO), reading("p1", "2020-01-01T00:00:00Z")]))["a"]

    assert status.recommendation.container_recommendations[0].target["cpu"] == "1168m"
