"""Terraform's clusters and node pools on AKS."""

from ..fields import boolean, integer, text
from . import arguments, platforms
from .findings import Findings, Pool, given
from .hcl import Body
from .hcl_values import is_literal
from .terraform_eks import Resources, name_or, referent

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
    *("service_mesh_profile", "open_service_mesh_enabled", "confidential_computing"),
)
_SPOT = "kubernetes.azure.com/scalesetpriority"


def read_cluster(findings: Findings, _: str, body: Body, resources: Resources) -> None:
    findings.platform = "aks"
    if body.block("node_provisioning_profile", is_classified=False).get(text, "mode") == "Auto":
        body.refuse("node_provisioning_profile", "has Karpenter add nodes, which a replay does not run")
    profile = body.block("auto_scaler_profile")
    settings = {key: value for key in profile.arguments if (value := profile.get(text, key)) is not None}
    arguments.record(
        findings, [(_FLAGS.get(key, key.removesuffix("_enabled")), each) for key, each in settings.items()], body.origin
    )
    body.loose("location", "kubernetes_version")
    if body.block("network_profile", is_classified=False).loose("network_policy") == "azure":
        findings.daemons |= platforms.AKS_NETWORK_POLICY
    for addon in filter(body.loose, _ADDONS):
        findings.notes.guess(platforms.UNSIZED_ADDONS, addon)
    for number, each in enumerate([*body.blocks("default_node_pool"), *body.blocks("agent_pool_profile")]):
        mode = (each.get(text, "mode") or "system").lower()
        _add_pool(findings, name_or(f"default{number or ''}", each.loose("name")), each, body, resources, mode)


def read_pool(findings: Findings, label: str, body: Body, resources: Resources) -> None:
    findings.platform = "aks"
    cluster = referent(resources, "azurerm_kubernetes_cluster", body.arguments.get("kubernetes_cluster_id"))
    mode = (body.get(text, "mode") or "user").lower()
    _add_pool(
        findings,
        name_or(label, body.loose("name")),
        body,
        cluster or Body(body.scope, {}, "", body.origin),
        resources,
        mode,
    )


def _add_pool(findings: Findings, name: str, body: Body, cluster: Body, resources: Resources, mode: str) -> None:
    count = body.size("node_count", *["count"] * (body.section == "agent_pool_profile"))
    body.loose("min_count", "max_count")
    if body.size("auto_scaling_enabled", "enable_auto_scaling", form=boolean):
        sizes = given(size=count, min=body.size("min_count"), max=body.size("max_count"))
    else:
        sizes = dict.fromkeys(("size", "min", "max"), 1 if count is None else count) | {"managed": False}
        findings.notes.guess("The autoscaler does not manage these groups", name)
    is_spot = body.get(text, "priority") == "Spot"
    own = {"kubernetes.azure.com/mode": mode} | ({_SPOT: "spot"} if is_spot else {})
    taints = {
        f"{_SPOT}=spot:NoSchedule": is_spot,
        "CriticalAddonsOnly=true:NoSchedule": body.get(boolean, "only_critical_addons_enabled"),
    } | dict.fromkeys(body.get([text], "node_taints") or (), True)
    region, numbers = _region(cluster, resources), body.get([text], "zones", "availability_zones")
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


def _region(cluster: Body, resources: Resources) -> str | None:
    location = cluster.loose("location")
    if group := referent(resources, "azurerm_resource_group", location):
        location = group.loose("location")
    return location.replace(" ", "").lower() if isinstance(location, str) and is_literal(location) else None


def _pods_by_network(cluster: Body) -> int | None:
    network = cluster.block("network_profile", is_classified=False)
    if network.loose("network_plugin_mode") == "overlay":
        return None
    return {"azure": 30, "kubenet": 110}.get(str(network.loose("network_plugin")))
