"""The objects that Terraform's Kubernetes providers apply, as manifests."""

import re
from typing import Any

from ...kube.objects import Object
from ...model import documents
from ...model.errors import InputError
from . import schemas
from .findings import Findings, Pasted
from .hcl import Body, why_open
from .hcl_values import is_literal, mappings

_KINDS = {
    kind.lower(): kind
    for kind in (
        *("CronJob", "DaemonSet", "Deployment", "HorizontalPodAutoscaler", "Job", "LimitRange", "Pod"),
        *("PodDisruptionBudget", "PriorityClass", "ReplicationController", "ResourceQuota", "StatefulSet"),
        *("ConfigMap", "PersistentVolumeClaim"),
    )
}
_RAW = ("kubectl_manifest", "kubernetes_manifest")
# The blocks that are the entries of a list, with the ending that the list's name has in a manifest.
_LISTS = {
    **dict.fromkeys(("container", "init_container", "toleration", "volume", "port", "node_selector_term"), "s"),
    **dict.fromkeys(("topology_spread_constraint", "volume_claim_template", "limit"), "s"),
    **dict.fromkeys(("match_expressions", "match_fields", "preferred_during_scheduling_ignored_during_execution"), ""),
}
_MAPS = ("labels", "annotations", "match_labels", "node_selector", "requests", "limits")
_OF_NO_WEIGHT = re.compile(
    r"env|env_from|volume_mount|\w+_probe|\w*security_context|lifecycle|metric|behavior|image_pull_secrets"
)
_OF_TERRAFORM = re.compile(r"dynamic|depends_on|provider|count|for_each|timeouts|wait_for_\w+")


def _kind(resource_type: str) -> str | None:
    named = re.fullmatch(r"kubernetes_(\w+?)(_v\d\w*)?", resource_type)
    return _KINDS.get(named[1].replace("_", "")) if named else None


def is_object(resource_type: str) -> bool:
    return resource_type in _RAW or _kind(resource_type) is not None


def read(findings: Findings, resource_type: str, label: str, resource: Body) -> None:
    written = re.search(
        r"""\bkind['"]?: *['"]?(\w+)""", str(resource.arguments.get("yaml_body") or resource.arguments.get("manifest"))
    )
    if written and schemas.is_harmless("kinds", written[1]):
        findings.kinds_ignored[written[1]] += 1
        return
    if _kind(resource_type) == "ConfigMap" and "autoscaler" not in repr(resource.loose("metadata")):
        findings.kinds_ignored["ConfigMap"] += 1
        return
    for name, body in resource.copies(label):
        if kind := _kind(resource_type):
            found = [_named(_fields(body, ""), name) | {"kind": kind}]
        elif isinstance(manifest := body.loose("yaml_body", "manifest"), str):
            found = _parsed(findings, resource_type, manifest, body.origin)
        else:
            found = mappings(manifest)
        findings.kept["objects"] += [Pasted(each, body.origin) for each in found]


def _parsed(findings: Findings, resource_type: str, manifest: str, origin: str) -> list[Any]:
    try:
        if not manifest.startswith("${"):
            return documents.parse(manifest, origin)
    except InputError:
        if is_literal(manifest):
            raise
    reason = "applies a file; add it, and leave this out" if "file(" in manifest else why_open(manifest)
    findings.refuse(resource_type, f"{origin} {reason}")
    return []


def _named(item: Object, label: str) -> Object:
    """A name or a namespace often refers to another resource."""
    metadata = {
        key: value for each in mappings(item.get("metadata")) for key, value in each.items() if is_literal(value)
    }
    return item | {"metadata": {"name": re.sub("[^a-z0-9]+", "-", label.lower())} | metadata}


def _fields(body: Body, parent: str) -> Object:
    found: dict[str, Any] = {}
    for key, value in body.arguments.items():
        if _OF_NO_WEIGHT.fullmatch(key) or _OF_TERRAFORM.fullmatch(key):
            continue
        name = re.sub("_(.)", lambda letter: letter[1].upper(), key)
        is_block = value == "${dynamic}" or (isinstance(value, list) and mappings(value))
        if key in _MAPS and is_block:
            found[name] = body.loose(key)[0]
        elif key in ("labels", "match_labels"):
            found[name] = body.labels(key)
        elif not is_block:
            found[name] = body.loose(key)
        elif key in _LISTS or (parent.startswith("pod_a") and key.startswith("required")):
            found[name + _LISTS.get(key, "")] = [_fields(each, key) for each in body.blocks(key)]
        else:
            found[name] = _fields(body.block(key), key)
    # In early releases of the provider, a template was the pod's spec itself.
    return {"spec": found} if parent == "template" and "containers" in found else found
