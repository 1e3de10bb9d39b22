"""Makes a scene smaller, one part at a time, for as long as it still shows the same finding.

Each try plays a cluster, and hypothesis shrinks only within a theme. On three made-up findings it took 72 to 90 tries
and left 3 to 6 workloads; this takes 9 to 14 and leaves one.
"""

import copy
import re
import time
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from ..kube.objects import Object, name_of
from ..repro import capacity
from ..repro.format import NODE_NAME, Scenario

_DROP = object()
_REFERENCE = re.compile(r'(?:Name|Ref":\{"name)":"([^"]+)"')
_PARTS = ("workloads", "nodeGroups", "events", "flags", "objects")
_STANDING_ALONE = ("PodDisruptionBudget", *capacity.FOR_THE_AUTOSCALER)
"""Objects of other kinds go once nothing refers to them."""
_OF_GROUPS: Object = {
    "faults": {},
    "options": None,
    "template": None,
    "taints": [],
    "zone": None,
    "pods": 110,
    "min": 0,
}


def shrink(scenario: Scenario, shows_it: Callable[[Scenario], bool], seconds: float) -> list[Scenario]:
    """Each smaller scene that still showed it, beginning with the one that was given."""
    found, tried, deadline = [scenario], set(), time.monotonic() + seconds
    has_shrunk = True
    while has_shrunk:
        has_shrunk = False
        for change, smaller in _smaller(found[-1]):
            if time.monotonic() > deadline:
                return found
            # A part that was needed in a larger scene is seldom spare in a smaller one.
            if change not in tried:
                tried.add(change)
                if has_shrunk := shows_it(smaller):
                    found.append(smaller)
                    break
    return found


def _smaller(scenario: Scenario) -> Iterator[tuple[str, Scenario]]:
    plain = msgspec.to_builtins(scenario)
    for change, path, value in _changes(plain):
        edited = holder = copy.deepcopy(plain)
        for key in path[:-1]:
            holder = holder[key]
        if value is _DROP:
            del holder[path[-1]]
        else:
            holder[path[-1]] = value
        try:
            smaller = msgspec.convert(_without_orphans(edited), Scenario)
        except msgspec.ValidationError:
            continue  # The part is needed by another.
        if smaller.node_groups and smaller != scenario:
            yield change, smaller


def _changes(plain: Object) -> Iterator[tuple[str, tuple[Any, ...], object]]:
    """A name for each change, the path of what it changes, and the new value."""
    for part in _PARTS:
        for place, item in reversed(list(enumerate(plain.get(part, ())))):
            if part != "objects" or item["kind"] in _STANDING_ALONE:
                yield f"{part} {item['name'] if part in _PARTS[:2] else item}", (part, place), _DROP
    for place, workload in enumerate(plain.get("workloads", ())):
        yield from (
            (f"{workload['name']} {path} {value}", ("workloads", place, *path), value)
            for path, value in _of_workload(workload)
        )
    for place, group in enumerate(plain["nodeGroups"]):
        plainer = [*_OF_GROUPS.items(), *(("size", size) for size in _fewer(group["size"], 0))]
        yield from ((f"{group['name']} {key} {value}", ("nodeGroups", place, key), value) for key, value in plainer)


def _of_workload(workload: Object) -> Iterator[tuple[tuple[Any, ...], object]]:
    template = workload["template"]
    yield from ((("template", "spec", key), _DROP) for key in template["spec"] if key != "containers")
    if "annotations" in template["metadata"]:
        yield ("template", "metadata", "annotations"), _DROP
    if "ports" in template["spec"]["containers"][0]:
        yield ("template", "spec", "containers", 0, "ports"), _DROP
    yield from ((("load", "replicas", second), _DROP) for second in workload.get("load", {}).get("replicas", ()))
    yield from ((("replicas",), count) for count in _fewer(workload.get("replicas", 1), 1))


def _fewer(count: int, least: int) -> list[int]:
    return [each for each in dict.fromkeys([least, count // 2, count - 1]) if least <= each < count]


def _without_orphans(plain: Object) -> Object:
    """Less what refers to a part that has gone, and what nothing refers to any more."""
    sizes = {group["name"]: group["size"] for group in plain["nodeGroups"]}
    workloads = plain.get("workloads", [])
    for workload in workloads:
        named = filter(None, map(NODE_NAME.fullmatch, workload.get("nodes", ())))
        kept = [node[0] for node in named if int(node["number"]) <= sizes.get(node["group"], 0)]
        replicas = workload.get("replicas", 1) - len(workload.get("nodes", ())) + len(kept)
        workload |= {"nodes": kept[: max(replicas, 0)], "replicas": replicas}
        if not workload.get("load", {}).get("replicas"):
            workload.pop("load", None)
    names, objects = {each["name"] for each in workloads}, plain.get("objects", [])
    used = [item for item in objects if item["kind"] in capacity.FOR_THE_AUTOSCALER]
    used += [item for item in objects if item["kind"] == "PodDisruptionBudget" and name_of(item) in names]
    # A pod refers to a claim, and that to a class or a volume.
    for _ in range(2):
        specs = [each["template"]["spec"] for each in workloads] + [item.get("spec") for item in used]
        references = set(_REFERENCE.findall(msgspec.json.encode(specs).decode()))
        used += [item for item in objects if item["kind"] not in _STANDING_ALONE and name_of(item) in references]

    return plain | {
        "objects": [item for item in objects if item in used],
        "events": [event for event in plain.get("events", ()) if event.get("group") in (None, *sizes)],
    }
