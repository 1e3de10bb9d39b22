import pytest

from ..sources import pull

pytestmark = pytest.mark.ca


def chosen_group(cluster, *, snug, roomy, **pod):
    """The groups that grow for one pod. The expander wants `snug`, so `roomy` only wins if a constraint says so."""
    groups = [cluster.node_group("snug", cpu=3, **snug), cluster.node_group("roomy", cpu=8, **roomy)]
    web = cluster.deployment("web", cpu=2, **pod)
    cluster.autoscaler("--expander=least-waste").settle()
    grown = [group.name for group in groups for _ in range(group.added)]
    web.wait_running(min(len(grown), 1))
    return grown


def term(*expressions):
    return {"matchExpressions": [{"key": key, "operator": op, "values": values} for key, op, *values in expressions]}


def requiring(*terms):
    return {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    }


LABELLED = {"snug": {"labels": {"tier": "1", "spot": "yes"}}, "roomy": {"labels": {"tier": "3", "ssd": "yes"}}}


@pytest.mark.parametrize(
    ("selector", "grown"), [({"tier": "3"}, ["roomy"]), ({"tier": "3", "spot": "yes"}, [])], ids=["match", "no-match"]
)
def test_node_selector(cluster, selector, grown):
    """Only a group with every selected label grows."""
    assert chosen_group(cluster, **LABELLED, node_selector=selector) == grown


@pytest.mark.parametrize(
    "expression",
    [
        ("tier", "In", "2", "3"),
        ("tier", "NotIn", "1"),
        ("ssd", "Exists"),
        ("spot", "DoesNotExist"),
        ("tier", "Gt", "1"),
    ],
    ids=lambda expression: expression[1],
)
def test_node_affinity_operators(cluster, expression):
    """Required node affinity rules out the group that the expander would prefer."""
    assert chosen_group(cluster, **LABELLED, spec=requiring(term(expression))) == ["roomy"]


@pytest.mark.parametrize(
    ("terms", "grown"),
    [
        pytest.param([term(("tier", "In", "9")), term(("ssd", "Exists"))], ["roomy"], id="any-term"),
        pytest.param([term(("tier", "Lt", "3"), ("ssd", "Exists"))], [], id="every-expression"),
    ],
)
def test_node_affinity_terms(cluster, terms, grown):
    """One term suffices, but all of its expressions must hold."""
    assert chosen_group(cluster, **LABELLED, spec=requiring(*terms)) == grown


def test_preferred_node_affinity_rules_nothing_out(cluster):
    """A mere preference does not steer the choice of group."""
    preference = [{"weight": 100, "preference": term(("ssd", "Exists"))}]
    spec = {"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preference}}}

    assert chosen_group(cluster, **LABELLED, spec=spec) == ["snug"]


@pytest.mark.parametrize(
    ("taint", "toleration", "grown"),
    [
        pytest.param("team=a:NoSchedule", None, "roomy", id="NoSchedule"),
        pytest.param("team=a:NoExecute", None, "roomy", id="NoExecute"),
        pytest.param("team=a:PreferNoSchedule", None, "snug", id="PreferNoSchedule"),
        pytest.param("team=a:NoSchedule", {"key": "team", "value": "a"}, "snug", id="tolerated"),
        pytest.param("team=a:NoSchedule", {"key": "team", "value": "b"}, "roomy", id="other-value"),
        pytest.param("team=a:NoSchedule", {"key": "team", "operator": "Exists"}, "snug", id="any-value"),
        pytest.param("team=a:NoSchedule", {"operator": "Exists", "effect": "NoExecute"}, "roomy", id="other-effect"),
    ],
)
def test_taints(cluster, taint, toleration, grown):
    """A group's hard taints rule it out unless the pod tolerates them."""
    spec = {"tolerations": [toleration] if toleration else []}

    assert chosen_group(cluster, snug={"taints": [taint]}, roomy={}, spec=spec) == [grown]


ZONAL = {"snug": {"zone": "east"}, "roomy": {"zone": "west"}}
ZONE = "topology.kubernetes.io/zone"
USES_CLAIM = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
ONE_GIB = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def claim(cluster, annotations, **spec):
    metadata = {"name": "data", "annotations": annotations}
    return cluster.create(
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": ONE_GIB | spec}
    )


@pytest.mark.parametrize(
    ("labels", "placement"),
    [({}, {"nodeAffinity": {"required": {"nodeSelectorTerms": [term((ZONE, "In", "west"))]}}}), ({ZONE: "west"}, {})],
    ids=["node-affinity", "zone-label"],
)
@pull(9012)
def test_a_bound_volume_pins_the_zone(cluster, labels, placement):
    """A pod with a persistent volume gets a node in the volume's zone."""
    bound = claim(cluster, {"pv.kubernetes.io/bind-completed": "yes"}, volumeName="disk")
    cluster.patch(bound, {"status": {"phase": "Bound"}}, "status")
    disk = {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "csi": {"driver": "disks.example.com", "volumeHandle": "disk"},
        "claimRef": {key: bound["metadata"][key] for key in ("name", "namespace", "uid")},
    }
    metadata = {"name": "disk", "labels": labels}
    cluster.create({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": disk | placement})

    assert chosen_group(cluster, **ZONAL, spec=USES_CLAIM) == ["roomy"]


def test_a_storage_class_limits_the_zones(cluster):
    """For a volume that is yet to be provisioned, a node is added where its class allows."""
    cluster.create(
        {
            "apiVersion": "storage.k8s.io/v1",
            "kind": "StorageClass",
            "metadata": {"name": "western"},
            "provisioner": "disks.example.com",
            "volumeBindingMode": "WaitForFirstConsumer",
            "allowedTopologies": [{"matchLabelExpressions": [{"key": ZONE, "values": ["west"]}]}],
        }
    )
    claim(cluster, {}, storageClassName="western")
    # Nothing here provisions volumes, so the scheduler could not finish binding: the nodes never boot.
    east = cluster.node_group("east", cpu=2, zone="east", faults={"boot_delay": "forever"})
    west = cluster.node_group("west", cpu=8, zone="west", faults={"boot_delay": "forever"})
    cluster.deployment("web", cpu=2, spec=USES_CLAIM)

    cluster.autoscaler("--expander=least-waste").settle()

    assert (east.added, west.added) == (0, 1)


def test_a_missing_claim_adds_no_node(cluster):
    """No node helps a pod whose claim does not exist, so only the other pod gets one."""
    group = cluster.node_group("a")
    cluster.deployment("db", cpu=3, spec=USES_CLAIM)
    cluster.deployment("web", cpu=3)

    cluster.autoscaler().settle()

    assert group.increases == [1]


def test_an_empty_dir_pins_nothing(cluster):
    """A pod with an emptyDir gets a node like any other."""
    assert chosen_group(cluster, **ZONAL, spec={"volumes": [{"name": "scratch", "emptyDir": {}}]}) == ["snug"]
