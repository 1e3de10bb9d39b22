"""Builds the manifests of workloads from a few words."""

from typing import Any, TypedDict, Unpack

from ..environment.pod_ageing import KEEP_FRESH_ANNOTATION
from ..kube.objects import Object
from ..kubelet.pods import IMAGE, LINGER_ANNOTATION, RUN_TIME_ANNOTATION
from ..model.names import require_known
from ..model.shape import GPU_RESOURCE, parse_taint
from ..model.units import Quantity, seconds

WORKLOAD_LABEL = "app"
KINDS = ("CronJob", "DaemonSet", "Deployment", "Job", "Pod", "ReplicaSet", "ReplicationController", "StatefulSet")

_API_VERSIONS = {"Pod": "v1", "ReplicationController": "v1", "Job": "batch/v1", "CronJob": "batch/v1"}


class PodOptions(TypedDict, total=False):
    """What a case can say about the pods of a workload."""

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
    """Deleted pods stay Terminating until `Workload.release`, or until the clock passes their grace period."""
    runs_for: str
    """Each pod completes after running for this long."""


def pod_template(name: str, **options: Unpack[PodOptions]) -> Object:
    require_known(options, PodOptions.__annotations__, "an option of a workload")
    seconds(options.get("runs_for", "0s"))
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
    run_time = {RUN_TIME_ANNOTATION: given["runs_for"]} if "runs_for" in given else {}
    return {
        "metadata": {
            "labels": {WORKLOAD_LABEL: name} | given.get("labels", {}),
            "annotations": {mark: "true" for mark, wanted in marks.items() if wanted}
            | run_time
            | given.get("annotations", {}),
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
    require_known([kind], KINDS, "a kind of workload")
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
