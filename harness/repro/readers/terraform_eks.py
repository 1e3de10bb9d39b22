"""Terraform's node groups on EKS: the resource, and the arguments of the community's module."""

import re
from collections.abc import Iterable
from typing import Any

from .. import fields
from ..fields import boolean, integer, text, texts
from . import eksctl, kubelets, pools
from .findings import Findings, Pool, given
from .hcl import NOT_LITERAL, Body
from .hcl_values import is_literal, mappings

Resources = dict[tuple[str, str], Body]
"""By type and label."""

# Each argument of the module that has groups, with that of their defaults, and whether EKS manages them.
_SECTIONS = {
    "eks_managed_node_groups": ("eks_managed_node_group_defaults", True),
    "managed_node_groups": ("managed_node_group_defaults", True),
    "node_groups": ("node_groups_defaults", True),
    "self_managed_node_groups": ("self_managed_node_group_defaults", False),
    "worker_groups": ("workers_group_defaults", False),
    "worker_groups_launch_template": ("workers_group_defaults", False),
}
_ON_DEMAND = "on_demand_percentage_above_base_capacity"
_SCRIPTS = (
    *("bootstrap_extra_args", "kubelet_extra_args", "pre_bootstrap_user_data", "post_bootstrap_user_data"),
    *("cloudinit_pre_nodeadm", "cloudinit_post_nodeadm", "user_data", "pre_userdata", "additional_userdata"),
)


def referent(resources: Resources, kind: str, reference: Any) -> Body | None:
    found = re.search(rf"\b{kind}\.([\w-]+)", str(reference))
    return resources.get((kind, found[1])) if found else None


def name_or(label: str, name: Any) -> str:
    return name if isinstance(name, str) and name and is_literal(name) else label


def add_addons(findings: Findings, names: Iterable[str]) -> None:
    findings.platform = "eks"
    eksctl.add_addons(findings, names)


def read_group(findings: Findings, label: str, body: Body, resources: Resources) -> None:
    scaling = body.block("scaling_config")
    sizes = {key: scaling.size(f"{word}_size") for key, word in (("size", "desired"), ("min", "min"), ("max", "max"))}
    taints = [{key: each.get(text, key) for key in ("key", "value", "effect")} for each in body.blocks("taint")]
    pool = _pool(findings, name_or(label, body.loose("node_group_name")), body, given(**sizes), resources, by_eks=True)
    pool.settings["taints"] = kubelets.taints([each for each in taints if each["key"]])
    for reference in body.blocks("launch_template"):
        if template := referent(resources, "aws_launch_template", reference.loose("id", "name")):
            pool.machine_type = pool.machine_type or template.literal(text, "instance_type")
            _read_launch_template(findings, pool, template)
            template.loose("instance_type")
            template.classify_the_rest()
        else:
            findings.notes.guess("Launch templates that are not given change nothing of the kubelet", pool.name)
    if not body.arguments.keys() & {"instance_types", "launch_template"}:
        pool.machine_type = "t3.medium"
    addons = (each for (kind, _), each in resources.items() if kind == "aws_eks_addon")
    eksctl.apply_cni_settings(pool, repr([each.arguments for each in addons]))
    findings.add_pool(pool)


def read_module(findings: Findings, label: str, module: Body, resources: Resources) -> set[str]:
    """Returns the names of the arguments that it has taken groups from."""
    found: list[tuple[str, Any, bool]] = []
    if single := re.search(r"/(eks|self)-managed-node-group", str(module.arguments.get("source"))):
        own = {key: module.loose(key) for key in module.arguments if not re.match("source|version|cluster_|vpc_", key)}
        found.append((label, own, single[1] == "eks"))
    for key, (defaults_key, by_eks) in _SECTIONS.items():
        section, defaults = module.loose(key) or {}, module.loose(defaults_key) or {}
        groups = section.values() if isinstance(section, dict) else section
        if isinstance(section, str) or not all(isinstance(each, dict) for each in (defaults, *groups)):
            module.refuse(key, "or its defaults are not literals; write their values")
            continue
        entries = (
            section.items()
            if isinstance(section, dict)
            else [(f"workers-{number}", each) for number, each in enumerate(section, len(found))]
        )
        shared = given(subnet_ids=module.loose("subnet_ids", "subnets")) | defaults
        found += [
            (name, shared | fields.prune(each, fields.whole, path=f"{key}.{name}"), by_eks) for name, each in entries
        ]
    for _, arguments, by_eks in found if single or "eks_managed_node_groups" in module.arguments else ():
        has_template = "false" not in (arguments.get(f"{verb}_launch_template") for verb in ("use_custom", "create"))
        if by_eks and has_template and arguments.pop("disk_size", None):
            findings.notes.ignore("`disk_size`, which the module drops unless use_custom_launch_template is false")
        if arguments.pop("k8s_labels", None):
            findings.notes.ignore("`k8s_labels`, which the module has dropped since it has eks_managed_node_groups")
    addons = module.loose("addons", "cluster_addons") if found else None
    for name, arguments, by_eks in found:
        body = Body(module.scope, arguments, "eks_module_group", f"{module.origin}: {name}")
        if body.get(boolean, "create") is not False:
            pool = _module_pool(findings, name, body, resources, by_eks=by_eks)
            eksctl.apply_cni_settings(pool, repr(addons))
            findings.add_pool(pool)
            body.classify_the_rest()
    if isinstance(addons, dict):
        add_addons(findings, addons)
    if "true" in repr(module.loose("compute_config", "cluster_compute_config")):
        module.refuse("compute_config", "has EKS add nodes, which a replay does not do")
    return set(_SECTIONS)


def _module_pool(findings: Findings, name: str, body: Body, resources: Resources, *, by_eks: bool) -> Pool:
    sizes = given(
        size=body.size("desired_size", "desired_capacity", "asg_desired_capacity"),
        min=body.size("min_size", "min_capacity", "asg_min_size"),
        max=body.size("max_size", "max_capacity", "asg_max_size"),
    )
    defaults = {
        "size": max(sizes.get("min", 1), 1),
        "min": min(sizes.get("size", 1), 1),
        "max": max([3, *sizes.values()]),
    }
    pool = _pool(
        findings, name_or(name, body.loose("name", "node_group_name")), body, defaults | sizes, resources, by_eks=by_eks
    )
    if not body.arguments.keys() & {"instance_types", "instance_type"} and by_eks:
        pool.machine_type = "t3.medium"
    mix = body.loose("mixed_instances_policy")
    if body.get(boolean, "use_mixed_instances_policy"):
        _read_mix(pool, body, mix)
    if overrides := body.literal([text], "override_instance_types"):
        shares = {key: body.get(text, key) for key in (_ON_DEMAND, "spot_allocation_strategy")}
        _list_mix(pool, overrides, {_ON_DEMAND: "0"} | given(**shares))
    pool.settings |= given(faults=eksctl.suspended(body.get([text], "suspended_processes") or ()))
    taints = body.get(fields.as_given, "taints") or []
    pool.settings["taints"] = kubelets.taints(list(taints.values()) if isinstance(taints, dict) else taints)
    _read_launch_template(findings, pool, body)
    return pool


def _read_mix(pool: Pool, body: Body, mix: Any) -> None:
    if not (isinstance(mix, dict) and is_literal(mix)):
        body.refuse("mixed_instances_policy", NOT_LITERAL)
        return
    overrides = mappings(mix.get("override") or fields.whole(mix.get("launch_template") or {}).get("override"))
    types = [text(each["instance_type"]) for each in overrides if each.get("instance_type")]
    _list_mix(pool, types or pool.types, texts(mix.get("instances_distribution") or {}))


def _list_mix(pool: Pool, types: list[str], shares: dict[str, str]) -> None:
    is_spot = integer(shares.get(_ON_DEMAND) or 100) < 100
    pool.list_types(types, shares.get("spot_allocation_strategy", "lowest-price") if is_spot else "prioritized")


def _pool(
    findings: Findings, name: str, body: Body, sizes: dict[str, int], resources: Resources, *, by_eks: bool
) -> Pool:
    findings.platform = "eks"
    types = [*(body.literal([text], "instance_types") or ()), body.literal(text, "instance_type") or ""]
    is_spot = body.get(text, "capacity_type") == "SPOT"
    own = {"eks.amazonaws.com/capacityType": "SPOT"} if is_spot else {}
    disk = body.get(integer, "disk_size", "root_volume_size")
    # The tags of a managed group do not reach its Auto Scaling group, but the provider asks EKS for those of resources.
    tags = body.loose("tags" if by_eks else "autoscaling_group_tags", "tags")
    if isinstance(tags, list):
        tags = {str(each.get("key")): each.get("value") for each in mappings(tags)}
    topic = f"{pools.TEMPLATE_TAG}{'resources/' if by_eks else ''}"
    pool = Pool(
        name,
        body.origin,
        settings=sizes | {"labels": own | body.labels("labels", "k8s_labels")},
        tags=texts({key: value for key, value in tags.items() if key.startswith(topic)})
        if isinstance(tags, dict)
        else {},
        cloud_name=f"eks-{name}-0" if by_eks else name,
        is_known_by_tags_alone=not by_eks,
        platform="eks",
        is_eks_managed=by_eks,
        os="windows" if str(body.loose("ami_type")).startswith("WINDOWS") else "linux",
        disk=f"{disk}Gi" if disk else None,
    )
    pool.list_types(types, eksctl.MANAGED_SPOT if is_spot else "prioritized")
    pool.open_sizes = body.open_sizes
    subnets = body.loose("subnet_ids", "subnets")
    zones = [_zone_of(each, resources) for each in subnets] if isinstance(subnets, list) else []
    pool.has_guessed_zones = not (zones and all(zones))
    pool.zones = eksctl.usual_zones(None, len(zones) or 3) if pool.has_guessed_zones else list(dict.fromkeys(zones))
    return pool


def _zone_of(subnet: Any, resources: Resources) -> str:
    """People name a subnet after its zone."""
    known = referent(resources, "aws_subnet", subnet)
    spelt = str(known.loose("availability_zone") if known else subnet).replace("_", "-")
    found = eksctl.AWS_ZONE.search(spelt)
    return found[0] if found else ""


def _read_launch_template(findings: Findings, pool: Pool, body: Body) -> None:
    devices = re.findall(r"'volume_size': '(\d+)'", repr(body.loose("block_device_mappings")))
    pool.disk = f"{max(map(int, devices))}Gi" if devices else pool.disk
    for key in _SCRIPTS:
        script = body.loose(key) or ""
        parts = [script] if isinstance(script, str) else [str(each.get("content")) for each in mappings(script)]
        kubelets.read_script(findings, pool.kubelet, "\n".join(parts), key, body.origin)
        if re.search(r"file(base64)?\(", str(script)):
            findings.notes.guess("User data that is not given changes nothing of the kubelet", pool.name)
