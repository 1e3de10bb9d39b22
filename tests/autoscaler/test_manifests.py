"""The shipped roles and definitions, against what upstream's allow: Cluster Autoscaler 1.36 and VPA 1.7."""

from itertools import product

import pytest
import yaml

from scalecheck.model.folders import CLUSTERS

READ = "get list watch"
# Each line has an API group, resources and verbs. A resource with a colon is granted only for the object so named.
VPA_READER = [
    ("*", "*/scale", "get watch"),
    ("", "limitranges nodes pods replicationcontrollers", READ),
    ("apps", "daemonsets deployments replicasets statefulsets", READ),
    ("batch", "cronjobs jobs", READ),
    ("autoscaling.k8s.io", "verticalpodautoscalers", READ),
]
VPA_LOOP = [*VPA_READER, ("", "events", f"{READ} create patch update"), ("coordination.k8s.io", "leases", "create")]
UPSTREAM = {
    "cluster-autoscaler": [
        # The FAQ's instructions for provisioning requests.
        ("autoscaling.x-k8s.io", "provisioningrequests provisioningrequests/status", f"{READ} delete patch update"),
        # The chart has had these four since pull request 9933.
        ("autoscaling.x-k8s.io", "capacitybuffers capacityquotas", READ),
        ("autoscaling.x-k8s.io", "capacitybuffers/status capacityquotas/status", "patch update"),
        ("", "podtemplates", f"{READ} create patch update"),
        ("apps", "deployments", READ),
        ("", "namespaces nodes persistentvolumeclaims persistentvolumes pods replicationcontrollers services", READ),
        ("", "nodes", "update"),
        ("", "pods/eviction", "create"),
        ("", "events", "create patch"),
        ("", "configmaps", f"{READ} create delete update"),
        ("apps", "daemonsets replicasets statefulsets", READ),
        ("batch", "jobs", READ),
        ("policy", "poddisruptionbudgets", "list watch"),
        ("resource.k8s.io", "deviceclasses resourceclaims resourceslices", READ),
        ("storage.k8s.io", "csidrivers csinodes csistoragecapacities storageclasses volumeattachments", READ),
        ("coordination.k8s.io", "leases", "create"),
        ("coordination.k8s.io", "leases:cluster-autoscaler", "get update"),
        ("cluster.x-k8s.io", "machinedeployments machinepools machines machinesets", f"{READ} update"),
        ("cluster.x-k8s.io", "machinedeployments/scale machinepools/scale", "get patch update"),
        # The provider's instructions add this for whichever kinds of machine template the cluster has.
        ("infrastructure.cluster.x-k8s.io", "fakemachinetemplates oldermachinetemplates", READ),
    ],
    "vpa-recommender": [
        *VPA_LOOP,
        ("", "namespaces", "get list"),
        ("metrics.k8s.io", "pods", "get list"),
        ("autoscaling.k8s.io", "verticalpodautoscalers/status", "get patch"),
        ("autoscaling.k8s.io", "verticalpodautoscalercheckpoints", f"{READ} create delete patch"),
        ("coordination.k8s.io", "leases:vpa-recommender leases:vpa-recommender-lease", "get update watch"),
    ],
    "vpa-updater": [
        *VPA_LOOP,
        ("", "pods/eviction", "create"),
        ("", "pods pods/resize", "patch"),
        ("coordination.k8s.io", "leases", READ),
        ("coordination.k8s.io", "leases:vpa-updater", "update"),
    ],
    "vpa-admission": [
        *VPA_READER,
        ("admissionregistration.k8s.io", "mutatingwebhookconfigurations", "create delete get list patch"),
        ("coordination.k8s.io", "leases", f"{READ} create update"),
    ],
}


def shipped():
    files = [*CLUSTERS.glob("manifests/*.yaml"), *CLUSTERS.glob("clusterapi/*.yaml")]
    return [item for file in files for item in yaml.safe_load_all(file.read_text())]


def rules_of(account):
    items = shipped()
    bindings = [item for item in items if any(subject["name"] == account for subject in item.get("subjects", ()))]
    bound = {(binding["roleRef"]["kind"], binding["roleRef"]["name"]) for binding in bindings}
    return [rule for item in items if (item["kind"], item["metadata"]["name"]) in bound for rule in item["rules"]]


@pytest.mark.parametrize("account", UPSTREAM)
def test_a_shipped_role_grants_nothing_that_upstreams_does_not(account):
    allowed = {
        (group, resource, verb)
        for group, resources, verbs in UPSTREAM[account]
        for resource, verb in product(resources.split(), verbs.split())
    }
    granted = [
        grant
        for rule in rules_of(account)
        for grant in product(rule["apiGroups"], rule["resources"], rule.get("resourceNames", [""]), rule["verbs"])
    ]

    assert granted
    assert [
        (group, resource, name, verb)
        for group, resource, name, verb in granted
        if not {(group, resource, verb), (group, f"{resource}:{name}", verb)} & allowed
    ] == []
