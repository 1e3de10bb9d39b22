"""Terraform's node groups on EKS: the resource, and the arguments of the community's module."""

import re
from collections.abc import Iterable
from typing import Any

from .. import fields
from ..fields import boolean, integer, text, texts
from . import eksctl, kubelets, pools
from .findings import Findings, Pasted, Pool, given
from .hcl import Body, why_open
from .hcl_values import is_literal, mappings

# Each argument of the module that has groups, with that of their defaults, and whether EKS manages them.
_SECTIONS = {
    "eks_managed_node_groups": ("eks_managed_node_group_defaults", True),
    "managed_node_groups": ("managed_node_group_defaults", True),
    "node_groups": ("node_groups_defaults", True),
    "self_managed_node_groups": ("self_managed_node_group_defaults", False),
    "worker_groups": ("workers_group_defaults", False),
    "worker_groups_launch_template": ("workers_group_defaults", False),
}
MODULE_ARGUMENTS = {*_SECTIONS, "compute_config", "cluster_compute_config"}
# A setting of the kubelet inside an expression that is not worked out may or may not apply.
_CHOSEN_SETTING = re.compile(r"\$\{(?!templatefile)[^{}]{0,2000}(node-labels|with-taints|max-pods|maxPods|-reserved)")
_NOT_GIVEN = re.compile(r"\A\$\{|file(base64)?\(|(bootstrap\.sh +\S{1,200}|extra-args) .{0,500}\$\{")
_AUTO_MODE = "has EKS add nodes, which a replay does not do"
_OF_A_CLUSTER = re.compile(r"kubernetes\.io/|k8s\.io/|/etc/eks/|nodeadm|(?i:eks|k[38]s|kube)")
_ON_DEMAND = "on_demand_percentage_above_base_capacity"
_READ_OF_AUTO_SCALING = {
    *("launch_template", "launch_configuration", "mixed_instances_policy", "tag", "tags", "dynamic"),
    *("vpc_zone_identifier", "availability_zones"),
}
_SCRIPTS = (
    *("bootstrap_extra_args", "kubelet_extra_args", "pre_bootstrap_user_data", "post_bootstrap_user_data"),
    *("cloudinit_pre_nodeadm", "cloudinit_post_nodeadm", "user_data", "pre_userdata", "additional_userdata"),
    *("user_data_base64", "user_data_template_path"),
)


def name_or(label: str, name: Any) -> str:
    return name if isinstance(name, str) and name and is_literal(name) else label


def add_addons(findings: Findings, names: Iterable[str]) -> None:
    findings.platform = "eks"
    eksctl.add_addons(findings, names)


def read_cluster(findings: Findings, _: str, body: Body) -> None:
    findings.platform = "eks"
    if body.block("compute_config", is_classified=False).get(boolean, "enabled"):
        body.refuse("compute_config", _AUTO_MODE)


def read_addon(findings: Findings, label: str, body: Body) -> None:
    is_counted = is_literal(body.loose("for_each", "count"))
    for _, each in body.copies(label) if is_counted else [(label, body)]:
        add_addons(findings, [name_or(label, each.loose("addon_name"))])


def read_fargate_profile(findings: Findings, label: str, body: Body) -> None:
    for _, profile in body.copies(label):
        _keep_selectors(findings, profile.blocks("selector"))


def _keep_selectors(findings: Findings, selectors: list[Body]) -> None:
    for each in selectors:
        selector = given(namespace=each.get(text, "namespace"), labels=each.labels("labels"))
        findings.kept["fargate"].append(Pasted(selector, each.origin))


def read_tag(findings: Findings, _: str, body: Body) -> None:
    """The provider asks EKS for a managed group's labels and taints, so tags that repeat those change nothing."""
    if re.search("node-template/(resources|autoscaling-options)", repr([body.loose("for_each"), body.loose("tag")])):
        body.refuse(
            "aws_autoscaling_group_tag", "tells the autoscaler of a group; move the tag into the group's `tags`"
        )
    else:
        findings.kinds_ignored[body.section] += 1


def read_auto_scaling_group(findings: Findings, label: str, resource: Body) -> None:
    """Reads it as the community's module would make it."""
    for name, body in resource.copies(label):
        policy = body.block("mixed_instances_policy")
        mixed = policy.block("launch_template")
        templates = [*body.blocks("launch_template"), *mixed.blocks("launch_template_specification")]
        references = [each.loose("id", "name", "launch_template_id", "launch_template_name") for each in templates]
        launcher = body.referent("aws_launch_template", next(iter(references), None)) or body.referent(
            "aws_launch_configuration", body.loose("launch_configuration")
        )
        tags = [
            {key: each.loose(key) for key in ("key", "value")} for each in (*body.blocks("tag"), *body.blocks("tags"))
        ]
        own = {key: body.loose(key) for key in body.arguments.keys() - _READ_OF_AUTO_SCALING}
        own |= {"autoscaling_group_tags": tags, "subnet_ids": body.loose("vpc_zone_identifier", "availability_zones")}
        if policy.arguments:
            overrides = [{"instance_type": each.loose("instance_type")} for each in mixed.blocks("override")]
            shares = next(iter(mappings(policy.loose("instances_distribution"))), {})
            own["mixed_instances_policy"] = {"override": overrides, "instances_distribution": given(**shares)}
            own["use_mixed_instances_policy"] = "true"
        add_auto_scaling_group(findings, name, Body(body.scope, own, "", body.origin), launcher)


def add_auto_scaling_group(findings: Findings, name: str, group: Body, launcher: Body | None) -> None:
    launch = {key: launcher.loose(key) for key in launcher.arguments.keys() - {"name", "dynamic"}} if launcher else {}
    if not _OF_A_CLUSTER.search(
        repr([group.loose("autoscaling_group_tags"), launch.get("user_data"), launch.get("user_data_base64")])
    ):
        findings.notes.ignore("Auto Scaling groups that are of no cluster", name)
        return
    module = Body(group.scope, {"self_managed_node_groups": {name: launch | group.arguments}}, "module", group.origin)
    read_module(findings, name, module)


def read_group(findings: Findings, label: str, body: Body) -> None:
    scaling = body.block("scaling_config")
    sizes = {key: scaling.size(f"{word}_size") for key, word in (("size", "desired"), ("min", "min"), ("max", "max"))}
    taints = [{key: each.get(text, key) for key in ("key", "value", "effect")} for each in body.blocks("taint")]
    pool = _pool(findings, name_or(label, body.loose("node_group_name")), body, given(**sizes), by_eks=True)
    pool.settings["taints"] = kubelets.taints([each for each in taints if each["key"]])
    for reference in body.blocks("launch_template"):
        if template := body.referent("aws_launch_template", reference.loose("id", "name")):
            pool.machine_type = pool.machine_type or template.literal(text, "instance_type")
            _read_launch_template(findings, pool, template)
            if not (template.is_given("instance_type") or body.is_given("instance_types")):
                pool.machine_type = "t3.medium"
            template.classify_the_rest()
        else:
            findings.notes.guess("Launch templates that are not given change nothing of the kubelet", pool.name)
    if not (body.is_given("instance_types") or body.is_given("launch_template")):
        pool.machine_type = "t3.medium"
    addons = [
        each.scope.resolve(each.arguments.get("configuration_values")) for each in body.scope.of_type("aws_eks_addon")
    ]
    eksctl.apply_cni_settings(pool, repr(addons))
    findings.add_pool(pool)


def read_module(findings: Findings, label: str, module: Body) -> None:
    found: list[tuple[str, Any, bool]] = []
    if single := re.search(r"/(eks|self)-managed-node-group", str(module.arguments.get("source"))):
        own = {key: module.loose(key) for key in module.arguments if not re.match("source|version|cluster_|vpc_", key)}
        found.append((label, own, single[1] == "eks"))
    for key, (defaults_key, by_eks) in _SECTIONS.items():
        section, defaults = module.loose(key) or {}, module.loose(defaults_key) or {}
        groups = section.values() if isinstance(section, dict) else section
        if isinstance(section, str) or not all(isinstance(each, dict) for each in (defaults, *groups)):
            module.refuse(key, why_open([section, defaults]))
            continue
        entries = (
            section.items()
            if isinstance(section, dict)
            else [(f"workers-{number}", each) for number, each in enumerate(section, len(found))]
        )
        shared = given(subnet_ids=module.loose("subnet_ids", "subnets")) | defaults
        found += [
            (name, shared | {key: value for key, value in each.items() if value is not None}, by_eks)
            for name, each in entries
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
            pool = _module_pool(findings, name, body, by_eks=by_eks)
            eksctl.apply_cni_settings(pool, repr(addons))
            findings.add_pool(pool)
            body.classify_the_rest()
    if isinstance(addons, dict):
        add_addons(findings, addons)
    _read_other_compute(findings, module)


def _read_other_compute(findings: Findings, module: Body) -> None:
    """Auto Mode and Fargate run pods outside the node groups."""
    for key in ("compute_config", "cluster_compute_config"):
        if module.block(key, is_classified=False).get(boolean, "enabled"):
            module.refuse("compute_config", _AUTO_MODE)
    profiles = module.loose("fargate_profiles")
    for profile in mappings(list(profiles.values()) if isinstance(profiles, dict) else None):
        _keep_selectors(findings, Body(module.scope, profile, "", module.origin).blocks("selectors"))


def _module_pool(findings: Findings, name: str, body: Body, *, by_eks: bool) -> Pool:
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
    pool = _pool(findings, name_or(name, body.loose("name", "node_group_name")), body, defaults | sizes, by_eks=by_eks)
    if not body.loose("instance_types", "instance_type") and by_eks:
        pool.machine_type = "t3.medium"
    if body.get(boolean, "enable_efa_support"):
        pool.settings["resources"] = {"vpc.amazonaws.com/efa": 1}
        findings.notes.guess("A node has one EFA device", name)
    if body.loose("launch_template_id"):
        if template := body.referent("aws_launch_template", body.loose("launch_template_id")):
            pool.machine_type = template.literal(text, "instance_type") or pool.machine_type
            _read_launch_template(findings, pool, template)
        else:
            findings.notes.guess("Launch templates that are not given change nothing of the kubelet", pool.name)
    if body.is_given("taint"):
        findings.notes.ignore("`taint`, which the module drops: it reads `taints`")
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
        body.refuse("mixed_instances_policy", why_open(mix))
        return
    overrides = mappings(mix.get("override") or fields.whole(mix.get("launch_template") or {}).get("override"))
    types = [text(each["instance_type"]) for each in overrides if each.get("instance_type")]
    _list_mix(pool, types or pool.types, texts(mix.get("instances_distribution") or {}))


def _list_mix(pool: Pool, types: list[str], shares: dict[str, str]) -> None:
    is_spot = integer(shares.get(_ON_DEMAND) or 100) < 100
    pool.list_types(types, shares.get("spot_allocation_strategy", "lowest-price") if is_spot else "prioritized")


def _pool(findings: Findings, name: str, body: Body, sizes: dict[str, int], *, by_eks: bool) -> Pool:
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
    zones = [_zone_of(body, each) for each in subnets] if isinstance(subnets, list) else _zones_of_vpc(body, subnets)
    pool.has_guessed_zones = not (zones and all(zones))
    pool.zones = eksctl.usual_zones(None, len(zones) or 3) if pool.has_guessed_zones else list(dict.fromkeys(zones))
    return pool


def _zones_of_vpc(body: Body, subnets: Any) -> list[str]:
    """The community's VPC module puts its subnets into its `azs` in turn."""
    output = re.fullmatch(r"\$\{module\.[\w-]+\.(\w+_subnets)(?:\.(\d+))?\}", str(subnets))
    vpc = body.referent("module", subnets) if output else None
    if not (output and vpc):
        return []
    zones, ranges = vpc.loose("azs"), vpc.loose(output[1])
    if not (isinstance(zones, list) and zones):
        return [""] * min(len(ranges), 3) if isinstance(ranges, list) and not output[2] else []
    numbers = [int(output[2])] if output[2] else range(len(ranges if isinstance(ranges, list) else zones))
    return [_zone_in(zones[number % len(zones)]) for number in numbers]


def _zone_in(name: Any) -> str:
    found = eksctl.AWS_ZONE.search(str(name).replace("_", "-"))
    return found[0] if found else ""


def _zone_of(body: Body, subnet: Any) -> str:
    """People name a subnet after its zone."""
    known = body.referent("aws_subnet", subnet)
    return next(iter(_zones_of_vpc(body, subnet)), "") or _zone_in(
        known.loose("availability_zone") if known else subnet
    )


def _read_launch_template(findings: Findings, pool: Pool, body: Body) -> None:
    devices = re.findall(
        r"'volume_size': '(\d+)'", repr([body.loose("block_device_mappings"), body.loose("root_block_device")])
    )
    pool.disk = f"{max(map(int, devices))}Gi" if devices else pool.disk
    for key in _SCRIPTS:
        script = body.loose(key) or ""
        parts = [script] if isinstance(script, str) else [str(each.get("content")) for each in mappings(script)]
        written = "\n".join(parts)
        if _CHOSEN_SETTING.search(written):
            body.refuse(key, why_open(written))
            continue
        kubelets.read_script(findings, pool.kubelet, written, key, body.origin)
        if _NOT_GIVEN.search(written) or (script and key.endswith("path")):
            findings.notes.guess("User data that is not given changes nothing of the kubelet", pool.name)
