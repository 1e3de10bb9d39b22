"""The Python Cluster Autoscaler against upstream's."""

import functools
import time
from collections import defaultdict
from collections.abc import Callable, Iterator

from harness.environment.case import CaseEnvironment
from harness.model.component import AUTOSCALER
from harness.scenario import Cluster, Group

from . import scenes
from .figures import Figure
from .rig import OURS, QUIET_LOG, UPSTREAM, Rig, TimedEnvironment
from .tally import Tally, compare, loop_figures

# The same expander and limit for every release, and no soft taints, which would change the scene.
_FLAGS = QUIET_LOG, "--expander=least-waste", "--max-nodes-per-scaleup=10000", "--max-bulk-soft-taint-count=0"
GROWTH = 500, 1000, 2000, 5000


def start_up(rig: Rig) -> Iterator[Figure]:
    delays: defaultdict[str, list[float]] = defaultdict(list)
    with rig.environment() as environment:
        cluster = Cluster(environment)
        cluster.node_group("a", size=3)
        for _ in range(rig.repeats):
            for side in rig.sides(environment, AUTOSCALER):
                environment.await_idle_machine()
                autoscaler, executed = cluster.autoscaler(QUIET_LOG), time.perf_counter()
                environment.waits.until(lambda: environment.drivers[-1].gate.arrived, "a first loop")
                delays[side].append(environment.stopwatch.first_arrival - executed)
                autoscaler.kill()
    name = "CA, from exec to the first loop"
    yield Figure(name=name, unit="s", ours=delays[OURS], baseline=delays[UPSTREAM], against=UPSTREAM, target=1 / 1.5)


def scale_up(title: str, scene: Callable[[CaseEnvironment], list[Group]], rig: Rig) -> Iterator[Figure]:
    tallies = _scale_ups(rig, scene, with_upstream=True)
    yield from loop_figures(f"Scale-up, {title}", tallies)
    yield compare(f"Scale-up, {title}: added", "nodes", tallies, lambda tally: tally.counts, 1)


def growth(rig: Rig) -> Iterator[Figure]:
    def per_node(nodes: int) -> tuple[list[float], list[float]]:
        tally = _scale_ups(rig, functools.partial(scenes.replica_set, nodes=nodes), with_upstream=False)[OURS]
        return [1000 * lap.seconds / nodes for lap in tally.laps], [1024 * peak / nodes for peak in tally.memory]

    least_time, least_memory = per_node(GROWTH[0])
    for nodes in GROWTH[1:]:
        (seconds, memory), name, against = per_node(nodes), f"At {nodes:,} nodes", f"at {GROWTH[0]}"
        yield Figure(
            name=f"{name}: time a node", unit="ms", ours=seconds, baseline=least_time, against=against, target=1
        )
        yield Figure(
            name=f"{name}: memory a node", unit="KiB", ours=memory, baseline=least_memory, against=against, target=1
        )


def scale_down(rig: Rig) -> Iterator[Figure]:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    with rig.environment() as environment:
        scenes.underused(environment)
        for side in rig.sides(environment, AUTOSCALER):
            _run(environment, tallies[side], loops=rig.repeats)
            tallies[side].counts.append(environment.latest.metric("cluster_autoscaler_unneeded_nodes_count") or 0)
            environment.latest.kill()
    yield from loop_figures("Scale-down planning", tallies)
    yield compare("Scale-down planning: unneeded", "nodes", tallies, lambda tally: tally.counts, None)


def _scale_ups(rig: Rig, scene: Callable[[CaseEnvironment], list[Group]], *, with_upstream: bool) -> dict[str, Tally]:
    """The first loop of a new process each time, since a second would have nothing to decide."""
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    with rig.environment() as environment:
        sizes = {group: group.size for group in scene(environment)}
        for _ in range(rig.repeats):
            for side in rig.sides(environment, AUTOSCALER) if with_upstream else [OURS]:
                _run(environment, tallies[side], loops=1)
                environment.latest.kill()
                tallies[side].counts.append(sum(group.size - size for group, size in sizes.items()))
                for group in [group for group, size in sizes.items() if group.size != size]:
                    group.resize(sizes[group])
    return tallies


def _run(environment: TimedEnvironment, tally: Tally, *, loops: int) -> None:
    autoscaler = Cluster(environment).autoscaler(*_FLAGS)
    environment.waits.until(lambda: autoscaler.loops, "a first loop")
    environment.await_idle_machine()
    autoscaler.loop(loops)
    tally.laps += environment.stopwatch.laps
    tally.memory.append(environment.peak_mebibytes())
