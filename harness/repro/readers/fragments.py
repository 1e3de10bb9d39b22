"""Parts of objects, pasted without the `kind` that would say of what."""

from typing import Any

from ...kube.objects import Object
from .. import fields
from ..fields import REQUIRED, Form
from . import schemas
from .findings import Findings, Pasted
from .kubernetes import CONTROLLER_KINDS, CUSTOM

WAIVER = "fragments"
KEYS = {*fields.PLACEMENT, "resources", "priorityClassName"}
INNER_KEYS = (
    "nodeAffinity",
    "podAffinity",
    "podAntiAffinity",
    "nodeSelectorTerms",
    "maxSkew",
    "requests",
    "effect",
    REQUIRED,
)
"""Those by which `in_its_place` knows a part."""

_FORM: dict[str, Form] = {
    **{key: fields.POD_SPEC[key] for key in (*KEYS, "hostNetwork", "volumes")},
    **dict.fromkeys(("replicas", "replicaCount"), fields.integer),
}


def in_its_place(part: Any) -> Object | None:
    """The bare value of a field of a pod's spec, under the keys that it belongs to."""
    if isinstance(part, list):
        keys = {key for each in part if isinstance(each, dict) for key in each}
        if "maxSkew" in keys:
            return {"topologySpreadConstraints": part}
        if keys and keys <= {"key", "operator", "value", "effect", "tolerationSeconds"} and "operator" in keys:
            return {"tolerations": part}
        return in_its_place({"nodeSelectorTerms": part}) if keys == {"matchExpressions"} else None
    if part.keys() & {"nodeAffinity", "podAffinity", "podAntiAffinity"}:
        return {"affinity": part}
    if "nodeSelectorTerms" in part:
        return {"affinity": {"nodeAffinity": {REQUIRED: part}}}
    if isinstance(part.get(REQUIRED), dict):
        return {"affinity": {"nodeAffinity": part}}
    if "maxSkew" in part:
        return {"topologySpreadConstraints": [part]}
    return {"resources": part} if part and part.keys() <= {"requests", "limits"} else None


def read(findings: Findings, spec: Object, origin: str) -> None:
    findings.fragments.append(Pasted(schemas.read(findings, "kubernetes", spec, _FORM, origin), origin))


def apply(findings: Findings) -> None:
    """A part of a pod's spec can only be meant for the one workload that is given with it."""
    candidates = [
        item
        for kind in ("Pod", *CONTROLLER_KINDS, CUSTOM)
        for item in findings.of_kind(kind)
        if not item.get("runsSubject") and kind != "DaemonSet"
    ]
    for fragment in findings.fragments:
        keys = ", ".join(fragment.item)
        if len(candidates) != 1:
            advice = (
                "Paste it into the workload that it is of"
                if candidates
                else "Add its Deployment, with replicas, labels and requests"
            )
            findings.refuse(WAIVER, f"{fragment.origin}: this is only part of a pod ({keys}). {advice}")
            continue
        findings.notes.guess("Parts of a pod belong to the only workload", f"{fragment.origin} ({keys})")
        owner = candidates[0]["spec"]
        spec = owner["template"]["spec"] if "template" in owner else owner
        for key, value in fragment.item.items():
            if key in ("replicas", "replicaCount"):
                owner |= {"replicas": value} if owner is not spec else {}
            elif key == "resources":
                spec["containers"][0][key] = value
            else:
                spec[key] = spec.get(key, {}) | value if key == "affinity" else value
