"""Themes of scale-up."""

from ...kube.objects import Object
from ..chance import Chance
from ..draft import TAINT, ZONES, Draft


def room(chance: Chance, scene: Draft) -> None:
    """What a new node has room for."""
    oddities: list[Object] = [{"taints": [TAINT]}, {"pods": 3}, {"max": 2}, {}]
    for cpu, oddity in zip((4, 8, 6, 10), chance.order(oddities), strict=True):
        scene.group(cpu, size=chance.of(0, 0, 1), **oddity)
        workload = scene.workload(chance.between(4, 6), 0.5 if "pods" in oddity else cpu / 2 - 0.1)
        scene.give(workload, "selector")
        if oddity.keys() & {"taints", "max"}:
            scene.give(workload, chance.of("", "", "toleration", "memory"))
    scene.add_daemons(chance.of(0.6, 1.2))
    scene.flags["scale-down-enabled"] = chance.one_in(5)


def packing(chance: Chance, scene: Draft) -> None:
    """Pods of different sizes that fill nodes well only in the right order, near the priority that is expendable."""
    scene.group(8)
    large, count = chance.of(5, 5.5, 6), chance.between(3, 5)
    for cpu in chance.order([large, 8 - large - chance.of(0, 0.5)]):
        scene.prioritise(scene.workload(count, cpu), -10, preempts=False)
    if chance.one_in(2):
        scene.prioritise(scene.workload(2, 7), -11, preempts=False)
    scene.flags["scale-down-enabled"] = False


def constraints(chance: Chance, scene: Draft) -> None:
    """Where pods may run. In most scenes each workload has groups of its own."""
    traits = chance.in_turn(
        ("host port", "zonal volume", "three hosts"),
        ("anti-affinity", "exclusive volume", "gate"),
        ("zone spread", chance.of("node affinity", "selector"), chance.of("host port", "zone anti-affinity")),
    )
    are_apart = not chance.one_in(2 if "zone spread" in traits else 6)
    for trait in traits:
        cpu = 3 if trait in ("gate", "exclusive volume") else chance.of(0.2, 0.5)
        workload = scene.workload(chance.between(4, 6), cpu)
        team = {"team": workload["name"]} if are_apart else {}
        for size, zone in zip((4, 8), ZONES, strict=True) if are_apart or not scene.groups else ():
            scene.group(size, size=int(size == 4 and chance.one_in(3)), zone=zone)["labels"] |= team
        scene.give(workload, trait)
        if team:
            workload["template"]["spec"].setdefault("nodeSelector", {}).update(team)
    scene.flags["scale-down-enabled"] = chance.one_in(5)
    if "gate" in traits:
        scene.flags["enable-proactive-scaleup"] = True


def volumes(chance: Chance, scene: Draft) -> None:
    """Small pods that need more volumes than a node can attach."""
    scene.group(size=1, min=1)
    scene.attach_limit = chance.of(1, 2)
    for _ in range(2 * scene.attach_limit + chance.between(1, 2)):
        scene.give(scene.workload(1, 0.2), "new volume")
    scene.flags |= {"enable-csi-node-aware-scheduling": not chance.one_in(5), "scale-down-enabled": False}


def salvoes(chance: Chance, scene: Draft) -> None:
    """Many groups that must grow at once."""
    for cpu in range(2, chance.between(8, 9)):
        scene.group(cpu)
        scene.give(scene.workload(chance.between(1, 2), 1.5), "selector")
    scene.flags |= {"salvo-scale-up": True, "scale-down-enabled": False}


def expanders(chance: Chance, scene: Draft) -> None:
    for cpu in (2, 4, 8):
        scene.group(cpu, price=chance.of(0.1, 0.3, 1.0))
    scene.workload(chance.between(3, 7), chance.of(0.9, 1.9))
    first, second, _ = chance.order(["least-waste", "least-nodes", "most-pods"])
    chain = chance.in_turn(["priority", "least-nodes"], chance.of([first, "priority"], [first, second], ["random"]))
    scene.flags |= {"expander": ",".join(chain), "scale-down-enabled": False}
    if "priority" in chain:
        names = chance.order([group["name"] for group in scene.groups])
        scene.priorities = {10 * rank: [f"(^|/){name}$"] for rank, name in enumerate(names, 1)}


def balancing(chance: Chance, scene: Draft) -> None:
    """Groups whose memory differs by just the tolerance, or by less or more."""
    scene.group(size=chance.of(3, 4), memory="16000M", labels={}, zone=ZONES[0])
    memory = chance.in_turn("15760M", chance.of("15900M", "15000M"))
    scene.group(size=chance.of(1, 1, 0), memory=memory, labels={}, zone=ZONES[1])
    scene.workload(2 * scene.groups[0]["size"] + chance.between(2, 4), 3)
    scene.flags |= {"balance-similar-node-groups": True, "scale-down-enabled": False}


def limits(chance: Chance, scene: Draft) -> None:
    """Limits of the whole cluster, with more demand while nodes boot, or with groups below their minimums."""
    most, raises_minimums = chance.between(3, 5), chance.in_turn(False, True, False)
    limits = [("memory-total", f"0:{16 * most}"), ("cores-total", f"0:{4 * most}"), ("max-nodes-total", most)]
    name, limit = chance.in_turn(limits[0], chance.of(*limits), chance.of(*limits[1:]))
    scene.flags[name], scene.minutes = limit, 9
    scene.group(size=chance.between(int(raises_minimums), 2), min=int(raises_minimums))
    if raises_minimums:
        scene.group(min=most - 2), scene.group(min=most - 2), scene.group(min=1)
        scene.flags["enforce-node-group-min-size"] = True
        return
    workload = scene.workload(most - 1, 3)
    scene.scale(workload, chance.of(0.5, 1, 1, 5), most + chance.between(1, 3))


def templates(chance: Chance, scene: Draft) -> None:
    """A provider that describes a group's nodes wrongly, so that it matters which the autoscaler believes."""
    scene.group(size=1, template={"cpu": chance.of(2, 8)})
    scene.scale(scene.workload(0, 1.9), minute := chance.in_turn(30, chance.of(1, 30)), chance.of(4, 6))
    scene.flags |= chance.in_turn({"node-info-cache-expire-time": "5m"}, {})
    scene.minutes = minute + 4
