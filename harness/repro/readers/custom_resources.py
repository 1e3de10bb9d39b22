"""Reads the kinds that have no reader of their own. One that has replicas and a pod template is a workload."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...kube.objects import Object
from .. import fields
from . import kubernetes, schemas
from .findings import Findings, Pasted

_TEMPLATE_KEYS = ("template", "podTemplate", "podTemplateSpec", "leaderTemplate", "workerTemplate")
_COUNT_KEYS = ("replicas", "parallelism", "minReplicas")
_SIGNS_OF_PODS = {"replicas", "replicaCount", "instances", "containers", "requests"}
_WITHOUT_PODS = re.compile(r"v1|policy/.*|(.*\.)?k8s\.io/.*|(.*\.)?cluster\.x-k8s\.io/.*")


class _Part(NamedTuple):
    name: str
    holder: Object
    """The mapping that has the template."""
    template: Object


def read(findings: Findings, document: Object, origin: str) -> None:
    kind, spec = document["kind"], document.get("spec")
    parts = list(_parts(spec, ""))
    if kind == "KubeSchedulerConfiguration" and not (document.get("profiles") or document.get("extenders")):
        findings.kinds_ignored[kind] += 1
    elif reason := schemas.why_refused("kinds", kind):
        findings.refuse(kind, f"{origin}: a {kind} {reason}")
    elif parts and isinstance(spec, dict):
        _read_workloads(findings, document, parts, origin)
    elif isinstance(spec, dict) and isinstance(spec.get("workloadRef"), dict):
        count = fields.integer(spec.get("replicas") or 1)
        kubernetes.keep_scale(findings, document, spec["workloadRef"], (count, count), origin)
    else:
        findings.kinds_ignored[kind] += 1
        if not _WITHOUT_PODS.fullmatch(str(document.get("apiVersion") or "v1")) and _SIGNS_OF_PODS & {*_keys(spec)}:
            findings.kept["operated"].append(Pasted({"kind": kind}, origin))


def finish(findings: Findings) -> None:
    for pasted in [] if findings.objects["Pod"] else findings.kept["operated"]:
        kind = pasted.item["kind"]
        findings.refuse(
            kind,
            f"{pasted.origin}: a {kind} has pods made that it does not spell out; add the pods or their controllers",
        )


def _read_workloads(findings: Findings, document: Object, parts: list[_Part], origin: str) -> None:
    kind, spec = document["kind"], document["spec"]
    metadata = fields.whole(document.get("metadata") or {})
    shares_a_count = any(part.holder is not spec and (len(parts) > 1 or "size" in part.holder) for part in parts)
    if (shares_a_count and "replicas" in spec) or {*fields.PLACEMENT, "nodeSelectorTerm"} & {*_keys(spec, parts)}:
        findings.refuse(kind, f"{origin}: this {kind} multiplies or places its pods by rules of its own; add the pods")
        return
    for part in parts:
        counts = (place[key] for place in (part.holder, spec) for key in _COUNT_KEYS if place.get(key) is not None)
        name = "-".join(filter(None, [fields.text(metadata.get("name") or kind), part.name if parts[1:] else ""]))
        findings.notes.guess("Of custom resources, only the replicas and the pod templates count", f"{kind} {name}")
        own = {"name": re.sub(r"[^a-z0-9.-]+", "-", name.lower()), "namespace": metadata.get("namespace")}
        controller = {"metadata": own, "spec": {"replicas": next(counts, 1), "template": part.template}}
        kubernetes.read_controller(kubernetes.CUSTOM, findings, controller | {"kind": kind}, origin)


def _parts(value: Any, name: str) -> Iterator[_Part]:
    if isinstance(value, list):
        for number, each in enumerate(value):
            own = each.get("name") or each.get("groupName") if isinstance(each, dict) else None
            yield from _parts(each, str(own or number))
    elif isinstance(value, dict):
        for key, inner in value.items():
            pod_spec = inner.get("spec") if isinstance(inner, dict) else None
            if key in _TEMPLATE_KEYS and isinstance(pod_spec, dict) and isinstance(pod_spec.get("containers"), list):
                yield _Part(name, value, inner)
            else:
                yield from _parts(inner, key)


def _keys(value: Any, outside: list[_Part] | None = None) -> Iterator[str]:
    if any(value is part.template for part in outside or ()):
        return
    if isinstance(value, dict):
        yield from (key for key, inner in value.items() if inner)
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(inner, outside)
