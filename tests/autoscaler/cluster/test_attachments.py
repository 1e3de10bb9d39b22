from collections import Counter

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.decide.attachments import unsimulated_storage
from scalecheck_autoscaler.cluster.decide.hosts import Host
from scalecheck_autoscaler.cluster.decide.simulation import Simulation
from scalecheck_autoscaler.cluster.model import wire
from scalecheck_autoscaler.cluster.model.disks import ANY_DRIVER, Attachment
from scalecheck_autoscaler.cluster.model.pods import read_pod
from scalecheck_autoscaler.cluster.model.snapshot import Snapshot, Storage

from .worlds import Ask, World, make_node, make_pod

EBS = "ebs.csi.aws.com"
SHARED, EXCLUSIVE = "abcd", "xy"
LATE = wire.StorageClass(provisioner="kubernetes.io/aws-ebs", volume_binding_mode="WaitForFirstConsumer")


def storage(**more):
    """A bound claim and a volume for each letter, and the unbound claim `new`."""

    def claim(name):
        mode = "ReadWriteOncePod" if name in EXCLUSIVE else "ReadWriteMany"
        return wire.Claim(spec=wire.ClaimSpec(volume_name=name, access_modes=frozenset([mode])))

    claims = {f"default/{name}": claim(name) for name in SHARED + EXCLUSIVE}
    claims["default/new"] = wire.Claim(spec=wire.ClaimSpec(storage_class_name="late"))
    volume = wire.PersistentVolume(spec=wire.PersistentVolumeSpec(csi=wire.CsiSource(driver=EBS)))
    return Storage(claims=claims, volumes=dict.fromkeys(SHARED + EXCLUSIVE, volume), classes={"late": LATE}, **more)


def mounts(claims):
    return [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in claims]


def claims_on(host):
    return [name for pod in host.pods if pod.shape.mounts for name in pod.shape.mounts.claims]


@pytest.mark.parametrize(
    ("resident", "lingering", "wanted", "limits", "fits"),
    [
        pytest.param(mounts("a"), [], "b", {EBS: 2}, True, id="room"),
        pytest.param(mounts("a"), [], "b", {EBS: 1}, False, id="full"),
        pytest.param(mounts("ab"), [], "a", {EBS: 1}, True, id="already-attached"),
        pytest.param(mounts("a"), [], "b", {"other": 0}, True, id="other-driver"),
        pytest.param(mounts("a"), [], ["new"], {EBS: 1}, False, id="yet-to-be-provisioned"),
        pytest.param([], [Attachment(EBS, "a")], "b", {EBS: 1}, False, id="not-yet-detached"),
        pytest.param(mounts("a"), [Attachment(EBS, "a")], "b", {EBS: 2}, True, id="counted-once"),
        pytest.param(mounts(["unreadable"]), [], "b", {EBS: 1}, False, id="unknown-claim"),
        pytest.param([], [], "b", {ANY_DRIVER: 0}, False, id="unknown-limits"),
        pytest.param([{"name": "old", "awsElasticBlockStore": {"volumeID": "1"}}], [], "b", {EBS: 1}, False, id="old"),
    ],
)
def test_volumes_count_against_their_drivers_limit(resident, lingering, wanted, limits, fits):
    node = msgspec.structs.replace(make_node(), volume_limits=limits)
    host = Host(node, [make_pod(volumes=resident)])
    simulation = Simulation([host], Snapshot(storage=storage(attached={node.name: lingering})))

    assert (simulation.refusal(make_pod(volumes=mounts(wanted)).shape, host) is None) == fits


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(0, 3), min_size=1, max_size=4),
    st.lists(st.tuples(st.sets(st.sampled_from(SHARED + EXCLUSIVE), max_size=2), st.integers(0, 4)), max_size=8),
)
def test_no_plan_passes_a_limit_or_shares_an_exclusive_claim(limits, pods):
    def is_sound(hosts):
        users = Counter(name for host in hosts for name in claims_on(host))
        within = all(len(set(claims_on(host))) <= host.node.volume_limits[EBS] for host in hosts)
        return within and all(users[name] <= 1 for name in EXCLUSIVE)

    world = World("--max-drain-parallelism=9")
    world.group(len(limits), max_size=len(limits))
    world.extras["storage"] = storage()
    hosts = [Host(node) for node in world.nodes]
    for node, limit in zip(world.nodes, limits, strict=True):
        node.volume_limits = {EBS: limit}
    for claims, place in pods:
        host = hosts[place % len(hosts)]
        host.pods.append(world.pod(Ask(cpu=100), on=host.node, volumes=mounts(sorted(claims))))
        if not is_sound(hosts):
            host.pods.pop()
            world.pods[-1] = make_pod(Ask(cpu=100), volumes=mounts(sorted(claims)))

    world.scale_down()

    after = world.simulation.hosts.values()
    assert is_sound(after)
    assert {pod for pod in world.pods if pod.node} <= {pod for host in after for pod in host.pods}


@pytest.mark.parametrize(("claims", "added"), [("ab", 1), ("abc", 0)])
def test_a_new_node_is_expected_to_have_the_limit_of_its_group(claims, added):
    world = World()
    world.group(1)
    world.extras["storage"] = storage()
    world.nodes[0].volume_limits = {EBS: 2}
    world.pod(Ask(cpu=4000), on=world.nodes[0])
    world.pod(volumes=mounts(claims))

    assert sum(world.scale_up().increases.values()) == added


@pytest.mark.parametrize(
    ("ephemeral", "driver", "known", "named"),
    [
        (False, {"storage_capacity": True}, True, None),
        (True, {}, True, None),
        (True, {"storage_capacity": True}, True, "storage capacity"),
        (False, {"prevent_pod_scheduling_if_missing": True}, True, "presence"),
        (False, {}, False, "CSINodes"),
    ],
)
def test_storage_that_is_not_simulated_is_named(ephemeral, driver, known, named):
    pod = make_pod(volumes=[{"name": "tmp", "ephemeral": {}}] if ephemeral else mounts("a"))
    found = storage(drivers={EBS: wire.CsiDriver(spec=wire.CsiDriverSpec(**driver))}, drivers_known=known)
    found.claims[f"{pod.key}-tmp"] = found.claims["default/a"]

    reason = unsimulated_storage(pod.shape, found)

    assert named in reason if named else reason is None


def test_a_claim_whose_size_makes_no_sense_fails_when_it_is_read():
    with pytest.raises(ValueError, match="not a quantity"):
        msgspec.convert({"spec": {"resources": {"requests": {"storage": "many"}}}}, wire.Claim)


@given(st.tuples(*[st.integers(1, 9)] * 3), st.booleans(), st.booleans())
def test_a_resizing_container_holds_its_largest_size_that_can_be_granted(sizes, infeasible, sidecar):
    wanted, allocated, actual = ({"cpu": f"{size}m"} for size in sizes)
    container = {"name": "main", "resources": {"requests": wanted}, "restartPolicy": "Always" * sidecar}
    granted = {"name": "main", "allocatedResources": allocated, "resources": {"requests": actual}}
    conditions = [{"type": "PodResizePending", "reason": "Infeasible" if infeasible else "Deferred"}]
    spec, statuses = ("initContainers", "initContainerStatuses") if sidecar else ("containers", "containerStatuses")
    pod = {"spec": {spec: [container]}, "status": {statuses: [granted], "conditions": conditions}}

    assert read_pod(msgspec.convert(pod, wire.Pod)).shape.needs.cpu == max(sizes[infeasible:])
