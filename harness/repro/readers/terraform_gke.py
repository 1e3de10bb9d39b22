"""Terraform's clusters and node pools on GKE."""

import re

from ..fields import boolean, integer, labels, text
from . import hcl, kubelets, platforms, pools
from .findings import Findings, Pool, given
from .hcl import Body
from .terraform_eks import Resources, name_or, referent


def read_cluster(findings: Findings, _: str, body: Body, __: Resources) -> None:
    findings.platform = "gke"
    if body.get(boolean, "enable_autopilot"):
        body.refuse("enable_autopilot", "has GKE make pools to fit the pods, which a replay does not do")
    autoscaling = body.block("cluster_autoscaling", is_classified=False)
    if autoscaling.get(boolean, "enabled") or autoscaling.get(text, "autoscaling_profile") == "OPTIMIZE_UTILIZATION":
        body.refuse("cluster_autoscaling", "turns on parts of GKE's autoscaler that are not public")
    inline = body.blocks("node_pool")
    for number, each in enumerate(inline, 1):
        _add_pool(findings, name_or(f"pool-{number}", each.loose("name")), each, body)
    if body.get(boolean, "remove_default_node_pool") or inline or not body.loose("initial_node_count"):
        body.loose("initial_node_count", "node_config", "location", "zone", "region", "node_locations")
        body.loose("default_max_pods_per_node")
    else:
        _add_pool(findings, "default-pool", body, body)


def read_pool(findings: Findings, label: str, body: Body, resources: Resources) -> None:
    findings.platform = "gke"
    cluster = referent(resources, "google_container_cluster", body.loose("cluster"))
    _add_pool(findings, name_or(label, body.loose("name")), body, cluster or Body(body.scope, {}, "", body.origin))


def _add_pool(findings: Findings, name: str, body: Body, cluster: Body) -> None:
    """Counts are for each zone, unless they are totals."""
    config, scaling = body.block("node_config"), body.block("autoscaling")
    count = body.get(integer, "node_count", "initial_node_count")
    zones, are_guessed = _zones(findings, name, body, cluster)
    least, most = (scaling.get(integer, f"{end}_node_count") for end in ("min", "max"))
    total_least, total_most = (scaling.get(integer, f"total_{end}_node_count") for end in ("min", "max"))
    if total_most is not None:
        sizes = given(min=total_least or 0, max=total_most, size=count and count * len(zones))
    elif scaling.arguments:
        sizes = given(min=least or 0, max=most, size=count)
    else:
        sizes = dict.fromkeys(("size", "min", "max"), (count or 0) * len(zones)) | {"managed": False}
        findings.notes.guess("The autoscaler does not manage these groups", name)
    own = {f"cloud.google.com/gke-{kind}": "true" for kind in ("spot", "preemptible") if config.get(boolean, kind)}
    accelerator = config.block("guest_accelerator", is_classified=False)
    if accelerator.arguments.keys() & {"gpu_sharing_config", "gpu_partition_size"}:
        config.refuse("guest_accelerator", "shares its GPUs; say gpus=N in --node-group")
    own |= given(**{platforms.GKE_GPU_LABEL: accelerator.get(text, "type")})
    taints = [{key: each.get(text, key) for key in ("key", "value", "effect")} for each in config.blocks("taint")]
    pool = Pool(
        name,
        body.origin,
        config.get(text, "machine_type") if "machine_type" in config.arguments else "e2-medium",
        zones,
        sizes
        | given(
            labels=own | (config.get(labels, "labels") or {}),
            taints=kubelets.taints([each for each in taints if each["key"]]),
            gpus=accelerator.get(integer, "count"),
        ),
        has_guessed_zones=are_guessed,
        platform="gke",
        os="windows" if str(config.loose("image_type")).upper().startswith("WINDOWS") else "linux",
        disk=f"{config.get(integer, 'disk_size_gb') or 100}Gi",
    )
    pool.kubelet.max_pods = body.get(integer, "max_pods_per_node") or cluster.get(integer, "default_max_pods_per_node")
    for part in pools.by_zone(pool, are_totals=False) if scaling.arguments and total_most is None else [pool]:
        findings.add_pool(part)


def _zones(findings: Findings, name: str, body: Body, cluster: Body) -> tuple[list[str], bool]:
    """The pool's zones, and whether their names are guessed."""
    location = body.loose("location", "zone", "region") or cluster.loose("location", "zone", "region")
    known = location if isinstance(location, str) and hcl.is_literal(location) else ""
    is_zone = bool(re.search(r"\d-[a-z]$", known))
    own = None if body is cluster else body.loose("node_locations")
    # The zone of a zonal cluster comes on top of those that it lists.
    listed = own or cluster.loose("node_locations")
    if isinstance(listed, list) and hcl.is_literal(listed):
        return list(dict.fromkeys([known] * (is_zone and not own) + [*map(text, listed)])), False
    if isinstance(listed, list):
        return [f"zone-{number}" for number in range(len(listed))], True
    if is_zone and not listed:
        return [known], False
    if known and not listed:
        return [f"{known}-{letter}" for letter in "abc"], True
    findings.notes.guess(
        "Pools whose location is not given are in one zone; in a region their counts would treble", name
    )
    return ["zone-a"], True
