import pytest

from scalecheck.kubelet import incidents, pods, resize

AT = "2026-05-01T12:00:00Z"


def running_pod(restart_policy="Always"):
    container = {"name": "main", "image": "none", "resources": {"requests": {"cpu": "1"}}}
    pod = {"metadata": {"name": "web-0"}, "spec": {"restartPolicy": restart_policy, "containers": [container]}}
    return pod | {"status": pods.running_status(pod)}


@pytest.mark.parametrize(
    ("policy", "seen_dead", "story"),
    [
        ("Always", False, [(None, "running", 1)]),
        ("Always", True, [(None, "terminated", 0), (None, "running", 1)]),
        ("Never", False, [("Failed", "terminated", 0)]),
    ],
)
def test_a_death_follows_the_restart_policy(policy, seen_dead, story):
    statuses = incidents.death(running_pod(policy), "main", "OOMKilled", at=AT, lived=60, seen_dead=seen_dead)

    told = [(each.get("phase"), each["containerStatuses"][0]) for each in statuses]
    assert [(phase, *container["state"], container["restartCount"]) for phase, container in told] == story


def test_killing_a_container_that_does_not_exist_is_a_mistake():
    with pytest.raises(ValueError, match="no container typo"):
        next(incidents.death(running_pod(), "typo", "Error", at=AT, lived=0, seen_dead=False))


@pytest.mark.parametrize("obstacle", resize.OBSTACLES)
def test_an_obstacle_is_reported_once_and_lifts_when_the_resize_is_done(obstacle):
    pod = running_pod()
    pod["metadata"]["annotations"] = {resize.RESIZE_ANNOTATION: obstacle}
    at_rest = pod["status"]["conditions"]
    assert resize.resize_status(pod) is None

    pod["spec"]["containers"][0]["resources"] = larger = {"requests": {"cpu": "2"}}
    pod["status"] |= resize.resize_status(pod)
    assert pod["status"]["conditions"][-1]["type"].startswith("PodResize")
    assert pod["status"]["containerStatuses"][0]["resources"] != larger
    assert resize.resize_status(pod) is None

    pod["metadata"]["annotations"] = {}
    pod["status"] |= resize.resize_status(pod)
    assert (pod["status"]["conditions"], pod["status"]["containerStatuses"][0]["resources"]) == (at_rest, larger)
    assert resize.resize_status(pod) is None
