"""Reads the commands that change the size or the limits of a group that an earlier command has made."""

from ...kube.objects import Object
from ..fields import integer
from . import arguments
from .findings import Findings, PlatformName, Pool

WAIVER = "commands"

_PLATFORMS: dict[str, PlatformName] = {"eksctl": "eks", "az": "aks", "gcloud": "gke"}


def read(findings: Findings, tool: str, options: Object, origin: str) -> None:
    """`options` are placed as in commands.yaml."""
    arguments.record(findings, options.get("profile", {}).items(), origin)
    name, written = _target(tool, options)
    sizes = {key: integer(value) for key, value in zip(("size", "min", "max"), written, strict=True) if value}
    is_fixed = bool(options.get("is_fixed"))
    if not sizes and "profile" in options:
        return
    if not findings.pools and (is_fixed or sizes.keys() & {"min", "max"}):
        findings.add_pool(Pool(name or "pool", origin, platform=_PLATFORMS[tool], is_eks_managed=tool == "eksctl"))
    pools = [each for each in findings.pools.values() if name in (None, each.parent or each.name)]
    names = {each.parent or each.name for each in pools}
    if not (sizes or is_fixed) or len(names) != 1 or "total_" in repr(options):
        advice = "give the group as it is afterwards, with --node-group"
        findings.refuse(WAIVER, f"{origin}: this changes a group in a way that is not read; {advice}")
        return
    findings.notes.guess("Groups start as the last command leaves them", *names)
    for pool in pools:
        # gcloud counts the nodes of each zone.
        factor = max(len(pool.zones), 1) if tool == "gcloud" else 1
        _resize(pool, {key: size * factor for key, size in sizes.items()}, is_fixed=is_fixed)


def _resize(pool: Pool, sizes: dict[str, int], *, is_fixed: bool) -> None:
    was_fixed = pool.settings.get("managed") is False
    if "max" in sizes:
        pool.settings |= {"managed": True} | ({"min": 0} if was_fixed else {})
    elif is_fixed:
        pool.settings["managed"] = False
    elif was_fixed and "size" in sizes:
        pool.settings |= dict.fromkeys(("min", "max"), sizes["size"])
    pool.settings |= sizes


def _target(tool: str, options: Object) -> tuple[str | None, list[str | None]]:
    """The group's name, and its new size, minimum and maximum."""
    if tool == "eksctl":
        return options.get("name"), [
            options.get("group", {}).get(key) for key in ("desiredCapacity", "minSize", "maxSize")
        ]
    if tool == "az":
        pool = options.get("pool", {})
        name = options.get("name") if options["isOfPool"] else pool.get("name")
        return name, [pool.get(f"{key}_count") for key in ("node", "min", "max")]
    limits = [options.get("autoscaling", {}).get(f"{end}_node_count") for end in ("min", "max")]
    return options.get("pool"), [options.get("initial_node_count"), *limits]
