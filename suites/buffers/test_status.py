"""What a buffer's status says, and when it is written."""

import time

import pytest

from ..sources import pull
from .flags import AS_JSON, BUFFERS, CONTROLLER, INJECTION

pytestmark = pytest.mark.ca

READY = "ReadyForProvisioning"


@pytest.fixture
def template(cluster):
    cluster.node_group("a", size=1)
    return cluster.capacity.template("spare", cpu=1)


@pull(9128)
def test_conditions_stand_side_by_side(cluster, template):
    """A buffer in force is both ready and provisioning, and one of no pods is only ready."""
    buffer = cluster.capacity.buffer("spare", "spare", replicas=1)
    autoscaler = cluster.autoscaler(*BUFFERS)
    autoscaler.wait_until(lambda: buffer.conditions.get("Provisioning"), "the buffer to be in force").settle()
    assert buffer.conditions.get(READY), "one condition has replaced the other"

    buffer.change(replicas=0)
    autoscaler.wait_until(lambda: buffer.conditions.get("Provisioning") is False, "the buffer to be out of force")

    assert buffer.conditions[READY]


@pull(9603)
def test_the_default_content_type_will_do(cluster, template):
    """A buffer gets its status with no other flag, although a custom resource cannot be written as protobuf."""
    buffer = cluster.capacity.buffer("spare", "spare", replicas=1)

    cluster.autoscaler(CONTROLLER, INJECTION).wait_until(lambda: buffer.replicas == 1, "the buffer's size")


@pull(9084)
@pytest.mark.needs("beta-buffers")
def test_buffers_are_written_as_v1beta1(cluster, template):
    """The autoscaler does not depend on the deprecated v1alpha1, which a cluster may stop serving."""
    buffer = cluster.capacity.buffer("spare", "spare", replicas=1)

    cluster.autoscaler(*BUFFERS).wait_until(lambda: buffer.replicas == 1, "the buffer's size")

    writers = buffer.object["metadata"]["managedFields"]
    assert {each["apiVersion"] for each in writers if each.get("subresource")} == {"autoscaling.x-k8s.io/v1beta1"}


@pull(9269)
def test_a_missing_template_is_named(cluster):
    """A buffer says which template it lacks, whatever limits it has, and is ready once that exists."""
    buffer = cluster.capacity.buffer("spare", "latecomer", replicas=9, limits={"cpu": "2"})
    autoscaler = cluster.autoscaler(*BUFFERS).wait_until(lambda: buffer.conditions, "a status")
    assert not buffer.conditions[READY]
    assert "latecomer" in buffer.message(READY), "the template is not named"

    cluster.capacity.template("latecomer", cpu=1)

    autoscaler.wait_until(lambda: buffer.replicas == 2, "the buffer's size")


def test_a_buffer_that_cannot_be_sized_is_not_ready(cluster):
    """Flawed buffers are marked as not ready, one of another strategy is left alone, and a sound one is served."""
    group = cluster.node_group("a", cpu=4)
    cluster.capacity.template("spare", cpu=3)
    idle = cluster.deployment("idle", replicas=0, cpu=3)
    missing = [("apps", "Deployment"), ("apps", "ReplicaSet"), ("apps", "StatefulSet"), ("example.com", "Herd")]
    flawed = [
        cluster.capacity.buffer("unrelated-limit", "spare", limits={"memory": "1Gi"}),
        cluster.capacity.buffer("no-size", idle),
        *(
            cluster.capacity.buffer(
                kind.lower(), None, scalableRef={"apiGroup": api, "kind": kind, "name": "x"}, replicas=1
            )
            for api, kind in missing
        ),
    ]
    foreign = cluster.capacity.buffer("foreign", "spare", replicas=1, provisioningStrategy="example.com/standby")
    sound = cluster.capacity.buffer("sound", "spare", replicas=1)

    autoscaler = cluster.autoscaler(*BUFFERS)
    autoscaler.wait_until(
        lambda: sound.conditions.get("Provisioning") and all(b.conditions for b in flawed), "statuses"
    )
    autoscaler.settle()

    assert [each.conditions[READY] for each in flawed] == [False] * len(flawed)
    assert (foreign.status, group.added) == ({}, 1)


@pull(9265)
@pytest.mark.needs("buffer-upkeep")
def test_a_buffer_whose_pods_would_be_refused_lapses(cluster, template):
    """When admission would no longer let its pods in, a buffer says why and keeps no room."""
    buffer = cluster.capacity.buffer("spare", "spare", replicas=1)
    autoscaler = cluster.autoscaler(*BUFFERS)
    autoscaler.wait_until(lambda: buffer.conditions.get("Provisioning"), "the buffer to be in force")

    cluster.patch(template, {"template": {"spec": {"priorityClassName": "misspelt"}}})
    autoscaler.wait_until(lambda: buffer.conditions.get("Provisioning") is False, "the buffer to be out of force")

    assert not buffer.conditions[READY]
    assert "misspelt" in buffer.message(READY)


@pull(9270)
def test_only_a_real_change_of_the_template_is_acted_on(cluster, template):
    """A new annotation on its PodTemplate causes no write to a buffer, and new requests change its size."""
    buffer = cluster.capacity.buffer("spare", "spare", replicas=9, limits={"cpu": "4"})
    autoscaler = cluster.autoscaler(CONTROLLER, AS_JSON).wait_until(lambda: buffer.replicas == 4, "a size").settle()
    writes = buffer.status_writes

    cluster.patch(template, {"metadata": {"annotations": {"note": "harmless"}}})
    autoscaler.settle()
    assert buffer.status_writes == writes, "the buffer was written again"

    (container,) = template["template"]["spec"]["containers"]
    larger = container | {"resources": {"requests": {"cpu": "2"}}}
    cluster.patch(template, {"template": {"spec": {"containers": [larger]}}})
    autoscaler.wait_until(lambda: buffer.replicas == 2, "the new size")


@pull(9356)
@pytest.mark.needs("buffer-upkeep")
def test_a_metric_shows_how_far_behind_the_controller_is(cluster, template):
    """The oldest reconciliation is no older than the autoscaler itself."""
    started = int(time.time())
    buffer = cluster.capacity.buffer("spare", "spare", replicas=1)

    autoscaler = cluster.autoscaler(*BUFFERS).wait_until(lambda: buffer.replicas == 1, "a size").settle()

    name = "cluster_autoscaler_capacity_buffer_oldest_reconciliation_timestamp_seconds"
    assert started <= (autoscaler.metric(name, new_buffer="false") or 0) <= time.time()
