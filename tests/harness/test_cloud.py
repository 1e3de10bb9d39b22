import contextlib
import json
import threading

import grpc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.cloud.model import Cloud, RefusalError
from scalecheck.model.case_time import CaseTime
from scalecheck.model.change_signal import ChangeSignal
from scalecheck.model.errors import CaseError
from scalecheck.model.machine import Platform
from scalecheck.model.shape import Faults, GroupOptions, NodeGroup
from scalecheck.pacing.gate import Gate, HeldAt
from scalecheck.providers.externalgrpc import wire_pb2 as wire
from scalecheck.providers.externalgrpc.controls import Controls, FailingCall
from scalecheck.providers.externalgrpc.server import SERVICE, Server
from scalecheck.timeline.record import Timeline


class Nodes:
    def __init__(self):
        self.names = set()

    def establish(self, machines):
        self.names |= {machine.name for machine in machines}

    def register(self, machine, faults):
        self.names.add(machine.name)

    def shut_down(self, name):
        self.names.remove(name)


def new_cloud(*groups, time=None):
    nodes, changes = Nodes(), ChangeSignal()
    cloud = Cloud(
        "test",
        platform=Platform(),
        machines=nodes,
        time=time or CaseTime(changes),
        changes=changes,
        timeline=Timeline(),
    )
    return cloud, nodes, [cloud.add_group(group) for group in groups]


faults = st.builds(
    Faults,
    stock=st.none() | st.integers(0, 2),
    shortage=st.sampled_from(["stockout", "silent"]),
    boot_delay=st.sampled_from(["0s", "forever"]),
    refuse_increase=st.booleans(),
)


@given(faults, st.lists(st.tuples(st.sampled_from(["increase", "decrease", "delete", "recover"]), st.integers(-1, 4))))
def test_the_target_follows_granted_calls_and_nodes_follow_instances(faults, steps):
    cloud, nodes, (group,) = new_cloud(NodeGroup(name="a", size=2, min=1, max=6, faults=faults))
    actions = {
        "increase": lambda count: cloud.increase("a", count),
        "decrease": lambda count: cloud.decrease_target("a", count),
        "delete": lambda count: cloud.delete("a", list(group.state.instances)[:count]),
        "recover": lambda _: group.recover(),
    }

    for action, count in steps:
        with contextlib.suppress(RefusalError):
            actions[action](count)

    granted = [
        call.count if call.action == "increase" else -call.count for call in cloud.calls if call.outcome == "granted"
    ]
    assert group.target == 2 + sum(granted) <= 6
    assert nodes.names == {instance.machine.name for instance in group.state.instances.values() if instance.has_booted}


def test_requests_that_no_sound_autoscaler_makes_are_refused_and_remembered():
    cloud, nodes, (managed, static) = new_cloud(
        NodeGroup(name="a", size=1, min=1, max=2), NodeGroup(name="static", size=1, managed=False)
    )

    for request in (
        lambda: cloud.increase("a", 2),
        lambda: cloud.delete("a", list(managed.state.instances)),
        lambda: cloud.delete("a", list(static.state.instances)),
    ):
        with pytest.raises(RefusalError):
            request()

    assert len(nodes.names) == 2
    assert [text.rpartition(", but ")[2] for text in cloud.violations] == [
        "1 + 2 is above the maximum of 2",
        "the group would fall below its minimum of 1",
        "a node belongs to static",
    ]


@pytest.fixture
def controls():
    return Controls()


@pytest.fixture
def call(tmp_path, controls):
    options = GroupOptions(scale_down_unneeded_time="1.5s")
    cloud, _, _ = new_cloud(NodeGroup(name="a", cpu="3920m", options=options), NodeGroup(name="plain"))
    with contextlib.closing(Server(cloud, Gate(HeldAt.CALL, ChangeSignal()), tmp_path, controls=controls)):
        address = json.loads((tmp_path / "cloud.json").read_text())["address"]
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            yield lambda method, request: channel.unary_unary(f"/{SERVICE}/{method}")(request.SerializeToString())


def test_templates_come_in_both_wire_formats(call):
    template = wire.Template.FromString(call("NodeGroupTemplateNodeInfo", wire.GroupQuery(group="a")))

    assert template.legacy_node == template.node
    assert template.node.status.allocatable["cpu"].text == "3920m"


def test_options_come_in_both_wire_formats_on_top_of_the_defaults(call):
    query = wire.OptionsQuery(group="a", defaults=wire.Options(threshold=0.5))

    options = wire.OptionsAnswer.FromString(call("NodeGroupGetOptions", query)).options

    assert (options.threshold, options.legacy_unneeded_time.count) == (0.5, 1_500_000_000)
    assert (options.unneeded_time.seconds, options.unneeded_time.nanoseconds) == (1, 500_000_000)


def test_a_group_without_options_gets_the_one_answer_that_every_release_accepts(call):
    assert call("NodeGroupGetOptions", wire.OptionsQuery(group="plain", defaults=wire.Options(threshold=0.5))) == b""


def test_a_new_provider_neither_sends_nor_accepts_the_old_fields(call, controls):
    controls.has_only_new_fields = True
    node, hour = {"provider_id": "scalecheck://a/template"}, {"start": {"seconds": 0}, "end": {"seconds": 3600}}
    query = wire.OptionsQuery(group="a", defaults=wire.Options(legacy_unready_time={"count": 1}))

    template = wire.Template.FromString(call("NodeGroupTemplateNodeInfo", wire.GroupQuery(group="a")))
    options = wire.OptionsAnswer.FromString(call("NodeGroupGetOptions", query)).options

    assert [field.name for message in (template, options) for field, _ in message.ListFields()] == [
        "node",
        "unneeded_time",
    ]
    assert wire.Price.FromString(call("PricingNodePrice", wire.NodePriceQuery(node=node, **hour))).amount > 0
    for method, request in {"Node": wire.NodePriceQuery(node=node), "Pod": wire.PodPriceQuery(**hour)}.items():
        with pytest.raises(grpc.RpcError, match="INVALID_ARGUMENT"):
            call(f"Pricing{method}Price", request)


def test_a_call_fails_only_for_its_group(call, controls):
    controls.failing.append(failing := FailingCall("NodeGroupNodes", "a", None, "UNAVAILABLE"))

    call("NodeGroupNodes", wire.GroupQuery(group="plain"))
    call("NodeGroupTargetSize", wire.GroupQuery(group="a"))
    with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
        call("NodeGroupNodes", wire.GroupQuery(group="a"))

    assert failing.requests == [wire.GroupQuery(group="a")]


@pytest.mark.parametrize(("group", "node", "fails"), [(None, "a-1", True), (None, "a-2", False), ("b", None, False)])
def test_a_call_fails_only_for_its_node(group, node, fails):
    named = {"provider_id": "scalecheck://a/a-1"}
    requests = {
        "NodeGroupForNode": wire.NodeQuery(node=named),
        "NodeGroupDeleteNodes": wire.Deletion(group="a", nodes=[named]),
    }

    for method, request in requests.items():
        assert FailingCall(method, group, node, "INTERNAL").matches(method, request) == fails


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (("NodeGroupNode", None, None, "INTERNAL"), "Did you mean NodeGroupNodes"),
        (("Refresh", None, None, "OK"), "not a gRPC status of failure"),
        (("Refresh", "a", None, "INTERNAL"), "names no group"),
        (("NodeGroupNodes", None, "a-1", "INTERNAL"), "names no node"),
    ],
)
def test_a_call_that_could_never_fail_is_a_mistake_in_the_case(fields, message):
    with pytest.raises(CaseError, match=message):
        FailingCall(*fields)


def test_a_long_deletion_stays_in_flight_until_the_clock_has_passed_it():
    time = CaseTime(changes := ChangeSignal())
    cloud, nodes, (group,) = new_cloud(NodeGroup(name="a", size=1, faults=Faults(delete_delay="5m")), time=time)
    deleting = threading.Thread(target=cloud.delete, args=["a", list(group.state.instances)])
    deleting.start()
    while not changes.wait(lambda: time.until_next_timer == 300, 0.01):
        assert deleting.is_alive()

    time.move(299)
    assert (cloud.calls[0].outcome, len(nodes.names)) == ("held", 1)
    time.move(1)
    deleting.join()
    assert (cloud.calls[0].outcome, len(nodes.names)) == ("granted", 0)
