"""Tells what a block of text is by its content, and hands it to the reader for that."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any

from ...kube.objects import Object
from ...model import documents, shape
from ...model.errors import InputError
from .. import flags, format
from . import (
    arguments,
    chart,
    cloud_apis,
    cloudformation,
    cluster_api,
    commands,
    custom_resources,
    describe,
    eksctl,
    fragments,
    hcl,
    kops,
    kubernetes,
    prose,
    status,
    terraform,
    text,
)
from .findings import Findings, Pasted, blaming
from .text import Block

Reader = Callable[[Findings, Object, str], None]

_TELLTALE_KEYS = (
    *("apiVersion", "kind", "metadata", "spec", "containers", "template", "items", "NodeList"),
    *("args", "command", "targetRef", "minAvailable", "clusterWide", "releases", "helmCharts"),
    *("nodeGroups", "managedNodeGroups", "clusterAutoscaler", "networking", "machineType", "priorities"),
    *("scalingConfig", "agentPoolProfiles", "vmSize"),
    *arguments.AS_KEYS,
    cluster_api.SIZE_KEY,
    *chart.KEYS,
    *eksctl.GROUP_KEYS,
    *fragments.KEYS,
    *fragments.INNER_KEYS,
)
_STRUCTURED = re.compile(
    rf"""(?:^[ \t]*(?:- +)?|[{{,] ?)["']?(?:{"|".join(_TELLTALE_KEYS)})["']? ?:(?:\s|$|["{{\[])""", re.MULTILINE
)
_BEARING_KEY = re.compile(
    r"""(?im)^[ \t-]{0,80}["']?(m(?:in|ax)_?(?:size|count|nodes)|(?:instance|machine|vm)_?(?:types?|size)|"""
    r"""m(?:in|ax)_?(?:instances|capacity|replicas)|node_?(?:labels|taints|pools)|"""
    r"""replicas|replicaCount|taints|topologyKey|node-selectors|requests|maxUnavailable)["']? {0,40}[:=]|"""
    r"""(?<![a-z])(m(?:in|ax)_?node_?count|agent_?vm_?size|scale_?down_?[a-z_]{1,40})["']? {0,40}[:=] ?\S|"""
    r"(node-template/|extraArgs\.[a-z-]+\\?\"|autoscaler-node-group-m..-size\W{1,4}\d|--register-with-taints|--node-labels|"
    r"--(?:node-count|num-nodes|min-nodes|max-nodes|nodes-m(?:in|ax))[ =]\d|"
    r"--(?:node-type|node-size|node-vm-size)(?=[ =][\w$]+[._]))"
)
_YAML_AGAIN = re.compile(r"^(?:---$|apiVersion:|kind:)", re.MULTILINE)
_TELLTALE_REACH = 2**20
_DEEPEST_WRAPPING = 4
_WHAT_IS_READ = (
    "Kubernetes YAML or JSON, `kubectl describe` of nodes and pods, a snapshot, the autoscaler's flags, Helm values, "
    "kops, eksctl, Terraform, CloudFormation or Cluster API files, the commands that create clusters, a shape, a "
    "scenario, or Markdown with any of these"
)


def read_file(findings: Findings, name: str) -> None:
    read_blocks(findings, list(text.blocks(name)), name)


def read_blocks(findings: Findings, blocks: list[Block], name: str) -> None:
    if not blocks:
        findings.notes.ignore("Not recognised as input", name)
    for whole in blocks:
        block = commands.take(findings, whole, is_structured=not whole.is_prose and _is_structured(whole.text))
        if whole.text.strip() and not block.text.strip():
            continue
        if block.is_prose or (block.is_loose and not _is_structured(block.text)):
            _read_prose(findings, block)
            continue
        try:
            if not _read_block(findings, block):
                _pass_over(findings, block.text, block.origin)
        except InputError as error:
            if not (block.is_fenced or block.file.endswith(".tf")):
                raise
            # A report has other blocks, and a folder has other files, which may be enough.
            findings.refuse("unread", str(error))
    read_inner_objects(findings)


def read_inner_objects(findings: Findings) -> None:
    """Those that Helm values or Terraform hold."""
    while findings.kept["objects"]:
        inner = findings.kept["objects"].pop()
        try:
            _read_document(findings, inner.item, inner.origin)
        except InputError as error:
            if "${" not in str(error):
                raise
            findings.refuse("expressions", f"{error}; write the value of this expression")


def explain_input() -> str:
    return f"repro reads {_WHAT_IS_READ}"


def _is_structured(lines: str) -> bool:
    return any(pattern.search(lines) for pattern in (_STRUCTURED, hcl.START, describe.START, cloudformation.START))


def _pass_over(findings: Findings, lines: str, origin: str) -> None:
    if not arguments.starts_as_log(lines) and (key := _BEARING_KEY.search(re.sub(r"(?m)^[ \t]*#.*", "", lines))):
        advice = "Give a group with --node-group, and a workload as its whole manifest"
        findings.refuse(
            "unread", f"{origin}: this has `{key[key.lastindex or 0]}`, but is in no form that is read. {advice}"
        )
    else:
        findings.notes.ignore("Not recognised as input", origin)


def _read_prose(findings: Findings, block: Block) -> None:
    lines = block.text.splitlines()
    of_flags = [line.replace("`", " ") for line in lines if prose.is_command(line)]
    arguments.record(findings, arguments.in_text("\n".join(of_flags)), block.origin)
    _read_tables(findings, block.text, block.origin)
    for line in lines:
        if "--" in line and not prose.is_command(line):
            findings.kept["prose flags"] += [
                Pasted({name: value}, block.file) for name, value in arguments.in_prose(line)
            ]
    if _BEARING_KEY.search(block.text):
        _pass_over(findings, block.text, block.origin)
    findings.notes.ignore("Prose", block.file)


def _read_block(findings: Findings, block: Block) -> bool:
    if arguments.starts_as_log(block.text):
        text.require_small(block.text, block.origin)
        has_flags, rest = _read_lines(findings, block.text, block.origin), arguments.without_log(block.text)
        # A log may quote parts of objects, but only a whole one can have been pasted after it.
        has_objects = re.search(r"(?m)^ *kind: ", rest) and _read_documents(
            findings, dataclasses.replace(block, text=rest)
        )
        return bool(has_flags or has_objects)
    structured = _STRUCTURED.search(block.text, 0, _TELLTALE_REACH)
    # Terraform may hold YAML, and the other way round.
    if re.search(r"(?i)\.tf$|\.tfvars(\.\w+)?$", block.file) or hcl.START.search(
        block.text, 0, structured.start() + 1 if structured else _TELLTALE_REACH
    ):
        terraform.read(findings, block)
        return True
    if cloudformation.START.search(block.text, 0, _TELLTALE_REACH):
        cloudformation.read(findings, block)
        return True
    if (resources := describe.resources_in(block.text)) is not None:
        with blaming(block.origin):
            fragments.read(findings, {"resources": resources}, block.origin)
        return True
    described = describe.START.search(block.text, 0, _TELLTALE_REACH)
    if described and not (structured and structured.start() < described.start() and described[0].startswith(" ")):
        return _read_described(findings, block, described.start())
    if structured:
        return _read_documents(findings, block)
    text.require_small(block.text, block.origin)
    if _read_lines(findings, block.text, block.origin):
        return True
    # If it was meant as YAML, this says where it breaks.
    return not (block.is_fenced or block.is_script) and _read_documents(findings, block)


def _read_described(findings: Findings, block: Block, start: int) -> bool:
    """Manifests may have been piped in before and after it."""
    text.require_small(block.text, block.origin)
    again = _YAML_AGAIN.search(block.text, start)
    end = again.start() if again else len(block.text)
    with blaming(block.origin):
        describe.read(findings, block.text[start:end], block.origin)
    rest = block.text[:start] + "---" + "\n" * block.text.count("\n", start, end) + block.text[end:]
    if describe.START.search(rest):
        raise InputError(f"{block.origin}: descriptions and manifests take turns here; give them as separate files")
    if _YAML_AGAIN.search(rest.replace("---", "")):
        _read_documents(findings, dataclasses.replace(block, text=rest))
    else:
        _read_lines(findings, rest, block.origin)
    return True


def _read_tables(findings: Findings, lines: str, origin: str) -> bool:
    with blaming(origin):
        return kubernetes.read_node_table(findings, lines, origin) | status.read_old(findings, lines)


def _read_lines(findings: Findings, lines: str, origin: str) -> bool:
    arguments.record(findings, flags := arguments.in_text(lines), origin)
    return _read_tables(findings, lines, origin) or bool(flags)


def _read_documents(findings: Findings, block: Block) -> bool:
    parsed = text.parse(block, findings.notes)
    recognised = [
        _read_lines(findings, document.replace(" \\ ", " "), block.origin)
        if isinstance(document, str)
        else _read_document(findings, document, block.origin)
        for document in parsed
    ]
    for document, is_recognised in zip(parsed, recognised, strict=True):
        if any(recognised) and not is_recognised:
            _pass_over(findings, re.sub("[{,]", "\n", repr(document)), f"some documents of {block.origin}")
    return any(recognised)


def _read_document(findings: Findings, document: Any, origin: str, depth: int = 0) -> bool:
    if depth > _DEEPEST_WRAPPING or not isinstance(document, dict | list):
        return False
    if isinstance(document, list):
        return _read_list(findings, document, origin, depth)
    if isinstance(document.get("items"), list):
        _read_items(findings, document, origin, depth)
        return True
    kind = document.get("kind")
    with blaming(f"{origin}: {_title(document)}".removesuffix(": ")):
        if reader := _reader_of(document):
            reader(findings, document, origin)
        elif not (kind and isinstance(kind, str)):
            return _read_fragment(findings, document, origin, depth)
        elif not re.fullmatch("[A-Za-z0-9]{1,63}", kind):
            raise InputError(f"{origin}: {kind[:80]!r} is not the name of a kind")
        elif kind in ("Secret", "CustomResourceDefinition") or not chart.read_wrapped(findings, document, origin):
            custom_resources.read(findings, document, origin)
    return True


def _read_items(findings: Findings, document: Object, origin: str, depth: int) -> None:
    # The API's own lists name the kind only once.
    kind, nodes = str(document.get("kind") or "").removesuffix("List"), len(findings.objects["Node"])
    for item in document["items"]:
        if not _read_document(
            findings, {"kind": kind} | item if kind and isinstance(item, dict) else item, origin, depth + 1
        ):
            findings.notes.ignore("Not recognised as input", f"some items of {origin}")
    findings.lists_all_nodes |= len(findings.objects["Node"]) > nodes


def _read_list(findings: Findings, items: list[Any], origin: str, depth: int) -> bool:
    if all(isinstance(each, str) for each in items):
        arguments.record(findings, flags := arguments.in_text("\n".join(items)), origin)
        return bool(flags)
    if all(isinstance(each, dict) and "name" in each and each.keys() & {"image", "resources"} for each in items):
        return _read_document(findings, {"containers": items}, origin, depth + 1)
    if all(isinstance(each, dict) and each.keys() == {"name", "minSize", "maxSize"} for each in items):
        return _read_document(findings, {"autoscalingGroups": items}, origin, depth + 1)
    if placed := fragments.in_its_place(items):
        return _read_document(findings, placed, origin, depth + 1)
    return sum(_read_document(findings, each, origin, depth + 1) for each in items) > 0


def _title(document: Object) -> str:
    metadata = document.get("metadata")
    name = metadata.get("name") if isinstance(metadata, dict) else None
    return " ".join(part[:253] for part in (document.get("kind"), name) if isinstance(part, str))


def _reader_of(document: Object) -> Reader | None:
    if kind := str(document.get("kind") or "").lower():
        return _reader_of_kind(kind, str(document.get("apiVersion") or ""), document.get("spec"))
    if "format" in document and "nodeGroups" in document:
        return _read_scenario
    if document.keys() & {"clusterWide", "autoscalerStatus"}:
        return status.read
    if "scalingConfig" in document or (isinstance(document.get("nodegroup"), dict) and len(document) == 1):
        return cloud_apis.read_eks
    if "agentPoolProfiles" in document or {"vmSize", "name"} <= document.keys():
        return cloud_apis.read_aks
    if "NodeList" in document:
        return kubernetes.read_snapshot
    if "managedNodeGroups" in document or re.search(
        "'(instance[A-Z]\\w+|m..Size|desiredCapacity|ami\\w*|privateNetworking|availabilityZones|iam|ssh)'",
        repr(document.get("nodeGroups")),
    ):
        return status.read if "'health'" in repr(document.get("nodeGroups")) else eksctl.read
    if "nodeGroups" in document:
        return _read_shape
    return chart.read_values if document.keys() & chart.KEYS else None


def _reader_of_kind(kind: str, api_version: str, spec: Any) -> Reader | None:
    keys = spec.keys() if isinstance(spec, dict) else set()
    if kind == "cluster":
        if api_version.startswith("cluster.x-k8s.io") or (not api_version and "'workers'" in repr(spec)):
            return cluster_api.read_cluster
        return kops.read_cluster if api_version.startswith("kops") or not api_version else None
    if kind in ("job", "cronjob") and "." in api_version and "template" not in keys:
        return None
    return _BY_KIND.get(kind) or (cluster_api.read_template if cluster_api.is_template(kind) else None)


_BY_KIND: dict[str, Reader] = {
    "instancegroup": kops.read_group,
    "clusterconfig": eksctl.read,
    "clusterresourceset": cluster_api.read_resource_set,
    **dict.fromkeys(cluster_api.GROUP_KINDS, cluster_api.read_group),
    **kubernetes.READERS,
}


def _read_fragment(findings: Findings, document: Object, origin: str, depth: int) -> bool:
    """Part of an object, without the `kind` that would say of what."""
    spec = document["spec"] if isinstance(document.get("spec"), dict) else document
    if spec.keys() & {"workers", "machineDeployments", "topology"} and "'machineDeployments'" in repr(spec):
        topology = spec.get("topology") or (spec if "workers" in spec else {"workers": spec})
        cluster_api.read_cluster(findings, {"spec": {"topology": topology}}, origin)
    elif cluster_api.read_annotations(findings, document, origin) or chart.read_wrapped(findings, document, origin):
        pass
    elif kind := _kind_of_spec(spec):
        metadata = document.get("metadata") if isinstance(document.get("metadata"), dict) else {}
        body = {key: value for key, value in spec.items() if key != "metadata"}
        if kind == "Pod":
            findings.notes.guess("A pod's spec without a kind is a Deployment of one replica", origin)
            kind, body = "Deployment", {"template": {"metadata": metadata, "spec": body}}
        return _read_document(findings, {"kind": kind, "metadata": metadata, "spec": body}, origin, depth)
    elif spec.keys() & eksctl.GROUP_KEYS:
        eksctl.read_body(findings, spec, origin)
    elif spec.keys() & {"command", "args"} and kubernetes.read_flags(findings, spec, origin):
        pass
    elif found := arguments.in_mapping(spec):
        arguments.record(findings, found, origin)
    elif "priorities" in spec:
        chart.read_priorities(findings, spec["priorities"], origin)
    elif part := spec if spec.keys() & fragments.KEYS else fragments.in_its_place(spec):
        fragments.read(findings, part, origin)
    else:
        return sum(_read_document(findings, inner, origin, depth + 1) for inner in spec.values()) > 0
    return True


def _kind_of_spec(spec: Object) -> str | None:
    kinds = {
        "template": "Deployment",
        "containers": "Pod",
        "machineType": "InstanceGroup",
        "clusterAutoscaler": "Cluster",
        "networking": "Cluster",
        "targetRef": "VerticalPodAutoscaler",
        "scaleTargetRef": "HorizontalPodAutoscaler",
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
    own = {name: [value] for name, value in map(flags.split, read.flags) if not flags.is_allowed(name)}
    arguments.record(findings, [flag for flag in arguments.in_list(read.flags) if flag[0] not in own], origin)
    findings.flags |= own
    for item in read.objects:
        findings.add(item, origin)
