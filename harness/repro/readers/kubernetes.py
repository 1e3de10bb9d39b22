"""Reads Kubernetes objects: manifests, dumps, snapshots and tables of nodes."""

import functools
import re
from collections.abc import Callable
from typing import Any

import msgspec

from ...kube.objects import Object
from ...model.machine import HOSTNAME_LABEL
from .. import fields
from ..cluster_annotation import CLUSTER_ANNOTATION, ClusterDescription
from ..fields import Form, amounts, boolean, integer, pick, prune, text, texts, unread
from ..horizontal import hpa_of
from ..timed import Hpa
from . import arguments, chart, schemas, status
from .findings import Findings, Pasted

CONTROLLER_KINDS = ("CronJob", "DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet")
CUSTOM = "custom resource"
"""Where the workloads of all other kinds are kept. Each has its own kind as `ownKind`."""

_SUBJECT = re.compile(r"cluster-autoscaler|vpa-(recommender|updater)|--(expander|scale-down-|skip-nodes-with-)")
_INJECTS = re.compile(r".*(/|-)inject|gke-gcsfuse/volumes|dapr\.io/enabled|istio\.io/rev")
_UPCOMING_NODE = "cluster-autoscaler.k8s.io/upcoming-node"
_TABLE_ROW = re.compile(rf"^ *(\S+) +((?:Not)?Ready\S*) .* (\S*{re.escape(HOSTNAME_LABEL)}=\S+) *$")

_METADATA: Form = {
    **fields.METADATA,
    **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), text),
    "ownerReferences": [{"kind": text, "name": text, "controller": boolean}],
}
_POD_SPEC: Form = {
    **fields.POD_SPEC,
    **dict.fromkeys(("nodeName", "schedulerName", "preemptionPolicy", "runtimeClassName"), text),
    "priority": integer,
    "overhead": amounts,
    "ephemeralContainers": unread,
}
_TEMPLATE: Form = {"metadata": {"labels": fields.labels, "annotations": fields.annotations}, "spec": _POD_SPEC}
_CONTROLLER_SPEC: dict[str, Form] = {
    **dict.fromkeys(("replicas", "parallelism", "completions"), integer),
    "suspend": boolean,
    "template": _TEMPLATE,
    "selector": unread,
    "podManagementPolicy": text,
    "volumeClaimTemplates": [{"metadata": fields.METADATA, "spec": fields.CLAIM_SPEC}],
}
_NODE: dict[str, Form] = {
    "metadata": {"name": text, "labels": fields.labels, "annotations": texts},
    "spec": {"providerID": text, "unschedulable": boolean, "taints": [fields.TAINT]},
    "status": {"capacity": amounts, "allocatable": amounts, "conditions": [{"type": text, "status": text}]},
}


def read_flags(findings: Findings, container: Object, origin: str) -> bool:
    words = pick(container, dict.fromkeys(("command", "args"), _words))
    found = arguments.in_list([*words.get("command", ()), *words.get("args", ())])
    if is_ours := arguments.are_an_autoscalers(found):
        arguments.record(findings, found, origin)
    return is_ours


def _words(value: Any) -> list[str]:
    words: list[str] = prune(value if isinstance(value, list) else [value], [text], path="args")
    return words


def runs_a_subject(findings: Findings, pod_spec: Any, origin: str) -> bool:
    """If so, its flags are taken."""
    containers = pod_spec.get("containers") if isinstance(pod_spec, dict) else None
    subjects = [
        container
        for container in (containers if isinstance(containers, list) else ())
        if isinstance(container, dict)
        and _SUBJECT.search(repr([container.get(key) for key in ("image", "name", "command", "args")]))
    ]
    return sum(read_flags(findings, container, origin) for container in subjects) > 0


def _identify(findings: Findings, kind: str, pruned: Object, document: Object) -> Object:
    metadata = pruned.setdefault("metadata", {})
    metadata.setdefault("namespace", "default")
    _note_annotations(findings, document)
    if "name" not in metadata:
        prefix = text((document.get("metadata") or {}).get("generateName") or "pasted-")
        metadata["name"] = fields.name(f"{prefix}{len(findings.objects[kind]) + 1}")
        findings.notes.guess("Names for objects that have none", f"{kind} {metadata['name']}")
    return pruned | {"kind": kind}


def _note_annotations(findings: Findings, document: Object) -> None:
    """Of a document that has been pruned once, and so is known to be well-formed."""
    given = (document.get("metadata") or {}).get("annotations") or {}
    if not given:
        return
    for key in given:
        if reason := schemas.why_refused("annotations", key):
            findings.refuse(key, f"the annotation {key} {reason}")
    if unread := given.keys() - fields.annotations(given).keys() - {CLUSTER_ANNOTATION}:
        findings.notes.ignore("Annotations that no autoscaler reads", *sorted(key[:100] for key in unread))


def _note_sidecars(findings: Findings, template: Object, name: str) -> None:
    metadata = template.get("metadata") or {}
    marks = (metadata.get("labels") or {}) | (metadata.get("annotations") or {})
    if any(_INJECTS.fullmatch(key) and value not in ("false", "disabled") for key, value in marks.items()):
        findings.notes.guess(
            "No webhook injects the sidecars that these ask for; if one does, add them with their requests", name
        )


def read_controller(kind: str, findings: Findings, document: Object, origin: str) -> None:
    own_spec = document.get("spec")
    template = own_spec.get("template") if isinstance(own_spec, dict) else None
    is_owned = isinstance(document.get("metadata"), dict) and document["metadata"].get("ownerReferences")
    runs_subject = (
        not is_owned and isinstance(template, dict) and runs_a_subject(findings, template.get("spec"), origin)
    )
    if runs_subject and not document.get("status"):
        # Such a manifest often has placeholders, and none of it is deployed.
        findings.notes.ignore("Read for their flags, and not deployed", f"{kind} in {origin}")
        return
    spec: Form = (
        {"jobTemplate": {"spec": _CONTROLLER_SPEC}, "suspend": boolean} if kind == "CronJob" else _CONTROLLER_SPEC
    )
    item = schemas.pick(findings, "kubernetes", document, {"metadata": _METADATA, "spec": spec}, origin)
    if kind == "CronJob":
        schedule = item.get("spec", {})
        item["spec"] = schedule.get("jobTemplate", {}).get("spec", {}) | {"suspend": schedule.get("suspend")}
    if not item.get("spec", {}).get("template", {}).get("spec", {}).get("containers"):
        raise ValueError("it has no `template.spec.containers`; add them, with their resource requests")
    item = _identify(findings, kind, item, document)
    # The status of a dumped object is there, and empty in a manifest that kubectl has generated.
    item["isDumped"] = "uid" in (document.get("metadata") or {}) and bool(document.get("status"))
    if kind != "CronJob":
        _note_annotations(findings, document["spec"]["template"])
        _note_sidecars(findings, document["spec"]["template"], item["metadata"]["name"])
    findings.add(item | {"runsSubject": runs_subject, "ownKind": document["kind"] if kind == CUSTOM else kind}, origin)


def _read_pod(findings: Findings, document: Object, origin: str, *, may_fit: bool = False) -> None:
    pruned = schemas.pick(findings, "kubernetes", document, {"metadata": _METADATA, "spec": _POD_SPEC}, origin)
    pod = _identify(findings, "Pod", pruned, document)
    if not pod.get("spec", {}).get("containers"):
        raise ValueError("it has no `spec.containers`; add them, with their resource requests")
    state = document["status"] if isinstance(document.get("status"), dict) else {}
    listed = state["conditions"] if isinstance(state.get("conditions"), list) else ()
    conditions = {str(each.get("type")): each for each in listed if isinstance(each, dict)}
    pod["phase"] = phase = state.get("phase")
    if not pod["spec"].get("nodeName"):
        pod["isPending"] = (phase == "Pending" or "PodScheduled" in conditions) and not may_fit
        pod["verdict"] = str(conditions.get("PodScheduled", {}).get("message") or "")
    elif "Ready" in conditions:
        pod["isUnready"] = str(conditions["Ready"].get("status")).lower() != "true"
    else:
        statuses = state["containerStatuses"] if isinstance(state.get("containerStatuses"), list) else ()
        are_ready = (str(each.get("ready")).lower() != "false" for each in statuses if isinstance(each, dict))
        pod["isUnready"] = phase == "Pending" or not all(are_ready)
    runs_a_subject(findings, document["spec"], origin)
    _recall(findings, (document.get("metadata") or {}).get("annotations") or {}, origin)
    findings.add(pod, origin)


def _node(findings: Findings, document: Object, origin: str) -> Object:
    node = {"kind": "Node", "metadata": {}, "spec": {}, "status": {}}
    node |= schemas.pick(findings, "kubernetes", document, _NODE, origin)
    if "name" not in node["metadata"]:
        raise ValueError("`.metadata.name` is missing")
    return node


def _read_node(findings: Findings, document: Object, origin: str) -> None:
    node = _node(findings, document, origin)
    marks = node["metadata"].get("annotations", {})
    _recall(findings, marks, origin)
    if _UPCOMING_NODE in marks:
        findings.notes.ignore("Nodes that the autoscaler only expected", node["metadata"]["name"])
    else:
        findings.add(node, origin)


def _recall(findings: Findings, annotations: Object, origin: str) -> None:
    if CLUSTER_ANNOTATION not in annotations or findings.remembered:
        return
    try:
        description = msgspec.json.decode(text(annotations[CLUSTER_ANNOTATION]), type=ClusterDescription)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"the annotation {CLUSTER_ANNOTATION} is damaged: {error}") from None
    findings.remembered = {group.name: group for group in description.node_groups}
    findings.gpu_label = findings.gpu_label or description.gpu_label
    findings.priorities = findings.priorities or description.expander_priorities
    given = set(findings.flags)
    arguments.record(findings, [flag for flag in arguments.in_list(description.flags) if flag[0] not in given], origin)


def _read_applied(kind: str, findings: Findings, document: Object, origin: str) -> None:
    named = _identify(findings, kind, pick(document, {"metadata": fields.METADATA}), document)
    left_out = schemas.strays(document, fields.APPLIED[kind][1])
    item = fields.applicable(document | named, left_out)
    schemas.classify(findings, "kubernetes", left_out, origin)
    findings.add(item | _state_of(kind, document), origin)


def _state_of(kind: str, document: Object) -> Object:
    """What is not applied, but says how the object stands in the reporter's cluster."""
    state = document["status"] if isinstance(document.get("status"), dict) else {}
    marks = (document.get("metadata") or {}).get("annotations") or {}
    match kind:
        case "PodDisruptionBudget":
            return pick(state, {"disruptionsAllowed": integer})
        case "PersistentVolumeClaim":
            is_asked_for = any(key.endswith("/storage-provisioner") for key in marks)
            is_waiting = "volume.kubernetes.io/selected-node" in marks
            return {"phase": state.get("phase"), "isAskedFor": is_asked_for and not is_waiting}
        case "PersistentVolume":
            return {"isClaimed": "claimRef" in (document.get("spec") or {})}
        case "StorageClass":
            is_default = any(
                key.endswith("/is-default-class") and text(value) == "true" for key, value in marks.items()
            )
            return {"provisioner": document.get("provisioner"), "isDefault": is_default}
    return {}


def _read_scaler(findings: Findings, document: Object, origin: str) -> None:
    """An HPA or one of KEDA's objects. Unless a load gives usage, only its bounds count."""
    counts = dict.fromkeys(("minReplicas", "maxReplicas", "minReplicaCount", "maxReplicaCount"), integer)
    spec = pick(pick(document, {"spec": fields.whole}).get("spec", {}), {**counts, "scaleTargetRef": fields.whole})
    bounds: Any = (
        spec.get("minReplicas", spec.get("minReplicaCount", 1)),
        spec.get("maxReplicas", spec.get("maxReplicaCount", 100)),
    )
    findings.notes.guess("Unless --load gives usage, horizontal autoscalers only keep replicas within their bounds")
    hpa = hpa_of(document.get("spec") or {}, bounds)
    keep_scale(findings, document, spec.get("scaleTargetRef", {}), bounds, origin, hpa)


def keep_scale(
    findings: Findings, document: Object, target: Object, bounds: tuple[int, int], origin: str, hpa: Hpa | None = None
) -> None:
    namespace = pick(document, {"metadata": {"namespace": text}}).get("metadata", {}).get("namespace", "default")
    identity = text(target.get("kind") or "Deployment"), namespace, text(target.get("name"))
    findings.kept["scales"].append(Pasted({"target": identity, "bounds": bounds, "hpa": hpa}, origin))


def _read_runtime_class(findings: Findings, document: Object, origin: str) -> None:
    scheduling = {key: fields.PLACEMENT[key] for key in ("nodeSelector", "tolerations")}
    form: Form = {"metadata": {"name": text}, "overhead": {"podFixed": amounts}, "scheduling": scheduling}
    item = pick(document, form)
    findings.add(item | {"kind": "RuntimeClass", "metadata": {"name": ""} | item.get("metadata", {})}, origin)


def _read_config_map(findings: Findings, document: Object, origin: str) -> None:
    data = document["data"] if isinstance(document.get("data"), dict) else {}
    name = pick(document, {"metadata": {"name": text}}).get("metadata", {}).get("name", "")
    if "priorities" in data and ("priority" in name or not name):
        chart.read_priorities(findings, data["priorities"] or {}, origin)
    elif "status" in data and name.endswith("autoscaler-status"):
        status.read_text(findings, text(data["status"]), origin)
    elif not chart.read_wrapped(findings, data, origin):
        findings.kinds_ignored["ConfigMap"] += 1
        findings.kept["config maps"].append(Pasted({"name": name, "data": data}, origin))


def _read_metrics(findings: Findings, document: Object, origin: str) -> None:
    form: Form = {"metadata": _METADATA, "containers": [{"name": text, "usage": amounts}]}
    findings.add(_identify(findings, "PodMetrics", pick(document, form), document), origin)


READERS: dict[str, Callable[[Findings, Object, str], None]] = {
    **{kind.lower(): functools.partial(read_controller, kind) for kind in CONTROLLER_KINDS},
    **{kind.lower(): functools.partial(_read_applied, kind) for kind in fields.APPLIED},
    "pod": _read_pod,
    "node": _read_node,
    "configmap": _read_config_map,
    "podmetrics": _read_metrics,
    "runtimeclass": _read_runtime_class,
    **dict.fromkeys(("horizontalpodautoscaler", "scaledobject"), _read_scaler),
}


def read_snapshot(findings: Findings, snapshot: Object, origin: str) -> None:
    """The autoscaler's /snapshotz. It lists a pending pod under the node where it expects the pod to go."""
    findings.lists_all_nodes = True
    entry: Form = {"Node": fields.whole, "Pods": [fields.whole]}
    templates = fields.mapping(text, lambda each: prune(each, entry))
    read = pick(
        snapshot, {"NodeList": [entry], "UnscheduledPodsCanBeScheduled": [fields.whole], "TemplateNodes": templates}
    )
    for host in read.get("NodeList", ()):
        node = _node(findings, host.get("Node", {}), origin)
        _read_node(findings, host["Node"], origin)
        is_expected = _UPCOMING_NODE in node["metadata"].get("annotations", {})
        for pod in host.get("Pods", ()):
            if not is_expected or "DaemonSet" not in repr(pod.get("metadata")):
                _read_pod(findings, pod, origin, may_fit=True)
    for pod in read.get("UnscheduledPodsCanBeScheduled", ()):
        _read_pod(findings, pod, origin, may_fit=True)
    for cloud_name, template in read.get("TemplateNodes", {}).items():
        findings.templates[cloud_name.rpartition("/")[2]] = _node(findings, template.get("Node", {}), origin)
    findings.notes.guess(
        "A snapshot omits pending pods that fit no node; if there are any, add their manifests", origin
    )


def read_node_table(findings: Findings, table: str, origin: str) -> bool:
    """The output of `kubectl get nodes --show-labels`."""
    lines = (line for line in table.splitlines() if HOSTNAME_LABEL in line and len(line) < 10_000)
    rows = [row for line in lines if (row := _TABLE_ROW.match(line))]
    for name, state, labels in (row.groups() for row in rows):
        node = {
            "metadata": {"name": name, "labels": dict(pair.partition("=")[::2] for pair in labels.split(","))},
            "spec": {"unschedulable": "SchedulingDisabled" in state},
            "status": {"conditions": [{"type": "Ready", "status": str(state.startswith("Ready"))}]},
        }
        _read_node(findings, node, origin)
    findings.lists_all_nodes |= bool(rows)
    return bool(rows)
