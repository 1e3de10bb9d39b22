"""Puts together all that is known of each node group: from shapes, installers, flags, snapshots and nodes."""

import dataclasses
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ...kube.objects import name_of
from ...model.machine import HOSTNAME_LABEL, Machine
from ...model.shape import MAX_GROUP_SIZE, Faults, NodeGroup, parse_taint
from .. import fields
from ..format import MAX_NODES, NodeState
from . import drafts, nodes, platforms, pools
from .drafts import Draft
from .findings import Findings, PlatformName, Pool, blaming
from .machines import MachineTypes, how_to_add
from .pools import UnknownMachineError

GUESSED_ROOM = 100
"""How many nodes a group may add if nothing says what its maximum is."""

_SPARE_ZONE = "zone-a"
_TYPES = "TYPE is a machine type such as m5.large, or cores and memory such as 4x16Gi"


@dataclass
class Layout:
    """The scenario's groups and nodes, and how they relate to the report's."""

    groups: list[NodeGroup] = field(default_factory=list)
    states: dict[str, NodeState] = field(default_factory=dict)
    node_names: dict[str, str] = field(default_factory=dict)
    """The scenario's name for each pasted name of a node."""
    pasted_names: dict[str, str] = field(default_factory=dict)
    """The other way round."""
    aliases: dict[str, set[str]] = field(default_factory=dict)
    """What else each group is called, in the report or in the cloud."""
    platforms: dict[str, PlatformName] = field(default_factory=dict)
    booting: dict[str, int] = field(default_factory=dict)
    with_guessed_zones: list[str] = field(default_factory=list)

    @property
    def zones(self) -> set[str]:
        return {zone for group in self.groups for zone in group.all_zones}


def lay_out(findings: Findings, machines: MachineTypes, selected_labels: set[str], *, balances: bool) -> Layout:
    zones_matter = balances or any(key.endswith("/zone") for key in selected_labels)
    layout = Layout()
    unknown_types: dict[str, None] = {}
    found = drafts.gather(findings, zones_matter=zones_matter)
    _give_zones(found, findings)
    for draft in found:
        name = _short_name(draft.name, layout.aliases)
        if name != draft.name:
            findings.notes.guess("Groups are renamed to fit", f"{draft.name} is {name}")
        if _lacks_limits(draft, findings):
            continue
        with blaming(f"{draft.pool.origin + ': ' if draft.pool else ''}node group {draft.name}"):
            try:
                group = _settle(draft, name, findings, machines, layout)
            except UnknownMachineError as error:
                unknown_types |= dict.fromkeys(error.args)
                if not error.args:
                    advice = f"Add --node-group {draft.name}=TYPE, where {_TYPES}"
                    findings.refuse(None, f"nothing says what machines {draft.name} has. {advice}")
                continue
            layout.groups.append(group)
            others = (draft.pool.cloud_name, draft.pool.parent) if draft.pool else ()
            layout.aliases[name] = {draft.name, *draft.cloud_names, *filter(None, others)}
            _place_nodes(draft, group, layout, selected_labels)
    if unknown_types:
        findings.refuse(None, how_to_add(unknown_types))
    if not found:
        options = (
            " ".join(f"--node-group {name}=TYPE" for name in findings.limits) or "--node-group NAME=TYPE:MIN:MAX[:SIZE]"
        )
        findings.refuse(
            None,
            f"nothing says what machines the cluster has. Add {options}, where {_TYPES}. Or add the output of "
            "`kubectl get nodes -o yaml`, or the groups as eksctl, kops, Terraform or Cluster API has them",
        )
    if zones_matter:
        _note_zones(findings, layout)
    return layout


def _lacks_limits(draft: Draft, findings: Findings) -> bool:
    pool = draft.pool
    if not pool or not pool.open_sizes or pool.has_final_limits or draft.limits:
        return False
    has_machines = pool.machine_type or draft.nodes or "cpu" in pool.settings
    option = f"{pool.parent or pool.name}={'' if has_machines else 'TYPE'}:MIN:MAX[:SIZE]"
    keys = ", ".join(f"`{key}`" for key in dict.fromkeys(pool.open_sizes))
    findings.refuse(None, f"{pool.origin}: no file gives the value of {keys}. Add --node-group {option}")
    return True


def _note_zones(findings: Findings, layout: Layout) -> None:
    for title in layout.with_guessed_zones:
        findings.notes.guess("Zones that no file names; --node-group NAME=,zone=A,zone=B sets them", title)
    for group in layout.groups:
        if group.zones and group.managed:
            sentence = (
                "These groups grow in their emptiest zone, while an autoscaler judges each by any one of its nodes"
            )
            findings.notes.guess(sentence, group.name)


def _give_zones(found: list[Draft], findings: Findings) -> None:
    """Every real node is in a zone. A pool that names none is put where other groups are."""
    for pool in findings.pools.values():
        # A file may have placeholders for them.
        if not all(re.fullmatch(r"[a-zA-Z0-9]([\w.-]{0,61}[a-zA-Z0-9])?", zone, re.ASCII) for zone in pool.zones):
            pool.zones, pool.has_guessed_zones = [f"zone-{number + 1}" for number in range(len(pool.zones))], True
    named = [
        *filter(None, map(nodes.zone_of, findings.of_kind("Node"))),
        *(zone for pool in findings.pools.values() for zone in pool.zones),
    ]
    for pool in (each.pool for each in found if each.pool and not each.pool.zones and not each.whole):
        pool.zones, pool.has_guessed_zones = named[:1] or [_SPARE_ZONE], True


def _short_name(name: str, taken: Collection[str]) -> str:
    short = drafts.words(name)[:40].rstrip("-") or "group"
    numbered = (f"{short[:34].rstrip('-')}-v{number}" for number in range(2, len(taken) + 3))
    return next(each for each in (short, *numbered) if each not in taken)


def _settle(draft: Draft, name: str, findings: Findings, machines: MachineTypes, layout: Layout) -> NodeGroup:
    """Real nodes say most about machines, and the flags about limits."""
    settings: dict[str, Any] = {}
    if draft.whole:
        settings = msgspec.structs.asdict(draft.whole)
        if draft.name in findings.remembered and (findings.objects["Node"] or draft.name not in findings.groups):
            settings["size"] = 0
    if not draft.whole or (draft.pool and draft.pool.machine_type):
        settings |= _machines(draft, name, findings, machines, layout)
    settings |= _limits(draft, name, findings)
    settings["size"] = size = _size(draft, settings, name, findings)
    if size > MAX_NODES:
        raise ValueError(f"a replay is limited to {MAX_NODES:,} nodes")
    if draft.limits and (draft.limits.target or 0) > size:
        layout.booting[name] = (draft.limits.target or 0) - size
        findings.notes.guess("Machines are on their way, as the status has it", f"{name} ({layout.booting[name]})")
    if "max" not in settings:
        settings["max"] = size + GUESSED_ROOM
        if settings.get("managed", True):
            sentence = "Limits of groups; --node-group NAME=:MIN:MAX sets them"
            findings.notes.guess(sentence, f"{name} (0 to {settings['max']})")
    settings |= {"name": name, "max": min(settings["max"], MAX_GROUP_SIZE)}
    return NodeGroup(**settings)


def _limits(draft: Draft, name: str, findings: Findings) -> dict[str, Any]:
    settings = pools.limits_and_options(draft.pool) if draft.pool else {}
    if not draft.is_autoscaled:
        settings["managed"] = False
        findings.notes.guess("The autoscaler does not manage these groups", name)
    if draft.limits and draft.pool and draft.pool.has_final_limits:
        findings.notes.guess("--node-group overrides the limits in the files", name)
    elif draft.limits:
        settings |= {"min": draft.limits.least, "max": draft.limits.most, "managed": draft.is_autoscaled}
    if draft.limits and draft.limits.faults:
        settings["faults"] = Faults(**draft.limits.faults)
    return settings


def _machines(draft: Draft, name: str, findings: Findings, machines: MachineTypes, layout: Layout) -> dict[str, Any]:
    models = draft.nodes or ([draft.template] if draft.template else [])
    seen = nodes.settings(models) if models else {}
    platform = platforms.of_labels(seen.get("labels", {}))
    pool = draft.pool or Pool(name, "", is_eks_managed="eks.amazonaws.com/nodegroup" in seen["labels"])
    if models and not pool.has_guessed_zones and (seen["zone"] or seen["zones"]):
        seen |= pools.zone_settings(list(dict.fromkeys([*(seen["zones"] or [seen["zone"]]), *pool.zones])))
    if "cpu" not in seen:
        own_type = nodes.machine_type(models[0]) if models else None
        pool = dataclasses.replace(pool, machine_type=own_type or pool.machine_type, platform=pool.platform or platform)
        pool.has_final_type |= own_type is not None
        expected, platform = pools.machine_settings(pool, findings, machines)
        seen = expected | seen | ({"template": None} if models else {})
        if models:
            # A table of nodes shows no taints.
            seen["taints"] = seen["taints"] or expected["taints"]
        elif pool.has_guessed_zones:
            layout.with_guessed_zones.append(f"{name} ({', '.join(pool.zones)})")
    fields.labels(seen["labels"])
    fields.prune([*map(parse_taint, seen["taints"])], [fields.TAINT], path="taints")
    layout.platforms[name] = platform or "none"
    return seen


def _size(draft: Draft, settings: dict[str, Any], name: str, findings: Findings) -> int:
    present, limits = len(draft.nodes), draft.limits
    is_dumped = findings.lists_all_nodes and not (draft.whole or (draft.is_from_option and not present))
    if limits and limits.target is not None and not (draft.is_from_option and "size" in settings):
        known = present if is_dumped else limits.target
        said = min(known if limits.registered is None else limits.registered, limits.target)
    elif is_dumped or (present and draft.whole):
        said = present
    elif "size" in settings:
        said = settings["size"]
    else:
        said = settings.get("min", 0)
        if not present:
            findings.notes.guess("Groups start at their minimum size", f"{name} ({said})")
    if 0 < present < said:
        findings.notes.guess(
            "Nodes that are not given are like those that are, and empty", f"{name} ({said - present})"
        )
    return max(present, said)


def _place_nodes(draft: Draft, group: NodeGroup, layout: Layout, selected_labels: set[str]) -> None:
    if not draft.nodes:
        return
    # The cloud deals a group's first machines out among its zones.
    usual = [Machine(group.name, group, chosen_zone=zone).node() for zone in group.zones or [group.zone or ""]]
    for index, node in enumerate(draft.nodes):
        name = f"{group.name}-{index + 1}"
        state = nodes.state(node, group, usual[index % len(usual)], selected_labels - {HOSTNAME_LABEL})
        layout.node_names |= dict.fromkeys(nodes.names_of(node), name)
        layout.pasted_names[name] = name_of(node)
        if state != NodeState():
            layout.states[name] = state
