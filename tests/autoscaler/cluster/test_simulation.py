import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.decide.hosts import Host
from scalecheck_autoscaler.cluster.decide.simulation import Simulation
from scalecheck_autoscaler.cluster.model import wire
from scalecheck_autoscaler.cluster.model.snapshot import Snapshot, Storage

from .worlds import REQUIRED, ZONE, Ask, World, asks, fits, machines, make_node, make_pod, replicated


def world_of(machines, running):
    world = World()
    for machine in machines:
        world.group(size=1, **machine)
    world.fill(running)
    return world


def admits(pod, node, *residents, **snapshot):
    host = Host(node, residents)
    return Simulation([host], Snapshot(**snapshot)).refusal(pod.shape, host) is None


@settings(max_examples=150)
@given(st.lists(machines, min_size=1, max_size=5), replicated(asks), st.lists(asks, min_size=1, max_size=4), st.data())
def test_verdicts_match_a_plain_scheduler_through_changes_and_undoing(machines, running, probes, data):
    world = world_of(machines, running)
    world.look()
    simulation, pods = world.simulation, [world.pod(ask) for ask in probes]

    def check():
        layout = world.layout()
        verdicts = [not simulation.refusal(pod.shape, host) for pod in pods for host in simulation.hosts.values()]
        assert verdicts == [fits(ask, node, layout) for ask in probes for node in layout]
        return verdicts

    before = check()
    with simulation.what_if():
        for pod in pods:
            host = data.draw(st.sampled_from(list(simulation.hosts.values())))
            match data.draw(st.sampled_from(["assign", "add", "refit"])):
                case "assign":
                    simulation.assign(host, [pod])
                case "add":
                    simulation.add(Host(make_node(**data.draw(st.sampled_from(machines))), [pod]))
                case "refit":
                    tainted = msgspec.structs.replace(host.node, taints=(wire.Taint("x", effect="NoSchedule"),))
                    simulation.refit(host, tainted, host.pods[1:])
            check()
    assert check() == before


@settings(max_examples=150)
@given(st.lists(machines, min_size=1, max_size=5), replicated(asks), replicated(asks))
def test_a_pod_is_left_over_only_if_it_fits_nowhere(machines, running, pending):
    world = world_of(machines, running)
    for ask in pending:
        world.pod(ask)
    world.look()
    layout = world.layout()
    assert not any(fits(world.asks[pod], node, layout) for pod in world.homeless for node in layout)
    assert sum(map(len, layout.values())) + len(world.homeless) == len(world.pods)


def container(cpu, **more):
    return {"resources": {"requests": {"cpu": str(cpu)}}, **more}


@pytest.mark.parametrize(
    ("spec", "cores"),
    [
        ({"containers": [container(1), container(2)]}, 3),
        ({"initContainers": [container(5), container(2)]}, 5),
        ({"initContainers": [container(2, restartPolicy="Always")]}, 3),
        ({"initContainers": [container(2, restartPolicy="Always"), container(4)]}, 6),
        ({"initContainers": [container(4), container(2, restartPolicy="Always")]}, 4),
        ({"overhead": {"cpu": "2"}}, 3),
        ({"resources": {"requests": {"cpu": "7"}}, "overhead": {"cpu": "1"}}, 8),
        ({"containers": [{"resources": {"limits": {"cpu": "2"}}}]}, 2),
    ],
)
def test_a_pod_asks_for_its_peak(spec, cores):
    assert make_pod(Ask(cpu=1000), **spec).shape.needs.cpu == cores * 1000


def test_replicas_share_one_shape():
    assert make_pod().shape is make_pod().shape is not make_pod(Ask(app="db")).shape


@pytest.mark.parametrize(
    ("operator", "values", "admitted"),
    [
        ("In", ["4"], True),
        ("NotIn", ["4"], False),
        ("DoesNotExist", [], False),
        ("Gt", ["3"], True),
        ("Lt", ["4"], False),
    ],
)
def test_node_affinity_operators(operator, values, admitted):
    terms = [{"matchExpressions": [{"key": "size", "operator": operator, "values": values}]}]
    pod = make_pod(affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}})
    assert admits(pod, make_node(labels={"size": "4"})) == admitted


@pytest.mark.parametrize(
    ("port", "admitted"),
    [({}, False), ({"hostIP": "10.0.0.1"}, False), ({"hostIP": "10.0.0.2"}, True), ({"protocol": "UDP"}, True)],
)
def test_host_ports_clash_on_one_address_and_protocol(port, admitted):
    def listening(**details):
        return make_pod(containers=[{"ports": [{"hostPort": 80, **details}]}])

    assert admits(listening(**port), make_node(), listening(hostIP="10.0.0.1")) == admitted


@pytest.mark.parametrize(
    ("scope", "admitted"),
    [
        ({}, True),
        ({"namespaces": ["other"]}, False),
        ({"namespaceSelector": {}}, False),
        ({"namespaceSelector": {"matchLabels": {"team": "red"}}}, False),
        ({"namespaceSelector": {"matchLabels": {"team": "blue"}}}, True),
    ],
)
def test_anti_affinity_reaches_the_namespaces_it_names(scope, admitted):
    pod = make_pod(affinity={"podAntiAffinity": {REQUIRED: [{"topologyKey": ZONE, "labelSelector": {}, **scope}]}})
    assert admits(pod, make_node(), make_pod(namespace="other"), namespaces={"other": {"team": "red"}}) == admitted


IN_B = {"nodeSelectorTerms": [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["b"]}]}]}
LATE = {"volumeBindingMode": "WaitForFirstConsumer"}
ONLY_B = {"allowedTopologies": [{"matchLabelExpressions": [{"key": ZONE, "values": ["b"]}]}]}


@pytest.mark.parametrize(
    ("bound", "volume", "storage_class", "zones"),
    [
        (True, {}, {}, "abc"),
        (True, {"spec": {"nodeAffinity": {"required": IN_B}}}, {}, "b"),
        (True, {"metadata": {"labels": {ZONE: "a__c"}}}, {}, "ac"),
        (False, {}, {}, ""),
        (False, {}, LATE, "abc"),
        (False, {}, LATE | ONLY_B, "b"),
        (False, {}, LATE | {"provisioner": "kubernetes.io/no-provisioner"}, ""),
    ],
)
def test_volumes_tie_a_pod_to_zones(bound, volume, storage_class, zones):
    claim = {"spec": {"volumeName": "disk" * bound, "storageClassName": "fast"}}
    storage = Storage(
        claims={"default/data": msgspec.convert(claim, wire.Claim)},
        volumes={"disk": msgspec.convert(volume, wire.PersistentVolume)},
        classes={"fast": msgspec.convert(storage_class, wire.StorageClass)},
    )
    pod = make_pod(volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
    assert "".join(zone for zone in "abc" if admits(pod, make_node(zone=zone), storage=storage)) == zones
