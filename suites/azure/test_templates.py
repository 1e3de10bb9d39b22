import pytest

from scalecheck.scenario import ZONE_LABEL, Template

from ..sources import pull

pytestmark = [pytest.mark.ca, pytest.mark.provider("azure")]

TEMPLATE = "k8s.io_cluster-autoscaler_node-template_"
ARCH, OS = "kubernetes.io/arch", "kubernetes.io/os"
AGENT_POOL = "kubernetes.azure.com/agentpool"
NO_LABEL_TAGS = {"template": Template(labels={})}
BALANCE = "--balance-similar-node-groups"


def in_zones(*zones):
    terms = [{"matchExpressions": [{"key": ZONE_LABEL, "operator": "In", "values": list(zones)}]}]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {"affinity": {"nodeAffinity": required}}


@pytest.mark.parametrize(("cpu", "added"), [("7900m", 1), ("7901m", 0)])
def test_the_sku_gives_an_empty_set_its_size(cluster, azure, cpu, added):
    """Without a tag for it, a node has the cores of its SKU, less 100m for kube-proxy."""
    group = cluster.node_group("a", cpu=8, memory="32Gi")
    azure.scale_set("a").sku = "Standard_D8s_v3"
    web = cluster.deployment("web", cpu=cpu)

    cluster.autoscaler().settle()

    assert group.added == added
    web.wait_running(added)


def test_an_unknown_sku_stops_only_its_own_set(cluster, azure):
    """An empty set whose SKU is in no list cannot grow, and another set still does."""
    unknown, known = cluster.node_group("unknown"), cluster.node_group("known", cpu=8)
    azure.scale_set("unknown").sku = "Standard_Z4_v9"
    cluster.deployment("web", cpu=3)

    cluster.autoscaler("--expander=least-waste").settle()

    assert (unknown.added, known.added) == (0, 1)


@pull(7254)
@pytest.mark.needs("azure-sku-api")
def test_a_new_sku_is_looked_up(cluster, azure):
    """With enableDynamicInstanceList, a SKU that the built-in list lacks is taken from Azure's catalogue."""
    group = cluster.node_group("a", cpu=12)
    azure.scale_set("a").sku = "Standard_Z12_v9"
    azure.configure(enableDynamicInstanceList=True)
    web = cluster.deployment("web", replicas=3, cpu=5)

    cluster.autoscaler().settle()

    assert group.increases == [2]
    web.wait_running()


@pull(9331)
@pytest.mark.parametrize(("arch", "added"), [("arm64", 1), ("amd64", 0)])
def test_an_arm_sku_makes_arm_nodes(cluster, azure, arch, added):
    """An empty set of an Arm SKU grows for a pod that needs arm64, and not for one that needs amd64."""
    group = cluster.node_group("a", labels={ARCH: "arm64", f"beta.{ARCH}": "arm64"}, max=1, **NO_LABEL_TAGS)
    azure.scale_set("a").sku = "Standard_D4ps_v5"
    cluster.deployment("web", node_selector={ARCH: arch})

    cluster.autoscaler().settle()

    assert group.added == added


@pytest.mark.parametrize(("system", "added"), [("windows", 1), ("linux", 0)])
def test_a_windows_set_makes_windows_nodes(cluster, azure, system, added):
    """The operating system of an empty set is read from its profile."""
    group = cluster.node_group("a", labels={OS: "windows", f"beta.{OS}": "windows"}, max=1, **NO_LABEL_TAGS)
    azure.scale_set("a").is_windows = True
    cluster.deployment("web", node_selector={OS: system})

    cluster.autoscaler().settle()

    assert group.added == added


@pytest.mark.parametrize(("disk", "added"), [("128Gi", 1), ("129Gi", 0)])
def test_the_os_disk_is_the_ephemeral_storage(cluster, azure, disk, added):
    """An empty set grows for a pod whose ephemeral storage fits on its OS disk."""
    group = cluster.node_group("a", resources={"ephemeral-storage": "128Gi"}, max=1)
    scale_set = azure.scale_set("a")
    scale_set.sku, scale_set.disk_gigabytes = "Standard_D4s_v3", 128
    cluster.deployment("web", resources={"ephemeral-storage": disk})

    cluster.autoscaler().settle()

    assert group.added == added


@pull(7013)
@pytest.mark.parametrize(("allowed", "added"), [((1, 2), 1), ((3,), 0)], ids=["its-zones", "another-zone"])
def test_a_set_in_two_zones_grows_from_zero(cluster, allowed, added):
    """An empty set that spans zones grows for a pod that accepts each of them."""
    group = cluster.node_group("a", zones=["westus2-1", "westus2-2"])
    cluster.deployment("web", spec=in_zones(*(f"westus2-{number}" for number in allowed)))

    cluster.autoscaler().settle()

    assert group.added == added


@pytest.mark.parametrize(("key", "added"), [("example.com_my~2pool", 1), ("example.com_my_pool", 0)])
def test_a_label_tag_escapes_slashes_and_underscores(cluster, azure, key, added):
    """In the name of a tag, an underscore stands for a slash and ~2 for an underscore."""
    group = cluster.node_group("a", labels={"example.com/my_pool": "web"}, **NO_LABEL_TAGS)
    azure.scale_set("a").tags[f"{TEMPLATE}label_{key}"] = "web"
    cluster.deployment("web", node_selector={"example.com/my_pool": "web"})

    cluster.autoscaler().settle()

    assert group.added == added


def grows_for_its_pool_name(cluster, azure):
    group = cluster.node_group("a", labels={AGENT_POOL: "web"}, **NO_LABEL_TAGS)
    azure.scale_set("a").tags["aks-managed-poolName"] = "web"
    cluster.deployment("web", node_selector={AGENT_POOL: "web"})
    cluster.autoscaler().settle()
    return group.added > 0


@pull(7208)
@pytest.mark.needs("azure-aks-labels")
def test_the_labels_of_aks_are_predicted(cluster, azure):
    """An empty set of AKS grows for a pod that selects its pool, although no tag declares that label."""
    assert grows_for_its_pool_name(cluster, azure)


@pull(8324)
@pytest.mark.needs("azure-prediction-switch")
def test_predicted_labels_can_be_switched_off(cluster, azure):
    """Without enableLabelPredictionsOnTemplate, that set does not grow."""
    azure.configure(enableLabelPredictionsOnTemplate=False)

    assert not grows_for_its_pool_name(cluster, azure)


@pull(6634)
@pytest.mark.parametrize(("label", "shares"), [("poolName", [3, 3]), ("team", [0, 6])])
def test_the_labels_of_aks_do_not_set_pools_apart(cluster, label, shares):
    """Pools that differ only in a label that AKS gives them are balanced, unlike those that differ in another."""
    groups = [cluster.node_group(name, size=1, labels={label: name}) for name in "ab"]
    cluster.deployment("web", replicas=8, cpu=3)

    cluster.autoscaler(BALANCE).settle()

    assert sorted(group.added for group in groups) == shares


@pytest.mark.parametrize("maxima", [(10, 10), (10, 20)], ids=["same-tags", "other-maximum"])
def test_a_tag_that_no_node_has_does_not_set_pools_apart(cluster, azure, maxima):
    """Empty sets of like nodes are balanced, even if the tags that give their bounds differ."""
    groups = [cluster.node_group(name, max=most) for name, most in zip("ab", maxima, strict=True)]
    azure.ignores_tags_in_balancing = False
    cluster.deployment("web", replicas=6, cpu=3)

    cluster.autoscaler(BALANCE).settle()

    assert sorted(group.added for group in groups) == [3, 3]
