"""Terraform's clusters and node pools on AKS."""

from ..fields import boolean, integer, text
from . import arguments, platforms
from .findings import Findings, Pool, given
from .hcl import Body, why_open
from .hcl_values import is_literal, labelled
from .terraform_eks import name_or

# Any other argument of the profile is named as its flag is.
_FLAGS = {
    "empty_bulk_delete_max": "max-empty-bulk-delete",
    "max_node_provisioning_time": "max-node-provision-time",
    "max_unready_nodes": "ok-total-unready-count",
    "max_unready_percentage": "max-total-unready-percentage",
    "scale_down_unneeded": "scale-down-unneeded-time",
    "scale_down_unready": "scale-down-unready-time",
}
_ADDONS = (
    *("addon_profile", "oms_agent", "monitor_metrics", "microsoft_defender", "key_vault_secrets_provider"),
    *("service_mesh_profile", "open_service_mesh_enabled", "confidential_computing", "other_agents"),
)
_OF_THE_MODULES_POOL = {
    **{f"agents_{key}": key for key in ("availability_zones", "max_count", "min_count", "max_pods")},
    **{key: key for key in ("auto_scaling_enabled", "enable_auto_scaling", "only_critical_addons_enabled")},
    "agents_pool_name": "name",
    "agents_size": "vm_size",
    "agents_count": "node_count",
    "agents_labels": "node_labels",
    "agents_taints": "node_taints",
    "os_disk_size_gb": "os_disk_size_gb",
}
_SPOT = "kubernetes.azure.com/scalesetpriority"


def read_cluster(findings: Findings, _: str, body: Body) -> None:
    findings.platform = "aks"
    if str(body.block("node_provisioning_profile", is_classified=False).get(text, "mode")).lower().startswith("auto"):
        body.refuse("node_provisioning_profile", "has Karpenter add nodes, which a replay does not run")
    profile = body.block("auto_scaler_profile")
    settings = {key: value for key in profile.arguments if (value := profile.get(text, key)) is not None}
    arguments.record(
        findings, [(_FLAGS.get(key, key.removesuffix("_enabled")), each) for key, each in settings.items()], body.origin
    )
    body.loose("location", "kubernetes_version")
    network = body.block("network_profile", is_classified=False)
    if (policy := network.loose("network_policy", "network_data_plane", "ebpf_data_plane")) in ("calico", "cilium"):
        findings.notes.guess(platforms.UNSIZED_ADDONS, policy)
    elif network.loose("network_policy") == "azure":
        findings.daemons |= platforms.AKS_NETWORK_POLICY
    for addon in filter(body.is_given, _ADDONS):
        findings.notes.guess(platforms.UNSIZED_ADDONS, addon)
    for number, each in enumerate([*body.blocks("default_node_pool"), *body.blocks("agent_pool_profile")]):
        mode = (each.get(text, "mode") or "system").lower()
        _add_pool(findings, name_or(f"default{number or ''}", each.loose("name")), each, body, mode)


def read_pool(findings: Findings, label: str, body: Body) -> None:
    findings.platform = "aks"
    cluster = body.cluster("azurerm_kubernetes_cluster", "kubernetes_cluster_id")
    mode = (body.get(text, "mode") or "user").lower()
    _add_pool(findings, name_or(label, body.loose("name")), body, cluster, mode)


def read_module(findings: Findings, _: str, module: Body) -> None:
    """Reads the arguments of Azure's module as the resources that it makes."""
    pool = {"name": "nodepool", "vm_size": "Standard_D2s_v3", "node_count": 2, "os_disk_size_gb": 50}
    pool |= given(**{ours: module.loose(theirs) for theirs, ours in _OF_THE_MODULES_POOL.items()})
    if "true" in (pool.get("auto_scaling_enabled"), pool.get("enable_auto_scaling")):
        del pool["node_count"]
    network = {"network_plugin": "kubenet"}
    network |= given(**{key: module.loose(key) for key in ("network_plugin", "network_plugin_mode", "network_policy")})
    prefix = "auto_scaler_profile_"
    profile = {key.removeprefix(prefix): module.loose(key) for key in module.arguments if key.startswith(prefix)}
    cluster = {key: module.loose(key) for key in ("location", "kubernetes_version", "node_provisioning_profile")}
    cluster |= {"default_node_pool": pool, "network_profile": network}
    cluster["auto_scaler_profile"] = profile if profile.pop("enabled", None) == "true" else None
    body = Body(module.scope, cluster, "azurerm_kubernetes_cluster", module.origin)
    read_cluster(findings, "", body)
    if isinstance(others := module.loose("node_pools") or {}, str):
        module.refuse("node_pools", why_open(others))
    for label, entry in labelled(others):
        each = Body(module.scope, entry, "azurerm_kubernetes_cluster_node_pool", module.origin)
        _add_pool(findings, name_or(label, each.loose("name")), each, body, (each.get(text, "mode") or "user").lower())
        each.classify_the_rest()


def _add_pool(findings: Findings, name: str, body: Body, cluster: Body, mode: str) -> None:
    count = body.size("node_count", *["count"] * (body.section == "agent_pool_profile"))
    body.loose("min_count", "max_count")
    if body.size("auto_scaling_enabled", "enable_auto_scaling", form=boolean):
        sizes = given(size=count, min=body.size("min_count"), max=body.size("max_count"))
    else:
        sizes = dict.fromkeys(("size", "min", "max"), 1 if count is None else count) | {"managed": False}
        findings.notes.guess("The autoscaler does not manage these groups", name)
    is_spot = str(body.get(text, "priority")).lower() == "spot"
    own = {"kubernetes.azure.com/mode": mode} | ({_SPOT: "spot"} if is_spot else {})
    taints = {
        f"{_SPOT}=spot:NoSchedule": is_spot,
        "CriticalAddonsOnly=true:NoSchedule": body.get(boolean, "only_critical_addons_enabled"),
    } | dict.fromkeys(body.get([text], "node_taints") or (), True)
    region, numbers = _region(cluster), body.get([text], "zones", "availability_zones")
    pool = Pool(
        name,
        body.origin,
        body.literal(text, "vm_size"),
        [f"{region or 'zone'}-{number}" for number in numbers] if numbers else ["0"],
        sizes
        | {
            "labels": own | body.labels("node_labels"),
            "taints": [each for each, holds in taints.items() if holds],
        },
        has_guessed_zones=bool(numbers and not region),
        platform="aks",
        open_sizes=body.open_sizes,
        version=platforms.version_in(str(body.loose("orchestrator_version") or cluster.loose("kubernetes_version"))),
        os=(body.get(text, "os_type") or "linux").lower(),
        disk=f"{body.get(integer, 'os_disk_size_gb') or 128}Gi",
    )
    pool.kubelet.max_pods = body.get(integer, "max_pods") or _pods_by_network(cluster)
    findings.add_pool(pool)


def _region(cluster: Body) -> str | None:
    location = cluster.loose("location")
    return location.replace(" ", "").lower() if isinstance(location, str) and is_literal(location) else None


def _pods_by_network(cluster: Body) -> int | None:
    network = cluster.block("network_profile", is_classified=False)
    if str(network.get(text, "network_plugin_mode")).lower() == "overlay":
        return None
    return {"azure": 30, "kubenet": 110}.get(str(network.get(text, "network_plugin")).lower())
