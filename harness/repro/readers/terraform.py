"""Reads Terraform: the node pools of EKS, GKE and AKS, and Helm releases of the autoscaler."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path

from ...kube.objects import Object
from ...model.errors import InputError
from . import chart, terraform_aks, terraform_eks, terraform_gke, terraform_kubernetes
from .findings import Findings, Pasted, blaming
from .hcl import Body
from .hcl_values import Scope, labelled, mappings, parse
from .terraform_eks import Resources
from .text import Block

_READERS: dict[str, Callable[[Findings, str, Body, Resources], None]] = {
    "aws_eks_node_group": terraform_eks.read_group,
    "google_container_cluster": terraform_gke.read_cluster,
    "google_container_node_pool": terraform_gke.read_pool,
    "azurerm_kubernetes_cluster": terraform_aks.read_cluster,
    "azurerm_kubernetes_cluster_node_pool": terraform_aks.read_pool,
}
_UNREAD_GROUP = re.compile(
    r"node_?(pool|group)|worker_group|agent_pool|autoscaling_group$|instance_group_manager|scale_set$"
)
_OF_A_GROUP = re.compile(
    r"^(?!.*(security|role|arn|policy|bastion|db_)).*((node_?(pool|group)|worker_group|agent_pool)s?(_launch_template)?$|"
    r"(instance|machine)_types?$|(vm|agents|min|max|desired)_size$|(node|min|max|agents)_count$|compute_config$)"
)
_NAMES_THE_AUTOSCALER = re.compile("cluster[-_]autoscaler")
_BLOCKS = {"resource", "module", "data", "variable", "locals", "output", "provider", "terraform"}
_MOST_CALLS = 50


def read(findings: Findings, block: Block) -> None:
    document = parse(block.text, block.file, block.first_line)
    findings.kept["terraform"].append(Pasted({"document": document, "folder": _folder(block.file, "..")}, block.origin))


def _folder(start: str, relative: str) -> str:
    return os.path.abspath(Path(start, relative))  # noqa: PTH100 - no link is followed


def _source(caller: Pasted, arguments: Object) -> str | None:
    """The folder of a module that is called by its path."""
    source = str(arguments.get("source"))
    return _folder(caller.item["folder"], source) if source.startswith(".") else None


def finish(findings: Findings) -> None:
    files = findings.kept["terraform"]
    called = {_source(each, call) for each in files for _, call in labelled(each.item["document"].get("module"))}
    roots = [each for each in files if each.item["folder"] not in called]
    # A value at the top of a file is that of a variable, if one of its name is declared or used.
    names = {name for each in roots for name, _ in labelled(each.item["document"].get("variable"))}
    names |= {name for each in roots for name in re.findall(r"\bvar\.([\w-]+)", repr(each.item["document"]))}
    inputs = {
        name: each.item["document"].pop(name) for each in roots for name in (names - _BLOCKS) & {*each.item["document"]}
    }
    _read_files(findings, roots, inputs)


def _read_files(findings: Findings, files: list[Pasted], inputs: Object) -> None:
    scope = Scope(findings, [each.item["document"] for each in files], inputs)
    resources = {
        (kind, label): Body(scope, arguments, kind, f"{pasted.origin}: {kind}.{label}")
        for pasted in files
        for kind, of_kind in labelled(pasted.item["document"].get("resource"))
        for label, arguments in labelled(of_kind)
    }
    for (kind, label), body in resources.items():
        with blaming(body.origin):
            _read_resource(findings, kind, label, body, resources)
    for pasted in files:
        # The arguments of a module are often pasted without it.
        loose = {key: value for key, value in pasted.item["document"].items() if key not in _BLOCKS}
        for label, arguments in (*labelled(pasted.item["document"].get("module")), ("", loose)):
            body = Body(scope, arguments, "module", f"{pasted.origin}: module.{label}" if label else pasted.origin)
            own = [each for each in findings.kept["terraform"] if each.item["folder"] == _source(pasted, arguments)]
            with blaming(body.origin):
                if own or any(map(_OF_A_GROUP.search, arguments)):
                    for name, each in body.copies(label):
                        _read_module(findings, name, each, own, resources)
                elif _NAMES_THE_AUTOSCALER.search(repr(arguments)):
                    _read_addon(findings, body)


def _read_resource(findings: Findings, kind: str, label: str, body: Body, resources: Resources) -> None:
    if kind in _READERS:
        for name, each in body.copies(label):
            earlier = findings.pools.copy()
            _READERS[kind](findings, name, each, resources)
            if any(findings.pools[key] is not pool for key, pool in earlier.items()):
                findings.refuse("clusters", f"{body.origin} has the name of another group; give one cluster at a time")
            each.classify_the_rest()
    elif kind == "helm_release" and "autoscaler" in repr(body.loose("chart")):
        _read_release(findings, body)
    elif _UNREAD_GROUP.search(kind):
        findings.refuse(kind, f"{body.origin} is a group that is not read; describe it with --node-group")
    elif terraform_kubernetes.is_object(kind):
        terraform_kubernetes.read(findings, kind, label, body)
    elif kind == "aws_eks_addon":
        terraform_eks.add_addons(findings, [str(body.loose("addon_name"))])
    else:
        findings.kinds_ignored[kind[:63]] += 1


def _read_module(findings: Findings, label: str, body: Body, own_files: list[Pasted], resources: Resources) -> None:
    if own_files:
        findings.kept["module calls"].append(Pasted({}, body.origin))
        if len(findings.kept["module calls"]) > _MOST_CALLS:
            raise InputError(f"{body.origin}: modules are called more than {_MOST_CALLS} times")
        # What stays an expression must not be taken for one of the module's own variables.
        inputs = json.dumps({key: body.loose(key) for key in body.arguments})
        _read_files(findings, own_files, json.loads(re.sub(r"\b(var|local|each|count)\.", r"outer_\1.", inputs)))
        return
    is_gke = "node_pools" in body.arguments and "aks" not in str(body.arguments.get("source")).lower()
    earlier = len(findings.pools)
    read = (terraform_gke if is_gke else terraform_eks).read_module(findings, label, body, resources)
    for key in sorted(body.arguments.keys() - read):
        is_group = key.endswith(("pools", "groups", "template")) or len(findings.pools) == earlier
        if _OF_A_GROUP.search(key) and is_group and body.arguments[key]:
            body.refuse(key, "is of a module that is not read; add its files, or describe its groups with --node-group")


def _read_addon(findings: Findings, module: Body) -> None:
    """Modules that install the chart take a release's arguments, as their own or under the autoscaler's name."""
    for key in filter(_NAMES_THE_AUTOSCALER.search, module.arguments):
        for release in mappings(module.loose(key)):
            _read_release(findings, Body(module.scope, release, key, module.origin))
    if _NAMES_THE_AUTOSCALER.search(str(module.arguments.get("source"))):
        chart.read_wrapped(findings, {key: module.loose(key) for key in module.arguments}, module.origin)


def _read_release(findings: Findings, body: Body) -> None:
    listed = body.loose("values") or []
    values = [each for each in (listed if isinstance(listed, list) else [listed]) if each]
    is_elsewhere = any(isinstance(each, str) and each.startswith("${") for each in values)
    settings = [each.scope.resolve(each.arguments) for key in ("set", "set_string") for each in body.blocks(key)]
    release: Object = {"chart": "cluster-autoscaler", "values": values, "set": settings}
    chart.read_wrapped(findings, release, body.origin)
    if is_elsewhere:
        findings.kept["values elsewhere"].append(Pasted({"key": "values"}, body.origin))
