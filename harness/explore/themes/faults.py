"""Themes in which the cloud, the nodes or other people get in the way."""

from ...kube.objects import Object
from ..chance import Chance
from ..draft import Draft


def shortages(chance: Chance, scene: Draft) -> None:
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


def slow_nodes(chance: Chance, scene: Draft) -> None:
    """Machines that come late, unready or never."""
    faults: Object = chance.in_turn(
        {"bootDelay": "forever"}, {"bootUnready": True}, {"gpuDelay": "5m"}, {"stock": 0, "shortage": "silent"}
    )
    gpus = {"gpus": 1} if "gpuDelay" in faults else {}
    scene.group(faults=faults, min=chance.of(1, 1, 1, 0), **gpus)
    scene.group(8, size=1, min=1, **gpus)
    scene.give(scene.workload(1, 7, on=["b-1"]), "GPU" if gpus else "")
    scene.give(scene.workload(1, 3.5), "GPU" if gpus else "")
    if "bootUnready" in faults and not chance.one_in(4):
        scene.flags["max-node-provision-time"] = "1h"  # Then only the time to become ready is left to run out.
    scene.minutes = 20


def health(chance: Chance, scene: Draft) -> None:
    """Nodes that stop being ready, and demand that comes meanwhile."""
    group, unready = scene.group(size=chance.between(4, 5)), chance.in_turn(3, chance.of(1, 4))
    scene.group(8)
    scene.event(chance.of(0, 1, 4), group, unready=unready)
    scene.scale(scene.workload(0, 7), chance.of(2, 5), 1)
    scene.minutes = 27


def interruptions(chance: Chance, scene: Draft) -> None:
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
