"""Tells what a block of text is by its content, and hands it to the reader for that."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any

from ...kube.objects import Object
from ...model import documents, shape
from ...model.errors import InputError
from .. import fields, format
from . import arguments, installers, kubernetes, text
from .findings import Findings, Pasted, blaming
from .text import Block

Reader = Callable[[Findings, Object, str], None]

_TELLTALE_KEYS = (
    *("apiVersion", "kind", "metadata", "spec", "containers", "template", "resources", "items", "NodeList"),
    *("args", "command", "targetRef", "minAvailable"),
    *("nodeGroups", "managedNodeGroups", "clusterAutoscaler", "networking", "machineType", "priorities"),
    *installers.HELM_KEYS,
    *fields.PLACEMENT,
)
_STRUCTURED = re.compile(
    rf"""(?:^[ \t]*(?:- +)?|[{{,] ?)["']?(?:{"|".join(_TELLTALE_KEYS)})["']? ?:(?:\s|$|["{{\[])""", re.MULTILINE
)
_TELLTALE_REACH = 2**20
_DEEPEST_WRAPPING = 4
_WHAT_IS_READ = (
    "Kubernetes YAML or JSON, a snapshot, the autoscaler's flags, Helm values, kops or eksctl files, "
    "a shape, a scenario, or Markdown with any of these in fenced blocks"
)


def read_file(findings: Findings, name: str) -> None:
    read_blocks(findings, list(text.blocks(name)), name)


def read_blocks(findings: Findings, blocks: list[Block], name: str) -> None:
    recognised = [_read_block(findings, block) for block in blocks]
    if not blocks or blocks[0].is_fenced:
        findings.notes.ignore("Text outside fenced blocks", blocks[0].file if blocks else name)
    for block, is_recognised in zip(blocks, recognised, strict=True):
        if not is_recognised:
            findings.notes.ignore("Not recognised as input", block.origin)


def explain_input() -> str:
    return f"repro reads {_WHAT_IS_READ}"


def _read_block(findings: Findings, block: Block) -> bool:
    if arguments.starts_as_log(block.text):
        text.require_small(block.text, block.origin)
        has_flags, rest = _read_lines(findings, block.text, block.origin), arguments.without_log(block.text)
        # A log may quote parts of objects, but only a whole one can have been pasted after it.
        has_objects = re.search(r"(?m)^ *kind: ", rest) and _read_documents(
            findings, dataclasses.replace(block, text=rest)
        )
        return bool(has_flags or has_objects)
    if _STRUCTURED.search(block.text, 0, _TELLTALE_REACH):
        return _read_documents(findings, block)
    text.require_small(block.text, block.origin)
    if _read_lines(findings, block.text, block.origin):
        return True
    return not block.is_fenced and _read_documents(
        findings, block
    )  # If it was meant as YAML, this says where it breaks.


def _read_lines(findings: Findings, lines: str, origin: str) -> bool:
    arguments.record(findings, flags := arguments.in_text(lines), origin)
    with blaming(origin):
        return (
            kubernetes.read_node_table(findings, lines, origin)
            | installers.read_old_status(findings, lines)
            | bool(flags)
        )


def _read_documents(findings: Findings, block: Block) -> bool:
    recognised = [
        _read_lines(findings, document.replace(" \\ ", " "), block.origin)
        if isinstance(document, str)
        else _read_document(findings, document, block.origin)
        for document in text.parse(block)
    ]
    if any(recognised) and not all(recognised):
        findings.notes.ignore("Not recognised as input", f"some documents of {block.origin}")
    return any(recognised)


def _read_document(findings: Findings, document: Any, origin: str, depth: int = 0) -> bool:
    if depth > _DEEPEST_WRAPPING:
        return False
    if isinstance(document, list):
        if all(isinstance(each, str) for each in document):
            arguments.record(findings, flags := arguments.in_text("\n".join(document)), origin)
            return bool(flags)
        if all(isinstance(each, dict) and "image" in each and "name" in each for each in document):
            return _read_document(findings, {"containers": document}, origin, depth + 1)
        return sum(_read_document(findings, each, origin, depth + 1) for each in document) > 0
    if not isinstance(document, dict):
        return False
    if isinstance(document.get("items"), list):
        # The API's own lists name the kind only once.
        kind = str(document.get("kind") or "").removesuffix("List")
        for item in document["items"]:
            if not _read_document(
                findings, {"kind": kind} | item if kind and isinstance(item, dict) else item, origin, depth + 1
            ):
                findings.notes.ignore("Not recognised as input", f"some items of {origin}")
        return True
    if reader := _reader_of(document):
        with blaming(f"{origin}: {_title(document)}".removesuffix(": ")):
            reader(findings, document, origin)
        return True
    if document.get("kind") and isinstance(document["kind"], str):
        if not re.fullmatch("[A-Za-z0-9]{1,63}", document["kind"]):
            raise InputError(f"{origin}: {document['kind'][:80]!r} is not the name of a kind")
        findings.kinds_ignored[document["kind"]] += 1
        return True
    return _read_fragment(findings, document, origin, depth)


def _title(document: Object) -> str:
    metadata = document.get("metadata")
    name = metadata.get("name") if isinstance(metadata, dict) else None
    return " ".join(part[:253] for part in (document.get("kind"), name) if isinstance(part, str))


def _reader_of(document: Object) -> Reader | None:
    kind, group = str(document.get("kind") or "").lower(), str(document.get("apiVersion") or "kops")
    if kind == "cluster":
        return installers.read_kops_cluster if group.startswith("kops") else None
    if kind:
        return _BY_KIND.get(kind)
    if "format" in document and "nodeGroups" in document:
        return _read_scenario
    if "clusterWide" in document:
        return installers.read_status
    if "NodeList" in document:
        return kubernetes.read_snapshot
    if "managedNodeGroups" in document or re.search("'(instanceTypes?|m..Size)'", repr(document.get("nodeGroups"))):
        return installers.read_eksctl
    if "nodeGroups" in document:
        return _read_shape
    return installers.read_helm_values if document.keys() & installers.HELM_KEYS else None


_BY_KIND: dict[str, Reader] = {
    "instancegroup": installers.read_kops_group,
    "clusterconfig": installers.read_eksctl,
    **dict.fromkeys(("machinedeployment", "machinepool", "machineset"), installers.read_cluster_api),
    **kubernetes.READERS,
}


def _read_fragment(findings: Findings, document: Object, origin: str, depth: int) -> bool:
    """Part of an object, without the `kind` that would say of what."""
    spec = document["spec"] if isinstance(document.get("spec"), dict) else document
    if kind := _kind_of_spec(spec):
        metadata = document.get("metadata") if isinstance(document.get("metadata"), dict) else {}
        if kind == "Pod":
            findings.notes.guess("A pod's spec without a kind is a Deployment of one replica", origin)
            kind, spec = "Deployment", {"template": {"metadata": metadata, "spec": spec}}
        return _read_document(findings, {"kind": kind, "metadata": metadata, "spec": spec}, origin, depth)
    if spec.keys() & {"command", "args"}:
        with blaming(origin):
            return kubernetes.read_flags(findings, spec, origin)
    if "priorities" in spec:
        with blaming(origin):
            installers.read_priorities(findings, spec["priorities"], origin)
        return True
    if spec.keys() & {*fields.PLACEMENT, "resources"}:
        with blaming(origin):
            findings.fragments.append(
                Pasted(fields.pick(spec, {**fields.PLACEMENT, "resources": fields.RESOURCES}), origin)
            )
        return True
    # As when a chart's values are nested under its name.
    return sum(_read_document(findings, inner, origin, depth + 1) for inner in spec.values()) > 0


def _kind_of_spec(spec: Object) -> str | None:
    kinds = {
        "template": "Deployment",
        "containers": "Pod",
        "machineType": "InstanceGroup",
        "clusterAutoscaler": "Cluster",
        "networking": "Cluster",
        "targetRef": "VerticalPodAutoscaler",
        "minAvailable": "PodDisruptionBudget",
    }
    return next((kind for key, kind in kinds.items() if key in spec), None)


def _read_shape(findings: Findings, document: Object, origin: str) -> None:
    read = documents.convert(document, shape.Shape, origin, version=shape.FORMAT_VERSION)
    findings.groups |= {group.name: group for group in read.node_groups}
    findings.gpu_label = read.gpu_label or findings.gpu_label
    if read.networking.cni:
        findings.networking = read.networking


def _read_scenario(findings: Findings, document: Object, origin: str) -> None:
    if findings.scenario:
        raise InputError(f"{origin}: only one scenario can be replayed at a time")
    findings.scenario = read = format.from_document(document, origin)
    findings.groups |= {group.name: group for group in read.node_groups}
    findings.gpu_label = read.gpu_label or findings.gpu_label
    findings.networking = read.networking or findings.networking
    findings.priorities |= read.expander_priorities
    arguments.record(findings, arguments.in_list(read.flags), origin)
    for item in read.objects:
        findings.add(item, origin)
