"""Each kind of input, from text to a scenario."""

import json
import textwrap

import pytest
import yaml

from scalecheck.model.errors import InputError
from scalecheck.repro import format, saving
from scalecheck.repro.readers import text

from .pastes import WEB, ZONE, groups, listed, node, pod, said


@pytest.mark.parametrize("example", ["autoscaler.yaml", "helm-values.yaml", "command.txt", "klog.txt"])
def test_every_form_of_the_flags_gives_the_same(paste, example):
    reading = paste("eksctl.yaml", example, node_groups=())

    assert reading.scenario.flags == ["--expander=priority", "--skip-nodes-with-local-storage=false"]
    assert (groups(reading)["general"].max, groups(reading)["gpu"].max) == (2, 2)
    assert {each.kind for each in reading.scenario.workloads} == {"DaemonSet"}
    assert "--cloud-provider" in said(reading) or "cloudProvider" in said(reading)


@pytest.mark.parametrize(
    "pasted",
    [
        "- --max-nodes-total=7   <---- this one\n- --v=4\n",
        'args: ["--max-nodes-total", "7"]\n',
        "command:\n  - /bin/sh\n  - -c\n  - ./cluster-autoscaler --max-nodes-total='7' --v=4\n",
        "helm install ca autoscaler/cluster-autoscaler --set extraArgs.max-nodes-total=7\n",
        "cluster-autoscaler:\n  extraArgs:\n    max-nodes-total: 7\n",
        "# --max-nodes-total=9\n$ cluster-autoscaler --max-nodes-total=7 # not 9\n",
    ],
    ids=["arrow", "split", "shell", "helm-set", "subchart", "comments"],
)
def test_flags_as_people_paste_them(paste, pasted):
    assert paste(pasted).scenario.flags == ["--max-nodes-total=7"]


@pytest.mark.parametrize("flags", ["klog.txt", "command.txt"])
def test_flags_and_objects_can_be_piped_in_together(paste, examples, flags):
    together = f"{(examples / flags).read_text()}---{WEB}"

    assert paste("eksctl.yaml", together).scenario == paste("eksctl.yaml", flags, WEB).scenario


def test_flags_cannot_name_paths_addresses_or_the_provider(paste):
    unsafe = ["--kubeconfig=/k", "--address=:80", "--cloud-provider=aws", "--log-file=/f", "--grpc-expander-url=h:1"]

    reading = paste(f"ca {' '.join(unsafe)} --expander=grpc,random --cores-total=0:8", leave_out=["grpc"])

    assert reading.scenario.flags == ["--expander=random", "--cores-total=0:8"]
    assert all(flag.partition("=")[0] in said(reading) for flag in unsafe)


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("flags: [--kubeconfig=/k]", "not a flag that a scenario may set"),
        ("objects: [{kind: APIService, metadata: {name: a}}]", "'APIService' is none of"),
        ("workloads: [{kind: Pod, name: a, template: {spec: {containers: [{}], nodeName: real}}}]", "no nodeName"),
        ("workloads: [{kind: Pod, name: a, nodes: [real], template: {spec: {containers: [{}]}}}]", "no node 'real'"),
        ("workloads: [{kind: Pod, name: ../a, template: {spec: {containers: [{}]}}}]", "is not a name"),
    ],
)
def test_a_scenario_is_trusted_no_more_than_a_report(paste, addition, message):
    with pytest.raises(InputError, match=message):
        paste(f"format: scalecheck-scenario\nversion: 1\nnodeGroups: [{{name: a}}]\n{addition}\n")


def test_only_scheduling_kinds_are_applied(paste):
    kinds = ["APIService", "ClusterRoleBinding", "MutatingWebhookConfiguration", "Secret"]

    reading = paste(listed(*({"kind": kind, "metadata": {"name": "a"}} for kind in kinds)), WEB)

    assert not reading.scenario.objects
    assert all(f"{kind} (1)" in said(reading) for kind in kinds)


def test_kops(paste):
    reading = paste("kops.yaml", node_groups=())

    (group,) = reading.scenario.node_groups
    assert (group.size, group.min, group.max, group.cpu, group.zone) == (1, 1, 10, "4", "eu-west-1a")
    assert (group.labels["tier"], group.template.labels) == ("general", None)
    assert reading.scenario.networking.cni.cpu_request == "250m"
    assert {"--expander=least-waste", "--scale-down-utilization-threshold=0.6"} <= set(reading.scenario.flags)


def test_node_template_tags_may_promise_more_than_the_nodes_have(paste):
    tags = {
        "label/disk": "ssd",
        "taint/only": "batch:NoSchedule",
        "autoscaling-options/scaledownutilizationthreshold": "0.2",
    }
    spec = {
        "machineType": "c5.large",
        "cloudLabels": {f"k8s.io/cluster-autoscaler/node-template/{k}": v for k, v in tags.items()},
    }

    group = groups(paste(yaml.safe_dump({"kind": "InstanceGroup", "metadata": {"name": "a"}, "spec": spec})))["a"]

    assert (group.template.labels["disk"], group.template.taints) == ("ssd", ["only=batch:NoSchedule"])
    assert ("disk" in group.labels, group.taints) == (False, [])
    assert group.options.scale_down_utilization_threshold == 0.2


def test_eksctl(paste):
    gpu = groups(paste("eksctl.yaml"))["gpu"]

    assert (gpu.size, gpu.max, gpu.gpus, gpu.taints) == (0, 2, 1, ["nvidia.com/gpu:NoSchedule"])


def test_priorities_written_for_the_clouds_names_still_match(paste):
    priorities = "priorities: |\n  9: ['^eks-general-.*']\n  5: [nowhere]\n"

    reading = paste("eksctl.yaml", "command.txt", priorities)

    assert reading.scenario.expander_priorities == {9: ["(^|/)general$"]}
    assert "match no group: nowhere" in said(reading)


def test_a_snapshot_has_the_groups_that_are_empty(paste):
    reading = paste("snapshot.json", node_groups=())

    assert {name: (group.size, group.cpu) for name, group in groups(reading).items()} == {
        "batch": (1, "4"),
        "large": (0, "16"),
    }
    assert [each.nodes for each in reading.scenario.workloads] == [["batch-1"]]
    assert reading.scenario.gpu_label == "cloud.google.com/gke-accelerator"


@pytest.mark.parametrize(
    "marks",
    [
        {"labels": {"eks.amazonaws.com/nodegroup": "md-0"}},
        {"labels": {"alpha.eksctl.io/nodegroup-name": "md-0"}},
        {"labels": {"cloud.google.com/gke-nodepool": "md-0"}},
        {"labels": {"kubernetes.azure.com/agentpool": "md-0"}},
        {"labels": {"kops.k8s.io/instancegroup": "md-0"}},
        {"labels": {"cluster.x-k8s.io/deployment-name": "md-0"}},
        {"annotations": {"cluster.x-k8s.io/owner-name": "md-0-7xk2q"}},
    ],
)
def test_groups_are_inferred_from_nodes(paste, marks):
    master = node("m", {"node-role.kubernetes.io/control-plane": ""})

    found = groups(paste(listed(node("a", **marks), node("b", **marks), master), node_groups=()))

    assert {name: (group.size, group.managed) for name, group in found.items()} == {
        "md-0": (2, True),
        "control-plane": (1, False),
    }


def test_a_node_keeps_what_sets_it_apart(paste):
    pool = {"agentpool": "a"}
    marked = {"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}
    taints = [{"key": "ToBeDeletedByClusterAutoscaler", "effect": "NoSchedule"}, {"key": "own", "effect": "NoSchedule"}]
    nodes = node("a", pool | {ZONE: "x"}), node("b", pool | {ZONE: "y"}, marked, taints=taints)

    scenario = paste(listed(*nodes, node("c", pool | {ZONE: "y"})), node_groups=()).scenario

    assert scenario.node_groups[0].zones == ["y", "x"]
    assert scenario.nodes == {
        "a-1": format.NodeState(labels={ZONE: "x"}),
        "a-2": format.NodeState(
            labels={ZONE: "y"}, annotations=marked, taints=[f"{taints[0]['key']}:NoSchedule", "own:NoSchedule"]
        ),
    }


def test_a_table_of_nodes_takes_its_sizes_from_the_machine_type(paste):
    labels = "agentpool=a,kubernetes.io/hostname=n1,node.kubernetes.io/instance-type=Standard_D8s_v3"

    group = groups(paste(f"NAME STATUS ROLES AGE VERSION LABELS\nn1   Ready   <none>   3d   v1.31.2   {labels}\n"))["a"]

    assert (group.size, group.cpu, group.memory) == (1, "8", "32Gi")


@pytest.mark.parametrize(
    "status",
    [
        "clusterWide: {}\nnodeGroups:\n- name: eks-a-12\n  health: {minSize: 1, maxSize: 7}\n",
        "Cluster-autoscaler status at 2026:\n  Name:   eks-a-12\n  Health: Healthy (ready=1 (minSize=1, maxSize=7))\n",
    ],
)
def test_limits_come_from_the_status(paste, status):
    config_map = {"kind": "ConfigMap", "metadata": {"name": "cluster-autoscaler-status"}, "data": {"status": status}}

    group = groups(paste(listed(config_map, node("n", {"agentpool": "a"}))))["a"]

    assert (group.min, group.max) == (1, 7)
    assert groups(paste(status, listed(node("n", {"agentpool": "a"}))))["a"] == group


def test_pods_are_folded_into_workloads(paste):
    hashed = {"pod-template-hash": "5d8"}
    dump = listed(
        node("n1", {"agentpool": "a"}),
        node("n2", {"agentpool": "b"}),
        pod("web-5d8-x", "n1", "ReplicaSet/web-5d8", hashed),
        pod("web-5d8-y", None, "ReplicaSet/web-5d8", hashed),
        pod("agent-x", "n1", "DaemonSet/agent"),
        pod("etcd-n1", "n1", "Node/n1"),
        pod("pinned", "gone", nodeSelector={"kubernetes.io/hostname": "n2"}, priority=7),
        pod("done", "n1") | {"status": {"phase": "Succeeded"}},
    )

    made = {each.title: each for each in paste(dump, WEB).scenario.workloads}

    assert {title: (each.replicas, each.nodes) for title, each in made.items()} == {
        "ReplicaSet default/web": (3, ["a-1"]),
        "DaemonSet default/agent": (1, ["a-1"]),
        "Pod default/etcd": (1, ["a-1"]),
        "Pod default/pinned": (1, []),
    }
    assert "NotIn" in repr(made["DaemonSet default/agent"].template)
    assert made["Pod default/pinned"].template["spec"]["nodeSelector"] == {"kubernetes.io/hostname": "b-1"}
    assert made["Pod default/pinned"].template["spec"]["priorityClassName"] == "priority-7"


def test_a_fragment_goes_to_the_only_workload(paste):
    fragment = "      nodeSelector:\n        disk: ssd\n"

    assert paste(WEB, fragment).scenario.workloads[0].template["spec"]["nodeSelector"] == {"disk": "ssd"}
    with pytest.raises(InputError, match=r"only part of a pod .* Add its Deployment"):
        paste(fragment)


def test_machine_types_can_be_added(paste, examples):
    with pytest.raises(InputError, match=r"(?s)not in the table. Add --machine-types.*cx32"):
        paste(WEB, node_groups=["a=cx32:0:3"])

    reading = paste(WEB, node_groups=["a=cx32:0:3"], machine_types=[examples / "machine-types.yaml"])

    assert groups(reading)["a"].memory == "8Gi"


BOMB = "kind: List\na0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("pasted", "message"),
    [
        (WEB, "nothing says what machines the cluster has. Add"),
        ("It does not scale up.\n", "there is nothing to replay"),
        (WEB.replace("  template:", " template:"), r"pasted-0, line 6: "),
        (f"Text\n\n```yaml{WEB.replace('  template:', ' template:')}```\n", r"pasted-0, line 8: "),
        ('{\n  "kind": "Pod",\n}\n', r"pasted-0, line 3: "),
        (WEB + "  tolerations: []\n", r"Deployment web: `.spec.tolerations` is not where .* indentation"),
        (WEB.replace("cpu: 1", "cpu: 1 core"), r"Deployment web: `.*requests`: '1 core' is not a quantity"),
        ("ca --max-nodes-total=many", r"--max-nodes-total: 'many' is not a number"),
        (BOMB, "once aliases are expanded"),
        ("kind: " + "{a: " * 100, "nested more than"),
        (b"kind: caf\xe9\n", "line 1: not UTF-8"),
    ],
    ids=["no-groups", "prose", "yaml", "markdown", "json", "misplaced", "quantity", "flag", "bomb", "deep", "latin-1"],
)
def test_bad_input_says_what_is_wrong(paste, pasted, message):
    with pytest.raises(InputError, match=message):
        paste(pasted, node_groups=())


def test_oversized_input_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(format.MAX_BYTES + 1)

    with pytest.raises(InputError, match="larger than the limit"):
        list(text.blocks(str(tmp_path / "huge")))


def test_too_many_pods_are_refused(paste):
    with pytest.raises(InputError, match="limited to 5,000 nodes and 150,000 pods"):
        paste(WEB.replace("replicas: 3", "replicas: 2000000000"))


def test_saved_files_tell_nothing_private(paste):
    private = ["hunter2", "/bin/start", "123456789012", "10.1.2.3", "10-1-2-3", "6f1c2d3e-aaaa-bbbb-cccc-0123456789ab"]
    container = {
        "name": "main",
        "image": "123456789012.dkr.example.com/a",
        "command": ["/bin/start"],
        "env": [{"name": "A", "value": "hunter2"}],
    }
    labels = {"agentpool": "a", "account": "123456789012", "subscription": private[-1], "peer": "10.1.2.3"}
    host = node("ip-10-1-2-3", labels, {"role": "arn:aws:iam::123456789012:role/a"})
    host["status"] = {"capacity": {"cpu": "4", "memory": "137438953472"}}
    secret = {"kind": "Secret", "metadata": {"name": "a"}, "stringData": {"a": "hunter2"}}
    pods = (
        pod("web", "ip-10-1-2-3", containers=[container], nodeSelector={"account": "123456789012"}),
        pod("debug-10-1-2-3"),
    )

    saved = saving.scenario_text(paste(listed(host, secret, *pods), node_groups=()).scenario)

    assert [each for each in private if each in saved] == []
    again = paste(saved, node_groups=()).scenario
    assert again.node_groups[0].memory == "137438953472"
    assert again.workloads[0].template["spec"]["nodeSelector"].items() <= again.node_groups[0].labels.items()


@pytest.mark.parametrize(
    "inputs",
    [("dump.yaml", "klog.txt"), ("kops.yaml", "vpa.yaml"), ("eksctl.yaml", "manifests.yaml", "helm-values.yaml")],
)
def test_a_saved_scenario_reads_back_the_same(paste, inputs):
    saved = saving.scenario_text(paste(*inputs).scenario)

    assert yaml.safe_load(saving.scenario_text(paste(saved, node_groups=()).scenario)) == yaml.safe_load(saved)


def test_json_and_yaml_agree(paste, examples):
    as_json = json.dumps(yaml.safe_load((examples / "dump.yaml").read_text()), indent="\t")

    assert paste(as_json).scenario == paste("dump.yaml").scenario


def test_a_prompt_and_elisions_are_passed_over(paste):
    pasted = "$ kubectl get deploy web -o yaml" + WEB.replace("  replicas", "  ...\n  replicas") + "...\n"

    assert paste(textwrap.indent(pasted, "  ")).scenario == paste(WEB).scenario


def test_the_option_for_a_group_outranks_the_limits_in_a_file(paste):
    (group,) = paste("./ca --nodes=1:9:general", node_groups=["general=m5.large:0:2"]).scenario.node_groups

    assert (group.min, group.max) == (0, 2)


def test_defaults_in_a_log_are_not_taken_as_given(paste):
    logged = {"max-empty-bulk-delete": "10", "max-binpacking-time": "5m0s", "max-nodes-total": "7"}
    log = "".join(f'I0101 10:00:00.0 1 flags.go:57] FLAG: --{name}="{value}"\n' for name, value in logged.items())

    assert paste(log).scenario.flags == ["--max-nodes-total=7"]
