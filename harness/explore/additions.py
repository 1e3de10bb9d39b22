"""Random additions to a theme's scene. They let a long search reach combinations that no theme has."""

from .chance import Chance
from .draft import TAINT, Draft

_TRAITS = (
    *("", "anti-affinity", "host port", "host spread", "memory", "selector", "toleration"),
    *("one disruption", "no disruption", "unsafe to evict", "local storage"),
)
_FLAGS: dict[str, tuple[object, ...]] = {
    "scale-down-unneeded-time": ("2m", "5m"),
    "scale-down-delay-after-add": ("1m", "3m"),
    "scale-down-utilization-threshold": (0.35, 0.65),
    "max-nodes-per-scaleup": (1, 2),
    "max-nodes-total": (6, 10),
    "max-drain-parallelism": (2, 3),
    "ignore-daemonsets-utilization": (True,),
    "cordon-node-before-terminating": (False, True),
    "balance-similar-node-groups": (True,),
    "enforce-node-group-min-size": (True,),
}
_USUAL_MINUTES = 20


def add_some(chance: Chance, scene: Draft) -> None:
    for _ in range(chance.between(1, 3)):
        chance.of(_workload, _workload, _group, _flag, _flag, _daemons, _restart)(chance, scene)


def _workload(chance: Chance, scene: Draft) -> None:
    workload = scene.workload(chance.between(0, 4), chance.of(0.3, 1, 1.9, 3))
    scene.give(workload, chance.of(*_TRAITS))
    if not workload["replicas"] or chance.one_in(2):
        scene.scale(workload, _minute(chance, scene), chance.between(0, 6))


def _group(chance: Chance, scene: Draft) -> None:
    size, taints = chance.between(0, 2), chance.of([], [], [TAINT])
    scene.group(chance.of(2, 5, 12), size=size, min=chance.between(0, size), max=chance.of(3, 12), taints=taints)


def _flag(chance: Chance, scene: Draft) -> None:
    name = chance.of(*_FLAGS)
    scene.flags.setdefault(name, chance.of(*_FLAGS[name]))


def _daemons(chance: Chance, scene: Draft) -> None:
    scene.add_daemons(chance.of(0.1, 0.4))


def _restart(chance: Chance, scene: Draft) -> None:
    scene.event(_minute(chance, scene), restart=True)


def _minute(chance: Chance, scene: Draft) -> int:
    return chance.between(1, int(scene.minutes or _USUAL_MINUTES) - 1)
