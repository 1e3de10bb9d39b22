"""Small inputs, and ways to look at what was read."""

import yaml

TYPE = "node.kubernetes.io/instance-type"
ZONE = "topology.kubernetes.io/zone"
WEB = """
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, resources: {requests: {cpu: 1}}}]
"""


def node(name, labels=(), annotations=(), **spec):
    sizes = {"cpu": "4", "memory": "16Gi", "pods": "110"}
    metadata = {"name": name, "labels": dict(labels), "annotations": dict(annotations)}
    return {"kind": "Node", "metadata": metadata, "spec": spec, "status": {"capacity": sizes, "allocatable": sizes}}


def pod(name, on=None, owner=None, labels=(), **spec):
    owners = [{"kind": owner.split("/")[0], "name": owner.split("/")[1], "controller": True}] if owner else []
    metadata = {"name": name, "labels": dict(labels), "ownerReferences": owners}
    return {"kind": "Pod", "metadata": metadata, "spec": {"nodeName": on, "containers": [{"name": "main"}], **spec}}


def listed(*items):
    return yaml.safe_dump({"kind": "List", "items": list(items)})


def groups(reading):
    return {group.name: group for group in reading.scenario.node_groups}


def summary(reading):
    return {name: (each.labels.get(TYPE), each.size, each.min, each.max) for name, each in groups(reading).items()}


def said(reading):
    return "\n".join([*reading.notes.guesses(), *reading.notes.ignored()])


def made(reading):
    return {each.name: each for each in reading.scenario.workloads}


def deployment(name="web", replicas=1, kind="Deployment", requests=(("cpu", "100m"),), **spec):
    containers = [{"name": "main", "resources": {"requests": dict(requests)}}]
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers, **spec}}
    return {"kind": kind, "metadata": {"name": name}, "spec": {"replicas": replicas, "template": template}}


def eksctl(*node_groups, section="managedNodeGroups", **cluster):
    head = {"kind": "ClusterConfig", "metadata": {"name": "demo", "region": "eu-west-1"}}
    return yaml.safe_dump(head | cluster | {section: list(node_groups)})


def status(**health_by_group):
    report = {"nodeGroups": [{"name": name, "health": health} for name, health in health_by_group.items()]}
    metadata = {"name": "cluster-autoscaler-status"}
    return {"kind": "ConfigMap", "metadata": metadata, "data": {"status": yaml.safe_dump(report)}}
