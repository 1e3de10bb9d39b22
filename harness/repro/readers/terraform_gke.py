"""Terraform's clusters and node pools on GKE."""

import re

from ...kube.objects import Object
from ..fields import boolean, integer, text, whole
from . import kubelets, platforms, pools
from .findings import Findings, Pool, given
from .hcl import Body, why_open
from .hcl_values import is_literal, mappings
from .terraform_eks import name_or

_LIMITS = {"min_count", "max_count", "total_min_count", "total_max_count"}
_OF_THE_POOL = {
    *_LIMITS,
    *("name", "autoscaling", "node_count", "initial_node_count", "node_locations", "max_pods_per_node", "version"),
    *("accelerator_count", "accelerator_type"),
}


def read_cluster(findings: Findings, _: str, body: Body) -> None:
    findings.platform = "gke"
    if body.get(boolean, "enable_autopilot"):
        body.refuse("enable_autopilot", "has GKE make pools to fit the pods, which a replay does not do")
    autoscaling = body.block("cluster_autoscaling", is_classified=False)
    if autoscaling.get(boolean, "enabled") or autoscaling.get(text, "autoscaling_profile") == "OPTIMIZE_UTILIZATION":
        body.refuse("cluster_autoscaling", "turns on parts of GKE's autoscaler that are not public")
    if body.is_given("workload_identity_config"):
        findings.daemons |= platforms.GKE_WORKLOAD_IDENTITY
    if body.block("network_policy", is_classified=False).literal(boolean, "enabled"):
        findings.daemons |= platforms.GKE_NETWORK_POLICY
    inline = body.blocks("node_pool")
    for number, each in enumerate(inline, 1):
        _add_pool(findings, name_or(f"pool-{number}", each.loose("name")), each, body)
    if body.get(boolean, "remove_default_node_pool") or inline or not body.loose("initial_node_count"):
        body.loose("initial_node_count", "node_config", "location", "zone", "region", "node_locations")
        body.loose("default_max_pods_per_node", "additional_zones")
    else:
        _add_pool(findings, "default-pool", body, body)


def read_pool(findings: Findings, label: str, body: Body) -> None:
    findings.platform = "gke"
    _add_pool(findings, name_or(label, body.loose("name")), body, body.cluster("google_container_cluster", "cluster"))


def read_module(findings: Findings, _: str, module: Body) -> None:
    """Reads the arguments of Google's module as the resources that it makes."""
    is_autopilot = "autopilot" in str(module.arguments.get("source"))
    listed = module.loose("node_pools") if "node_pools" in module.arguments or is_autopilot else [{}]
    if isinstance(listed, str):
        module.refuse("node_pools", why_open(listed))
    zones, is_regional = module.loose("zones"), module.get(boolean, "regional") is not False
    first_zone = zones[0] if isinstance(zones, list) and zones else None
    node_pools = [_module_pool(module, each) for each in mappings(listed)]
    if not module.get(boolean, "remove_default_node_pool") and module.loose("initial_node_count") not in (None, "0"):
        kind = next(iter(mappings(listed)), {}).get("machine_type", "e2-medium")
        count = module.loose("initial_node_count")
        node_pools.append({"name": "default-pool", "node_count": count, "node_config": {"machine_type": kind}})
    cluster = {
        "region" if is_regional else "zone": (module.loose("region") if is_regional else first_zone) or "${unknown}",
        "enable_autopilot": is_autopilot,
        "node_locations": zones,
        "min_master_version": module.loose("kubernetes_version"),
        "default_max_pods_per_node": module.loose("default_max_pods_per_node"),
        "cluster_autoscaling": module.loose("cluster_autoscaling"),
        "network_policy": {"enabled": module.loose("network_policy")},
        "workload_identity_config": module.loose("identity_namespace") or "identity_namespace" not in module.arguments,
        "node_pool": node_pools,
    }
    body = Body(module.scope, cluster, "google_container_cluster", module.origin)
    read_cluster(findings, "", body)
    body.classify_the_rest()


def _module_pool(module: Body, entry: Object) -> Object:
    name = text(entry.get("name") or "default-node-pool")
    marks = {key: module.loose(f"node_pools_{key}") or {} for key in ("labels", "taints")}
    for key in (key for key, value in marks.items() if isinstance(value, str)):
        module.refuse(f"node_pools_{key}", why_open(marks[key]))
    labels, taints = ([each.get(key) for each in mappings(value) for key in ("all", name)] for value in marks.values())
    config = {key: value for key, value in entry.items() if key not in _OF_THE_POOL and value not in ("0", "false")}
    config["labels"] = {"node_pool": name} | {key: value for each in labels for key, value in whole(each or {}).items()}
    config["taint"] = [taint for each in taints for taint in mappings(each)]
    if entry.get("accelerator_count") not in (None, "0"):
        config["guest_accelerator"] = {"count": entry["accelerator_count"], "type": entry.get("accelerator_type")}
    pool = {key: entry.get(key) for key in ("max_pods_per_node", "version")} | {"name": name, "node_config": config}
    places = entry.get("node_locations") or None
    pool["node_locations"] = (
        places.replace(" ", "").split(",") if isinstance(places, str) and is_literal(places) else places
    )
    if entry.get("autoscaling") == "false":
        return pool | {"node_count": entry.get("node_count", 1)}
    limits = {"min_count": 1, "max_count": 100} | {key: entry[key] for key in entry.keys() & _LIMITS if entry[key]}
    scaling = {key.replace("_count", "_node_count"): value for key, value in limits.items()}
    return pool | {"autoscaling": scaling, "initial_node_count": entry.get("initial_node_count")}


def _add_pool(findings: Findings, name: str, body: Body, cluster: Body) -> None:
    """Counts are for each zone, unless they are totals."""
    config, scaling = body.block("node_config"), body.block("autoscaling")
    count = body.size("node_count", "initial_node_count")
    zones, are_guessed = _zones(findings, name, body, cluster)
    least, most = (scaling.size(f"{end}_node_count") for end in ("min", "max"))
    total_least, total_most = (scaling.size(f"total_{end}_node_count") for end in ("min", "max"))
    if total_most:
        sizes = given(min=total_least or 0, max=total_most, size=count and count * len(zones))
    elif scaling.arguments:
        sizes = given(min=least or 0, max=most, size=count)
    else:
        sizes = dict.fromkeys(("size", "min", "max"), (count or 0) * len(zones)) | {"managed": False}
        findings.notes.guess("The autoscaler does not manage these groups", name)
    own = {f"cloud.google.com/gke-{kind}": "true" for kind in ("spot", "preemptible") if config.get(boolean, kind)}
    accelerator = config.block("guest_accelerator", is_classified=False)
    if re.match(r"ct\d|tpu", str(config.loose("machine_type"))):
        config.refuse("machine_type", "has TPUs, which a replay does not have")
    if any(map(accelerator.is_given, ("gpu_sharing_config", "gpu_sharing_strategy", "gpu_partition_size"))):
        config.refuse("guest_accelerator", "shares its GPUs; say gpus=N in --node-group")
    own |= given(**{platforms.GKE_GPU_LABEL: accelerator.get(text, "type")})
    taints = [{key: each.get(text, key) for key in ("key", "value", "effect")} for each in config.blocks("taint")]
    config.loose("disk_size_gb")
    pool = Pool(
        name,
        body.origin,
        config.literal(text, "machine_type") if config.is_given("machine_type") else "e2-medium",
        zones,
        sizes
        | given(
            labels=own | config.labels("labels"),
            taints=kubelets.taints([each for each in taints if each["key"]]),
            gpus=accelerator.get(integer, "count"),
        ),
        has_guessed_zones=are_guessed,
        platform="gke",
        open_sizes=body.open_sizes,
        version=platforms.version_in(str(body.loose("version") or cluster.loose("node_version", "min_master_version"))),
        os="windows" if str(config.loose("image_type")).upper().startswith("WINDOWS") else "linux",
        disk=f"{config.block('boot_disk').get(integer, 'size_gb') or config.get(integer, 'disk_size_gb') or 100}Gi",
    )
    pool.kubelet.max_pods = body.get(integer, "max_pods_per_node") or cluster.get(integer, "default_max_pods_per_node")
    for part in pools.by_zone(pool, are_totals=False) if scaling.arguments and not total_most else [pool]:
        findings.add_pool(part)


def _zones(findings: Findings, name: str, body: Body, cluster: Body) -> tuple[list[str], bool]:
    """The pool's zones, and whether their names are guessed."""
    places = [(key, each.loose(key)) for each in (body, cluster) for key in ("location", "zone", "region")]
    places.append(("location", body.scope.provider_setting("google", "zone")))
    places = [each for each in places if each[1]]
    key, location = next((each for each in places if is_literal(each[1])), next(iter(places), ("", None)))
    known = location if isinstance(location, str) and is_literal(location) else ""
    is_zone = bool(re.search(r"\d-[a-z]$", known))
    own = None if body is cluster else body.loose("node_locations")
    # The zone of a zonal cluster comes on top of those that it lists.
    listed = own or cluster.loose("node_locations", "additional_zones")
    if isinstance(listed, list) and is_literal(listed):
        return list(dict.fromkeys([known] * (is_zone and not own) + [*map(text, listed)])), False
    if isinstance(listed, list):
        return [f"zone-{number}" for number in range(len(listed))], True
    if is_zone and not listed:
        return [known], False
    if known and not listed:
        return [f"{known}-{letter}" for letter in "abc"], True
    if listed:
        body.refuse("node_locations", why_open(listed))
    said = f"{key} {location}".lower()
    if "region" in said and "zone" not in said:
        findings.notes.guess("Pools in a region that is not given are in three zones", name)
        return ["zone-a", "zone-b", "zone-c"], True
    findings.notes.guess(
        "Pools whose location is not given are in one zone; in a region their counts would treble", name
    )
    return ["zone-a"], True
