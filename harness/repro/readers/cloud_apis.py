"""Reads groups as the APIs of EKS and AKS describe them. Their fields are Terraform's under other spellings."""

import re
from typing import Any

from ...kube.objects import Object
from ..fields import whole
from . import arguments, terraform_aks, terraform_eks
from .findings import Findings
from .hcl import Body
from .hcl_values import Scope, mappings

_OF_EKS = {"nodegroup_name": "node_group_name", "subnets": "subnet_ids", "taints": "taint"}
_OF_AKS = {"scale_set_priority": "priority", "scale_set_eviction_policy": "eviction_policy"}


def as_arguments(value: Any, renamed: dict[str, str]) -> Any:
    if isinstance(value, list):
        return [as_arguments(each, renamed) for each in value]
    if not isinstance(value, dict):
        return value
    spelt = {re.sub("(?<=[a-z0-9])[A-Z]", r"_\g<0>", key).lower(): inner for key, inner in value.items()}
    return {
        renamed.get(key, key): inner if key.endswith(("labels", "tags")) else as_arguments(inner, {})
        for key, inner in spelt.items()
    }


def read_eks(findings: Findings, document: Object, origin: str, label: str = "", scope: Scope | None = None) -> None:
    """The output of `aws eks describe-nodegroup`, or the properties of a group in CloudFormation."""
    group = as_arguments(whole(document.get("nodegroup") or document), _OF_EKS)
    body = Body(scope or Scope(findings), group, "aws_eks_node_group", origin)
    terraform_eks.read_group(findings, label or f"group-{len(findings.pools) + 1}", body)
    body.classify_the_rest()


def read_aks(findings: Findings, document: Object, origin: str) -> None:
    """The output of `az aks show` or `az aks nodepool show`."""
    profile = whole(document.get("autoScalerProfile") or {})
    arguments.record(findings, arguments.in_mapping({key: each for key, each in profile.items() if each}), origin)
    cluster = {key: document.get(key) for key in ("location", "kubernetesVersion", "networkProfile")}
    pools = as_arguments(mappings(document.get("agentPoolProfiles", document)), _OF_AKS)
    body = Body(Scope(findings), as_arguments(cluster, {}) | {"agent_pool_profile": pools}, "", origin)
    terraform_aks.read_cluster(findings, "", body)
    body.classify_the_rest()
