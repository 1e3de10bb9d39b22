"""The shipped cases, `repro` and `up` through the AWS provider."""

import json
import signal

import kubernetes
import yaml

from ..repro.commands import SCALECHECK, await_line, client_of, running, scalecheck

# In each, the clock is moved for the cache between the start of a timer and the case's own moves.
SHIPPED_CASES = [
    "timers/test_scale_down.py::test_scale_down_waits_ten_minutes_after_a_scale_up",
    "failures/test_cloud.py::test_a_partial_delivery_is_kept",
]
OWN_CASE = """
def test_a_timer_that_begins_after_the_move_is_whole(cluster):
    group = cluster.node_group("a")
    web = cluster.deployment("web", cpu=3)
    autoscaler = cluster.autoscaler("--scale-down-delay-after-add=0s").settle()
    web.scale(0)
    autoscaler.settle()
    sizes = []
    for move in ("9m30s", "1m"):
        cluster.advance(move)
        autoscaler.settle()
        sizes.append(group.size)

    assert sizes == [1, 0]
"""
CONTAINER = {"name": "main", "image": "none", "resources": {"requests": {"cpu": "3"}}}


def test_a_move_for_the_cache_leaves_the_cases_timers_alone(tmp_path):
    (own := tmp_path / "test_own.py").write_text(OWN_CASE)

    run = scalecheck("run", *SHIPPED_CASES, own, "--provider=aws")

    assert "3 passed" in run.stdout, run.stdout


def test_a_live_cluster_grows_and_its_dump_replays(tmp_path):
    with running(*SCALECHECK, "up", "--provider=aws", "--node-group=pool=m5.xlarge:0:2:0") as up:
        _, client = client_of(up)
        with client:
            core = kubernetes.client.CoreV1Api(client)
            core.create_namespaced_pod("default", {"metadata": {"name": "web"}, "spec": {"containers": [CONTAINER]}})
            await_line(up, "increase pool by 1")
            watch = kubernetes.watch.Watch().stream(core.list_node, timeout_seconds=120)
            node = next(each["raw_object"] for each in watch if each["raw_object"]["metadata"].get("annotations"))
        up.send_signal(signal.SIGINT)
        assert up.wait(60) == 0
    assert node["spec"]["providerID"].startswith("aws:///")
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": each}, "spec": {"containers": [CONTAINER]}}
        for each in "abc"
    ]
    (dump := tmp_path / "dump.yaml").write_text(yaml.safe_dump_all([node, *pods]))

    replay = scalecheck("repro", dump, "--provider=aws", "--json")

    assert replay.returncode == 0, replay.stdout + replay.stderr
    outcome = json.loads(replay.stdout)
    assert ([(step["group"], step["change"]) for step in outcome["steps"]], outcome["pending_pods"]) == (
        [("pool", 1)],
        1,
    )
