"""From what a configuration says of a group to the fields of a `NodeGroup`."""

import dataclasses
from typing import Any

import msgspec

from ...model.shape import GPU_RESOURCE, GroupOptions, Template
from ...model.units import amount
from . import kubelets, platforms
from .findings import Findings, PlatformName, Pool
from .machines import MachineType, MachineTypes
from .platforms import DISK

TEMPLATE_TAG = "k8s.io/cluster-autoscaler/node-template/"

_OPTION_TAGS = {info.name.replace("_", ""): info.encode_name for info in msgspec.structs.fields(GroupOptions)}
_OF_THE_GROUP = ("size", "min", "max", "managed", "faults")


class UnknownMachineError(Exception):
    """Nothing says what a group's machines are. Its argument is the type that the table lacks, if one is named."""


def by_zone(pool: Pool, *, are_totals: bool) -> list[Pool]:
    """A group for each zone. Sizes that `are_totals` are dealt out, and any others hold in each zone."""
    parts, count = [], len(pool.zones)
    for number, zone in enumerate(pool.zones):
        sizes = {key: pool.settings[key] for key in ("size", "min", "max") if key in pool.settings}
        shares = {key: (size + count - 1 - number) // count if are_totals else size for key, size in sizes.items()}
        changes: dict[str, Any] = {"zones": [zone], "settings": pool.settings | shares, "parent": pool.name}
        parts.append(dataclasses.replace(pool, name=f"{pool.name}-{zone}", **changes))
    return parts if count > 1 else [pool]


def limits_and_options(pool: Pool) -> dict[str, Any]:
    """What holds even where real nodes say what the machines are."""
    found = {key: pool.settings[key] for key in _OF_THE_GROUP if key in pool.settings}
    tagged = _tagged(pool, "autoscaling-options")
    if options := {_OPTION_TAGS[key]: value for key, value in tagged.items() if key in _OPTION_TAGS}:
        found["options"] = msgspec.convert(options, GroupOptions, strict=False)
    return found


def machine_settings(pool: Pool, findings: Findings, machines: MachineTypes) -> tuple[dict[str, Any], PlatformName]:
    pool.machine_type = _delivered_type(pool, findings, machines)
    machine = _machine(pool, findings, machines)
    platform = platforms.of_pool(pool, machine, findings.platform)
    fewer = "Windows" if platform == "eks" and pool.os == "windows" else pool.why_fewer_pods
    if fewer and not pool.kubelet.max_pods:
        findings.refuse(
            None,
            f"{pool.origin}: {fewer} leaves fewer addresses for pods. "
            f"Say how many fit, with --node-group {pool.name}=,pods=N",
        )
    found, own = platforms.node_settings(pool, machine, platform), pool.settings
    known_labels, known_taints = found["labels"] | own.get("labels", {}), [*found["taints"], *own.get("taints", ())]
    found |= {
        "labels": found["labels"] | pool.kubelet.labels | own.get("labels", {}),
        "taints": _distinct([*known_taints, *pool.kubelet.taints]),
        "resources": found["resources"] | own.get("resources", {}),
    } | zone_settings(pool.zones)
    if pool.is_known_by_tags_alone:
        known_labels, known_taints = platforms.machine_labels(pool, machine), []
    claims = platforms.template_claims(pool, machine, platform) | {
        "labels": known_labels | _tagged(pool, "label"),
        "taints": _distinct(
            [*known_taints, *(kubelets.tagged_taint(*each) for each in _tagged(pool, "taint").items())]
        ),
    }
    claims |= _promised_type(pool, findings, machines)
    _promise_tagged_resources(pool, found, claims)
    differences: dict[str, Any] = {key: claim for key, claim in claims.items() if claim != found[key]}
    _note(findings, pool, found, platform, differences)
    return found | {"template": Template(**differences) if differences else None}, platform


def _delivered_type(pool: Pool, findings: Findings, machines: MachineTypes) -> str | None:
    """Which of a group's types its cloud gives it."""
    known = {name: each for name in pool.types if (each := machines.get(name))}
    if pool.has_final_type or len(pool.types) < 2 or pool.types[0] not in known:
        return pool.machine_type
    chosen, is_all_known = pool.types[0], len(known) == len(pool.types)
    if "prioritized" in pool.allocation:
        sentence = "A group whose cloud tries its types in order gets the first"
    elif is_all_known and all(map(known[chosen].is_like, known.values())):
        sentence = "Of types of one size, a group gets its first"
    elif is_all_known and "price" in pool.allocation:
        chosen = min(known, key=lambda name: (known[name].gpus, amount(known[name].cpu), amount(known[name].memory)))
        sentence = "A group whose cloud goes by price gets its smallest type; --node-group NAME=TYPE gives another"
    else:
        findings.refuse(
            None,
            f"{pool.origin}: the cloud may give {pool.name} any of {', '.join(pool.types)}, which are not alike. "
            f"Say which it gives, such as with --node-group {pool.name}={chosen}",
        )
        return chosen
    findings.notes.guess(sentence, f"{pool.name} ({chosen})")
    return chosen


def _promised_type(pool: Pool, findings: Findings, machines: MachineTypes) -> dict[str, Any]:
    """The provider's template goes by a group's first type, whichever the cloud delivers."""
    if not pool.types[1:] or pool.types[0] == pool.machine_type or not (first := machines.get(pool.types[0])):
        return {}
    findings.notes.guess("While a group of mixed types is empty, the autoscaler expects its first", pool.name)
    return {"cpu": first.cpu, "memory": first.memory, "gpus": first.gpus}


def zone_settings(zones: list[str]) -> dict[str, Any]:
    return {"zone": None, "zones": zones} if zones[1:] else {"zone": next(iter(zones), None), "zones": []}


def _distinct(taints: list[str]) -> list[str]:
    return sorted({taint.replace("=:", ":") for taint in taints})


def _tagged(pool: Pool, topic: str) -> dict[str, str]:
    prefix = f"{TEMPLATE_TAG}{topic}/"
    return {tag.removeprefix(prefix): value for tag, value in pool.tags.items() if tag.startswith(prefix)}


def _promise_tagged_resources(pool: Pool, found: dict[str, Any], claims: dict[str, Any]) -> None:
    """A machine has the CPU, memory and disk that it has. Any other resource is taken to be there as tagged."""
    tagged = _tagged(pool, "resources")
    claims |= {key: tagged.pop(key) for key in ("cpu", "memory") if key in tagged}
    if "pods" in tagged:
        claims["pods"] = int(amount(tagged.pop("pods")))
    if GPU_RESOURCE in tagged:
        found["gpus"] = int(amount(tagged.pop(GPU_RESOURCE)))
    claims["resources"] = claims.get("resources", found["resources"]) | tagged
    found["resources"] = found["resources"] | {name: size for name, size in tagged.items() if name != DISK}
    if claims.keys() & {"cpu", "memory"}:
        claims["reserved"] = {}


def _machine(pool: Pool, findings: Findings, machines: MachineTypes) -> MachineType:
    if pool.wanted and not pool.machine_type:
        if not (chosen := machines.select(pool.wanted)):
            raise UnknownMachineError
        pool.machine_type = chosen
        findings.notes.guess(
            "Of the types that an instance selector allows, a group gets one", f"{pool.name} ({chosen})"
        )
    machine = machines.get(pool.machine_type or "")
    sizes = {key: pool.settings[key] for key in ("cpu", "memory") if key in pool.settings}
    if machine:
        return msgspec.structs.replace(machine, **sizes)
    if len(sizes) < 2:
        raise UnknownMachineError(*filter(None, [pool.machine_type]))
    return MachineType(**sizes)


def _note(
    findings: Findings, pool: Pool, found: dict[str, Any], platform: PlatformName, claims: dict[str, Any]
) -> None:
    cpu, memory = (amount(found[key]) - amount(found["reserved"].get(key, 0)) for key in ("cpu", "memory"))
    where = {"none": "with nothing reserved", "kops": "under kops"}.get(platform, f"on {platform.upper()}")
    kind = f"{pool.machine_type}: " if pool.machine_type else ""
    findings.notes.guess(
        f"Nodes offer what their machines would {where}",
        f"{pool.name} ({kind}{cpu * 1000:.0f}m, {memory / 2**20:.0f}Mi, {found['pods']} pods, "
        f"a disk of {found['resources'][DISK]})",
    )
    if pool.settings.get("min", 0) and pool.settings.get("size", 1):
        return
    if claims.keys() & {"labels", "taints"}:
        findings.notes.guess(
            "While these groups are empty, the autoscaler knows only their tagged labels and taints", pool.name
        )
    if "reserved" in claims:
        disk = ", and knows of no disk" if DISK not in claims.get("resources", found["resources"]) else ""
        findings.notes.guess(
            f"While these groups are empty, the autoscaler expects a whole machine to be free{disk}", pool.name
        )
