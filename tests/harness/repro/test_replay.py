"""Replays on the shared control plane."""

import pytest
import yaml

from scalecheck.model.errors import InputError
from scalecheck.repro import render, saving
from scalecheck.repro.replay import build


@pytest.fixture
def play(paste, replay, tmp_path):
    """By way of a saved scenario, so that each of these tests that too."""

    def save_and_replay(*inputs):
        (tmp_path / "saved.yaml").write_text(saving.scenario_text(paste(*inputs, node_groups=()).scenario))
        return replay(tmp_path / "saved.yaml")

    return save_and_replay


def test_the_story_in_the_manual(play, examples):
    outcome = play("eksctl.yaml", "manifests.yaml", "helm-values.yaml")

    assert (outcome.sizes, outcome.pending_pods) == ({"general": 2, "gpu": 0}, 3)
    assert all("max node group size reached" in each.autoscaler for each in outcome.pending)
    assert all("Insufficient cpu" in each.scheduler for each in outcome.pending)
    told = [line for line in render.outcome_as_text(outcome).splitlines() if not line.startswith("    ")]
    assert set(told) <= set((examples.parents[1] / "repro.md").read_text().splitlines())


def test_calico_takes_its_share_of_each_kops_node(play):
    """Two pods of 1850m would fit into 4 CPUs, but not beside 250m."""
    assert play("kops.yaml", "manifests.yaml").sizes == {"nodes": 6}


def test_a_dump_shrinks_and_says_why_a_node_stays(play):
    outcome = play("dump.yaml")

    assert [(step.change, step.nodes) for step in outcome.steps] == [(-1, ["general-2"])]
    assert [(each.nodes, "local storage" in each.reason) for each in outcome.kept_nodes] == [(["general-1"], True)]
    assert (outcome.settled, outcome.pending_pods) == (True, 0)


def test_a_scenario_of_format_1_still_opens(replay, examples):
    outcome = replay(examples / "scenario.yaml")

    reasons = {node: each.reason for each in outcome.kept_nodes for node in each.nodes}
    assert "disruption budget" in reasons["workers-1"]
    assert "scale-down-disabled" in reasons["workers-2"]


def test_a_vpa_resizes_pods_that_then_need_a_node(play):
    outcome = play("eksctl.yaml", "vpa.yaml")

    assert outcome.recommendations == {"default/search/search": {"cpu": 3000}}
    assert outcome.sizes["general"] == 2


def test_a_template_that_promises_too_much_oscillates(play):
    """Each new node lacks the memory that the pod needs. Once it has gone, the template is believed again."""
    shape = "version: 1\nnodeGroups: [{name: a, max: 1, memory: 8Gi, template: {memory: 64Gi}}]\n"
    pod = "containers: [{name: big, resources: {requests: {memory: 32Gi}}}]\n"
    outcome = play(shape, pod, "./cluster-autoscaler --node-info-cache-expire-time=1m --scan-interval=10s")

    assert (outcome.oscillates, outcome.settled) == (True, False)


def test_dumped_pods_start_where_they_were_under_their_controllers(paste, scalecheck_environment, cluster, examples):
    dump = yaml.safe_load((examples / "dump.yaml").read_text())
    cache = dump["items"][2]
    for kind in ("DaemonSet", "CloneSet", "Node"):
        owners = [{"kind": kind, "name": kind.lower(), "controller": True}]
        dump["items"].append(cache | {"metadata": {"name": kind.lower(), "ownerReferences": owners}})
    cache["spec"] = cache["spec"] | {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
    dump["items"] += [
        {
            "kind": "PersistentVolumeClaim",
            "metadata": {"name": "data", "namespace": "shop"},
            "spec": {"volumeName": "v"},
        },
        {"kind": "PersistentVolume", "metadata": {"name": "v"}},
        {"kind": "PodDisruptionBudget", "metadata": {"name": "all"}, "spec": {"selector": {}, "maxUnavailable": 1}},
    ]

    build(scalecheck_environment, paste(yaml.safe_dump(dump), node_groups=()).scenario)

    homes = sorted(
        (
            pod["spec"]["nodeName"].split(".")[0],
            *(owner["kind"] for owner in pod["metadata"].get("ownerReferences", ())),
        )
        for pod in cluster.objects("Pod")
    )
    first = [("general-1",), ("general-1", "DaemonSet"), ("general-1", "Herd"), ("general-1", "ReplicaSet")]
    assert homes == [*first, ("general-2", "DaemonSet"), ("general-2", "ReplicaSet")]
    assert len(cluster.objects("PersistentVolume")) == 1


def test_a_malformed_pod_is_refused_before_any_is_stored(paste, scalecheck_environment, examples):
    port = "resources: {requests: {cpu: 500m}}, ports: [{containerPort: 80, hostPort: 99999999999}]"
    dump = (examples / "dump.yaml").read_text().replace("resources: {requests: {cpu: 500m}}", port, 1)

    with pytest.raises(InputError, match=r"Kubernetes refuses ReplicaSet shop/cache: .*hostPort"):
        build(scalecheck_environment, paste(dump).scenario)

    assert scalecheck_environment.plane.api.request("GET", "/api/v1/pods")["items"] == []


def test_pods_that_fit_the_first_nodes_of_a_cluster_are_not_pending(play):
    shape = "version: 1\nnodeGroups: [{name: w, max: 5, cpu: 2}]\n"
    pod = "{containers: [{resources: {requests: {cpu: 1500m}}}]}"
    shop = f"kind: Deployment\nspec: {{replicas: 3, template: {{spec: {pod}}}}}\n"

    outcome = play(shape, shop)

    assert (outcome.sizes, outcome.pending_pods, outcome.settled) == ({"w": 3}, 0, True)
