"""A dump's state and a platform's zones, on the shared control plane."""

import pytest

from scalecheck.model.errors import InputError
from scalecheck.repro import saving, timers
from scalecheck.repro.replay import build

from .pastes import ZONE, deployment, eksctl, listed, node, pod

POOL = {"eks.amazonaws.com/nodegroup": "general", ZONE: "a"}
PENDING = {"status": {"phase": "Pending"}}
UNREADY = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]}}


def asking(cpu):
    return {"containers": [{"name": "main", "resources": {"requests": {"cpu": cpu}}}]}


def budget(allowed):
    spec = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}}
    return {
        "kind": "PodDisruptionBudget",
        "metadata": {"name": "web"},
        "spec": spec,
        "status": {"disruptionsAllowed": allowed},
    }


def web(second=()):
    first, other = (pod(f"web-{home}", home, "ReplicaSet/web", {"app": "web"}) for home in "ab")
    return node("a", POOL), node("b", POOL), first, other | dict(second)


@pytest.fixture
def play(paste, replay, tmp_path):
    """With short timers, since none of these turns on one."""

    def save_and_replay(*inputs):
        scenario = timers.shortened(paste(*inputs, node_groups=()).scenario)
        (tmp_path / "saved.yaml").write_text(saving.scenario_text(scenario))
        return replay(tmp_path / "saved.yaml")

    return save_and_replay


def test_a_pod_that_is_not_ready_uses_up_its_budget(play):
    busy = pod("big", "b", "ReplicaSet/big", **asking(3))

    assert play(listed(*web(UNREADY), busy, budget(0))).sizes == {"general": 2}


def test_a_node_under_pressure_takes_no_pod_and_an_unbound_claim_gets_no_node(play):
    pressed = node("a", POOL)
    pressed["status"]["conditions"] = [{"type": "DiskPressure", "status": "True"}]
    claim = {
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": "data"},
        "spec": {"storageClassName": "gp2"},
    } | PENDING
    verdict = {"type": "PodScheduled", "message": "pod has unbound immediate PersistentVolumeClaims"}
    stuck = pod(
        "db-0",
        None,
        "StatefulSet/db",
        volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "data"}}],
        **asking(3),
    )
    waiting = pod("web", None, "ReplicaSet/web", **asking(3)) | PENDING

    outcome = play(listed(pressed, claim, stuck | {"status": {"conditions": [verdict]}}, waiting))

    assert [step.change for step in outcome.steps if step.change > 0] == [1]
    assert ["unbound immediate" in each.scheduler for each in outcome.pending] == [True]


def test_a_start_that_differs_from_the_dump_is_told(paste, scalecheck_environment):
    dump = listed(
        *web(), budget(0), pod("late", None, "ReplicaSet/late", nodeSelector={"kubernetes.io/hostname": "b"}) | PENDING
    )

    with pytest.raises(InputError) as refusal:
        build(scalecheck_environment, paste(dump, node_groups=()).scenario)

    assert "default/late: 1 pending in the dump, 0 here, because the scheduler finds room on general-2" in str(
        refusal.value
    )
    assert "default/web: allows 0 in the dump, 1 here" in str(refusal.value)
    waived = paste(dump, leave_out=["starting-point"]).scenario
    assert (waived.allowed_disruptions, sum(each.pending for each in waived.workloads)) == ({}, 0)


def test_the_memory_of_a_static_pod_counts_as_utilisation_on_a_new_node(play):
    def needing(memory):
        return {"containers": [{"name": "main", "resources": {"requests": {"memory": memory}}}]}

    static = pod("proxy-a", "a", "Node/a", **needing("9Gi"))
    static["metadata"]["annotations"] = {"kubernetes.io/config.mirror": "x"}
    pods = (
        pod("big", "a", "ReplicaSet/big", **needing("6Gi")),
        pod("web", None, "ReplicaSet/web", **needing("2Gi")) | PENDING,
    )

    outcome = play(listed(node("a", POOL), static, *pods))

    assert [(len(each.nodes), "memory requests are above" in each.reason) for each in outcome.kept_nodes] == [(2, True)]


def test_a_group_grows_across_its_zones(play):
    group = {"name": "general", "instanceType": "m5.xlarge", "minSize": 3, "maxSize": 20}
    spread = {
        "maxSkew": 1,
        "topologyKey": ZONE,
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"app": "web"}},
    }

    outcome = play(
        eksctl(group), listed(deployment(replicas=6, requests={"cpu": 3}, topologySpreadConstraints=[spread]))
    )

    assert (outcome.sizes, outcome.pending_pods) == ({"general": 6}, 0)


def test_the_pods_of_a_custom_controller_come_back(play, cluster):
    pods = [pod(f"shop-{home}", home, "CloneSet/shop") for home in "ab"]

    outcome = play(listed(node("a", POOL), node("b", POOL), *pods), "ca --skip-nodes-with-custom-controller-pods=false")

    assert (outcome.sizes, outcome.pending_pods, len(cluster.objects("Pod"))) == ({"general": 1}, 0, 2)


def test_claim_templates_get_volumes_in_the_zones_of_their_pods(paste, scalecheck_environment, cluster):
    database = deployment("db", 2, "StatefulSet", requests={"cpu": 3})
    database["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}}]

    build(scalecheck_environment, paste(listed(database), node_groups=["a=m5.xlarge:2:2,zone=x,zone=y"]).scenario)

    terms = [
        each["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"] for each in cluster.objects("PersistentVolume")
    ]
    assert sorted(term["matchExpressions"][0]["values"] for (term,) in terms) == [["x"], ["y"]]
