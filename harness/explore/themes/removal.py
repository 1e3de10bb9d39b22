"""Themes of scale-down."""

from ...repro.format import DELAY_ANNOTATION
from ..chance import Chance
from ..draft import TAINT, Draft, nodes_of


def blockers(chance: Chance, scene: Draft) -> None:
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


def thresholds(chance: Chance, scene: Draft) -> None:
    """Nodes near the threshold of utilisation, with room for their pods elsewhere."""
    threshold, vendor = chance.of(0.5, 0.5, 0.25, 0.75), chance.of("amd.com/gpu", "habana.ai/gaudi")
    plain, with_gpus = scene.group(size=2), scene.group(size=1, gpus=4)
    with_others = scene.group(size=1, resources={vendor: 4})
    scene.group(32, size=1, min=1, gpus=8, resources={vendor: 8})
    for node, offset in zip(nodes_of(plain), (0, chance.of(0, -0.1, 0.1)), strict=True):
        scene.workload(1, 4 * threshold + offset, on=[node])
    scene.give(scene.workload(1, chance.of(3.5, 3.5, 3.5, 1), on=nodes_of(with_gpus)), "GPU")
    scene.ask_for(scene.workload(1, 3.5, on=nodes_of(with_others)), vendor)
    if threshold != 0.5:
        scene.flags["scale-down-utilization-threshold"] = threshold


def spread_out(chance: Chance, scene: Draft) -> None:
    """Removals that a spread of pods allows, or only seems to."""
    group = scene.group(size=chance.between(2, 4), min=chance.of(0, 1))
    each = chance.of(1, 2)
    workload = scene.workload(each * group["size"], 0.5, on=nodes_of(group) * each)
    scene.give(workload, chance.in_turn("host spread", chance.of("three hosts", "anti-affinity")))
    if (constraints := workload["template"]["spec"].get("topologySpreadConstraints")) and chance.one_in(3):
        constraints[0]["nodeTaintsPolicy"] = "Honor"


def batches(chance: Chance, scene: Draft) -> None:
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


def slow_pods(chance: Chance, scene: Draft) -> None:
    """Pods that take their whole grace period to stop."""
    (node,), in_stages = nodes_of(scene.group(size=1)), chance.in_turn(False, True)
    scene.group(8, size=1, min=1)
    for priority in (0, 1000):
        scene.prioritise(workload := scene.workload(1, 0.5, on=[node]), priority)
        workload["lingers"] = True
        workload["template"]["spec"]["terminationGracePeriodSeconds"] = 60 if in_stages else chance.of(120, 150)
    scene.flags["scale-down-unneeded-time"] = chance.of("1m", "10m")
    if in_stages:
        scene.flags["drain-priority-config"] = "1000:60,0:60"


def cycles(chance: Chance, scene: Draft) -> None:
    """Load that rises and falls around the cool-downs."""
    scene.group(size=2)
    scene.group(2, taints=[TAINT])
    falling, rising = scene.workload(2, 3), scene.workload(0, 1.5)
    scene.give(rising, "toleration")
    scene.give(rising, "selector")
    scene.scale(falling, chance.between(0, 2), chance.of(0, 1))
    scene.scale(rising, chance.between(3, 6), chance.between(1, 2))
    scene.scale(falling, chance.in_turn(25, chance.of(9, 25)), 2)
    if delay := chance.in_turn("1m", chance.of("5m", "")):
        scene.flags["new-pod-scale-up-delay"] = "3m"
        scene.annotate(rising, DELAY_ANNOTATION, delay)
    scene.minutes = 30


def whole_groups(chance: Chance, scene: Draft) -> None:
    """A group that is empty or full, and nothing in between."""
    variety, whole = chance.in_turn("shrinks", "grows", "never boots"), {"zeroOrMaxNodeScaling": True}
    if variety == "shrinks":
        group = scene.group(size=3, max=3, options=whole)
        scene.scale(scene.workload(2, 3, on=nodes_of(group)[:2]), 15, chance.of(0, 1))
        scene.minutes = 27
    elif variety == "grows":
        group = scene.group(max=3, options=whole, faults=chance.of({}, {"stock": 2}))
        scene.scale(scene.workload(chance.between(1, 4), 3), 5, chance.of(0, 0, 1))
        scene.minutes = 18
        if not group["faults"] and chance.one_in(2):
            scene.event(3, group, lose=1)
    else:
        scene.event(0, scene.group(size=2, max=3, options=whole, faults={"bootDelay": "forever"}), grow=1)
        scene.minutes = 18
