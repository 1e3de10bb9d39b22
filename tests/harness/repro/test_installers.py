"""Groups as commands, CloudFormation, the clouds' APIs and Terraform's expressions make them."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scalecheck.model.errors import InputError
from scalecheck.repro.readers import assembly, recognition, text
from scalecheck.repro.readers.findings import Findings
from scalecheck.repro.readers.machines import MachineTypes

from .pastes import WEB, deployment, eksctl, groups, listed, made, said, summary

POOL = 'resource "aws_eks_node_group" "a" {\n%s\n}\n'
SCALING = "scaling_config {\n min_size = %s\n max_size = %s\n}"


INSTALLERS = {
    "eksctl": (
        "SIZE=c5.large\n$ eksctl create cluster --name $NAME --nodegroup-name a \\\n"
        "  --node-type $SIZE -N 2 --nodes-min=1 --nodes-max 4 --managed --asg-access\n",
        {"a": ("c5.large", 2, 1, 4)},
    ),
    "eksctl-in-prose": (
        "I made it with this:\n\n`eksctl create cluster --without-nodegroup`\n\n```\n"
        "eksctl create nodegroup --cluster x --name a\n  --nodes 3\n```\n",
        {"a": ("m5.large", 3, 3, 3)},
    ),
    "kops": (
        "kops create cluster --zones eu-west-1a,eu-west-1b --node-count 3 --node-size=m5.large $NAME --yes\n",
        {"nodes-eu-west-1a": ("m5.large", 2, 2, 2), "nodes-eu-west-1b": ("m5.large", 1, 1, 1)},
    ),
    "gcloud": (
        "gcloud container node-pools create a --zone us-east1-b --enable-autoscaling --min-nodes 1 --max-nodes 5\n",
        {"a": ("e2-medium", 3, 1, 5)},
    ),
    "az": (
        "az aks nodepool add -n a -s Standard_D2_v2 -c 1 --enable-cluster-autoscaler --min-count 0 --max-count 2\n",
        {"a": ("Standard_D2_v2", 1, 0, 2)},
    ),
    "gcloud-in-a-region": (
        "time gcloud --quiet container clusters create x --region $REGION --num-nodes 1\n"
        "gcloud container node-pools create a --cluster x --num-nodes 2\n",
        {"default-pool": ("e2-medium", 3, 3, 3), "a": ("e2-medium", 6, 6, 6)},
    ),
    "gcloud-updated": (
        "gcloud container clusters create x --zone us-east1-b\n"
        "gcloud container clusters update x --enable-autoscaling --min-nodes 1 --max-nodes 5\n",
        {"default-pool": ("e2-medium", 3, 1, 5)},
    ),
    "az-scaled": (
        "az aks create -n x --enable-addons monitoring\naz aks scale -n x --node-count 5\n",
        {"nodepool1": ("Standard_DS2_v2", 5, 5, 5)},
    ),
    "gcloud-configured": (
        "gcloud config set compute/region us-east1\ngcloud container clusters create x --num-nodes 2\n",
        {"default-pool": ("e2-medium", 6, 6, 6)},
    ),
    "cluster-api-annotations": (
        'cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "1"\n'
        'cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "9"\n'
        "capacity.cluster-autoscaler.kubernetes.io/memory: 8G\ncapacity.cluster-autoscaler.kubernetes.io/cpu: 4\n",
        {"group-1": (None, 1, 1, 9)},
    ),
    "aws": (
        "aws eks create-nodegroup --nodegroup-name a --scaling-config minSize=1,maxSize=3,desiredSize=2\n",
        {"a": ("t3.medium", 2, 1, 3)},
    ),
    "eks-api": (
        json.dumps({"nodegroup": {"nodegroupName": "a", "scalingConfig": {"minSize": 1, "maxSize": 2}}}, indent=2),
        {"a": ("t3.medium", 1, 1, 2)},
    ),
    "aks-api-cut-short": (
        '"agentPoolProfiles": [\n {"name": "a", "count": 2, "enableAutoScaling": true, "minCount": 1, "maxCount": 3,\n'
        ' "vmSize": "Standard_D2_v2"},\n',
        {"a": ("Standard_D2_v2", 2, 1, 3)},
    ),
    "cloudformation": (
        "Parameters:\n  Most: {Type: Number, Default: 6}\nResources:\n  Launch:\n    Type: AWS::EC2::LaunchTemplate\n"
        "    Properties: {LaunchTemplateData: {InstanceType: r5.large}}\n  A:\n    Type: AWS::EKS::Nodegroup\n"
        "    Properties:\n      NodeRole: !GetAtt Role.Arn\n      Subnets: !Split [',', !ImportValue subnets]\n"
        "      LaunchTemplate: {Id: !Ref Launch}\n      ScalingConfig: {MinSize: 1, MaxSize: !Ref Most}\n",
        {"a": ("r5.large", 1, 1, 6)},
    ),
    "cloudformation-self-managed": (
        "Launch:\n  Type: AWS::AutoScaling::LaunchConfiguration\n  Properties:\n    InstanceType: c5.large\n"
        "    UserData: !Base64 /etc/eks/bootstrap.sh demo\nA:\n  Type: AWS::AutoScaling::AutoScalingGroup\n"
        "  Properties: {MinSize: 1, MaxSize: 4, DesiredCapacity: 2, LaunchConfigurationName: !Ref Launch}\n",
        {"a": ("c5.large", 2, 1, 4)},
    ),
    "for-each": (
        'locals {\n all = {x = {most = 4}, y = {most = 5, type = "c5.large"}}\n}\n'
        + POOL
        % (
            'for_each = local.all\ninstance_types = [lookup(each.value, "type", "m5.large")]\n'
            + SCALING % ('each.key == "x" ? 1 : 2', "each.value.most")
        ),
        {"x": ("m5.large", 1, 1, 4), "y": ("c5.large", 2, 2, 5)},
    ),
    "for-expression": (
        'locals {\n all = {x = {max_size = 9}}\n}\nmodule "eks" {\n'
        " eks_managed_node_groups = {for name, own in local.all : name => merge({min_size = 2, max_size = 3}, own)}"
        "\n}\n",
        {"x": ("t3.medium", 2, 2, 9)},
    ),
    "gke-module": (
        'module "gke" {\n regional = false\n zones = ["us-east1-b"]\n'
        ' node_pools = [{name = "a", machine_type = "n2-standard-2", max_count = 4, auto_repair = true}]\n}\n',
        {"a": ("n2-standard-2", 1, 1, 4)},
    ),
    "cluster-api-managed": (
        "kind: MachinePool\nmetadata: {name: a}\nspec:\n  replicas: ${COUNT:=2}\n"
        "  template: {spec: {infrastructureRef: {kind: AWSManagedMachinePool, name: a}}}\n---\n"
        "kind: AWSManagedMachinePool\nmetadata: {name: a}\n"
        "spec: {instanceType: m5.large, scaling: {minSize: 1, maxSize: 7}}\n",
        {"a": ("m5.large", 2, 1, 7)},
    ),
    "cluster-class": (
        "kind: Cluster\nspec: {topology: {workers: {machineDeployments: [{name: a, class: small, replicas: 2}]}}}\n"
        "---\nkind: ClusterClass\nspec:\n  workers:\n    machineDeployments:\n"
        "    - {class: small, template: {infrastructure: {ref: {kind: DOMachineTemplate, name: b}}}}\n---\n"
        "kind: DOMachineTemplate\nmetadata: {name: b}\nspec: {template: {spec: {size: s-2vcpu-4gb}}}\n",
        {"a": ("s-2vcpu-4gb", 2, 2, 2)},
    ),
}


@pytest.mark.parametrize("name", INSTALLERS)
def test_each_gives_its_groups(paste, name):
    pasted, expected = INSTALLERS[name]

    assert summary(paste(pasted, node_groups=())) == expected
    assert summary(paste(pasted.replace("\n", "\r\n").encode("utf-8-sig"), node_groups=())) == expected


@given(st.sampled_from(sorted(INSTALLERS)), st.data())
@settings(max_examples=200)
def test_damaged_text_gives_a_scenario_or_a_message(name, data):
    words = INSTALLERS[name][0].split(" ")
    for number in data.draw(st.sets(st.integers(0, len(words) - 1), min_size=1, max_size=2)):
        words[number] = data.draw(st.sampled_from(["", "[]", "{}", "[1]", "{a: b}", "null", "$X", "-1", "'", "--x"]))
    findings = Findings()

    with contextlib.suppress(InputError):
        recognition.read_blocks(findings, list(text.split(" ".join(words), name)), name)
        assert assembly.assemble(findings, MachineTypes()).scenario.node_groups


@pytest.mark.parametrize("cni", ["amazonvpc", "amazon-vpc-routed-eni"])
def test_kops_takes_its_network_and_its_settings_from_the_command(paste, cni):
    settings = "--set spec.clusterAutoscaler.expander=most-pods"

    reading = paste(f"kops create cluster --zones us-east-1a --networking {cni} {settings}", node_groups=())

    assert (groups(reading)["nodes-us-east-1a"].pods, "--expander=most-pods" in reading.scenario.flags) == (17, True)


def test_a_script_pipes_in_a_manifest_and_scales_it(paste):
    script = f"cat <<'EOF' | kubectl apply -f -{WEB}EOF\nkubectl scale --replicas=9 deploy/web\n"

    assert made(paste(script))["web"].replicas == 9


def test_a_command_inside_a_pod_is_that_pods_own(paste):
    with_script = WEB.replace("[{name: web, resources: {requests: {cpu: 1}}}]", "")
    with_script += "      - name: web\n        args:\n        - |\n          kubectl scale deploy/web --replicas=9\n"

    assert made(paste(with_script))["web"].replicas == 3


@pytest.mark.parametrize(
    ("pasted", "name"),
    [
        ("eksctl create cluster --novelty 1", "novelty"),
        ("N=1\nif x; then\n  N=2\nfi\neksctl create cluster --nodes $N\n", "nodes"),
        ("eksctl create cluster --nodes 1\neksctl create cluster --nodes 2\n", "clusters"),
        ("kops create cluster --zones us-east-1a --networking novelty", "novelty"),
        ("eksctl scale nodegroup --name other --nodes 3", "commands"),
        (eksctl({"name": "a"}) + "---\n" + eksctl({"name": "b"}).replace("demo", "other"), "clusters"),
        ("It has:\n\n```\nautoscaling:\n  max_instances: 3\n```\n", "unread"),
        ("It has:\n\n```\nkind: Pod\n spec: a: b\n```\n", "unread"),
        (
            eksctl({"name": "a", "preBootstrapCommands": ["if x; then", "b --node-labels=a=b", "fi"]}),
            "preBootstrapCommands",
        ),
        ("kubectl taint nodes a b=c:NoSchedule", "commands"),
        (f"kubectl scale deploy other --replicas 3{WEB}", "commands"),
        ("helm install ca autoscaler/cluster-autoscaler -f mine.yaml", "values"),
        ("ca --expander=random --nodes=$LEAST:$MOST:a", "nodes"),
        ('module "a" {\n source = "./pool"\n max_size = 3\n}\n', "max_size"),
        ("It is made so:\n\n```\nopenstack coe nodegroup create a --node-count 1\n```\n", "unread"),
        ('resource "kubectl_manifest" "a" {\n yaml_body = file("a.yaml")\n}\n', "kubectl_manifest"),
        ("extraArgs: {v: 4}\nscaleDownEnabled: false\n", "scaleDownEnabled"),
    ],
)
def test_what_is_not_read_is_refused(paste, pasted, name):
    with pytest.raises(InputError, match=f"add --leave-out {name}$"):
        paste(pasted)


@pytest.mark.parametrize(
    "pasted",
    [
        POOL % (SCALING % ("var.least", "var.most")),
        "A:\n  Type: AWS::EKS::Nodegroup\n  Properties: {NodegroupName: a, ScalingConfig: {MaxSize: !If [x, 1, 2]}}\n",
        "kind: MachineDeployment\nmetadata: {name: a}\nspec:\n  replicas: ${COUNT}\n",
    ],
)
def test_a_size_that_no_file_gives_comes_from_the_option(paste, pasted):
    with pytest.raises(InputError, match=r"no file gives the value of .* Add --node-group a=(TYPE)?:MIN:MAX"):
        paste(pasted, node_groups=())

    assert summary(paste(pasted, node_groups=["a=m5.large:1:4"])) == {"a": ("m5.large", 1, 1, 4)}


def test_a_module_gets_its_variables_from_its_call_and_the_root_from_tfvars(tmp_path):
    files = {
        "main.tf": 'variable "most" {\n default = 2\n}\nmodule "a" {\n source = "./pool"\n most = var.most\n}\n',
        "terraform.tfvars": "most = 8\n",
        "pool/main.tf": 'variable "most" {\n default = 5\n}\n' + POOL % (SCALING % (1, "var.most")),
    }
    (tmp_path / "pool").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)

    assert summary(assembly.read(str(tmp_path / name) for name in files)) == {"a": ("t3.medium", 1, 1, 8)}


def test_a_deployment_of_terraforms_kubernetes_provider_is_read(paste):
    container = 'container {\n name = "a"\n image = var.image\n resources {\n requests = {cpu = "2"}\n }\n }'
    pod = f'spec {{\n {container}\n toleration {{\n key = "b"\n operator = "Exists"\n }}\n }}'
    body = f"metadata {{\n name = var.name\n }}\n spec {{\n replicas = 4\n template {{\n {pod}\n }}\n }}"

    workload = made(paste(f'resource "kubernetes_deployment_v1" "shop" {{\n {body}\n}}\n'))["shop"]

    assert (workload.replicas, workload.template["spec"]["tolerations"]) == (4, [{"key": "b", "operator": "Exists"}])
    assert workload.template["spec"]["containers"][0]["resources"] == {"requests": {"cpu": "2"}}


def test_a_machine_template_gives_its_gpus(paste):
    machine = {"vcpuSockets": 2, "vcpusPerSocket": 2, "memorySize": "8Gi", "gpus": [{"name": "a"}]}
    topology = {"workers": {"machineDeployments": [{"name": "a"}]}, "variables": [{"name": "b", "value": machine}]}

    group = groups(paste(listed({"kind": "Cluster", "spec": {"topology": topology}})))["a"]

    assert (group.cpu, group.memory, group.gpus) == (4, "8Gi", 1)


def test_a_literal_manifest_in_terraform_is_read(paste):
    assert made(paste(f'resource "kubectl_manifest" "a" {{\n yaml_body = <<YAML{WEB}YAML\n}}\n'))["web"].replicas == 3


@pytest.mark.parametrize(("is_custom", "disk"), [("true", "20Gi"), ("false", "50Gi")])
def test_the_modules_disk_size_needs_the_launch_template_of_eks(paste, is_custom, disk):
    pasted = f"eks_managed_node_groups = {{\n a = {{disk_size = 50, use_custom_launch_template = {is_custom}}}\n}}\n"

    assert groups(paste(pasted))["a"].resources["ephemeral-storage"] == disk


def test_dynamic_blocks_and_labels_that_are_not_literals(paste):
    taints = 'dynamic "taint" {\n for_each = ["x"]\n content {\n key = taint.value\n effect = "NO_SCHEDULE"\n }\n}'
    pool = POOL % f'{taints}\nlabels = {{team = "data", stage = var.stage}}'

    group = groups(paste(pool))["a"]

    assert (group.taints, group.labels["team"]) == (["x:NoSchedule"], "data")
    with pytest.raises(InputError, match="pods select by the label stage"):
        paste(pool, listed(deployment(nodeSelector={"stage": "test"})))


def test_windows_on_eks_needs_its_number_of_pods(paste):
    pasted = POOL % 'ami_type = "WINDOWS_CORE_2022_x86_64"'

    with pytest.raises(InputError, match="--node-group a=,pods=N"):
        paste(pasted)
    assert groups(paste(pasted, node_groups=["a=,pods=5"]))["a"].pods == 5


def test_custom_networking_needs_the_number_of_pods(paste):
    settings = 'jsonencode({env = {AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG = "%s"}})'
    pasted = POOL % "" + f'resource "aws_eks_addon" "cni" {{\n configuration_values = {settings}\n}}\n'

    assert groups(paste(pasted % "false"))["a"].pods == 17
    with pytest.raises(InputError, match="--node-group a=,pods=N"):
        paste(pasted % "true")


def test_a_script_that_replaces_its_groups_needs_their_file(paste):
    script = "kops create cluster --zones eu-west-1a\nkops replace -f groups.yaml\n"

    with pytest.raises(InputError, match="line 2: kops takes its groups from a file that is not given"):
        paste(script)
    assert groups(paste(script, "kops.yaml"))


def test_the_module_drops_the_labels_of_its_older_releases(paste):
    body = ' = {\n a = {k8s_labels = {team = "data"}}\n}\n'

    assert "team" in groups(paste("node_groups" + body))["a"].labels
    assert "team" not in groups(paste("eks_managed_node_groups" + body))["a"].labels


def test_a_pod_may_name_a_pool_by_its_resource(paste):
    spec = 'node_selector = {pool = aws_eks_node_group.a.node_group_name}\n container {\n name = "a"\n }'
    pod = f'resource "kubernetes_pod" "b" {{\n spec {{\n {spec}\n }}\n}}\n'

    assert made(paste(POOL % 'node_group_name = "big"', pod))["b"].template["spec"]["nodeSelector"] == {"pool": "big"}


def test_an_object_that_hangs_on_an_expression_can_be_left_out(paste):
    pod = 'resource "kubernetes_pod" "b" {\n spec {\n node_selector = {pool = var.pool}\n container {\n }\n }\n}\n'

    with pytest.raises(InputError, match="--leave-out expressions"):
        paste(WEB, pod)
    assert "b" not in made(paste(WEB, pod, leave_out=["expressions"]))


def test_a_release_needs_only_the_values_from_elsewhere_that_can_matter(paste):
    def release(path):
        spec = {"chart": {"spec": {"chart": "cluster-autoscaler"}}, "valuesFrom": [{"targetPath": path}]}
        return listed({"kind": "HelmRelease", "spec": spec})

    assert made(paste(WEB, release("awsRegion")))
    with pytest.raises(InputError, match="`valuesFrom` names values"):
        paste(WEB, release("extraArgs.expander"))


@pytest.mark.parametrize("provider", ["--cloud-provider=aws", "--cloud-provider aws"])
def test_an_unknown_flag_after_the_providers_name_is_refused(paste, provider):
    with pytest.raises(InputError, match="--bal is not known"):
        paste(WEB, f"./cluster-autoscaler {provider} --bal\n")


def test_the_help_of_a_flag_does_not_set_it(paste):
    usage = "--expander=random\n   --max-nodes-total int      Maximum number of nodes\n"

    assert paste(WEB, usage).scenario.flags == ["--expander=random"]


def test_rays_own_autoscaler_takes_room_beside_the_head(paste):
    group = {"template": {"spec": {"containers": [{"name": "ray"}]}}}
    spec = {"enableInTreeAutoscaling": True, "headGroupSpec": group, "workerGroupSpecs": [group | {"replicas": 2}]}

    found = made(paste(listed({"apiVersion": "ray.io/v1", "kind": "RayCluster", "spec": spec})))

    head, workers = (found[f"raycluster-{name}"].template["spec"]["containers"] for name in ("headgroupspec", "0"))
    assert (head[1]["resources"], len(workers)) == ({"requests": {"cpu": "500m", "memory": "512Mi"}}, 1)


def test_the_modules_two_lists_of_workers_are_both_read(paste):
    pasted = (
        'worker_groups = [{instance_type = "m5.large", suspended_processes = ["Launch"]}]\n'
        'worker_groups_launch_template = [{override_instance_types = ["c5.xlarge", "c5.large"], asg_max_size = 7}]\n'
    )

    reading = paste(pasted, node_groups=())

    assert summary(reading) == {"workers-0": ("m5.large", 1, 1, 3), "workers-1": ("c5.large", 1, 1, 7)}
    assert groups(reading)["workers-0"].faults.stock == 0


def test_a_machine_templates_disk_is_unknown_to_the_autoscaler(paste):
    machine = {"instanceType": "m5.large", "rootVolume": {"size": 40}}
    template = {"kind": "AWSMachineTemplate", "metadata": {"name": "m"}, "spec": {"template": {"spec": machine}}}
    spec = {"template": {"spec": {"infrastructureRef": {"kind": "AWSMachineTemplate", "name": "m"}}}}

    group = groups(paste(listed(template, {"kind": "MachineDeployment", "metadata": {"name": "a"}, "spec": spec})))["a"]

    assert (group.resources["ephemeral-storage"], group.template.resources) == ("40Gi", {})


def test_a_command_that_sets_limits_needs_only_the_type(paste):
    pasted = "az aks nodepool update -n a --enable-cluster-autoscaler --min-count 1 --max-count 4"

    assert summary(paste(pasted, node_groups=["a=Standard_B2s"])) == {"a": ("Standard_B2s", 1, 1, 4)}


def test_kubectl_run_makes_a_pod(paste):
    assert made(paste("kubectl run -i --tty load --image=busybox -- sh --replicas=3"))["load"].kind == "Pod"


@pytest.mark.parametrize("between", ["\n", "[root@host ~]# kubectl get deploy b -o yaml\n", "me@host:~$ cat b.yaml\n"])
def test_objects_need_no_dashes_between_them(paste, between):
    assert made(paste(WEB + between + WEB.replace("web", "b"))).keys() >= {"web", "b"}


def test_the_later_of_two_keys_counts_as_it_does_for_kubectl(paste):
    reading = paste(WEB + "  replicas: 7\n")

    assert made(reading)["web"].replicas == 7
    assert "the later one counts: `replicas`" in said(reading)


def test_the_daemon_sets_of_a_cluster_resource_set_run_on_the_workers(paste):
    manifests = "---\n".join(map(json.dumps, [deployment("agent", kind="DaemonSet"), deployment("operator")]))
    held = {"kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a.yaml": manifests.replace("---", "\n---")}}
    resource_set = {"kind": "ClusterResourceSet", "spec": {"resources": [{"kind": "ConfigMap", "name": "a"}]}}

    assert made(paste(listed(held, resource_set))).keys() & {"agent", "operator"} == {"agent"}


def test_a_sidecar_that_a_webhook_would_inject_is_told(paste):
    asking = WEB.replace("{labels: {app: web}}", "{annotations: {sidecar.istio.io/inject: '%s'}}")

    assert ["injects the sidecars" in said(paste(asking % value)) for value in ("true", "false")] == [True, False]


def test_a_kubevirt_template_gives_its_cores_and_memory(paste):
    pasted = "kind: MachineDeployment\nmetadata: {name: a}\n"
    pasted += "spec: {template: {spec: {infrastructureRef: {kind: KubevirtMachineTemplate, name: a}}}}\n---\n"
    pasted += "kind: KubevirtMachineTemplate\nmetadata: {name: a}\n"
    pasted += "spec: {domain: {cpu: {cores: 2, sockets: 3}, memory: {guest: 4Gi}}}\n"

    group = groups(paste(pasted))["a"]

    assert (group.cpu, group.memory) == (6, "4Gi")
