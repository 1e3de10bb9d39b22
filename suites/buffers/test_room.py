"""The nodes that a buffer adds and keeps."""

import pytest

from scalecheck.scenario import HOSTNAME_LABEL, SCALE_DOWN_AT_ONCE, anti_affinity_to

from ..sources import pull
from .flags import AS_JSON, BUFFERS, CONTROLLER, INJECTION

pytestmark = pytest.mark.ca

DRY_RUN = "--capacity-buffer-pod-dry-run-enabled"


def provisioning(autoscaler, buffer):
    return autoscaler.wait_until(lambda: buffer.conditions.get("Provisioning"), "the buffer to be in force").settle()


@pull(8577)
def test_a_buffer_keeps_room_beside_the_real_pods(cluster):
    """A buffer uses free room first, is made up when pods take that room, and creates no pod itself."""
    group = cluster.node_group("a", cpu=4, size=2, max=4)
    cluster.capacity.template("spare", cpu=3)
    buffer = cluster.capacity.buffer("spare", "spare", replicas=2)
    autoscaler = provisioning(cluster.autoscaler(*BUFFERS), buffer)
    assert (group.added, cluster.objects("Pod", cluster.namespace)) == (0, [])

    cluster.deployment("web", cpu=3).wait_running()
    autoscaler.settle()

    assert group.increases == [1]


def test_nodes_go_when_their_buffer_shrinks(cluster):
    """Empty nodes stay for as long as a buffer needs them, and no longer."""
    group = cluster.node_group("a", cpu=4, size=3)
    cluster.capacity.template("spare", cpu=3)
    buffer = cluster.capacity.buffer("spare", "spare", replicas=2)
    autoscaler = provisioning(cluster.autoscaler(*BUFFERS), buffer)
    cluster.advance("11m")
    autoscaler.settle()
    assert group.size == 2

    buffer.change(replicas=1)
    autoscaler.wait_until(lambda: buffer.replicas == 1, "the new size").settle()
    cluster.advance("11m")
    autoscaler.settle()
    assert group.size == 1

    buffer.delete()
    autoscaler.settle()
    cluster.advance("11m")
    autoscaler.settle()
    assert (group.size, group.added) == (0, 0)


@pull(8864)
def test_a_buffer_does_not_block_consolidation(cluster):
    """Room that is spread over several nodes is gathered on one."""
    group = cluster.node_group("a", cpu=4, size=3)
    cluster.capacity.template("spare", cpu="500m")
    buffer = cluster.capacity.buffer("spare", "spare", replicas=3)
    autoscaler = provisioning(cluster.autoscaler(*BUFFERS), buffer)

    for _ in range(2):
        cluster.advance("11m")
        autoscaler.settle()

    assert (group.size, group.added) == (1, 0)


@pull(8830)
def test_a_buffer_is_in_its_own_namespace(cluster):
    """A buffer's anti-affinity holds against the pods of its namespace."""
    group = cluster.node_group("a", size=1)
    web = cluster.deployment("web", cpu="100m")
    cluster.capacity.template("spare", cpu="100m", spec=anti_affinity_to(web.name, HOSTNAME_LABEL))
    buffer = cluster.capacity.buffer("spare", "spare", replicas=1)

    provisioning(cluster.autoscaler(*BUFFERS), buffer)

    assert group.added == 1


@pull(9135)
@pytest.mark.needs("beta-buffers")
def test_a_buffer_gets_the_events_of_its_pods(cluster):
    """Each buffer is told whether it caused a scale-up, and no event is about a pod that does not exist."""
    group = cluster.node_group("a", cpu=4)
    for name, cpu in {"modest": 3, "giant": 64}.items():
        cluster.capacity.template(name, cpu=cpu)
        cluster.capacity.buffer(name, name, replicas=2)

    def told():
        events = cluster.events("TriggeredScaleUp") + cluster.events("NotTriggerScaleUp")
        return {(each["involvedObject"]["kind"], each["involvedObject"]["name"], each["reason"]) for each in events}

    cluster.autoscaler(*BUFFERS).wait_until(lambda: len(told()) >= 2, "an event on each buffer").settle()

    assert told() == {
        ("CapacityBuffer", "modest", "TriggeredScaleUp"),
        ("CapacityBuffer", "giant", "NotTriggerScaleUp"),
    }
    assert group.added == 2


@pull(9265)
@pytest.mark.parametrize(("flags", "nodes"), [([], 2), ([f"{DRY_RUN}=false"], 1)], ids=["default", "off"])
@pytest.mark.needs("buffer-upkeep")
def test_a_dry_run_shows_what_admission_would_add(cluster, flags, nodes):
    """A buffer's pods get the requests of a LimitRange, unless the dry run is turned off."""
    group = cluster.node_group("a", cpu=4)
    limits = {"limits": [{"type": "Container", "defaultRequest": {"cpu": "3"}}]}
    cluster.create({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "defaults"}, "spec": limits})
    cluster.capacity.template("spare", memory="1Gi", spec={"automountServiceAccountToken": True})
    buffer = cluster.capacity.buffer("spare", "spare", replicas=2)

    provisioning(cluster.autoscaler(*BUFFERS, *flags), buffer)

    assert (group.added, cluster.objects("Pod", cluster.namespace)) == (nodes, [])


@pytest.mark.parametrize("dry_run", ["true", "false"])
def test_a_limit_stands_in_for_a_missing_request(cluster, dry_run):
    """A template with limits alone is sized as its pods would be, init containers included."""
    group = cluster.node_group("a", cpu=4)
    setup = {"name": "setup", "image": "setup", "resources": {"limits": {"cpu": "3"}}}
    spec = {"initContainers": [setup], "automountServiceAccountToken": True}
    cluster.capacity.template("spare", container={"resources": {"limits": {"cpu": "1"}}}, spec=spec)
    buffer = cluster.capacity.buffer("spare", "spare", replicas=2)

    provisioning(cluster.autoscaler(*BUFFERS, f"{DRY_RUN}={dry_run}"), buffer)

    assert group.added == 2


def test_the_controller_alone_adds_no_node(cluster):
    """The controller only sizes a buffer, and a later run with injection alone acts on that status."""
    group = cluster.node_group("a", cpu=4)
    cluster.capacity.template("spare", cpu=3)
    buffer = cluster.capacity.buffer("spare", "spare", replicas=2)
    controller = cluster.autoscaler(CONTROLLER, AS_JSON).wait_until(lambda: buffer.replicas == 2, "a size").settle()
    assert group.added == 0

    controller.kill()
    provisioning(cluster.autoscaler(INJECTION, AS_JSON), buffer)

    assert group.added == 2


def test_injection_trusts_only_a_current_status(cluster):
    """Of buffers that another controller has sized, only a ready one with a current template adds nodes."""
    group = cluster.node_group("a", cpu=4)
    generation = cluster.capacity.template("spare", cpu=3)["metadata"]["generation"]
    sound = {
        "replicas": 1,
        "podTemplateRef": {"name": "spare"},
        "podTemplateGeneration": generation,
        "provisioningStrategy": "buffer.x-k8s.io/active-capacity",
    }
    flaws = {
        "sound": {},
        "stale": {"podTemplateGeneration": generation + 1},
        "foreign": {"provisioningStrategy": "example.com/standby"},
        "orphan": {"podTemplateRef": {"name": "deleted"}},
    }
    buffers = {name: cluster.capacity.buffer(name, "spare", replicas=1) for name in flaws}
    for name, flaw in flaws.items():
        buffers[name].report("ReadyForProvisioning", **sound | flaw)
    cluster.capacity.buffer("unready", "spare", replicas=1).report(**sound)

    provisioning(cluster.autoscaler(INJECTION, AS_JSON, SCALE_DOWN_AT_ONCE), buffers["sound"])

    assert group.added == 1
    assert buffers["orphan"].reason("Provisioning") == "FailedToGetPodTemplate"
