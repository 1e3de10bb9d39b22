"""What `--save` leaves out of a scenario."""

import json

import pytest

from scalecheck.repro import saving
from scalecheck.repro.anonymity import Mask

AUTOSCALER = "cluster-autoscaler.kubernetes.io"


def node(name, group, **labels):
    labels |= {"eks.amazonaws.com/nodegroup": group, "kubernetes.io/hostname": name}
    status = {"capacity": {"cpu": "4", "memory": "16Gi"}}
    return {"kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}


def pod(name, annotations=None, **spec):
    metadata = {"name": name, "labels": {"app": "project-falcon"}, "annotations": annotations or {}}
    return {"kind": "Pod", "metadata": metadata, "spec": {"containers": [{"name": "main"}], **spec}}


@pytest.fixture
def save(paste):
    def saved(*items, flags="--force-ds\n", is_off=False):
        reading = paste(json.dumps({"kind": "List", "items": items}), flags, node_groups=())
        text = saving.scenario_text(reading.scenario, Mask(reading.pasted_names.values(), is_off=is_off))
        return text, paste(text, node_groups=()).scenario

    return saved


@pytest.mark.parametrize("is_off", [False, True])
def test_only_annotations_that_an_autoscaler_reads_are_saved(save, is_off):
    given = {"safe-to-evict": "false", "note": "ask hunter2", "enable-ds-eviction": "hunter2"}

    text, scenario = save(
        node("n", "a"), pod("web", {f"{AUTOSCALER}/{key}": value for key, value in given.items()}), is_off=is_off
    )

    assert "hunter2" not in text
    assert scenario.workloads[0].template["metadata"]["annotations"] == {
        f"{AUTOSCALER}/safe-to-evict": "false",
        f"{AUTOSCALER}/enable-ds-eviction": "unknown",
    }


def test_only_labels_that_something_selects_are_saved(save):
    text, scenario = save(node("n", "a", disk="ssd", customer="falcon"), pod("web", nodeSelector={"disk": "ssd"}))

    assert "falcon" not in text
    assert scenario.node_groups[0].labels == {"disk": "ssd"}


def test_groups_that_differ_by_a_label_still_differ_for_balancing(save):
    nodes = node("n1", "a", customer="falcon"), node("n2", "b", customer="falcon"), node("n3", "c", customer="osprey")

    text, scenario = save(*nodes, flags="--balance-similar-node-groups\n")

    a, b, c = (group.labels for group in scenario.node_groups)
    assert a == b != c
    assert [word for word in ("customer", "falcon", "osprey") if word in text] == []


def test_the_domains_of_host_names_are_replaced(save):
    text, scenario = save(
        node("n1.acme-lan", "workers"),
        node("n2.k8s.acme.example", "nodes.k8s.acme.example"),
        pod("agent-n1.acme-lan", nodeName="n1.acme-lan"),
        pod("db", nodeSelector={"kubernetes.io/hostname": "db7.corp.acme.example"}),
    )

    assert "acme" not in text
    assert len(scenario.node_groups) == len(scenario.workloads) == 2
