"""The forms in which people paste things, and the rule that nothing that matters is passed over."""

import contextlib
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from scalecheck.model.errors import InputError
from scalecheck.repro.readers import assembly, hcl_syntax, recognition, text
from scalecheck.repro.readers.findings import Findings
from scalecheck.repro.readers.machines import MachineTypes

from .pastes import WEB, deployment, eksctl, groups, listed, made, node, pod, said

VALUES = {"extraArgs": {"scale-down-enabled": False}}
RELEASE = 'resource "helm_release" "a" {\n chart = "cluster-autoscaler"\n values = [%s]\n}\n'
SETTING = {"name": "extraArgs.scale-down-enabled", "value": "false"}


@pytest.mark.parametrize(
    "wrapped",
    [
        {"kind": "HelmRelease", "spec": {"values": VALUES}},
        {"kind": "Application", "spec": {"source": {"helm": {"values": yaml.safe_dump(VALUES)}}}},
        {"kind": "Application", "spec": {"sources": [{"helm": {"valuesObject": {"scaler": VALUES}}}]}},
        {"kind": "Application", "spec": {"source": {"helm": {"parameters": [SETTING]}}}},
        {"kind": "HelmChart", "spec": {"valuesContent": yaml.safe_dump(VALUES)}},
        {"kind": "Kustomization", "helmCharts": [{"valuesInline": VALUES}]},
        {"kind": "ConfigMap", "data": {"values.yaml": yaml.safe_dump(VALUES)}},
        {"releases": [{"chart": "a/cluster-autoscaler", "values": [VALUES]}]},
        {"addons": {"scaler": VALUES, "metrics": {"extraArgs": {"kubelet-insecure-tls": True}, "resources": {}}}},
        RELEASE % f"yamlencode({json.dumps(VALUES)})",
        RELEASE % f"<<EOF\n{yaml.safe_dump(VALUES)}EOF\n",
    ],
)
def test_helm_values_are_found_in_any_wrapping(paste, wrapped):
    pasted = wrapped if isinstance(wrapped, str) else yaml.safe_dump(wrapped)

    assert paste(pasted).scenario.flags == ["--scale-down-enabled=false"]


def test_values_in_another_file_must_be_given(paste):
    release = "kind: HelmRelease\nspec: {chart: {spec: {chart: cluster-autoscaler}}, valuesFrom: [{name: a}]}\n"

    with pytest.raises(InputError, match="`valuesFrom` names values"):
        paste(release)

    assert paste(release, yaml.safe_dump(VALUES)).scenario.flags == ["--scale-down-enabled=false"]


@pytest.mark.parametrize(
    ("kind", "stand_in", "controller"), [("Rollout", "Deployment", None), ("CloneSet", "Pod", "CloneSet")]
)
def test_a_custom_resource_with_replicas_and_a_template_is_a_workload(paste, kind, stand_in, controller):
    workload = made(paste(listed(deployment("shop", 4, kind))))["shop"]

    assert (workload.kind, workload.replicas, workload.controller) == (stand_in, 4, controller)


def test_the_pods_of_a_dumped_rollout_are_counted_once(paste):
    own = pod("shop-7-x", "a", "ReplicaSet/shop-7", {"rollouts-pod-template-hash": "7"})

    reading = paste(listed(node("a"), own, deployment("shop", 2, "Rollout")))

    assert [(each.kind, each.replicas) for each in reading.scenario.workloads] == [("ReplicaSet", 2)]


def test_an_hpa_holds_replicas_within_its_bounds(paste):
    scaler = {"kind": "HorizontalPodAutoscaler", "spec": {"minReplicas": 5, "scaleTargetRef": {"name": "web"}}}

    assert made(paste(WEB, listed(scaler)))["web"].replicas == 5


def test_descriptions_of_a_node_and_a_pod(paste):
    reading = paste("describe.txt", node_groups=())

    group, workloads = groups(reading)["general"], made(reading)
    assert (group.size, group.pods, group.reserved["cpu"], group.taints) == (1, 29, "70m", ["team=data:NoSchedule"])
    assert {name: (each.kind, each.nodes, each.pending) for name, each in workloads.items()} == {
        "web": ("ReplicaSet", [], 1),
        "aws-node": ("DaemonSet", ["general-1"], 0),
        "api": ("ReplicaSet", ["general-1"], 0),
    }
    spec = workloads["web"].template["spec"]
    assert spec["tolerations"] == [{"key": "team", "value": "data", "effect": "NoSchedule"}]
    assert (spec["containers"][0]["ports"][0]["hostPort"], spec["topologySpreadConstraints"][0]["maxSkew"]) == (80, 1)
    assert (spec["nodeSelector"], spec["volumes"]) == (
        {"kubernetes.io/os": "linux"},
        [{"name": "scratch", "emptyDir": {}}],
    )


def test_terraform_on_eks(paste):
    group = groups(paste("node-groups.tf"))["general"]

    assert (group.size, group.min, group.max, group.pods, group.taints) == (1, 1, 4, 29, ["team=data:NoSchedule"])
    assert group.zones == ["eu-west-1a", "eu-west-1b"]


@pytest.mark.parametrize(
    ("pasted", "expected"),
    [
        (
            'module "eks" {\n eks_managed_node_group_defaults = {instance_types = ["c5.large"]}\n'
            " eks_managed_node_groups = {a = {min_size = 0, max_size = 7, desired_size = 2}}\n}\n",
            {"a": (2, 0, 7, True)},
        ),
        (
            'resource "google_container_node_pool" "a" {\n location = "us-east1"\n node_locations = ["x", "y"]\n'
            " autoscaling {\n min_node_count = 1\n max_node_count = 3\n }\n}\n",
            {"a-x": (1, 1, 3, True), "a-y": (1, 1, 3, True)},
        ),
        (
            'resource "azurerm_kubernetes_cluster_node_pool" "a" {\n vm_size = "Standard_D2_v2"\n node_count = 2\n}\n',
            {"a": (2, 2, 2, False)},
        ),
    ],
    ids=["module", "gke", "aks"],
)
def test_terraform_sizes(paste, pasted, expected):
    found = groups(paste(pasted, node_groups=()))

    assert {name: (each.size, each.min, each.max, each.managed) for name, each in found.items()} == expected


def test_a_cluster_api_topology(paste):
    reading = paste("cluster-api.yaml", node_groups=())

    group = groups(reading)["general"]
    assert (group.min, group.max, group.cpu, group.memory) == (1, 4, "4", "16Gi")
    assert "No workload is given, so no pod needs a node. Add a Deployment" in said(reading)


REPORT = """My group will not leave zero:

```yaml
    instanceType: m5.large
    minSize: 0
    maxSize: 2
    labels: {team: data}
```

The pods are spread like this:

- maxSkew: 1
  topologyKey: kubernetes.io/hostname
  whenUnsatisfiable: DoNotSchedule

My flags, pasted without a fence:
  - ./cluster-autoscaler
  - --expander=most-pods
"""


def test_bare_bodies_and_unfenced_text(paste):
    reading = paste(f"{REPORT}\nAnd this is the workload:\n{WEB}\nThank you.\n", node_groups=())

    (group,) = reading.scenario.node_groups
    assert (group.max, group.labels["team"], reading.scenario.flags) == (2, "data", ["--expander=most-pods"])
    assert made(reading)["web"].template["spec"]["topologySpreadConstraints"][0]["maxSkew"] == 1


@pytest.mark.parametrize(
    ("pasted", "name"),
    [
        (eksctl({"name": "a", "novelty": 1}), "novelty"),
        (eksctl({"name": "a"}, autoModeConfig={"enabled": True}), "autoModeConfig"),
        (eksctl({"name": "a", "kubeletExtraConfig": {"podsPerCore": 2}}), "podsPerCore"),
        ("kind: InstanceGroup\nspec: {machineType: m5.large, novelty: 1}\n", "novelty"),
        ("kind: Cluster\nspec: {clusterAutoscaler: {novelty: 1}}\n", "novelty"),
        ("extraArgs: {v: 4}\nextraArg: {a: b}\n", "extraArg"),
        ("clusterWide: {}\nnovelty: 1\n", "novelty"),
        (listed(node("a", novelty=1)), "novelty"),
        (listed(pod("a", resourceClaims=[{"name": "gpu"}])), "resourceClaims"),
        (WEB + "nodeSelector: {a: b}\n", "nodeSelector"),
        (WEB + "  priorityClassName: high\n", "priorityClassName"),
        ("kind: ResourceQuota\nspec: {}\n", "ResourceQuota"),
        ("apiVersion: example.com/v1\nkind: Database\nspec: {replicas: 3}\n", "Database"),
        ("ca --expander=random --scale-down-enable=false", "scale-down-enable"),
        ("ca --max-nodes-total=$MOST", "max-nodes-total"),
        ("I have set `--max-nodes-total=3` too.\n\n```\n--expander=random\n```\n", "prose"),
        ("Our group:\n\n```\nScalingConfig:\n  MaxSize: 3\n```\n", "unread"),
        ('resource "aws_eks_node_group" "a" {\n labels = merge(local.a, local.b)\n}\n', "labels"),
        ('resource "aws_eks_node_group" "a" {\n novelty = 1\n}\n', "novelty"),
    ],
)
def test_what_may_matter_is_refused_until_it_is_left_out(paste, pasted, name):
    with pytest.raises(InputError, match=f"add --leave-out {name}$"):
        paste(pasted)

    assert f"the outcome may depend on it: {name}" in said(paste(pasted, leave_out=[name]))


DOUBLING = "".join(f" a{n + 1} = [local.a{n}, local.a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("pasted", "message"),
    [
        (
            f'locals {{\n a0 = 1\n{DOUBLING}}}\nresource "aws_eks_node_group" "a" {{\n labels = local.a30\n}}\n',
            "expanded",
        ),
        ("locals {\n" + " " * hcl_syntax.MAX_BYTES + "}\n", "larger than the limit"),
        ("locals {\n a = " + "[" * 3000 + "]" * 3000 + "\n}\n", "nested too deeply"),
        ('locals {\n a = 1\n b = = "\n}\n', "line 3: this is not valid Terraform"),
    ],
    ids=["bomb", "large", "deep", "broken"],
)
def test_terraform_is_read_within_limits(paste, pasted, message):
    with pytest.raises(InputError, match=message):
        paste(pasted)


@given(st.sampled_from(["describe.txt", "node-groups.tf", "issue.md"]), st.data())
@settings(max_examples=100)
def test_text_with_lines_lost_or_cut_gives_a_scenario_or_a_message(examples, name, data):
    lines = (examples / name).read_text().splitlines()
    for number in data.draw(st.sets(st.integers(0, len(lines) - 1), max_size=4)):
        lines[number] = lines[number][data.draw(st.integers(0, 4)) : data.draw(st.integers(0, 40))]
    findings = Findings()

    with contextlib.suppress(InputError):
        recognition.read_blocks(findings, list(text.split("\n".join(lines), name)), name)
        assert assembly.assemble(findings, MachineTypes()).scenario.node_groups


def test_a_first_line_may_have_lost_its_indentation(paste):
    assert groups(paste("minSize: 0\n    maxSize: 7\n    instanceType: m5.large\n"))["group-1"].max == 7


def test_quoted_yaml_loses_markdowns_escapes(paste):
    quoted = "My priorities are these:\n\n> priorities: |\n>   9: ['.\\*work.\\*']\n"

    assert paste(quoted, "ca --expander=priority").scenario.expander_priorities == {9: ["(^|/)workers$"]}


@pytest.mark.parametrize(
    "pasted",
    [
        "scale-down-enabled: false\nv: 4\n",
        "cluster-autoscaler:\n  enabled: true\n  scaleDownEnabled: false\n",
        "My values are these:\n\n``` extraArgs:\n  scale-down-enabled: false\n```\n",
        "extraArgs: {scale-down-enabled: false}\nnamespace: ops\n",
    ],
)
def test_flags_as_the_keys_of_a_mapping(paste, pasted):
    assert paste(pasted).scenario.flags == ["--scale-down-enabled=false"]


def test_requests_cut_out_of_a_description_go_to_the_only_workload(paste):
    reading = paste(WEB, "Limits:\n      cpu:  2\n    Requests:\n      memory:  1Gi\n")

    (container,) = made(reading)["web"].template["spec"]["containers"]
    assert container["resources"] == {"limits": {"cpu": "2"}, "requests": {"memory": "1Gi"}}


PODS = {"spec": {"containers": [{"name": "main"}]}}
JOBS = [
    {"name": "a", "replicas": 2, "template": {"spec": {"parallelism": 4, "completions": 3, "template": PODS}}},
    {"name": "b", "template": {"spec": {"template": PODS}}},
    {"name": "c", "dependsOn": [{"name": "a"}], "template": {"spec": {"template": PODS}}},
]
SUBSETS = [{"name": "a", "replicas": 2}, {"name": "b", "replicas": "50%"}, {"name": "c"}]


@pytest.mark.parametrize(
    ("spec", "counts"),
    [
        ({"replicatedJobs": JOBS}, {"x-a": 6, "x-b": 1}),
        (
            {"replicas": 2, "leaderWorkerTemplate": {"size": 4, "leaderTemplate": PODS, "workerTemplate": PODS}},
            {"x-leader": 2, "x-worker": 6},
        ),
        ({"replicas": 10, "template": PODS, "topology": {"subsets": SUBSETS}}, {"x-a": 2, "x-b": 5, "x-c": 3}),
    ],
    ids=["JobSet", "LeaderWorkerSet", "UnitedDeployment"],
)
def test_each_part_of_a_custom_resource_has_its_count(paste, spec, counts):
    workloads = made(paste(listed({"kind": "Thing", "metadata": {"name": "x"}, "spec": spec})))

    assert {name: each.replicas for name, each in workloads.items() if each.controller} == counts


def test_a_job_of_another_api_group_has_its_tasks_replicas(paste):
    job = {"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "metadata": {"name": "x"}}

    assert made(paste(listed(job | {"spec": {"tasks": [{"replicas": 2, "template": PODS}]}})))["x"].replicas == 2


def test_an_annotation_that_places_the_pods_of_a_custom_resource_is_refused(paste):
    marks = {"leaderworkerset.sigs.k8s.io/exclusive-topology": "pool"}

    with pytest.raises(InputError, match="nodes of its own"):
        paste(listed({"kind": "LeaderWorkerSet", "metadata": {"annotations": marks}, "spec": {"template": PODS}}))


def test_later_priorities_replace_earlier_ones(paste):
    reading = paste("priorities: |\n  9: [workers]\n", "priorities: |\n  5: [workers]\n")

    assert list(reading.scenario.expander_priorities) == [5]


def test_the_description_of_the_autoscalers_deployment_gives_its_flags(paste):
    container = "   ca:\n    Image: cluster-autoscaler\n    Command:\n      --expander=most-pods\n"

    reading = paste(f"Name: ca\nNamespace: ops\nSelector: a=b\nPod Template:\n  Containers:\n{container}")

    assert reading.scenario.flags == ["--expander=most-pods"]


def test_a_scheduler_configuration_matters_only_with_profiles(paste):
    plain = "kind: KubeSchedulerConfiguration\nclientConnection: {burst: 100}\n"

    assert "KubeSchedulerConfiguration (1)" in said(paste(plain))
    with pytest.raises(InputError, match="changes where the scheduler puts pods"):
        paste(plain + "profiles: [{schedulerName: a}]\n")
