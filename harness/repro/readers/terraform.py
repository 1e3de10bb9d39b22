"""Reads Terraform: the node pools of EKS, GKE and AKS, and Helm releases of the autoscaler."""

import re
from collections.abc import Callable

from ...kube.objects import Object
from . import chart, hcl_modules, terraform_aks, terraform_eks, terraform_gke, terraform_kubernetes
from .findings import Findings, Pasted, blaming
from .hcl import Body
from .hcl_modules import Module
from .hcl_syntax import parse
from .hcl_values import labelled, mappings
from .text import Block

_Reader = Callable[[Findings, str, Body], None]

_READERS: dict[str, _Reader] = {
    "aws_eks_cluster": terraform_eks.read_cluster,
    "aws_eks_node_group": terraform_eks.read_group,
    "google_container_cluster": terraform_gke.read_cluster,
    "google_container_node_pool": terraform_gke.read_pool,
    "azurerm_kubernetes_cluster": terraform_aks.read_cluster,
    "azurerm_kubernetes_cluster_node_pool": terraform_aks.read_pool,
}
# The type of a pool's cluster, and the argument that names it.
_CLUSTER_OF = {
    "aws_eks_node_group": ("aws_eks_cluster", "cluster_name"),
    "google_container_node_pool": ("google_container_cluster", "cluster"),
    "azurerm_kubernetes_cluster_node_pool": ("azurerm_kubernetes_cluster", "kubernetes_cluster_id"),
}
# Of these, only a few arguments can matter.
_PARTLY_READ: dict[str, _Reader] = {
    "aws_autoscaling_group": terraform_eks.read_auto_scaling_group,
    "aws_autoscaling_group_tag": terraform_eks.read_tag,
    "aws_eks_addon": terraform_eks.read_addon,
    "aws_eks_fargate_profile": terraform_eks.read_fargate_profile,
}
_UNREAD_GROUP = re.compile(
    r"(?<!compute_)node_?(pool|group)|worker_group|agent_pool|autoscaling_group$|instance_group_manager|scale_set$"
)
_OF_A_GROUP = re.compile(
    r"^(?!.*(security|role|arn|policy|bastion|db_)).*((node_?(pool|group)|worker_group|agent_pool)s?(_launch_template)?$|"
    r"(instance|machine)_types?$|(vm|agents|min|max|desired)_size$|(node|min|max|agents)_count$|compute_config$)"
)
# Public modules that take machine types or sizes, and make no nodes.
_WITHOUT_NODES = re.compile(
    r"terraform-aws-modules/(terraform-aws-)?(ec2-instance|rds|elasticache|opensearch|msk|memory-db|emr|ecs)|"
    r"terraform-google-modules/(bastion-host|sql-db|vm|memorystore)/|cloudposse/(ec2-|rds|elastic|msk|documentdb|mq-)"
)
_GKE_MODULE = re.compile(r"kubernetes-engine(/google|\.git)?(//?modules/[\w-]*cluster[\w-]*/?)?(\?.*)?$")
_AKS_MODULE = re.compile(r"[Aa]zure/(aks/azurerm|terraform-azurerm-aks)")
_CLUSTER_MODULE = re.compile(rf"terraform-aws-modules/eks/aws$|{_GKE_MODULE.pattern}|{_AKS_MODULE.pattern}")
_NAMES_THE_AUTOSCALER = re.compile("cluster[-_]autoscaler")
_MOST_GROUPS = 1000
_BLOCKS = {
    *("resource", "module", "data", "variable", "locals", "output", "provider", "terraform"),
    *("moved", "removed", "import", "check", "ephemeral"),
}


def read(findings: Findings, block: Block) -> None:
    document = parse(_completed(findings, block) if block.is_fenced else block.text, block.file, block.first_line)
    item = {"document": document, "folder": hcl_modules.folder(block.file, ".."), "file": block.file}
    findings.kept["terraform"].append(Pasted(item, block.origin))


def _completed(findings: Findings, block: Block) -> str:
    """A report often has dots for the lines that it leaves out, and stops before the closing braces."""
    text = re.sub(r"(?m)^[ \t]*(\.\.\.+|…)[ \t]*$", "", block.text)
    closers: list[str] = []
    for bracket in re.findall(r'"(?:[^"\\\n]|\\.)*"?|#.*|([][{}])', text):
        if bracket in ("[", "{"):
            closers.append("]\n" if bracket == "[" else "}\n")
        elif bracket and closers:
            closers.pop()
    if closers or text != block.text:
        findings.notes.guess("What a paste leaves out has its default", block.origin)
    return "".join([text, "\n", *reversed(closers)])


def finish(findings: Findings) -> None:
    files = findings.kept["terraform"]
    calls = [(each, call) for each in files for _, call in labelled(each.item["document"].get("module"))]
    called = {hcl_modules.source_folder(*each) for each in calls}
    roots = [each for each in files if each.item["folder"] not in called]
    # A value at the top of a file is that of a variable, if one of its name is declared or used.
    names = {name for each in roots for name, _ in labelled(each.item["document"].get("variable"))}
    names |= {name for each in roots for name in re.findall(r"\bvar\.([\w-]+)", repr(each.item["document"]))}
    inputs = {
        name: each.item["document"].pop(name) for each in roots for name in (names - _BLOCKS) & {*each.item["document"]}
    }
    root = Module(findings, roots, inputs)
    _read_blocks(findings, root)
    for pasted in roots:
        # The arguments of a module are often pasted without it.
        loose = {key: value for key, value in pasted.item["document"].items() if key not in _BLOCKS}
        if loose and root.blocks and ".tfvars" in pasted.item["file"]:
            findings.notes.ignore("Values of variables that Terraform's files do not use", *loose)
        elif loose:
            with blaming(pasted.origin):
                _read_call(findings, "", Body(root, loose, "module", pasted.origin))


def _read_blocks(findings: Findings, module: Module) -> None:
    for (kind, label), (arguments, pasted) in module.blocks.items():
        body = Body(module, arguments, kind, f"{pasted.origin}: {kind}.{label}")
        with blaming(body.origin):
            if kind != "module":
                _read_resource(findings, kind, label, body)
            elif not module.own_files(label):
                _read_call(findings, label, body)
            elif _has_weight(findings, module.own_files(label)):
                for _, each in body.copies(label):
                    _read_blocks(findings, module.enter(label, each.scope))


def _has_weight(findings: Findings, files: list[Pasted]) -> bool:
    """Whether a module may make something that is read. If not, it does not matter how often it is called."""
    kinds = [kind for each in files for kind, _ in labelled(each.item["document"].get("resource"))]
    if any(each.item["document"].get("module") for each in files) or any(map(_is_read, kinds)):
        return True
    findings.kinds_ignored.update(kind[:63] for kind in kinds)
    return False


def _is_read(kind: str) -> bool:
    is_known = kind in (
        *_READERS,
        *_PARTLY_READ,
        "helm_release",
        "aws_autoscaling_schedule",
    ) or terraform_kubernetes.is_object(kind)
    return is_known or bool(_UNREAD_GROUP.search(kind))


def _read_resource(findings: Findings, kind: str, label: str, body: Body) -> None:
    if kind == "aws_autoscaling_schedule" and body.loose("count") != "0":
        findings.notes.guess("No scheduled change of a group's size falls within the replay", label)
    elif not _is_read(kind):
        findings.kinds_ignored[kind[:63]] += 1
    elif kind in _READERS:
        for name, each in body.copies(label):
            if _is_of_the_cluster(findings, kind, each):
                _read_groups(findings, _READERS[kind], name, each)
                each.classify_the_rest()
    elif kind in _PARTLY_READ:
        _PARTLY_READ[kind](findings, label, body)
    elif kind == "helm_release":
        _read_helm_release(findings, label, body)
    elif terraform_kubernetes.is_object(kind):
        terraform_kubernetes.read(findings, kind, label, body)
    elif body.loose("count") != "0":
        findings.refuse(kind, f"{body.origin} is a group that is not read; describe it with --node-group")


def _read_helm_release(findings: Findings, label: str, body: Body) -> None:
    if re.search("(?<!pod-)(?<!proportional-)autoscaler", repr(body.loose("chart"))):
        for _, each in body.copies(label):
            _read_release(findings, each)
    elif body.loose("count") != "0":
        findings.notes.guess("Other Helm releases run no pods; if they matter, add what `helm template` makes", label)


def _is_of_the_cluster(findings: Findings, kind: str, body: Body) -> bool:
    if kind not in _CLUSTER_OF:
        return findings.is_the_cluster(body.identity, body.origin)
    cluster_kind, key = _CLUSTER_OF[kind]
    cluster = body.referent(cluster_kind, body.loose(key))
    return not cluster or findings.is_the_cluster(cluster.identity, body.origin)


def _read_groups(findings: Findings, reader: _Reader, label: str, body: Body) -> None:
    """A group whose name is not known goes by its label, which several calls of a module share."""
    if len(earlier := findings.pools.copy()) >= _MOST_GROUPS:
        raise ValueError(f"Terraform is limited to {_MOST_GROUPS:,} node groups")
    is_taken = any(label in (each.name, each.parent) for each in earlier.values())
    reader(findings, f"{label}-{len(earlier) + 1}" if is_taken else label, body)
    if any(findings.pools[key] is not pool for key, pool in earlier.items()):
        findings.refuse("clusters", f"{body.origin} has the name of another group; give one cluster at a time")


def _read_call(findings: Findings, label: str, body: Body) -> None:
    """Of a module whose files are not given."""
    source = str(body.arguments.get("source"))
    if _AKS_MODULE.search(source):
        reader: _Reader = terraform_aks.read_module
    elif _GKE_MODULE.search(source):
        reader = terraform_gke.read_module
    elif any(map(_OF_A_GROUP.search, body.arguments)) and not _WITHOUT_NODES.search(source):
        reader = _read_by_arguments
    elif _NAMES_THE_AUTOSCALER.search(repr(body.arguments)):
        _read_addon(findings, body)
        return
    else:
        findings.notes.ignore("Modules that are not given, and whose arguments name no group", label or body.origin)
        return
    for name, each in body.copies(label):
        if not _CLUSTER_MODULE.search(source) or findings.is_the_cluster(each.identity, each.origin):
            _read_groups(findings, reader, name, each)


def _read_by_arguments(findings: Findings, label: str, body: Body) -> None:
    is_gke = "node_pools" in body.arguments and "aks" not in str(body.arguments.get("source")).lower()
    earlier = len(findings.pools)
    (terraform_gke if is_gke else terraform_eks).read_module(findings, label, body)
    for key in sorted(body.arguments.keys() - ({"node_pools"} if is_gke else terraform_eks.MODULE_ARGUMENTS)):
        is_group = key.endswith(("pools", "groups", "template")) or len(findings.pools) == earlier
        if _OF_A_GROUP.search(key) and is_group and body.is_given(key):
            body.refuse(key, "is of a module that is not read; add its files, or describe its groups with --node-group")


def _read_addon(findings: Findings, module: Body) -> None:
    """Modules that install the chart take a release's arguments, as their own or under the autoscaler's name."""
    if module.loose("enable_cluster_autoscaler") == "false" or module.loose("count") == "0":
        return
    for key in filter(_NAMES_THE_AUTOSCALER.search, module.arguments):
        for release in mappings(module.loose(key)):
            _read_release(findings, Body(module.scope, release, key, module.origin))
    if _NAMES_THE_AUTOSCALER.search(str([module.arguments.get(key) for key in ("source", "chart")])):
        chart.read_wrapped(findings, {key: module.loose(key) for key in module.arguments}, module.origin)


def _read_release(findings: Findings, body: Body) -> None:
    listed = body.loose("values") or []
    values = [each for each in (listed if isinstance(listed, list) else [listed]) if each]
    is_elsewhere = any(isinstance(each, str) and each.startswith("${") for each in values)
    settings = [
        each.scope.resolve(each.arguments) for key in ("set", "set_string", "set_list") for each in body.blocks(key)
    ]
    release: Object = {"chart": "cluster-autoscaler", "values": values, "set": settings}
    chart.read_wrapped(findings, release, body.origin)
    if is_elsewhere:
        findings.kept["values elsewhere"].append(Pasted({"key": "values"}, body.origin))
