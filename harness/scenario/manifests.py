"""Builds the manifests of workloads from a few words."""

from typing import Any, TypedDict, Unpack

from ..kube.objects import Object
from ..kubelet.pods import LINGER_ANNOTATION
from ..model.shape import GPU_RESOURCE, parse_taint
from ..model.units import Quantity
from .stagehand import KEEP_FRESH_ANNOTATION

WORKLOAD_LABEL = "app"
IMAGE = "scalecheck.invalid/never-pulled"

_API_VERSIONS = {"Pod": "v1", "ReplicationController": "v1", "Job": "batch/v1", "CronJob": "batch/v1"}


class PodOptions(TypedDict, total=False):
    cpu: Quantity
    memory: Quantity
    gpus: int
    resources: dict[str, Quantity]
    """Further requests. Like GPUs, they are limits too."""
    labels: dict[str, str]
    annotations: dict[str, str]
    node_selector: dict[str, str]
    tolerates: list[str]
    """Taints, as kubectl writes them."""
    host_port: int
    priority_class: str
    container: Object
    """Fields that replace those of the container."""
    spec: Object
    """Fields that replace those of the pod's spec."""
    namespace: str
    keep_fresh: bool
    """Pending pods keep their true age, instead of being made a minute old."""
    lingers: bool
    """Deleted pods stay Terminating until `Workload.release`."""


def pod_template(name: str, **options: Unpack[PodOptions]) -> Object:
    if unknown := options.keys() - PodOptions.__annotations__.keys():
        raise TypeError(f"unknown pod options: {', '.join(sorted(unknown))}")
    given: dict[str, Any] = dict(options)
    limits = given.get("resources", {}) | ({GPU_RESOURCE: given["gpus"]} if "gpus" in given else {})
    requests = {resource: given[resource] for resource in ("cpu", "memory") if resource in given} | limits
    container: Object = {
        "name": "main",
        "image": IMAGE,
        "resources": {"requests": _texts(requests), "limits": _texts(limits)},
    }
    if port := given.get("host_port"):
        container["ports"] = [{"containerPort": port, "hostPort": port}]
    marks = {KEEP_FRESH_ANNOTATION: given.get("keep_fresh"), LINGER_ANNOTATION: given.get("lingers")}
    return {
        "metadata": {
            "labels": {WORKLOAD_LABEL: name} | given.get("labels", {}),
            "annotations": {mark: "true" for mark, wanted in marks.items() if wanted} | given.get("annotations", {}),
        },
        "spec": {
            "containers": [container | given.get("container", {})],
            "automountServiceAccountToken": False,
            "nodeSelector": given.get("node_selector"),
            "tolerations": [parse_taint(taint) for taint in given.get("tolerates", ())],
            "priorityClassName": given.get("priority_class"),
        }
        | given.get("spec", {}),
    }


def workload(kind: str, name: str, replicas: int, template: Object, *, label: str = WORKLOAD_LABEL) -> Object:
    """It selects its pods by the template's value of `label`."""
    head = {"apiVersion": _API_VERSIONS.get(kind, "apps/v1"), "kind": kind}
    if kind == "Pod":
        return head | {"metadata": template["metadata"] | {"name": name}, "spec": template["spec"]}
    labels = {label: template["metadata"]["labels"][label]}
    selected = {"selector": {"matchLabels": labels}, "template": template}
    job = {"parallelism": replicas, "template": template | {"spec": {"restartPolicy": "Never"} | template["spec"]}}
    specs = {
        "Deployment": selected | {"replicas": replicas},
        "ReplicaSet": selected | {"replicas": replicas},
        "StatefulSet": selected | {"replicas": replicas, "serviceName": name, "podManagementPolicy": "Parallel"},
        "DaemonSet": selected,
        "ReplicationController": {"selector": labels, "template": template, "replicas": replicas},
        "Job": job,
        "CronJob": {"schedule": "@yearly", "suspend": True, "jobTemplate": {"spec": job}},
    }
    return head | {"metadata": {"name": name}, "spec": specs[kind]}


def _texts(quantities: dict[str, Quantity]) -> dict[str, str]:
    return {resource: str(quantity) for resource, quantity in quantities.items()}
