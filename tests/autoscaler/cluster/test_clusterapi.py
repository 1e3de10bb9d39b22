import copy
import json
import threading

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.model.groups import GroupOptions
from scalecheck_autoscaler.cluster.model.nodes import Node
from scalecheck_autoscaler.cluster.model.wire import Taint
from scalecheck_autoscaler.cluster.providers import CloudError
from scalecheck_autoscaler.cluster.providers.clusterapi import ClusterApi
from scalecheck_autoscaler.cluster.providers.clusterapi_objects import Discovery, Scalable
from scalecheck_autoscaler.cluster.providers.clusterapi_templates import Infrastructure, first_node
from scalecheck_autoscaler.runtime.client import ApiError

DEFAULTS = GroupOptions(0.5, 0.5, 600, 1200, 900, False)
API = "cluster.x-k8s.io"
CAPACITY = "capacity.cluster-autoscaler.kubernetes.io/"
MARK = f"{API}/delete-machine"


def item(name, *, owner=None, annotations=None, labels=None, **parts):
    owners = [dict(zip(("kind", "name"), owner.split("/"), strict=True))] if owner else []
    metadata = {"name": name, "namespace": "ns", "uid": name, "resourceVersion": "1", "ownerReferences": owners}
    return {"metadata": metadata | {"annotations": annotations or {}, "labels": labels or {}}, **parts}


def sized(least, most):
    return {f"{API}/cluster-api-autoscaler-node-group-{k}-size": str(v) for k, v in (("min", least), ("max", most))}


class Management:
    """A management cluster whose watches never deliver, so that the provider has only its own writes to go by."""

    def __init__(self):
        self.lists = {
            "machinedeployments": [item("a", annotations=sized(1, 5), spec={"replicas": 3, "clusterName": "prod"})],
            "machinesets": [item("a-x", owner="MachineDeployment/a", annotations=sized(1, 5), spec={"replicas": 3})],
            "machines": [item(f"m{n}", owner="MachineSet/a-x", spec={"providerID": f"id{n}"}) for n in range(3)],
        }
        self.others = {f"/apis/{API}": {"preferredVersion": {"version": "v1beta2"}}}
        self.scale = item("a", spec={"replicas": 3})
        self.failures = []
        self.marked = set()

    def sibling(self):
        return self

    def stream(self, *_, **__):
        threading.Event().wait()

    def get(self, path, query=None):
        last = path.rpartition("/")[2]
        if last in self.lists:
            return json.dumps({"metadata": {"resourceVersion": "1"}, "items": self.lists[last]}).encode()
        if "/machines/" in path:
            return json.dumps(item(last, annotations={MARK: "yes"} if last in self.marked else {})).encode()
        if last != "scale" and path not in self.others:
            raise ApiError(404, path)
        return json.dumps(self.others.get(path, self.scale)).encode()

    def put(self, path, body):
        if "/machines/" in path:
            metadata = body["metadata"]
            (self.marked.add if MARK in metadata["annotations"] else self.marked.discard)(metadata["name"])
            return json.dumps(body).encode()
        assert path == f"/apis/{API}/v1beta2/namespaces/ns/machinedeployments/a/scale"
        if self.failures:
            raise ApiError(self.failures.pop(), "no")
        self.scale = copy.deepcopy(body)
        self.scale["metadata"]["resourceVersion"] = str(int(body["metadata"]["resourceVersion"]) + 1)
        return json.dumps(self.scale).encode()


@pytest.fixture
def management():
    return Management()


def connect(management, *discoveries):
    provider = ClusterApi(management, [Discovery.parse(text) for text in discoveries])
    provider.refresh()
    return provider, provider.groups(DEFAULTS)


def nodes(*numbers):
    return [Node(name=f"n{n}", provider_id=f"id{n}") for n in numbers]


def test_groups_are_deployments_and_lone_sets_with_valid_bounds(management):
    management.lists["machinesets"].append(item("lone", annotations=sized(0, 2)))
    management.lists["machinedeployments"] += [
        item("plain"),
        item("backwards", annotations=sized(3, 1)),
        item("garbled", annotations=sized(0, "many")),
        item("paused", annotations=sized(0, 1) | {f"{API}/paused": ""}),
    ]

    _, groups = connect(management)

    assert [(g.id, g.min_size, g.target, g.max_size, len(g.instances)) for g in groups] == [
        ("MachineDeployment/ns/a", 1, 3, 5, 3),
        ("MachineSet/ns/lone", 0, 0, 2, 0),
    ]


@pytest.mark.parametrize(
    ("discoveries", "found"),
    [
        (["clusterapi:namespace=ns,clusterName=prod"], 1),
        (["clusterapi:namespace=ns,clusterName=test"], 0),
        (["clusterapi:team=web"], 0),
        (["clusterapi:namespace=other", "clusterapi:"], 1),
    ],
)
def test_discovery_needs_all_terms_of_any_flag(management, discoveries, found):
    assert len(connect(management, *discoveries)[1]) == found


@pytest.mark.parametrize("text", ["asg:tag=x", "clusterapi", "clusterapi:namespace", "clusterapi:a=b=c"])
def test_an_invalid_discovery_is_refused(text):
    with pytest.raises(ValueError, match="key=value"):
        Discovery.parse(text)


def test_only_a_machine_that_never_joined_counts_as_failed(management):
    failure = {"failureReason": "InsufficientResources", "failureMessage": "sold out"}
    statuses = [failure, {"deprecated": {"v1beta1": failure}}, failure | {"nodeRef": {"name": "n"}}]
    for machine, status in zip(management.lists["machines"], statuses, strict=True):
        machine["status"] = status

    _, (group,) = connect(management)

    assert [i.failure and i.failure.out_of_resources for i in group.instances] == [True, True, None]


def test_an_increase_outlasts_a_conflict_and_shows_before_the_watch_does(management):
    provider, (group,) = connect(management)
    management.failures = [409]

    provider.increase(group, 2)

    assert management.scale["spec"]["replicas"] == provider.groups(DEFAULTS)[0].target == 5
    with pytest.raises(CloudError, match="cannot have 6"):
        provider.increase(group, 1)


def test_a_deletion_marks_the_machine_and_lowers_the_replicas_once(management):
    provider, (group,) = connect(management)

    provider.delete_nodes(group, nodes(1))
    provider.delete_nodes(group, nodes(1))

    assert (management.marked, management.scale["spec"]["replicas"]) == ({"m1"}, 2)
    assert [instance.deleting for instance in provider.groups(DEFAULTS)[0].instances] == [False, True, False]


@pytest.mark.parametrize(
    ("doomed", "failures"), [([0], [403]), ([0, 1, 2], []), ([0, 9], [])], ids=["denied", "below-min", "stranger"]
)
def test_a_failed_deletion_leaves_no_mark(management, doomed, failures):
    provider, (group,) = connect(management)
    management.failures = list(failures)

    with pytest.raises(CloudError):
        provider.delete_nodes(group, nodes(*doomed))

    assert (management.marked, management.scale["spec"]["replicas"]) == (set(), 3)


def test_a_decrease_never_costs_a_machine(management):
    provider, (group,) = connect(management)
    provider.increase(group, 1)

    provider.decrease(group, 1)

    with pytest.raises(CloudError, match="cannot have 2"):
        provider.decrease(group, 1)


def test_annotations_outrank_the_infrastructure_template(management):
    (deployment,) = management.lists["machinedeployments"]
    reference = {"apiVersion": "infra/v1", "kind": "BoxTemplate", "name": "big"}
    deployment["spec"]["template"] = {"spec": {"infrastructureRef": reference}}
    given = {"cpu": "8", "gpu-type": "amd.com/gpu", "gpu-count": "2", "labels": "a=b, c=", "taints": "t=v:NoSchedule"}
    deployment["metadata"]["annotations"] |= {CAPACITY + key: value for key, value in given.items()}
    provider, (group,) = connect(management)
    assert provider.template(group) is None

    management.others["/apis/infra/v1/namespaces/ns/boxtemplates/big"] = {
        "status": {"capacity": {"cpu": 2, "memory": "1Ki"}}
    }
    node = provider.template(group).node

    assert node.allocatable == {"cpu": 8000, "memory": 1024, "pods": 110, "amd.com/gpu": 2}
    assert (node.labels["a"], node.labels["c"], node.taints) == ("b", "", (Taint("t", "v", "NoSchedule"),))


def test_a_node_of_an_empty_group_is_expected_to_run_kube_proxy(management):
    given = {"cpu": "4", "memory": "1Gi", "maxPods": "10"}
    management.lists["machinedeployments"][0]["metadata"]["annotations"] |= {CAPACITY + k: v for k, v in given.items()}
    provider, (group,) = connect(management)

    host = provider.template(group).host()

    assert (host.free("cpu"), host.free("memory"), host.free("pods")) == (3900, 1 << 30, 9)


REVISION = "machinedeployment.clusters.x-k8s.io/revision"


@pytest.mark.parametrize(
    ("old", "rolling"),
    [({"spec": {"replicas": 1}}, True), ({"status": {"replicas": 1}}, True), ({"spec": {"replicas": 0}}, False)],
)
def test_a_rollout_lasts_while_an_older_machine_set_has_machines(management, old, rolling):
    sets = management.lists["machinesets"]
    sets[0]["metadata"]["annotations"][REVISION] = "10"
    sets.append(item("a-old", owner="MachineDeployment/a", annotations={REVISION: "9"}, **old))

    assert connect(management)[1][0].rolling_out == rolling


@pytest.mark.parametrize("kind", ["machines", "machinesets"])
def test_an_unreadable_member_marks_only_its_own_group(management, kind):
    management.lists[kind][0]["spec"] = "odd"
    management.lists["machinedeployments"].append(item("b", annotations=sized(0, 1)))

    assert [bool(group.unreadable) for group in connect(management)[1]] == [True, False]


def describe(management, status, **machine):
    """The template of group a, whose infrastructure template is named without a version."""
    reference = {"apiGroup": "infra", "kind": "BoxTemplate", "name": "big"}
    machine["spec"] = machine.get("spec", {}) | {"infrastructureRef": reference}
    management.lists["machinedeployments"][0]["spec"]["template"] = machine
    management.others |= {
        "/apis/infra": {"versions": [{"groupVersion": "infra/v2"}, {"groupVersion": "infra/v1"}]},
        "/apis/infra/v2": {"resources": [{"name": "others", "kind": "Other"}]},
        "/apis/infra/v1": {"resources": [{"name": name, "kind": "BoxTemplate"} for name in ("boxes/status", "boxes")]},
        "/apis/infra/v1/namespaces/ns/boxes/big": {"status": {"capacity": {"cpu": 1, "memory": 1}} | status},
    }
    provider, (group,) = connect(management)
    return provider.template(group).node


@pytest.mark.parametrize(
    ("default", "info", "annotated", "expected"),
    [
        ("", {}, "", ("amd64", "linux")),
        ("s390x", {}, "", ("s390x", "linux")),
        ("z80", {}, "", ("amd64", "linux")),
        ("s390x", {"architecture": "arm64", "operatingSystem": "windows"}, "", ("arm64", "windows")),
        ("s390x", {"architecture": "arm64"}, "kubernetes.io/arch=ppc64le", ("ppc64le", "linux")),
    ],
)
def test_the_platform_comes_from_the_most_specific_source(management, monkeypatch, default, info, annotated, expected):
    monkeypatch.setenv("CAPI_SCALE_ZERO_DEFAULT_ARCH", default)
    management.lists["machinedeployments"][0]["metadata"]["annotations"][CAPACITY + "labels"] = annotated

    labels = describe(management, {"nodeInfo": info}).labels

    assert (labels["kubernetes.io/arch"], labels["kubernetes.io/os"]) == expected


def test_the_machine_template_gives_its_taints_and_the_labels_that_reach_a_node(management):
    management.lists["machinedeployments"][0]["metadata"]["annotations"][CAPACITY + "taints"] = "a=new:NoSchedule"
    copied = {"node-role.kubernetes.io/gpu", "x.node-restriction.kubernetes.io/a", "node.cluster.x-k8s.io/a"}
    labels = dict.fromkeys([*copied, "team", "mynode.cluster.x-k8s.io/a"], "")
    taints = [{"key": "a", "value": "old", "effect": effect} for effect in ("NoSchedule", "NoExecute")]

    node = describe(management, {}, metadata={"labels": labels}, spec={"taints": taints})

    assert node.labels.keys() & labels.keys() == copied
    assert node.taints == (Taint("a", "new", "NoSchedule"), Taint("a", "old", "NoExecute"))


def test_an_odd_infrastructure_template_is_a_fault_of_its_group_alone(management):
    with pytest.raises(CloudError, match="MachineDeployment/ns/a"):
        describe(management, {"capacity": []})


def test_an_invalid_option_leaves_the_others_in_force(management):
    options = {"scaledownunneededtime": "1M", "scaledownunreadytime": "soon", "scaledownutilizationthreshold": "nan"}
    annotations = management.lists["machinedeployments"][0]["metadata"]["annotations"]
    annotations |= {f"{API}/autoscaling-options-{key}": value for key, value in options.items()}

    assert connect(management)[1][0].options == DEFAULTS._replace(unneeded_time=60)


@given(st.dictionaries(st.sampled_from(["cpu", "memory", "maxPods", "labels", "taints"]), st.text("1Gi=:, x-")))
def test_any_capacity_annotations_give_a_node_or_a_value_error(values):
    annotations = {CAPACITY + key: value for key, value in values.items()}
    scalable = msgspec.convert(item("a", annotations=annotations), Scalable)
    try:
        node = first_node(scalable, Infrastructure(capacity={"cpu": 1, "memory": 1}), "amd64").node
    except ValueError:
        return

    assert node.capacity.keys() == {"cpu", "memory", "pods"}
    assert all(node.labels)
