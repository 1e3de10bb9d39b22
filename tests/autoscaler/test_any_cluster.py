"""Whole loops of the Cluster Autoscaler, on objects that are odd or cannot be read."""

from unittest.mock import Mock, patch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.decide.templates import Template
from scalecheck_autoscaler.cluster.kube.watch import ClusterWatch
from scalecheck_autoscaler.cluster.loop import Autoscaler
from scalecheck_autoscaler.cluster.metrics import Metrics
from scalecheck_autoscaler.cluster.model.groups import Group, Instance
from scalecheck_autoscaler.cluster.model.nodes import Node
from scalecheck_autoscaler.cluster.options import Options
from scalecheck_autoscaler.cluster.removal import Remover

from . import odd_objects as odd

AT_ONCE = "--scale-down-unneeded-time=0s --scale-down-unready-time=0s --scale-down-delay-after-add=0s"
FLAGS = f"{AT_ONCE} --max-node-provision-time=0s --max-drain-parallelism=9 --balance-similar-node-groups".split()
ROOM = {"cpu": "4", "memory": "16Gi", "pods": "110"}
WEB = {"metadata": {"name": "web"}, "spec": {"replicas": 3}}
LATE = {"metadata": {"name": "late"}, "provisioner": odd.DRIVER, "volumeBindingMode": "WaitForFirstConsumer"}


class Run:
    """Two loops on a group that has the nodes `odd.NODES`. Removals stop after the taint."""

    def __init__(self, api, *flags, **details):
        options, self.provider, self.recorder = Options([*FLAGS, *flags]), Mock(), Mock()
        self.provider.gpu_label.return_value = "gpu"
        self.provider.template.return_value = Template(
            Node(name="new", labels={"pool": "new"}, allocatable={"cpu": 4000, "pods": 110})
        )
        self.provider.groups = lambda defaults: [
            Group(
                id="a",
                min_size=0,
                max_size=9,
                target=3,
                options=defaults,
                instances=[*map(Instance, odd.NODES)],
                **details,
            )
        ]
        self.watch = ClusterWatch(api, options, lambda: None)
        self.watch.start()
        self.autoscaler = Autoscaler(options, api, self.watch, self.provider, self.recorder, Metrics(options))
        with patch.object(Remover, "_dispatch") as self.dispatch:
            self.autoscaler.run_once()
            self.autoscaler.run_once()
        self.removed = set(self.autoscaler._remover.in_flight().removals)
        self.removed |= {each.id for call in self.provider.delete_instances.mock_calls for each in call.args[1]}

    def events(self, reason):
        return {call.args[0].name: call.args[2] for call in self.recorder.record.mock_calls if call.args[1] == reason}


def node(name, since="2020-01-01T00:00:00Z"):
    status = {"capacity": ROOM, "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": since}]}
    return {"metadata": {"name": name}, "spec": {"providerID": name}, "status": status}


def pod(name, on, since=None, **spec):
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "controller": True}
    return {
        "metadata": {"name": name, "ownerReferences": [owner]},
        "spec": {"nodeName": on, "containers": [{"name": "main"}]} | spec,
        "status": {"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": since}]},
    }


def is_unreadable(item):
    return any(each.get("lastTransitionTime") == odd.YEAR_ZERO for each in item["status"]["conditions"])


@pytest.fixture
def run(listed_api):
    def run(*flags, group=None, **lists):
        lists = {"nodes": [*map(node, odd.NODES)], "replicasets": [WEB]} | lists
        return Run(listed_api(**lists), *flags, **group or {})

    return run


@settings(max_examples=200, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.fixed_dictionaries(
        {
            "nodes": odd.each(odd.nodes, odd.NODES),
            "pods": odd.some(odd.pods, ("p0", "p1", "p2", "p3")),
            "persistentvolumeclaims": odd.some(odd.claims, odd.CLAIMS),
            "persistentvolumes": odd.some(odd.volumes, odd.VOLUMES),
            "csinodes": odd.some(odd.csi_nodes, odd.NODES),
            "poddisruptionbudgets": odd.some(odd.budgets, ("b0",)),
        }
    )
)
def test_no_loop_fails_and_nothing_unreadable_is_removed(listed_api, lists):
    outcome = Run(listed_api(**lists, replicasets=[WEB], storageclasses=[LATE]))

    assert not outcome.removed & {each["spec"].get("nodeName") for each in lists["pods"] if is_unreadable(each)}
    assert not outcome.removed & {each["metadata"]["name"] for each in lists["nodes"] if is_unreadable(each)}


@pytest.mark.parametrize("flags", [[], ["--expendable-pods-priority-cutoff=2000000000"]])
def test_an_unreadable_pod_keeps_its_node_and_an_event_says_why(run, flags):
    outcome = run(*flags, pods=[pod("odd", "n0", odd.YEAR_ZERO)])

    assert outcome.removed == {"n1", "n2"}
    assert "pod ns/odd cannot be read" in outcome.events("ScaleDownBlocked")["n0"]


def test_no_pod_is_moved_to_a_node_whose_load_is_unknown(run):
    assert run(pods=[pod("odd", "n0", odd.YEAR_ZERO), pod("web", "n1")]).removed == {"n2"}


def test_an_unreadable_node_stays_and_takes_no_pod(run):
    outcome = run(nodes=[node("n0", odd.YEAR_ZERO), node("n1"), node("n2")], pods=[pod("web", "n1")])

    assert outcome.removed == {"n2"}
    assert "cannot be read" in outcome.events("ScaleDownBlocked")["n0"]


@pytest.mark.parametrize(("namespace", "removed"), [("ns", 1), ("other", 2)])
def test_an_unreadable_budget_protects_its_namespace(run, namespace, removed):
    budget = {"metadata": {"name": "odd", "namespace": namespace}, "spec": {"selector": 1}}

    assert len(run(pods=[pod("a", "n0"), pod("b", "n1")], poddisruptionbudgets=[budget]).removed) == removed


@pytest.mark.parametrize("details", [{"rolling_out": True}, {"unreadable": "no answer"}])
def test_a_group_that_is_held_loses_no_node(run, details):
    assert run(group=details).removed == set()


@pytest.mark.parametrize(("details", "changes"), [({}, True), ({"unreadable": "no answer"}, False)])
def test_a_group_that_cannot_be_read_is_neither_grown_nor_repaired(run, details, changes):
    pending = pod("web", "", nodeSelector={"pool": "new"}) | {
        "status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}
    }

    # These nodes are too young to be the template.
    young = [node(name, "9999-01-01T00:00:00Z") for name in odd.NODES]

    waiting = run(group=details, nodes=young, pods=[pending])
    unregistered = run(group=details, nodes=[])

    assert (waiting.provider.increase.called, bool(unregistered.removed)) == (changes, changes)


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        ({"workloadRef": {"name": "gang"}}, "as a group"),
        ({"volumes": [{"name": "data", "rbd": {"image": "disk"}}]}, "without a claim"),
        ({"tolerations": [{"key": "sla", "operator": "Gt", "value": "1"}]}, "compare numbers"),
    ],
)
def test_what_is_not_simulated_keeps_the_node_and_is_named(run, spec, named):
    outcome = run(pods=[pod("odd", "n0", **spec), pod("web", "n1")])

    assert outcome.removed == {"n1", "n2"}
    assert named in outcome.events("ScaleDownBlocked")["n0"]


@pytest.mark.parametrize(("broken", "deleted"), [([], 3), (["/api/v1/pods"], 0)])
def test_a_removal_is_called_off_if_a_watch_breaks_after_the_taint(run, broken, deleted):
    outcome = run()
    outcome.watch.out_of_touch = lambda: broken
    remover = outcome.autoscaler._remover
    units = [[removal] for removal in remover.in_flight().removals.values()]

    with patch("threading.Thread") as thread:
        remover._dispatch(units, "gpu", due=0)

    assert (thread.call_count, len(outcome.events("ScaleDownFailed"))) == (deleted, 3 - deleted)
