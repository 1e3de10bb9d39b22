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
from . import arguments, installers
from .findings import Findings

CONTROLLER_KINDS = ("CronJob", "DaemonSet", "Deployment", "Job", "ReplicaSet", "ReplicationController", "StatefulSet")

_SUBJECT = re.compile(r"cluster-autoscaler|vpa-(recommender|updater)|--(expander|scale-down-|skip-nodes-with-)")
_UPCOMING_NODE = "cluster-autoscaler.k8s.io/upcoming-node"
_TABLE_ROW = re.compile(rf"^ *(\S+) +((?:Not)?Ready\S*) .* (\S*{re.escape(HOSTNAME_LABEL)}=\S+) *$")

_METADATA: Form = {
    **fields.METADATA,
    **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), text),
    "ownerReferences": [{"kind": text, "name": text, "controller": boolean}],
}
_POD_SPEC: Form = {
    **fields.POD_SPEC,
    **dict.fromkeys(("nodeName", "schedulerName", "preemptionPolicy"), text),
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
    "volumeClaimTemplates": bool,
}
_NODE: Form = {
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


def _runs_a_subject(findings: Findings, pod_spec: Object, origin: str) -> bool:
    """If so, its flags are taken. It has been pruned once, so its containers are known to be mappings."""
    subjects = [
        container
        for container in filter(None, pod_spec.get("containers") or ())
        if _SUBJECT.search(repr([container.get(key) for key in ("image", "name", "command", "args")]))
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
    if unread := given.keys() - fields.annotations(given).keys() - {CLUSTER_ANNOTATION}:
        findings.notes.ignore("Annotations that are not replayed", *sorted(key[:100] for key in unread))


def _read_controller(kind: str, findings: Findings, document: Object, origin: str) -> None:
    if kind == "CronJob":
        spec: Form = {"jobTemplate": {"spec": _CONTROLLER_SPEC}, "suspend": boolean}
        item = pick(document, {"metadata": _METADATA, "spec": spec}, findings.fields_left_out)
        schedule = item.get("spec", {})
        item["spec"] = schedule.get("jobTemplate", {}).get("spec", {}) | {"suspend": schedule.get("suspend")}
    else:
        item = pick(document, {"metadata": _METADATA, "spec": _CONTROLLER_SPEC}, findings.fields_left_out)
    if not item.get("spec", {}).get("template", {}).get("spec", {}).get("containers"):
        raise ValueError("it has no `template.spec.containers`; add them, with their resource requests")
    item = _identify(findings, kind, item, document)
    # The status of a dumped object is there, and empty in a manifest that kubectl has generated.
    item["isDumped"] = "uid" in (document.get("metadata") or {}) and bool(document.get("status"))
    if kind != "CronJob":
        _note_annotations(findings, document["spec"]["template"])
    is_owned = item["metadata"].get("ownerReferences")
    if kind != "CronJob" and not is_owned and _runs_a_subject(findings, document["spec"]["template"]["spec"], origin):
        item["runsSubject"] = True
    findings.add(item, origin)


def _read_pod(findings: Findings, document: Object, origin: str) -> None:
    pod = _identify(
        findings, "Pod", pick(document, {"metadata": _METADATA, "spec": _POD_SPEC}, findings.fields_left_out), document
    )
    if not pod.get("spec", {}).get("containers"):
        raise ValueError("it has no `spec.containers`; add them, with their resource requests")
    status = document.get("status")
    pod["phase"] = status.get("phase") if isinstance(status, dict) else None
    _runs_a_subject(findings, document["spec"], origin)
    _recall(findings, (document.get("metadata") or {}).get("annotations") or {}, origin)
    findings.add(pod, origin)


def _node(document: Object) -> Object:
    node = {"kind": "Node", "metadata": {}, "spec": {}, "status": {}} | pick(document, _NODE)
    if "name" not in node["metadata"]:
        raise ValueError("`.metadata.name` is missing")
    return node


def _read_node(findings: Findings, document: Object, origin: str) -> None:
    node = _node(document)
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
    findings.add(fields.applicable(document | named, findings.fields_left_out), origin)


def _read_config_map(findings: Findings, document: Object, origin: str) -> None:
    data = document["data"] if isinstance(document.get("data"), dict) else {}
    name = pick(document, {"metadata": {"name": text}}).get("metadata", {}).get("name", "")
    if "priorities" in data and ("priority" in name or not name):
        installers.read_priorities(findings, data["priorities"] or {}, origin)
    elif "status" in data and name.endswith("autoscaler-status"):
        installers.read_status_text(findings, text(data["status"]), origin)
    else:
        findings.kinds_ignored["ConfigMap"] += 1


def _read_metrics(findings: Findings, document: Object, origin: str) -> None:
    form: Form = {"metadata": _METADATA, "containers": [{"name": text, "usage": amounts}]}
    findings.add(_identify(findings, "PodMetrics", pick(document, form), document), origin)


READERS: dict[str, Callable[[Findings, Object, str], None]] = {
    **{kind.lower(): functools.partial(_read_controller, kind) for kind in CONTROLLER_KINDS},
    **{kind.lower(): functools.partial(_read_applied, kind) for kind in fields.APPLIED},
    "pod": _read_pod,
    "node": _read_node,
    "configmap": _read_config_map,
    "podmetrics": _read_metrics,
}


def read_snapshot(findings: Findings, snapshot: Object, origin: str) -> None:
    """The autoscaler's /snapshotz. It lists a pending pod under the node where it expects the pod to go."""
    entry: Form = {"Node": _whole, "Pods": [_whole]}
    templates = fields.mapping(text, lambda each: prune(each, entry))
    read = pick(snapshot, {"NodeList": [entry], "UnscheduledPodsCanBeScheduled": [_whole], "TemplateNodes": templates})
    for host in read.get("NodeList", ()):
        node = _node(host.get("Node", {}))
        _read_node(findings, host["Node"], origin)
        is_expected = _UPCOMING_NODE in node["metadata"].get("annotations", {})
        for pod in host.get("Pods", ()):
            if not is_expected or "DaemonSet" not in repr(pod.get("metadata")):
                _read_pod(findings, pod, origin)
    for pod in read.get("UnscheduledPodsCanBeScheduled", ()):
        _read_pod(findings, pod, origin)
    for cloud_name, template in read.get("TemplateNodes", {}).items():
        findings.templates[cloud_name.rpartition("/")[2]] = _node(template.get("Node", {}))
    findings.notes.guess(
        "A snapshot omits pending pods that fit no node; if there are any, add their manifests", origin
    )


def _whole(value: Any) -> Object:
    if not isinstance(value, dict):
        raise ValueError("expected an object")
    return value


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
    return bool(rows)
