"""Reads the kinds that have no reader of their own. One that has replicas and a pod template is a workload."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...kube.objects import Object
from .. import fields
from . import kubernetes, schemas
from .findings import Findings, Pasted
from .hcl_values import mappings

_TEMPLATE_KEYS = ("template", "podTemplate", "podTemplateSpec", "leaderTemplate", "workerTemplate")
_COUNT_KEYS = ("replicas", "parallelism", "minReplicas")
_PLACING = {*fields.PLACEMENT, "nodeSelectorTerm"}
_SIGNS_OF_PODS = {"replicas", "replicaCount", "instances", "containers", "requests"}
_WITHOUT_PODS = re.compile(r"v1|policy/.*|(.*\.)?k8s\.io/.*|(.*\.)?cluster\.x-k8s\.io/.*")


class _Part(NamedTuple):
    name: str
    role: str
    """The key under which the template stands."""
    holders: list[Object]
    """The mappings that lead to the template, from the resource's `spec` on."""
    template: Object


def read(findings: Findings, document: Object, origin: str) -> None:
    kind, spec = document["kind"], document.get("spec")
    parts = list(_parts(spec, "", []))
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
    if (subsets := _subsets(spec)) and len(parts) == 1:
        parts = [_of_subset(parts[0], subset, count) for subset, count in subsets]
    elif (parts[1:] and "replicas" in spec and "leaderWorkerTemplate" not in spec) or _PLACING & {*_keys(spec, parts)}:
        findings.refuse(kind, f"{origin}: this {kind} multiplies or places its pods by rules of its own; add the pods")
        return
    names = Counter(part.name for part in parts)
    for number, part in enumerate(parts):
        suffix = (part.name if names[part.name] == 1 else f"{part.name}-{number + 1}") if parts[1:] else ""
        name = "-".join(filter(None, [fields.text(metadata.get("name") or kind), suffix]))
        if any(holder.get("dependsOn") or holder.get("suspend") in ("true", True) for holder in part.holders):
            findings.notes.guess("Parts that are suspended or wait for others do not start", f"{kind} {name}")
            continue
        findings.notes.guess("Of custom resources, only the replicas and the pod templates count", f"{kind} {name}")
        own = {"name": re.sub(r"[^a-z0-9.-]+", "-", name.lower()), "namespace": metadata.get("namespace")}
        own["annotations"], count = metadata.get("annotations"), _count(part)
        if any(holder.get("schedulerName") for holder in part.holders):
            findings.notes.guess("The default scheduler stands in for others", f"{kind} {name}")
        # Another group's kind may be called Job too.
        controller = {"metadata": own, "spec": {"replicas": count, "parallelism": count, "template": _template(part)}}
        kubernetes.read_controller(kubernetes.CUSTOM, findings, controller | {"kind": kind}, origin)


def _template(part: _Part) -> Object:
    """KubeRay runs Ray's own autoscaler beside the head."""
    cluster = next((each for each in part.holders if each.get("enableInTreeAutoscaling") in ("true", True)), None)
    if not cluster or part.holders[-1] is not cluster.get("headGroupSpec"):
        return part.template
    resources = fields.whole(cluster.get("autoscalerOptions") or {}).get("resources")
    sidecar = {"name": "autoscaler", "resources": resources or {"requests": {"cpu": "500m", "memory": "512Mi"}}}
    spec = part.template["spec"]
    return part.template | {"spec": spec | {"containers": [*spec["containers"], sidecar]}}


def _count(part: _Part) -> int:
    """Counts multiply, as when a JobSet has two Jobs of four pods each."""
    total = 1
    for holder in part.holders:
        count = fields.integer(next((holder[key] for key in _COUNT_KEYS if holder.get(key) is not None), 1))
        total *= min(count, fields.integer(holder.get("completions") or count))
        total *= fields.integer(holder.get("numOfHosts") or 1)
    if part.role == "workerTemplate":  # The size of a group includes its leader.
        total *= fields.integer(part.holders[-1].get("size") or 1) - bool(part.holders[-1].get("leaderTemplate"))
    return total


def _subsets(spec: Object) -> list[tuple[Object, int]]:
    """How a UnitedDeployment deals its replicas out. Subsets that name no share split the rest."""
    subsets = mappings(spec["topology"].get("subsets")) if isinstance(spec.get("topology"), dict) else []
    if any(each.keys() - {"name", "replicas", "nodeSelectorTerm", "tolerations"} for each in subsets):
        return []
    total, shares = fields.integer(spec.get("replicas") or 1) if subsets else 0, {}
    for number, each in enumerate(subsets):
        if written := fields.text(each.get("replicas") or ""):
            share = fields.integer(written.removesuffix("%"))
            shares[number] = round(total * share / 100) if written.endswith("%") else share
    rest, others = max(total - sum(shares.values()), 0), [each for each in range(len(subsets)) if each not in shares]
    shares |= {number: (rest + place) // len(others) for place, number in enumerate(others)}
    return [(each, shares[number]) for number, each in enumerate(subsets)]


def _of_subset(part: _Part, subset: Object, count: int) -> _Part:
    spec = dict(part.template["spec"])
    if term := subset.get("nodeSelectorTerm"):
        affinity = fields.whole(spec.get("affinity") or {})
        if "nodeAffinity" in affinity:
            raise ValueError("both a subset and the template choose nodes; add the pods instead")
        spec["affinity"] = affinity | {"nodeAffinity": {fields.REQUIRED: {"nodeSelectorTerms": [term]}}}
    spec["tolerations"] = [*mappings(spec.get("tolerations")), *mappings(subset.get("tolerations"))]
    return _Part(str(subset.get("name")), "", [{"replicas": count}], part.template | {"spec": spec})


def _parts(value: Any, name: str, holders: list[Object]) -> Iterator[_Part]:
    if isinstance(value, list):
        for number, each in enumerate(value):
            own = each.get("name") or each.get("groupName") if isinstance(each, dict) else None
            yield from _parts(each, str(own or number), holders)
    elif isinstance(value, dict):
        for key, inner in value.items():
            pod_spec = inner.get("spec") if isinstance(inner, dict) else None
            if key in _TEMPLATE_KEYS and isinstance(pod_spec, dict) and isinstance(pod_spec.get("containers"), list):
                own = key.removesuffix("Template") if key.endswith("erTemplate") else name
                yield _Part(own, key, [*holders, value], inner)
            else:
                yield from _parts(inner, name if key in ("spec", "template") else key, [*holders, value])


def _keys(value: Any, outside: list[_Part] | None = None) -> Iterator[str]:
    if any(value is part.template for part in outside or ()):
        return
    if isinstance(value, dict):
        yield from (key for key, inner in value.items() if inner)
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _keys(inner, outside)
