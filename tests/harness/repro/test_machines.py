"""What each platform makes of a machine, and how groups are put together."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from scalecheck.model.errors import InputError
from scalecheck.model.machine import Machine
from scalecheck.model.units import amount
from scalecheck.repro.readers import assembly, machines

from .pastes import WEB, ZONE, deployment, eksctl, groups, listed, made, node, pod, said, status

EKS, GKE = "eks.amazonaws.com/nodegroup", "cloud.google.com/gke-nodepool"
TYPES = [name for cloud in machines.CLOUDS for name in machines._rows(cloud)]


def allocatable(group):
    return {name: amount(size) for name, size in Machine("a", group).node()["status"]["allocatable"].items()}


def kops(cluster, **group):
    spec = {"machineType": "m5.large", "minSize": 1, "maxSize": 4} | group
    return yaml.safe_dump_all([{"kind": "Cluster", "spec": cluster}, {"kind": "InstanceGroup", "spec": spec}])


# As 2i2c's engineers measured them on their clusters: github.com/2i2c-org/infrastructure.
@pytest.mark.parametrize(
    ("machine", "cpu", "gibibytes"),
    [
        ("m5.large", "1930m", 6.803),
        ("r5.4xlarge", "15890m", 121.492),
        ("n2-highmem-4", "3920m", 27.734),
        ("n1-standard-2", "1930m", 5.479),
    ],
)
def test_nodes_offer_what_real_ones_do(paste, machine, cpu, gibibytes):
    offered = allocatable(groups(paste(WEB, node_groups=[f"a={machine}:1:2"]))["a"])

    assert offered["cpu"] == amount(cpu)
    assert float(offered["memory"]) / 2**30 == pytest.approx(gibibytes, rel=0.01)


@pytest.mark.parametrize(
    ("machine", "cpu", "pods", "own_pod"),
    [
        ("t3.medium", "1930m", 17, "aws-node"),
        ("m5.4xlarge", "15890m", 110, "aws-node"),
        ("e2-medium", "940m", 110, "fluentbit-gke"),
        ("n2-custom-4-8192", "3920m", 110, "fluentbit-gke"),
        ("Standard_D4s_v3", "3860m", 250, "cloud-node-manager"),
        ("m5.large,platform=kops", "2", 110, "kube-proxy-a"),
        ("4x16Gi", "4", 110, "web"),
    ],
)
def test_each_platform_takes_its_share_and_gives_a_disk_and_a_zone(paste, machine, cpu, pods, own_pod):
    name, comma, keys = machine.partition(",")
    reading = paste(WEB, node_groups=[f"a={name}:1:2{comma}{keys}"])

    offered = allocatable(group := groups(reading)["a"])

    assert (offered["cpu"], offered["pods"], own_pod in made(reading)) == (amount(cpu), pods, True)
    assert offered["ephemeral-storage"] > 2**30
    assert group.zone


@given(st.sampled_from(TYPES))
def test_every_shipped_type_makes_a_node_that_offers_less_than_it_has(name):
    (group,) = assembly.read([], node_groups=[f"a={name}:0:1"]).scenario.node_groups

    assert 0 < allocatable(group)["cpu"] < amount(group.cpu)
    assert allocatable(group)["memory"] < amount(group.memory)


def test_the_template_of_an_empty_group_is_as_naive_as_the_providers(paste):
    group = {"name": "a", "instanceType": "m5.xlarge", "minSize": 0, "maxSize": 5, "labels": {"team": "data"}}

    real = groups(paste(eksctl(group, section="nodeGroups")))["a"]

    promised = Machine.template(real).node()
    assert promised["status"]["allocatable"] == {"cpu": "4", "memory": str(16 * 2**30), "pods": "110"}
    assert ("team" in promised["metadata"]["labels"], real.labels["team"]) == (False, "data")
    assert (allocatable(real)["cpu"], real.pods) == (amount("3920m"), 58)


@pytest.mark.parametrize(
    ("cluster", "own", "zones"),
    [
        ({"availabilityZones": ["eu-west-1a", "eu-west-1b"]}, {}, "ab"),
        ({"availabilityZones": ["eu-west-1a", "eu-west-1b"]}, {"availabilityZones": ["eu-west-1b"]}, "b"),
        ({"vpc": {"subnets": {"public": {"one": {"az": "eu-west-1c"}, "eu-west-1a": {}}}}}, {"subnets": ["one"]}, "c"),
        ({}, {}, "abc"),
    ],
)
def test_eksctl_groups_are_in_their_clusters_zones(paste, cluster, own, zones):
    assert groups(paste(eksctl({"name": "a"} | own, **cluster)))["a"].all_zones == [
        f"eu-west-1{each}" for each in zones
    ]


def test_an_instance_selector_chooses_the_machine(paste):
    group = groups(paste(eksctl({"name": "a", "instanceSelector": {"vCPUs": 8, "memory": "32GiB"}})))["a"]

    assert (group.cpu, group.memory, group.gpus) == ("8", "32Gi", 0)


def test_a_bootstrap_command_sets_the_kubelet(paste):
    script = "bootstrap '--max-pods=9 --node-labels=${NODE_LABELS},a=b --register-with-taints=c=d:NoSchedule'"

    group = groups(paste(eksctl({"name": "a", "overrideBootstrapCommand": script})))["a"]

    assert (group.pods, group.labels["a"], group.taints) == (9, "b", ["c=d:NoSchedule"])


def test_one_message_lists_all_unknown_types_and_makes_up_no_figure(paste):
    named = [
        {"name": f"g{number}", "instanceType": each} for number, each in enumerate(["p5.48xlarge", "zz.a", "zz.b"])
    ]

    with pytest.raises(InputError, match=r"types:\n +zz.a: {cpu: CORES, .*gpus.*\n +zz.b: \D+$"):
        paste(eksctl(*named))


def test_a_kops_group_takes_its_kubelet_and_zones_from_the_cluster(paste):
    cluster = {
        "kubelet": {"maxPods": 20, "kubeReserved": {"cpu": "600m"}},
        "subnets": [{"name": "x", "zone": "eu-west-1b"}],
    }

    group = groups(paste(kops(cluster, subnets=["x"])))["nodes"]

    assert (allocatable(group)["cpu"], group.pods, group.zone) == (amount("1400m"), 20, "eu-west-1b")
    assert group.static_pods == {"kube-proxy": "100m"}


@pytest.mark.parametrize(("version", "cpu"), [("1.33.4", "100m"), ("v1.34.1", "250m")])
def test_calicos_request_follows_the_version(paste, version, cpu):
    reading = paste(kops({"kubernetesVersion": version, "networking": {"calico": {}}}))

    assert reading.scenario.networking.cni.cpu_request == cpu


def test_the_option_gives_gpus_zones_labels_and_taints(paste):
    option = "a=n1-standard-4:0:3,gpus=2,zone=x,zone=y,label=team=ml,taint=only=ml:NoSchedule"

    reading = paste(listed(deployment(requests={"nvidia.com/gpu": 1})), node_groups=[option])

    group = groups(reading)["a"]
    assert (group.gpus, group.zones, group.labels["team"]) == (2, ["x", "y"], "ml")
    assert group.taints == ["nvidia.com/gpu=present:NoSchedule", "only=ml:NoSchedule"]
    assert made(reading)["web"].template["spec"]["tolerations"][0]["key"] == "nvidia.com/gpu"


def test_a_zone_that_a_pod_names_is_not_guessed(paste):
    pinned = listed(deployment(nodeSelector={ZONE: "us-east-1b"}))

    with pytest.raises(InputError, match="Add --node-group workers=,zone=ZONE"):
        paste(pinned)

    assert groups(paste(pinned, node_groups=["a=m5.large:1:2", "a=,zone=us-east-1b"]))["a"].zone == "us-east-1b"


def test_a_regional_pool_is_a_group_in_each_zone_with_limits_of_its_own(paste):
    nodes = [node(zone, {GKE: "pool", ZONE: f"us-central1-{zone}"}) for zone in "ab"]
    names = [f"https://x/zones/us-central1-{zone}/instanceGroups/gke-prod-pool-1{zone}-grp" for zone in "abc"]

    found = groups(paste(listed(*nodes, status(**{name: {"maxSize": 3} for name in names})), node_groups=()))

    assert [(each.zone[-1], each.size, each.max) for each in found.values()] == [("a", 1, 3), ("b", 1, 3), ("c", 0, 3)]


def test_the_limits_of_sub_groups_add_up(paste):
    flags = "ca --nodes=1:3:apps-eu-west-1a --nodes=1:4:apps-eu-west-1b"

    group = groups(paste(listed(node("a", {EKS: "apps"})), flags, node_groups=()))["apps"]

    assert (group.min, group.max) == (2, 7)


def test_a_group_that_the_status_does_not_list_is_unmanaged(paste):
    dump = listed(node("s", {EKS: "system"}), node("a", {EKS: "apps"}), status(**{"eks-apps-4ac2": {"maxSize": 5}}))

    assert {name: each.managed for name, each in groups(paste(dump, node_groups=())).items()} == {
        "system": False,
        "apps": True,
    }


def test_a_listed_group_without_machines_is_refused_until_it_has_some(paste):
    dump = listed(node("a", {EKS: "apps"}), status(**{"eks-apps-1": {"maxSize": 5}, "eks-gpu-2": {"maxSize": 2}}))

    with pytest.raises(InputError, match="Add --node-group eks-gpu-2=TYPE"):
        paste(dump, node_groups=())

    assert groups(paste(dump, node_groups=["eks-gpu-2=g4dn.xlarge"]))["eks-gpu-2"].max == 2


def test_a_dump_keeps_its_groups_sizes(paste):
    health = {"maxSize": 9, "cloudProviderTarget": 3, "nodeCounts": {"registered": {"total": 1}}}
    planned = [{"name": name, "desiredCapacity": 5, "minSize": 0} for name in ("apps", "idle")]
    limits = status(**{"eks-apps-1": health, "eks-idle-2": {"maxSize": 5}})

    reading = paste(listed(node("a", {EKS: "apps"}), limits), eksctl(*planned), node_groups=())

    assert ([each.size for each in groups(reading).values()], reading.scenario.booting) == ([1, 0], {"apps": 2})


def test_new_nodes_get_the_static_pods_that_every_node_has(paste):
    proxy = pod("proxy-a", "a", "Node/a", containers=[{"name": "main", "resources": {"requests": {"cpu": "100m"}}}])
    proxy["metadata"]["annotations"] = {"kubernetes.io/config.mirror": "x"}

    reading = paste(listed(node("a", {GKE: "pool"}), proxy), node_groups=())

    assert groups(reading)["pool"].static_pods == {"proxy": "100m"}
    assert "own pods" not in said(reading)


def test_the_memory_of_static_pods_is_requested_on_new_nodes(paste):
    proxy = pod("proxy-a", "a", "Node/a", containers=[{"name": "main", "resources": {"requests": {"memory": "1Gi"}}}])
    proxy["metadata"]["annotations"] = {"kubernetes.io/config.mirror": "x"}

    reading = paste(listed(node("a", {GKE: "pool"}), proxy), node_groups=())

    assert allocatable(groups(reading)["pool"])["memory"] == amount("16Gi")
    assert amount(groups(reading)["pool"].static_pod_memory["proxy"]) == amount("1Gi")


def test_a_gke_node_offers_what_the_example_in_its_documentation_does(paste):
    offered = allocatable(groups(paste(WEB, node_groups=["a=e2-standard-4:1:2"]))["a"])

    assert float(offered["memory"]) == pytest.approx(13498416 * 1024, rel=0.01)
    assert float(offered["ephemeral-storage"]) == pytest.approx(47060071478, rel=0.001)


def test_gke_reserves_by_pods_from_1_37_and_runs_the_pods_of_its_features(paste):
    command = "gcloud container clusters create a -z us-east1-b -m n2-standard-16 --workload-pool x --cluster-version"

    old, new = (paste(f"{command} {version}") for version in ("1.36", "1.37"))

    gain = allocatable(groups(new)["default-pool"])["memory"] - allocatable(groups(old)["default-pool"])["memory"]
    assert float(gain) / 2**20 == pytest.approx(5542 - (15 * 110 + 500), abs=5)
    assert "gke-metadata-server" in made(new)


@pytest.mark.parametrize(("second", "is_spot"), [("m5a.large", True), ("m5.2xlarge", False)])
def test_mixed_types_that_are_alike_or_tried_in_order_come_to_the_first(paste, second, is_spot):
    assert groups(paste(eksctl({"name": "a", "instanceTypes": ["m5.large", second], "spot": is_spot})))["a"].cpu == "2"


def test_a_cloud_that_goes_by_price_gives_the_smallest_type_and_the_template_stays_the_first(paste):
    group = groups(paste(eksctl({"name": "a", "instanceTypes": ["m5.2xlarge", "m5.large"], "spot": True})))["a"]

    assert (group.cpu, group.template.cpu) == ("2", "8")


def test_the_user_says_which_of_unlike_types_a_cloud_has_spare(paste):
    mix = {"instanceTypes": ["m5.large", "m5.2xlarge"], "onDemandPercentageAboveBaseCapacity": 0}
    group = {"name": "a", "instancesDistribution": mix | {"spotAllocationStrategy": "capacity-optimized"}}

    with pytest.raises(InputError, match=r"not alike. .* --node-group a=m5.large"):
        paste(eksctl(group, section="nodeGroups"))

    chosen = groups(paste(eksctl(group, section="nodeGroups"), node_groups=["a=m5.2xlarge"]))["a"]
    assert (chosen.cpu, chosen.template.cpu) == ("8", "2")
