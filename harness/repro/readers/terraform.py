"""Reads Terraform: the node pools of EKS, GKE and AKS, and Helm releases of the autoscaler."""

import re
from collections.abc import Callable

from ...kube.objects import Object
from ..fields import integer
from . import chart, hcl, terraform_aks, terraform_eks, terraform_gke
from .findings import Findings, Pasted, blaming
from .hcl import Body, Scope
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
_UNREAD_WORKLOAD = re.compile(
    r"kubernetes_(deployment|stateful_set|daemon_?set|pod|job|cron_job|manifest)|kubectl_manifest"
)


def read(findings: Findings, block: Block) -> None:
    findings.kept["terraform"].append(Pasted(hcl.parse(block.text, block.file, block.first_line), block.origin))


def finish(findings: Findings) -> None:
    files = findings.kept["terraform"]
    scope = Scope(findings, [each.item for each in files])
    resources = {
        (kind, label): Body(scope, arguments, kind, f"{pasted.origin}: {kind}.{label}")
        for pasted in files
        for kind, of_kind in hcl.labelled(pasted.item.get("resource"))
        for label, arguments in hcl.labelled(of_kind)
    }
    for (kind, label), body in resources.items():
        with blaming(body.origin):
            _read_resource(findings, kind, label, body, resources)
    for pasted in files:
        # The arguments of a module are often pasted without it.
        for label, arguments in (*hcl.labelled(pasted.item.get("module")), ("", pasted.item)):
            body = Body(scope, arguments, "module", f"{pasted.origin}: module.{label}" if label else pasted.origin)
            with blaming(body.origin):
                _read_module(findings, label, body, resources)


def _read_resource(findings: Findings, kind: str, label: str, body: Body, resources: Resources) -> None:
    if kind in _READERS:
        if "for_each" in body.arguments or (count := body.get(integer, "count")) not in (None, 0, 1):
            body.refuse("for_each" if "for_each" in body.arguments else "count", "makes several groups; write each out")
        elif count != 0:
            earlier = findings.pools.copy()
            _READERS[kind](findings, label, body, resources)
            if any(findings.pools[name] is not pool for name, pool in earlier.items()):
                findings.refuse("clusters", f"{body.origin} has the name of another group; give one cluster at a time")
            body.classify_the_rest()
    elif kind == "helm_release" and "autoscaler" in repr(body.arguments.get("chart")):
        _read_release(findings, body)
    elif _UNREAD_GROUP.search(kind):
        findings.refuse(kind, f"{body.origin} is a group that is not read; describe it with --node-group")
    elif _UNREAD_WORKLOAD.match(kind):
        findings.refuse(kind, f"{body.origin} is not read; add its manifest")
    elif kind == "aws_eks_addon":
        terraform_eks.add_addons(findings, [str(body.loose("addon_name"))])
    else:
        findings.kinds_ignored[kind[:63]] += 1


def _read_module(findings: Findings, label: str, body: Body, resources: Resources) -> None:
    read = terraform_eks.read_module(findings, label, body, resources)
    for key in body.arguments.keys() - read:
        if _UNREAD_GROUP.search(key) and key.endswith(("pools", "groups", "template")) and body.arguments[key]:
            body.refuse(key, "has groups that are not read; describe them with --node-group")


def _read_release(findings: Findings, body: Body) -> None:
    listed = body.loose("values") or []
    values = [each for each in (listed if isinstance(listed, list) else [listed]) if each]
    is_elsewhere = any(isinstance(each, str) and each.startswith("${") for each in values)
    settings = [each.scope.resolve(each.arguments) for key in ("set", "set_string") for each in body.blocks(key)]
    release: Object = {"chart": "cluster-autoscaler", "values": values, "set": settings}
    chart.read_wrapped(findings, release, body.origin)
    if is_elsewhere:
        findings.kept["values elsewhere"].append(Pasted({"key": "values"}, body.origin))
