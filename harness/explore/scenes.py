"""Generates scenes. Each theme draws clusters in which one part of an autoscaler has something to decide.

A scene that mixed everything at random would mostly test nothing, because one obstacle hides all the others.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import hypothesis
from hypothesis import strategies

from ..kube.objects import Object
from ..repro.format import DELAY_ANNOTATION, Scenario
from .draft import TAINT, ZONES, Draft, nodes_of

Option = TypeVar("Option")


class Chance:
    """Draws from hypothesis. The first option is the plainest."""

    def __init__(self, data: strategies.DataObject, visit: int) -> None:
        self._draw, self._visit = data.draw, visit

    def in_turn(self, *options: Option) -> Option:
        """Each time that a theme comes round it gets the next one, so that a short search misses none by bad luck."""
        return options[self._visit % len(options)]

    def of(self, *options: Option) -> Option:
        return options[self.between(0, len(options) - 1)]

    def between(self, least: int, most: int) -> int:
        return self._draw(strategies.sampled_from(range(least, most + 1)))

    def one_in(self, count: int) -> bool:
        return self.between(1, count) == count

    def order(self, options: Sequence[Option]) -> list[Option]:
        return self._draw(strategies.permutations(options))


def _room(chance: Chance, scene: Draft) -> None:
    """What a new node has room for."""
    oddities: list[Object] = [{"taints": [TAINT]}, {"pods": 3}, {"max": 2}]
    for cpu, oddity in zip((4, 8, 6)[: chance.between(2, 3)], chance.order(oddities), strict=False):
        group = scene.group(cpu, size=chance.of(0, 0, 1), **oddity)
        workload = scene.workload(chance.between(4, 7), 0.5 if "pods" in oddity else chance.of(1.9, 2.9, 3.9))
        scene.give(workload, chance.of("", "", "toleration", "memory"))
        if not chance.one_in(4):
            workload["template"]["spec"]["nodeSelector"] = group["labels"]
    if chance.in_turn(True, False):
        scene.add_daemons(chance.of(0.6, 1.2))
    scene.flags["scale-down-enabled"] = chance.one_in(5)


def _packing(chance: Chance, scene: Draft) -> None:
    """Pods of different sizes that fill nodes well only in the right order, near the priority that is expendable."""
    scene.group(8)
    large, count = chance.of(5, 5.5, 6), chance.between(3, 5)
    for cpu in chance.order([large, 8 - large - chance.of(0, 0.5)]):
        scene.workload(count, cpu)
    scene.prioritise(chance.in_turn(-10, -11), preempts=chance.one_in(3))
    scene.flags["scale-down-enabled"] = False


def _constraints(chance: Chance, scene: Draft) -> None:
    """Where pods may run. In most scenes each workload has groups of its own."""
    traits = chance.in_turn(
        ("host port", "zonal volume", "three hosts"),
        ("anti-affinity", "exclusive volume", "gate"),
        ("zone spread", "node affinity", "host port"),
        ("zone anti-affinity", "selector", "three hosts"),
    )
    are_apart = chance.in_turn(True, True, False)
    for trait in traits:
        cpu = 3 if trait in ("gate", "exclusive volume") else chance.of(0.2, 0.5)
        workload = scene.workload(chance.between(4, 6), cpu)
        team = {"team": workload["name"]} if are_apart else {}
        for size, zone in zip((4, 8), ZONES, strict=True) if are_apart or not scene.groups else ():
            scene.group(size, size=int(size == 4 and chance.one_in(3)), zone=zone)["labels"] |= team
        scene.give(workload, trait)
        if team:
            workload["template"]["spec"].setdefault("nodeSelector", {}).update(team)
    scene.flags |= {"scale-down-enabled": chance.one_in(5)} | (
        {"enable-proactive-scaleup": True} if "gate" in traits else {}
    )


def _expanders(chance: Chance, scene: Draft) -> None:
    for cpu in (2, 4, 8):
        scene.group(cpu, price=chance.of(0.1, 0.3, 1.0))
    scene.workload(chance.between(1, 7), chance.of(0.9, 1.9))
    first, second, _ = chance.order(["least-waste", "least-nodes", "most-pods"])
    chain = chance.in_turn(["priority", "least-waste"], [first, "priority"], ["priority", first], [first, second])
    chain = ["random"] if chance.one_in(8) else chain
    scene.flags |= {"expander": ",".join(chain), "scale-down-enabled": False}
    if "priority" in chain:
        names = chance.order([group["name"] for group in scene.groups])
        scene.priorities = {10 * rank: [f"(^|/){name}$"] for rank, name in enumerate(names, 1)}


def _balancing(chance: Chance, scene: Draft) -> None:
    scene.group(size=chance.of(3, 4, 1), memory="16000M", labels={}, zone=ZONES[0])
    scene.group(
        size=chance.of(1, 0), memory=chance.in_turn("15760M", "15900M", "15760M", "15000M"), labels={}, zone=ZONES[1]
    )
    scene.workload(2 * scene.groups[0]["size"] + chance.between(2, 4), 3)
    scene.flags |= {"balance-similar-node-groups": True, "scale-down-enabled": False}


def _limits(chance: Chance, scene: Draft) -> None:
    """Limits of the whole cluster, with more demand while nodes boot."""
    size, most = chance.between(0, 2), chance.between(3, 5)
    scene.group(size=size)
    name, limit = chance.in_turn(
        ("memory-total", f"0:{16 * most}"), ("cores-total", f"0:{4 * most}"), ("max-nodes-total", most)
    )
    scene.flags[name] = limit
    workload = scene.workload(most - 1, 3)
    scene.scale(workload, chance.in_turn(0.5, 1, 1, 5), most + chance.between(1, 3))
    scene.minutes = 9


def _blockers(chance: Chance, scene: Draft) -> None:
    """What keeps a node that is otherwise unneeded, and what happens when it no longer does."""
    blockers = ["no disruption", "unsafe to evict", "local storage"]
    traits = [*chance.order([*blockers, chance.of("one disruption", "anti-affinity", "")]), chance.of(*blockers)]
    first, *others = nodes_of(scene.group(8, size=len(traits) + 1))
    scene.workload(1, 4.5, on=[first])
    for node, trait in zip(others, traits, strict=True):
        scene.give(workload := scene.workload(1, chance.of(0.5, 1), on=[node]), trait)
    scene.scale(workload, chance.of(1, 2, 7), 0)
    if chance.one_in(6):
        scene.flags["skip-nodes-with-local-storage"] = False
    scene.minutes = 25


def _thresholds(chance: Chance, scene: Draft) -> None:
    """Nodes near the threshold of utilisation, with room for their pods elsewhere."""
    threshold = chance.of(0.5, 0.5, 0.25, 0.75)
    plain, with_gpus = scene.group(size=chance.between(1, 2)), scene.group(size=1, gpus=4)
    scene.group(16, size=1, min=1, gpus=8)
    scene.workload(plain["size"], 4 * threshold + chance.of(0, 0, 0, -0.1, 0.1), on=nodes_of(plain))
    scene.give(scene.workload(1, chance.of(3.5, 3.5, 1), on=nodes_of(with_gpus)), chance.in_turn("GPU", ""))
    if threshold != 0.5:
        scene.flags["scale-down-utilization-threshold"] = threshold


def _spread_out(chance: Chance, scene: Draft) -> None:
    """Removals that a spread of pods allows, or only seems to."""
    group = scene.group(size=chance.between(2, 4), min=chance.of(0, 1))
    each = chance.of(1, 2)
    workload = scene.workload(each * group["size"], 0.5, on=nodes_of(group) * each)
    scene.give(workload, chance.in_turn("host spread", "three hosts", "host spread", "anti-affinity"))
    if (constraints := workload["template"]["spec"].get("topologySpreadConstraints")) and chance.one_in(3):
        constraints[0]["nodeTaintsPolicy"] = "Honor"


def _batches(chance: Chance, scene: Draft) -> None:
    """Many removals at once."""
    variety = chance.in_turn("drains", "max-empty-bulk-delete", "max-scale-down-parallelism")
    if variety == "drains":
        group = scene.group(size=6)
        scene.group(16, size=1, min=1)
        scene.workload(6, 0.5, on=nodes_of(group))
        scene.flags |= chance.of({}, {"max-drain-parallelism": 2}, {"node-delete-delay-after-taint": "30s"})
        return
    scene.group(size=chance.between(13, 15), max=20, min=chance.of(1, 2))
    scene.flags[variety] = 14 if "bulk" in variety else chance.of(3, 5)
    scene.flags |= {"cores-total": "16:1000"} if chance.one_in(3) else {"scale-down-delay-after-delete": "2m"}


def _cycles(chance: Chance, scene: Draft) -> None:
    """Load that rises and falls around the cool-downs."""
    scene.group(size=2)
    scene.group(2, taints=[TAINT])
    falling, rising = scene.workload(2, 3), scene.workload(0, 1.5)
    scene.give(rising, "toleration")
    scene.give(rising, "selector")
    scene.scale(falling, chance.between(0, 2), chance.of(0, 1))
    scene.scale(rising, chance.between(3, 6), chance.between(1, 2))
    scene.scale(falling, chance.in_turn(25, 9), 2)
    if delay := chance.in_turn("1m", "5m", "1m", ""):
        scene.flags["new-pod-scale-up-delay"] = "3m"
        scene.annotate(rising, DELAY_ANNOTATION, delay)
    scene.minutes = 30


def _shortages(chance: Chance, scene: Draft) -> None:
    """A cloud that refuses, or cannot deliver."""
    variety = chance.in_turn("refuses", "runs out", "refuses hours apart", "recovers")
    shortage: Object = chance.of({"stock": 0}, {"stock": 1, "shortage": "quota"})
    faults = {"refuseIncrease": True} if "refuses" in variety else shortage
    group = scene.group(faults=faults | {"optionsUnimplemented": chance.one_in(2)})
    workload = scene.workload(2, 3)
    if variety == "recovers":
        scene.event(chance.of(2, 8), group, recover=True)
    elif variety == "runs out":
        scene.group(16)
    elif variety == "refuses hours apart":
        scene.scale(workload, 8, 0)
        scene.scale(workload, 240, 2)
    scene.minutes = {"refuses": 70, "runs out": 4, "refuses hours apart": 250}.get(variety)


def _slow_nodes(chance: Chance, scene: Draft) -> None:
    """Machines that come late, unready or never."""
    faults: Object = chance.in_turn(
        {"bootDelay": "forever"}, {"bootUnready": True}, {"gpuDelay": "5m"}, {"stock": 0, "shortage": "silent"}
    )
    gpus = {"gpus": 1} if "gpuDelay" in faults else {}
    scene.group(faults=faults, min=chance.of(1, 1, 0), **gpus)
    scene.group(8, size=0, **gpus)
    scene.give(scene.workload(1, 3.5), "GPU" if gpus else "")
    scene.minutes = 20


def _health(chance: Chance, scene: Draft) -> None:
    """Nodes that stop being ready, and demand that comes meanwhile."""
    group, unready = scene.group(size=chance.between(4, 5)), chance.in_turn(3, 1, 3, 4)
    scene.group(8)
    scene.event(chance.of(0, 1, 4), group, unready=unready)
    scene.scale(scene.workload(0, 7), chance.of(2, 5), 1)
    scene.minutes = 27


def _templates(chance: Chance, scene: Draft) -> None:
    """A provider that describes a group's nodes wrongly, so that it matters which the autoscaler believes."""
    scene.group(size=1, template={"cpu": chance.of(2, 8)})
    scene.scale(scene.workload(0, 1.9), minute := chance.in_turn(30, 1, 30), chance.of(4, 6))
    scene.flags |= chance.in_turn({"node-info-cache-expire-time": "5m"}, {}, {})
    scene.minutes = minute + 4


def _interruptions(chance: Chance, scene: Draft) -> None:
    """Others act in the middle of a scale-up or a removal."""
    group, workload = scene.group(size=2), scene.workload(2, 3)
    variety = chance.in_turn("restart in a removal", "restart in a scale-up", "resize")
    if variety == "restart in a removal":
        scene.scale(workload, 0, 1)
        scene.flags["node-delete-delay-after-taint"] = "90s"
        scene.event(chance.of(10.5, 11), restart=True)
        scene.scale(workload, 12, chance.between(2, 3))
        return
    scene.scale(workload, 1, chance.between(3, 5))
    if variety == "resize":
        scene.event(chance.of(0.5, 3), group, **chance.of({"grow": 1}, {"lose": 1}))
    else:
        scene.event(1.5, restart=True)


def _whole_groups(chance: Chance, scene: Draft) -> None:
    """A group that is empty or full, and nothing in between."""
    scene.minutes = 35
    if chance.in_turn(True, False):
        group = scene.group(size=2, max=3, options={"zeroOrMaxNodeScaling": True}, faults={"bootDelay": "forever"})
        scene.event(0, group, grow=1)
        return
    group = scene.group(max=3, options={"zeroOrMaxNodeScaling": True}, faults=chance.of({}, {"stock": 2}))
    workload = scene.workload(chance.between(1, 4), 3)
    scene.scale(workload, chance.of(5, 20), chance.of(0, 0, 1))
    if not group["faults"] and chance.one_in(2):
        scene.event(3, group, lose=1)


Theme = Callable[[Chance, Draft], None]
THEMES: Sequence[Theme] = (
    *(_room, _blockers, _constraints, _cycles, _shortages, _batches, _slow_nodes, _balancing, _thresholds, _limits),
    *(_expanders, _room, _constraints, _health, _spread_out, _shortages, _templates, _slow_nodes, _packing),
    *(_interruptions, _constraints, _batches, _whole_groups),
)
"""They take turns. Those with the most variety come more than once."""


def theme_of(number: int) -> Theme:
    return THEMES[number % len(THEMES)]


def scene(seed: int, number: int) -> Scenario:
    """The same for the same arguments and release of hypothesis, so that any worker can make any scene."""
    drawn, theme, (rounds, place) = [], theme_of(number), divmod(number, len(THEMES))
    visit = seed + rounds * THEMES.count(theme) + THEMES[:place].count(theme)

    # Hypothesis always begins with the plainest example, and goes on with a random one.
    @hypothesis.seed(f"{seed}/{number}")
    @hypothesis.settings(
        max_examples=2,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategies.data())
    def draw(data: strategies.DataObject) -> None:
        theme(Chance(data, visit), draft := Draft())
        drawn.append(draft)

    draw()
    return drawn[-1].scenario()
