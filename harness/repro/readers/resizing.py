"""Reads the commands that change the size or the limits of a group that an earlier command has made."""

from ...kube.objects import Object
from ..fields import integer
from . import arguments
from .findings import Findings, PlatformName, Pool, given

WAIVER = "commands"


def read(findings: Findings, tool: str, options: Object, origin: str) -> None:
    """`options` are placed as in commands.yaml."""
    arguments.record(findings, options.get("profile", {}).items(), origin)
    name, written = _target(tool, options)
    sizes = {
        key: integer(value) for key, value in given(**dict(zip(("size", "min", "max"), written, strict=True))).items()
    }
    if not sizes and "profile" in options:
        return
    if not findings.pools and (sizes.keys() & {"min", "max"} or options.get("is_fixed")):
        platform: PlatformName = "eks" if tool == "eksctl" else "aks" if tool == "az" else "gke"
        findings.add_pool(
            Pool(name or "pool", origin, settings={"min": 0}, platform=platform, is_eks_managed=tool == "eksctl")
        )
    pools = [each for each in findings.pools.values() if name in (None, each.parent or each.name)]
    if (
        not (sizes or options.get("is_fixed"))
        or len({each.parent or each.name for each in pools}) != 1
        or "total_" in repr(options)
    ):
        advice = "give the group as it is afterwards, with --node-group"
        findings.refuse(WAIVER, f"{origin}: this changes a group in a way that is not read; {advice}")
        return
    findings.notes.guess("Groups start as the last command leaves them", pools[0].parent or pools[0].name)
    for pool in pools:
        # gcloud counts the nodes of each zone.
        factor = max(len(pool.zones), 1) if tool == "gcloud" else 1
        pool.settings |= {key: size * factor for key, size in sizes.items()}
        if "max" in sizes:
            pool.settings |= {
                "managed": True,
                "min": sizes.get("min", pool.settings.get("min", 0) * (tool != "gcloud") // factor) * factor,
            }
        elif options.get("is_fixed"):
            pool.settings["managed"] = False
        elif "size" in sizes and pool.settings.get("managed") is False:
            pool.settings |= dict.fromkeys(("min", "max"), pool.settings["size"])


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
