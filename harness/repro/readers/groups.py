"""Puts together all that is known of each node group: from shapes, installers, flags, snapshots and nodes."""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ...kube.objects import Object, name_of
from ...model.errors import InputError
from ...model.machine import HOSTNAME_LABEL, ZONE_LABEL, Machine
from ...model.shape import GPU_RESOURCE, MAX_GROUP_SIZE, GroupOptions, NodeGroup, Template
from ...model.units import amount
from ..format import MAX_NODES, NodeState
from . import nodes
from .findings import Findings, Pool, blaming
from .installers import TEMPLATE_TAG, tagged_taint
from .machines import MachineTypes

GUESSED_ROOM = 100
"""How many nodes a group may add if nothing says what its maximum is."""

_HOW_TO_DESCRIBE = (
    "Add the output of `kubectl get nodes -o yaml`, a kops InstanceGroup, an eksctl file or a shape, "
    "or say --node-group {}=m5.large:MIN:MAX[:SIZE]"
)
_OPTION_TAGS = {name.replace("_", ""): name for name in GroupOptions.__struct_fields__}


@dataclass
class Layout:
    groups: list[NodeGroup] = field(default_factory=list)
    states: dict[str, NodeState] = field(default_factory=dict)
    node_names: dict[str, str] = field(default_factory=dict)
    """The scenario's name for each pasted name of a node."""
    pasted_names: dict[str, str] = field(default_factory=dict)
    """The other way round."""
    aliases: dict[str, set[str]] = field(default_factory=dict)
    """What else each group is called, in the report or in the cloud."""


@dataclass
class _Draft:
    name: str
    members: nodes.Members | None = None
    pool: Pool | None = None
    whole: NodeGroup | None = None
    template: Object | None = None
    limits: tuple[int, int] | None = None
    cloud_names: set[str] = field(default_factory=set)


def lay_out(findings: Findings, machines: MachineTypes, selected_labels: set[str], *, balances: bool) -> Layout:
    zones_matter = balances or any(key.endswith("/zone") for key in selected_labels)
    layout = Layout()
    for draft in _drafts(findings, zones_matter):
        name = _short_name(draft.name, layout.aliases)
        if name != draft.name:
            findings.notes.guess("Groups are renamed to fit", f"{draft.name} is {name}")
        with blaming(f"{draft.pool.origin + ': ' if draft.pool else ''}node group {draft.name}"):
            group = _settle(draft, name, findings, machines)
            if group.size > MAX_NODES:
                raise ValueError(f"a replay is limited to {MAX_NODES:,} nodes")
            layout.groups.append(group)
            layout.aliases[name] = {
                draft.name,
                *draft.cloud_names,
                *([draft.pool.cloud_name] if draft.pool else []),
            } - {""}
            _place_nodes(draft, group, layout, selected_labels | {ZONE_LABEL})
    if not layout.groups:
        named = next(iter(findings.limits), "NAME")
        raise InputError(f"nothing says what machines the cluster has. {_HOW_TO_DESCRIBE.format(named)}")
    return layout


def _drafts(findings: Findings, zones_matter: bool) -> list[_Draft]:
    drafts: dict[str, _Draft] = {}

    def draft(name: str) -> _Draft:
        return drafts.setdefault(_short_name(name, {}, longest=253), _Draft(name))

    for name, group in (findings.remembered | findings.groups).items():
        draft(name).whole = group
    for name, pool in findings.pools.items():
        draft(name).pool = pool
    for members in nodes.by_group(findings.of_kind("Node"), findings.notes, zones_matter=zones_matter):
        draft(members.name).members = members
    for cloud_name, template in findings.templates.items():
        named = nodes.group_of(template)
        names = (f"{named}-{nodes.zone_of(template)}", named) if named else (nodes.likeness(template),)
        found = next((each for each in drafts.values() if each.name in names and not each.template), None)
        if found and not named:
            found.name = cloud_name
        found = found or draft(named if named and all(each.name != named for each in drafts.values()) else cloud_name)
        found.template = template
        found.cloud_names.add(cloud_name)
    _assign_limits(findings, list(drafts.values()))
    return list(drafts.values())


def _assign_limits(findings: Findings, drafts: list[_Draft]) -> None:
    """A cloud's name for a group has the group's own name in it, as nodes.example.com and eks-spot-4ac2 do."""
    unmatched = {}
    for cloud_name, limits in findings.limits.items():
        words = f"-{_short_name(cloud_name, {}, longest=2000)}-"
        matches = [
            each
            for each in drafts
            if cloud_name in each.cloud_names or f"-{_short_name(each.name, {}, longest=253)}-" in words
        ]
        if draft := max(matches, key=lambda each: (cloud_name in each.cloud_names, len(each.name)), default=None):
            draft.limits = limits
            draft.cloud_names.add(cloud_name)
        else:
            unmatched[cloud_name] = limits
    unlimited = [
        each
        for each in drafts
        if not (each.limits or each.whole or each.pool) and (not each.members or each.members.is_autoscaled)
    ]
    if len(unmatched) == len(unlimited) == 1:
        cloud_name, unlimited[0].limits = unmatched.popitem()
        unlimited[0].cloud_names.add(cloud_name)
        findings.notes.guess(
            "The only group without limits is the only one named in the flags", f"{unlimited[0].name} is {cloud_name}"
        )
    if unmatched and drafts:
        findings.notes.ignore("Groups whose machines nothing describes; add them with --node-group", *unmatched)


def _short_name(name: str, taken: dict[str, Any], *, longest: int = 40) -> str:
    short = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:longest].rstrip("-") or "group"
    numbered = (f"{short[:34].rstrip('-')}-v{number}" for number in range(2, len(taken) + 3))
    return next(each for each in (short, *numbered) if each not in taken) if short in taken else short


def _settle(draft: _Draft, name: str, findings: Findings, machines: MachineTypes) -> NodeGroup:
    """Real nodes say most about machines, and the flags about limits."""
    present = draft.members.nodes if draft.members else []
    settings: dict[str, Any] = {}
    if draft.whole:
        settings = msgspec.structs.asdict(draft.whole)
        if draft.name in findings.remembered and (findings.objects["Node"] or draft.name not in findings.groups):
            settings["size"] = 0
    if draft.pool:
        settings |= _from_pool(draft.pool, findings, machines, has_nodes=bool(present))
    if not draft.whole and (models := present or ([draft.template] if draft.template else [])):
        settings |= _from_nodes(models, name, findings, machines, is_sized="cpu" in settings)
    if "cpu" not in settings or "memory" not in settings:
        raise ValueError(f"nothing says what machines it has. {_HOW_TO_DESCRIBE.format(draft.name)}")
    if draft.members:
        settings["size"] = len(present)
        if not draft.members.is_autoscaled:
            settings["managed"] = False
            findings.notes.guess("The autoscaler does not manage these groups", name)
    if draft.limits and draft.pool and draft.pool.has_final_limits:
        findings.notes.ignore("Limits in the files that --node-group overrides", name)
    elif draft.limits:
        settings["min"], settings["max"] = draft.limits
    _guess_sizes(settings, name, findings)
    settings["name"] = name
    return NodeGroup(**settings)


def _guess_sizes(settings: dict[str, Any], name: str, findings: Findings) -> None:
    if "size" not in settings:
        settings["size"] = settings.get("min", 0)
        findings.notes.guess("Groups start at their minimum size", f"{name} ({settings['size']})")
    if "max" not in settings:
        settings["max"] = settings["size"] + GUESSED_ROOM
        if settings.get("managed", True):
            sentence = "Limits of groups; to set them, add a line such as --nodes=1:10:NAME"
            findings.notes.guess(sentence, f"{name} (0 to {settings['max']})")
    settings["max"] = min(settings["max"], MAX_GROUP_SIZE)


def _from_nodes(
    models: list[Object], name: str, findings: Findings, machines: MachineTypes, *, is_sized: bool
) -> dict[str, Any]:
    settings = nodes.settings(models)
    if len(set(map(nodes.zone_of, models))) > 1:
        findings.notes.guess("Groups that span zones add nodes in only one", f"{name} ({settings['zone']})")
    if "cpu" not in settings and not is_sized and (machine_type := nodes.machine_type(models[0])):
        return _from_type(machine_type, name, findings, machines) | settings
    return settings


def _from_type(machine_type: str, name: str, findings: Findings, machines: MachineTypes) -> dict[str, Any]:
    machine = machines[machine_type]
    sentence = "Machines are as the table of types has them, with nothing reserved unless a file says so"
    findings.notes.guess(sentence, f"{name} ({machine_type}: {machine.cpu} CPU, {machine.memory}, {machine.pods} pods)")
    labels = dict.fromkeys(nodes.TYPE_LABELS, machine_type)
    if machine.arch != "amd64":
        labels |= dict.fromkeys(("kubernetes.io/arch", "beta.kubernetes.io/arch"), machine.arch)
    return {"cpu": machine.cpu, "memory": machine.memory, "gpus": machine.gpus, "pods": machine.pods, "labels": labels}


def _from_pool(pool: Pool, findings: Findings, machines: MachineTypes, *, has_nodes: bool) -> dict[str, Any]:
    has_capacity = has_nodes and any(node["status"].get("capacity") for node in findings.of_kind("Node"))
    machine = (
        _from_type(pool.machine_type, pool.name, findings, machines) if pool.machine_type and not has_capacity else {}
    )
    settings = machine | pool.settings
    if "labels" in settings:
        settings["labels"] = machine.get("labels", {}) | settings["labels"]
    if pool.zones:
        settings["zone"] = pool.zones[0]
        if len(pool.zones) > 1 and not has_nodes:
            findings.notes.guess("Groups that span zones add nodes in only one", f"{pool.name} ({pool.zones[0]})")
    return settings | _from_tags(pool, settings, machine.get("labels", {}), findings)


def _from_tags(pool: Pool, settings: dict[str, Any], type_labels: dict[str, str], findings: Findings) -> dict[str, Any]:
    tagged: dict[str, dict[str, str]] = {"label": {}, "taint": {}, "resources": {}, "autoscaling-options": {}}
    for tag, value in pool.tags.items():
        topic, _, key = tag.removeprefix(TEMPLATE_TAG).partition("/")
        if tag.startswith(TEMPLATE_TAG) and topic in tagged:
            tagged[topic][key] = value
    found: dict[str, Any] = {}
    labels, taints = settings.get("labels", {}), settings.get("taints", [])
    known_labels, known_taints = (type_labels, []) if pool.is_known_by_tags_alone else (labels, taints)
    promised = Template(
        cpu=tagged["resources"].pop("cpu", None),
        memory=tagged["resources"].pop("memory", None),
        labels=known_labels | tagged["label"],
        taints=list(dict.fromkeys([*known_taints, *(tagged_taint(*taint) for taint in tagged["taint"].items())])),
    )
    if (promised.cpu, promised.memory, promised.labels, promised.taints) != (None, None, labels, taints):
        found["template"] = promised
        sentence = "The autoscaler goes by node-template tags, although these groups' nodes differ from them"
        findings.notes.guess(sentence, pool.name)
    if GPU_RESOURCE in tagged["resources"]:
        found["gpus"] = int(amount(tagged["resources"].pop(GPU_RESOURCE)))
    if tagged["resources"]:
        found["resources"] = settings.get("resources", {}) | tagged["resources"]
    if options := {
        _OPTION_TAGS[key]: value for key, value in tagged["autoscaling-options"].items() if key in _OPTION_TAGS
    }:
        spelt = {
            info.encode_name: options[info.name]
            for info in msgspec.structs.fields(GroupOptions)
            if info.name in options
        }
        found["options"] = msgspec.convert(spelt, GroupOptions, strict=False)
    return found


def _place_nodes(draft: _Draft, group: NodeGroup, layout: Layout, selected_labels: set[str]) -> None:
    usual = Machine(group.name, group).node()
    states = []
    if draft.members:
        states = [nodes.state(node, group, usual, selected_labels - {HOSTNAME_LABEL}) for node in draft.members.nodes]
        for number, node in enumerate(draft.members.nodes, 1):
            layout.node_names |= dict.fromkeys(nodes.names_of(node), f"{group.name}-{number}")
            layout.pasted_names[f"{group.name}-{number}"] = name_of(node)
    elif draft.pool and (zones := draft.pool.zones):
        homes = (zones[index % len(zones)] for index in range(group.size))
        states = [NodeState(labels={} if zone == group.zone else {ZONE_LABEL: zone}) for zone in homes]
    layout.states |= {f"{group.name}-{number}": state for number, state in enumerate(states, 1) if state != NodeState()}
