"""Reads eksctl's ClusterConfig."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ...kube.objects import Object
from ...model.shape import Faults
from ...model.units import amount
from .. import fields
from ..fields import Form, boolean, integer, labels, text, texts, whole
from . import kubelets, platforms, schemas
from .findings import Findings, Pasted, Pool, given
from .machines import Wanted

GROUP_KEYS = {"instanceType", "instanceTypes", "instancesDistribution", "instanceSelector", "desiredCapacity"}
"""A mapping that has one of these is the body of a group."""
AWS_ZONE = re.compile(r"\b[a-z]{2}(?:-gov)?-[a-z]+-\d[a-z]\b")
MOST_PODS_WITH_PREFIXES = 110
MANAGED_SPOT = "price-capacity-optimized"

_SCRIPTS = ("preBootstrapCommands", "overrideBootstrapCommand")
_GROUP: dict[str, Form] = {
    **dict.fromkeys(("name", "instanceType", "amiFamily", "overrideBootstrapCommand"), text),
    **dict.fromkeys(("minSize", "maxSize", "desiredCapacity", "volumeSize", "maxPodsPerNode"), integer),
    **dict.fromkeys(("spot", "propagateASGTags", "privateNetworking", "efaEnabled"), boolean),
    **{key: [text] for key in ("instanceTypes", "availabilityZones", "localZones", "subnets", "asgSuspendProcesses")},
    "preBootstrapCommands": [text],
    "instancesDistribution": {
        "instanceTypes": [text],
        "onDemandPercentageAboveBaseCapacity": integer,
        "spotAllocationStrategy": text,
    },
    "instanceSelector": {
        **dict.fromkeys(("vCPUs", "gpus"), integer),
        **dict.fromkeys(("memory", "cpuArchitecture", "allow", "deny"), text),
    },
    "labels": labels,
    "taints": kubelets.taints,
    "tags": texts,
    **dict.fromkeys(("kubeletExtraConfig", "launchTemplate"), whole),
    "bottlerocket": {"settings": whole},
}
_CLUSTER: dict[str, Form] = {
    "metadata": {"name": text, "region": text},
    "availabilityZones": [text],
    "vpc": {"subnets": fields.mapping(text, lambda subnets: whole(subnets or {}))},
    "kubernetesNetworkConfig": {"ipFamily": text},
    "addons": [{"name": text, "configurationValues": text}],
    "addonsConfig": {"disableDefaultAddons": boolean},
    "autoModeConfig": {"enabled": boolean},
    "karpenter": whole,
    "fargateProfiles": [{"selectors": [{"namespace": text, "labels": labels}]}],
    "nodeGroups": [_GROUP],
    "managedNodeGroups": [_GROUP],
}
_ADDON_DAEMONS = {
    "aws-ebs-csi-driver": platforms.EBS_DRIVER,
    "eks-pod-identity-agent": {"eks-pod-identity-agent": ("0", "0")},
}
_ADDONS_WITHOUT_DAEMONS = ("coredns", "kube-proxy", "vpc-cni", "metrics-server", "snapshot-controller", "adot")


def read(findings: Findings, item: Object, origin: str) -> None:
    cluster = schemas.read(findings, "eksctl", item, _CLUSTER, origin)
    if "kind" in item and not findings.is_the_cluster(
        cluster.get("metadata", {}).get("name") or findings.first_cluster, origin
    ):
        return
    findings.platform = "eks"
    if cluster.get("autoModeConfig", {}).get("enabled"):
        findings.refuse("autoModeConfig", f"{origin}: `autoModeConfig` has EKS add nodes, which a replay does not do")
    if "karpenter" in cluster:
        findings.notes.guess("Karpenter has no NodePool, so it adds no nodes")
    for profile in cluster.get("fargateProfiles", ()):
        findings.kept["fargate"] += [Pasted(each, origin) for each in profile.get("selectors", ())]
    add_addons(findings, (each.get("name", "").lower() for each in cluster.get("addons", ())))
    if cluster.get("addonsConfig", {}).get("disableDefaultAddons"):
        named = {each.get("name") for each in cluster.get("addons", ())}
        defaults = {"vpc-cni": "aws-node", "kube-proxy": "kube-proxy"}
        findings.daemons |= {daemon: None for addon, daemon in defaults.items() if addon not in named}
    for section in ("nodeGroups", "managedNodeGroups"):
        for group in cluster.get(section, ()):
            if "name" not in group:
                raise ValueError(f"an entry of `{section}` has no `name`")
            findings.add_pool(_pool(findings, cluster, group, origin, by_eks=section == "managedNodeGroups"))


def read_body(findings: Findings, group: Object, origin: str) -> None:
    name = text(group.get("name") or f"group-{len(findings.pools) + 1}")
    # Only a group that EKS does not manage needs tags for its labels and taints.
    is_tagged = re.search("node-template/(label|taint)/", repr(group.get("tags")))
    is_managed = "instanceTypes" in group or not (
        is_tagged or group.keys() & {"instancesDistribution", "kubeletExtraConfig"}
    )
    section = "managedNodeGroups" if is_managed else "nodeGroups"
    findings.notes.guess(f"The body of a group is taken for one of eksctl's {section}", f"{name} ({origin})")
    read(findings, {section: [group | {"name": name}]}, origin)


def add_addons(findings: Findings, names: Iterable[str]) -> None:
    for name in names:
        findings.daemons |= _ADDON_DAEMONS.get(name, {})
        if name not in (*_ADDON_DAEMONS, *_ADDONS_WITHOUT_DAEMONS):
            findings.notes.guess(platforms.UNSIZED_ADDONS, name)


def apply_cni_settings(pool: Pool, settings: str) -> None:
    """Only a group that EKS manages follows them."""
    if pool.is_eks_managed and re.search(r"ENABLE_PREFIX_DELEGATION\W{1,12}true", settings):
        pool.kubelet.max_pods = pool.kubelet.max_pods or MOST_PODS_WITH_PREFIXES
    if pool.is_eks_managed and re.search(r"CUSTOM_NETWORK_CFG(?!\W{1,12}false)", settings):
        pool.why_fewer_pods = "the CNI's custom networking"


def suspended(processes: Iterable[str]) -> Faults | None:
    """An Auto Scaling group whose Launch process is suspended takes a new target, and starts nothing."""
    return Faults(stock=0, shortage="silent") if "Launch" in processes else None


def usual_zones(region: str | None, count: int = 3) -> list[str]:
    known = region if region and re.fullmatch(r"[a-z]{2}(-[a-z]+)+-\d", region) else "zone-"
    return [f"{known}{letter}" for letter in "abcdef"[:count]]


def _pool(findings: Findings, cluster: Object, group: Object, origin: str, *, by_eks: bool) -> Pool:
    name, cluster_name = group["name"], cluster.get("metadata", {}).get("name", "cluster")
    size: Any = group.get("desiredCapacity", group.get("minSize", min(2, group.get("maxSize", 2))))
    own = {"alpha.eksctl.io/nodegroup-name": name} if re.fullmatch(r"[\w.-]{1,63}", name) else {}
    own |= {"eks.amazonaws.com/capacityType": "SPOT"} if by_eks and group.get("spot") else {}
    pool = Pool(
        name,
        origin,
        settings=given(
            size=size,
            min=group.get("minSize", size),
            max=group.get("maxSize", max(size, by_eks)),
            labels=own | group.get("labels", {}),
            taints=group.get("taints"),
            faults=suspended(group.get("asgSuspendProcesses", ())),
            resources={"vpc.amazonaws.com/efa": 1} if group.get("efaEnabled") else None,
        ),
        tags=group.get("tags", {}),
        cloud_name=f"eks-{name}-0" if by_eks else f"eksctl-{cluster_name}-nodegroup-{name}-NodeGroup-0",
        is_known_by_tags_alone=not (by_eks or group.get("propagateASGTags")),
        platform="eks",
        is_eks_managed=by_eks,
        os="windows" if group.get("amiFamily", "").startswith("Windows") else "linux",
        disk=f"{group.get('volumeSize', 80)}Gi",
    )
    if group.get("efaEnabled"):
        findings.notes.guess("A node has one EFA device", name)
    _choose_machine(findings, pool, group)
    _choose_zones(pool, cluster, group)
    _configure_kubelet(findings, pool, cluster, group)
    return pool


def _choose_machine(findings: Findings, pool: Pool, group: Object) -> None:
    mix = group.get("instancesDistribution", {})
    single = group.get("instanceType", "").replace("mixed", "")
    allocation = MANAGED_SPOT if group.get("spot") else "prioritized"
    if mix.get("onDemandPercentageAboveBaseCapacity", 100) < 100:
        allocation = mix.get("spotAllocationStrategy", "lowest-price")
    pool.list_types([single, *group.get("instanceTypes", ()), *mix.get("instanceTypes", ())], allocation)
    if "launchTemplate" in group:
        findings.notes.guess("Launch templates that are not given change nothing of the kubelet", pool.name)
    if not pool.machine_type and (selector := group.get("instanceSelector")):
        pool.wanted = _wanted(selector)
    elif not (pool.machine_type or "launchTemplate" in group):
        findings.notes.guess("Machine type m5.large, which is eksctl's default", pool.name)
        pool.machine_type = "m5.large"


def _wanted(selector: Object) -> Wanted:
    exact: dict[str, Any] = {}
    if selector.get("vCPUs"):
        exact["cpu"] = (Decimal(selector["vCPUs"]),) * 2
    if written := selector.get("memory", "").replace(" ", ""):
        # The selector takes a bare number, GB and GiB all for gibibytes.
        if not (size := re.fullmatch(r"([\d.]{1,9})(?:([MGT])i?B?)?", written, re.IGNORECASE)):
            raise ValueError(f"`instanceSelector.memory`: {written[:80]!r} is not a size such as 32GiB")
        exact["memory"] = (amount(f"{size[1]}{(size[2] or 'G').upper()}i"),) * 2
    arch = "arm64" if selector.get("cpuArchitecture") == "arm64" else "amd64"
    return Wanted(**exact, **{key: selector[key] for key in ("gpus", "allow", "deny") if key in selector}, arch=arch)


def _choose_zones(pool: Pool, cluster: Object, group: Object) -> None:
    subnets = cluster.get("vpc", {}).get("subnets", {})
    usable = subnets.get("private" if group.get("privateNetworking") else "public") or subnets.get("private", {})
    zone_of: dict[str, str] = {}
    for name, subnet in usable.items():
        details = subnet if isinstance(subnet, dict) else {}
        if zone := details.get("az") or (AWS_ZONE.fullmatch(name) and name):
            zone_of |= dict.fromkeys((name, str(details.get("id"))), text(zone))
    chosen = group.get("subnets") or list(usable)
    of_subnets = [zone_of[name] for name in chosen] if all(name in zone_of for name in chosen) else []
    of_cluster = () if group.get("subnets") else cluster.get("availabilityZones")
    zones = group.get("availabilityZones") or group.get("localZones") or of_subnets or of_cluster
    region = cluster.get("metadata", {}).get("region")
    pool.has_guessed_zones = not zones
    pool.zones = list(
        dict.fromkeys(zones or usual_zones(region, len(chosen) or (2 if region in ("us-east-1", "us-west-1") else 3)))
    )


def _configure_kubelet(findings: Findings, pool: Pool, cluster: Object, group: Object) -> None:
    kubelet, cni = pool.kubelet, " ".join(each.get("configurationValues", "") for each in cluster.get("addons", ()))
    is_ipv6 = cluster.get("kubernetesNetworkConfig", {}).get("ipFamily", "").lower() == "ipv6"
    apply_cni_settings(pool, cni)
    if pool.is_eks_managed and is_ipv6:
        kubelet.max_pods = MOST_PODS_WITH_PREFIXES
    kubelet.max_pods = group.get("maxPodsPerNode") or kubelet.max_pods
    for settings in (
        group.get("kubeletExtraConfig"),
        group.get("bottlerocket", {}).get("settings", {}).get("kubernetes"),
    ):
        kubelets.configure(findings, kubelet, settings or {}, pool.origin)
    for key in _SCRIPTS:
        script = group.get(key, "")
        kubelets.read_script(
            findings, kubelet, script if isinstance(script, str) else "\n".join(script), key, pool.origin
        )
