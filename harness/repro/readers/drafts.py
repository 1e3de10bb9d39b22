"""Works out which shapes, pools, nodes, templates and limits speak of the same node group."""

import dataclasses
import re
from collections import defaultdict
from dataclasses import dataclass, field

from ...kube.objects import Object, name_of
from ...model.shape import NodeGroup
from . import group_option, nodes, platforms
from .findings import Findings, Limits, Pool

UNDESCRIBED = "groups"
"""What `--leave-out` takes for the groups of which only the limits are known."""


@dataclass
class Draft:
    """All that is said of one group."""

    name: str
    nodes: list[Object] = field(default_factory=list)
    is_autoscaled: bool = True
    pool: Pool | None = None
    whole: NodeGroup | None = None
    template: Object | None = None
    limits: Limits | None = None
    cloud_names: set[str] = field(default_factory=set)

    @property
    def is_from_option(self) -> bool:
        return self.pool is not None and (self.pool.has_final_limits or self.pool.origin == group_option.ORIGIN)


def words(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def gather(findings: Findings, *, zones_matter: bool) -> list[Draft]:
    drafts: dict[str, Draft] = {}

    def draft(name: str) -> Draft:
        return drafts.setdefault(words(name), Draft(name))

    for name, group in (findings.remembered | findings.groups).items():
        draft(name).whole = group
    for name, pool in findings.pools.items():
        draft(name).pool = pool
    for members in nodes.by_group(findings.of_kind("Node"), findings.notes):
        for node in members.nodes:
            part = f"{members.name}-{nodes.zone_of(node)}"
            home = draft(part if part in findings.pools else members.name)
            home.nodes.append(node)
            home.is_autoscaled = members.is_autoscaled
    for cloud_name, template in findings.templates.items():
        named = nodes.group_of(template)
        names = (f"{named}-{nodes.zone_of(template)}", named) if named else (nodes.likeness(template),)
        found = next((each for each in drafts.values() if each.name in names and not each.template), None)
        if found and not named:
            found.name = cloud_name
        found = found or draft(named if named and all(each.name != named for each in drafts.values()) else cloud_name)
        found.template = template
        found.cloud_names.add(cloud_name)
    return _with_limits(findings, list(drafts.values()), zones_matter)


def _with_limits(findings: Findings, drafts: list[Draft], zones_matter: bool) -> list[Draft]:
    matched: defaultdict[str, dict[str, Limits]] = defaultdict(dict)
    for cloud_name, limits in findings.limits.items():
        best = max(drafts, key=lambda each: _likelihood(each, cloud_name, limits), default=None)
        if best and _likelihood(best, cloud_name, limits):
            matched[best.name][cloud_name] = limits
    made = [part for each in drafts for part in _limited(findings, each, _siblings(matched[each.name]), zones_matter)]
    taken = {name for each in made if each.limits for name in each.cloud_names}
    unmatched = {name: limits for name, limits in findings.limits.items() if name not in taken and limits.most}
    unlimited = [each for each in made if not (each.limits or each.whole) and each.is_autoscaled]
    if len(unmatched) == len(unlimited) == 1 and _may_be(unlimited[0], next(iter(unmatched))):
        cloud_name, unlimited[0].limits = unmatched.popitem()
        unlimited[0].cloud_names.add(cloud_name)
        sentence = "The only group without limits is the only one left in the flags or the status"
        findings.notes.guess(sentence, f"{unlimited[0].name} is {cloud_name}")
    elif unmatched and made:
        options = " ".join(f"--node-group {name}=TYPE" for name in unmatched)
        findings.refuse(
            UNDESCRIBED,
            f"the autoscaler has groups whose machines nothing describes. Add {options}; or, if one is a group that "
            f"is given, --node-group {made[0].name}=,alias={next(iter(unmatched))}",
        )
    elif findings.has_status or (findings.limits and not findings.discovers_groups):
        for each in unlimited:
            each.is_autoscaled = each.is_from_option or each.template is not None
    return made


def _may_be(draft: Draft, cloud_name: str) -> bool:
    """The managed services put a group's own name into the cloud's, so there a different name is another group."""
    return (
        draft.is_from_option
        or not re.match("(eks|eksctl|gke|aks)-", cloud_name)
        or not any(map(nodes.group_of, draft.nodes))
    )


def _likelihood(draft: Draft, cloud_name: str, limits: Limits) -> int:
    """A cloud's name for a group has the group's own in it, as nodes.example.com and eks-spot-4ac2 do."""
    pool = draft.pool
    if cloud_name in draft.cloud_names or cloud_name == (pool.cloud_name if pool and not pool.parent else draft.name):
        return 10_000
    # GKE and AKS cut long names short, but they name a group's nodes after it.
    stem = cloud_name.removesuffix("-grp")
    if re.match("(gke|aks)-", stem) and any(name_of(node).startswith(stem) for node in draft.nodes):
        return 5_000
    name = pool.parent if pool and pool.parent and limits.zone in pool.zones else draft.name
    return len(name) if f"-{words(name)}-" in f"-{words(cloud_name)}-" else 0


def _siblings(matched: dict[str, Limits]) -> dict[str, Limits]:
    """The sub-groups of one group differ only in a zone or an id. A name with a further word is another group's."""

    def stem(name: str) -> list[str]:
        return [
            word
            for word in words(name).split("-")
            if len(word) > 1 and word.isalpha() and not re.fullmatch("[a-f]{4,}", word)
        ]

    shortest = min(map(stem, matched), key=len, default=None)
    return {name: limits for name, limits in matched.items() if stem(name) == shortest}


def _limited(findings: Findings, draft: Draft, matched: dict[str, Limits], zones_matter: bool) -> list[Draft]:
    zones = {limits.zone for limits in matched.values()}
    seen = {nodes.zone_of(node) for node in draft.nodes}
    is_gke = bool(draft.nodes) and platforms.GKE_POOL_LABEL in nodes.labels_of(draft.nodes[0])
    is_zonal = None not in zones if matched else is_gke and zones_matter and not draft.pool
    if (
        is_zonal
        and len(all_zones := sorted(filter(None, zones | seen))) > 1
        and not (draft.is_from_option or draft.whole)
    ):
        findings.notes.guess("A pool on GCE is one group in each of its zones", draft.name)
        return [
            _in_zone(draft, zone, {name: each for name, each in matched.items() if each.zone == zone})
            for zone in all_zones
        ]
    if len(matched) > 1:
        findings.notes.guess("The limits of a group's sub-groups add up", draft.name)
    return [dataclasses.replace(draft, limits=_total(matched), cloud_names={*draft.cloud_names, *matched})]


def _in_zone(draft: Draft, zone: str, matched: dict[str, Limits]) -> Draft:
    own = [node for node in draft.nodes if nodes.zone_of(node) == zone]
    model = next(iter(draft.nodes), draft.template)
    pool = draft.pool and dataclasses.replace(draft.pool, zones=[zone], has_guessed_zones=False, parent=draft.name)
    template = nodes.moved_to(zone, model) if model and not own else None
    return Draft(f"{draft.name}-{zone}", own, draft.is_autoscaled, pool, None, template, _total(matched), {*matched})


def _total(matched: dict[str, Limits]) -> Limits | None:
    if not (parts := list(matched.values())):
        return None

    def total(counts: list[int | None]) -> int | None:
        return None if None in counts else sum(filter(None, counts))

    return Limits(
        sum(each.least for each in parts),
        sum(each.most for each in parts),
        target=total([each.target for each in parts]),
        registered=total([each.registered for each in parts]),
        faults=parts[0].faults if all(each.faults for each in parts) else {},
    )
