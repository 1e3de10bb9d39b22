"""`up` does what people expect of a cluster. All tests share one, as a user's afternoon would."""

import signal
import time

import kubernetes
import pytest
import yaml

from .commands import SCALECHECK, await_line, client_of, running

PATIENCE = 120
WORKLOAD = """
apiVersion: apps/v1
kind: {kind}
metadata: {{name: {name}, annotations: {{scalecheck.invalid/load: "{load}"}}}}
spec:
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      containers: [{{name: main, image: none, resources: {{requests: {{cpu: 100m, memory: 100Mi}}}}}}]
"""


@pytest.fixture(scope="module")
def live():
    with running(*SCALECHECK, "up") as up:
        _, client = client_of(up)
        await_line(up, "Pending pods: 0")
        with client:
            yield kubernetes.dynamic.DynamicClient(client, cache_file="/dev/null")
        up.send_signal(signal.SIGINT)
        assert up.wait(60) == 0


def kind(live, name):
    return next(each for each in live.resources.search(kind=name) if each.preferred)


def create(live, item, namespace="default"):
    resource = kind(live, item["kind"])
    resource.create(item | {"apiVersion": resource.group_version}, namespace=namespace)


def workload(kind, name, load=""):
    return yaml.safe_load(WORKLOAD.format(kind=kind, name=name, load=load))


def eventually(look):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.1)
    return found


def test_a_stateful_set_gets_its_volumes_and_goes_with_its_namespace(live):
    claims, namespaces = kind(live, "PersistentVolumeClaim"), kind(live, "Namespace")
    namespaces.create({"metadata": {"name": "shop"}})
    db = workload("StatefulSet", "db")
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    db["spec"] |= {"replicas": 2, "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}]}
    create(live, db, "shop")
    create(live, {"kind": "PersistentVolumeClaim", "metadata": {"name": "spare"}, "spec": claim}, "shop")

    eventually(lambda: kind(live, "StatefulSet").get("db", "shop").status.readyReplicas == 2)
    claims.delete("spare", "shop")
    eventually(lambda: [each.status.phase for each in claims.get(namespace="shop").items] == ["Bound", "Bound"])
    namespaces.delete("shop")

    eventually(lambda: not namespaces.get(field_selector="metadata.name=shop").items)
    eventually(lambda: not kind(live, "PersistentVolume").get().items)


def test_an_hpa_follows_the_load_that_top_shows(live):
    create(live, workload("Deployment", "web", load="cpu=300m"))
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    metric = {
        "type": "Resource",
        "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 100}},
    }
    spec = {"scaleTargetRef": target, "maxReplicas": 9, "metrics": [metric]}
    create(live, {"kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"}, "spec": spec})

    eventually(lambda: kind(live, "Deployment").get("web", "default").status.readyReplicas == 3)

    pods = kind(live, "PodMetrics").get(namespace="default", label_selector="app=web").items
    assert [each.containers[0].usage.cpu for each in pods] == ["100m"] * 3
    assert kind(live, "NodeMetrics").get().items


def test_a_vpa_that_is_applied_later_gets_a_recommendation(live):
    create(live, workload("Deployment", "search", load="cpu=2"))
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "search"}
    spec = {"targetRef": target, "updatePolicy": {"updateMode": "Off"}}
    create(live, {"kind": "VerticalPodAutoscaler", "metadata": {"name": "search"}, "spec": spec})

    def recommended_cpu():
        status = kind(live, "VerticalPodAutoscaler").get("search", "default").to_dict().get("status", {})
        containers = status.get("recommendation", {}).get("containerRecommendations", [])
        return max((kubernetes.utils.parse_quantity(each["target"]["cpu"]) for each in containers), default=0)

    eventually(lambda: 2 <= recommended_cpu() < 3)
