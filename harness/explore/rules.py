"""What any autoscaler must do in any scene, with the real scheduler as the judge of where a pod can run.

The scheduler need not place pods as the autoscaler has planned, and faults excuse much. So each rule speaks only where
nothing but the autoscaler can be the cause.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from ..cloud.group import Group
from ..environment import invariants
from ..environment.case import CaseEnvironment
from ..kube.objects import name_of
from ..model.errors import SubjectError
from ..model.redaction import redact_text
from ..model.shape import Faults, NodeGroup
from ..model.units import amount
from ..repro import capacity, flags, render, replay
from ..repro.format import Scenario, Workload
from ..repro.ledger import NEVER, PodLife
from ..scenario.vertical import Vpa
from ..timeline.course import MACHINES
from .draft import SAFE_TO_EVICT

CRASH, INVARIANT, UNSETTLED, LIMIT = (
    "it crashes or hangs",
    "it breaks an invariant",
    "it does not settle",
    "it breaks a limit",
)
UNSERVED, EMPTY = "a pod gets no node although a group could hold it", "it adds a node that stays empty"
DISPLACED, PROTECTED = "a removal leaves a pod pending", "it drains a pod that must stay"

LONGEST_SCENE = 24 * 3600
"""Seconds. A scene ends there even if its autoscaler neither settles nor repeats itself."""
_EXPENDABLE_BELOW = "-10"


@dataclass(frozen=True)
class Violation:
    """One broken rule."""

    rule: str
    details: str
    second: float = NEVER
    """When it was plain to see, if that was before the end."""


def violations(environment: CaseEnvironment, vpa: Vpa, scenario: Scenario) -> list[Violation]:
    """Plays the scenario on the environment's autoscaler, and returns the rules that it breaks."""
    try:
        played = replay.Replay(environment, replay.build(environment, scenario), vpa)
        outcome = played.run(NEVER, replay.Manner(gives_reasons=False, until=LONGEST_SCENE))
    except SubjectError as error:
        return [Violation(CRASH, redact_text(error.cause))]
    found = [Violation(INVARIANT, redact_text(fault.cause)) for fault in invariants.faults(environment)]
    judge = _Judge(environment, scenario, played)
    found += [*judge.limits(), *judge.protected_pods(), *judge.displaced_pods(), *judge.empty_nodes()]
    if (outcome.oscillates or outcome.course.seconds >= LONGEST_SCENE) and judge.is_calm:
        found.append(Violation(UNSETTLED, "; ".join(list(render.steps(outcome.steps))[-4:])))
    return [*found, *(judge.unserved_pods() if outcome.settled else ())]


class _Judge:
    """Goes over the record of a scene that has been played."""

    def __init__(self, environment: CaseEnvironment, scenario: Scenario, played: replay.Replay) -> None:
        self._environment, self._scenario, self._ledger = environment, scenario, played.ledger
        self._pods = [pod for pod in played.ledger.pods.values() if not pod.is_of_its_node]
        groups = scenario.node_groups
        self._is_plain = not any(group.template or group.options for group in groups)
        # Few providers describe the devices of an empty group.
        self._is_plain &= not any(group.devices and not group.min for group in groups)
        self._is_plain &= not capacity.any_for_the_autoscaler(scenario.objects)
        self._has_faults = any(group.faults != Faults() for group in groups)
        self._has_faults |= any(event.faults or event.unready for event in scenario.events)
        self.is_calm = self._is_plain and not self._has_faults

    def limits(self) -> Iterator[Violation]:
        if not self.is_calm or self._scenario.events:
            return
        course, groups = self._ledger.course, self._scenario.node_groups
        moments = sorted({second for group in groups for second, _ in course.levels[f"{MACHINES} {group.name}"]})
        start = self._totals({group.name: group.size for group in groups})
        for second in moments:
            totals = self._totals({group.name: course.at(f"{MACHINES} {group.name}", second) for group in groups})
            for name, (least, most) in self._limits().items():
                if not min(least, start[name]) <= totals[name] <= max(most, start[name]):
                    yield Violation(
                        LIMIT, f"{render.when(second)}, the cluster has {totals[name]:g} for --{name}", second
                    )
                    return

    def protected_pods(self) -> Iterator[Violation]:
        for pod in self._pods:
            marked = self._ledger.nodes[pod.node].marked if pod.node else NEVER
            is_hit = pod.was_evicted or (marked < NEVER and pod.placed <= marked < pod.ended)
            if is_hit and pod.workload and (protection := self._protection(pod.workload)):
                second = min(marked, pod.ended)
                told = f"{render.when(second)}, it drains {_short(pod.node)}, although {pod.workload.name} {protection}"
                yield Violation(PROTECTED, told, second)
                return

    def displaced_pods(self) -> Iterator[Violation]:
        """Pods that are alike fit in any order, so for those the scheduler's choices make no difference."""
        evicted = [pod for pod in self._pods if pod.was_evicted]
        for pod in evicted if self.is_calm and not self._scenario.events else ():
            start, end = self._ledger.nodes[pod.node].marked, pod.ended
            if start > end or self._is_disturbed(start, end) or self._pending_at(start - 1):
                continue
            is_alone = all(each.workload is pod.workload for each in evicted if start <= each.ended <= end)
            left = [each for each in self._pending_at(end) if each.workload is pod.workload and each.created >= start]
            if is_alone and left and pod.workload and not self._is_expendable(pod.workload):
                told = f"it drains {_short(pod.node)}, and a pod of {pod.workload.name} finds no other node"
                yield Violation(DISPLACED, f"{render.when(end)}, {told}", end)
                return

    def empty_nodes(self) -> Iterator[Violation]:
        used = {pod.node for pod in self._pods}
        for name, machine in self._ledger.machines.items() if self.is_calm else ():
            node = self._ledger.nodes.get(name)
            if (
                not (machine.by_autoscaler and node)
                or name in used
                or self._fills_a_minimum(machine.group, machine.ordered)
                or self._is_disturbed(machine.ordered + 1, node.registered)
            ):
                continue
            waiting = self._pending_at(machine.ordered)
            # Different pods, or nodes of different groups, may fit together better than was planned.
            since = min((pod.created for pod in waiting), default=machine.ordered)
            grown = {each.group for each in self._ledger.machines.values() if since <= each.ordered <= node.registered}
            are_alike = len({id(pod.workload) for pod in waiting}) == 1 and len(grown) == 1
            if are_alike or not any(pod.placed <= node.registered for pod in waiting):
                told = f"it adds {_short(name)}, on which the scheduler puts none of the {len(waiting)} pending pods"
                yield Violation(EMPTY, f"{render.when(machine.ordered)}, {told}", node.registered)
                return

    def unserved_pods(self) -> Iterator[Violation]:
        """Gives each group that may grow one more node, and sees whether the scheduler uses it. That ends the scene."""
        has_recovered = {event.group for event in self._scenario.events if event.recover}
        is_sound = all(group.faults == Faults() or group.name in has_recovered for group in self._scenario.node_groups)
        is_sound &= self._is_plain and not any(event.faults or event.unready for event in self._scenario.events)
        # The build's own command may forbid growth in ways that no scene does.
        is_sound &= not self._flag("gpu-total") and self._is_on("scale-up-from-zero", by_default=True)
        waiting = [
            pod for pod in self._pending_at(self._ledger.now) if pod.workload and not self._is_expendable(pod.workload)
        ]
        for group in self._environment.cloud.managed_groups if is_sound and waiting else ():
            if self._may_grow(group.spec) and (pod := self._first_to_use_a_node_of(group, waiting)) and pod.workload:
                told = f"the scheduler puts it on a new node of {group.spec.name}"
                yield Violation(UNSERVED, f"a pod of {pod.workload.name} stays pending, but {told}")
                return

    def _fills_a_minimum(self, name: str, second: float) -> bool:
        least = self._environment.cloud.groups[name].spec.min
        return (
            self._is_on("enforce-node-group-min-size") and self._ledger.course.at(f"{MACHINES} {name}", second) <= least
        )

    def _first_to_use_a_node_of(self, group: Group, waiting: list[PodLife]) -> PodLife | None:
        group.set_faults(Faults())
        group.grow(1)
        provider_id, instance = group.state.instances.popitem()
        self._environment.rest.wait()
        found = next((pod for pod in waiting if pod.node == instance.machine.name and pod.ended == NEVER), None)
        group.terminate(provider_id)
        self._environment.rest.wait()
        return found

    def _may_grow(self, spec: NodeGroup) -> bool:
        sizes = {name: group.target + (name == spec.name) for name, group in self._environment.cloud.groups.items()}
        totals = self._totals(sizes)
        return sizes[spec.name] <= spec.max and all(totals[name] <= most for name, (_, most) in self._limits().items())

    def _totals(self, sizes: dict[str, int]) -> dict[str, Decimal]:
        groups = self._scenario.node_groups
        return {
            "max-nodes-total": Decimal(sum(sizes.values())),
            "cores-total": sum((amount(each.cpu) * sizes[each.name] for each in groups), Decimal(0)),
            "memory-total": sum((amount(each.memory) * sizes[each.name] for each in groups), Decimal(0)) / 2**30,
        }

    def _limits(self) -> dict[str, tuple[Decimal, Decimal]]:
        given = {name: self._flag(name) for name in ("max-nodes-total", "cores-total", "memory-total")}
        ranges = {name: value.rpartition(":") for name, value in given.items() if value not in ("", "0")}
        return {name: (Decimal(least or 0), Decimal(most)) for name, (least, _, most) in ranges.items()}

    def _protection(self, workload: Workload) -> str | None:
        template = workload.template
        if self._is_expendable(workload):
            return None
        if template.get("metadata", {}).get("annotations", {}).get(SAFE_TO_EVICT) == "false":
            return "is not safe to evict"
        budgets = self._scenario.of_kind("PodDisruptionBudget")
        if any(name_of(each) == workload.name and each["spec"].get("maxUnavailable") == 0 for each in budgets):
            return "has a budget that allows no disruption"
        has_storage = any("emptyDir" in volume for volume in template["spec"].get("volumes", ()))
        is_spared = self._is_on("skip-nodes-with-local-storage", by_default=True)
        return "has local storage" if has_storage and is_spared else None

    def _is_expendable(self, workload: Workload) -> bool:
        values = {name_of(each): each["value"] for each in self._scenario.of_kind("PriorityClass")}
        priority: int = values.get(workload.template["spec"].get("priorityClassName"), 0)
        return priority < float(self._flag("expendable-pods-priority-cutoff", _EXPENDABLE_BELOW))

    def _flag(self, name: str, default: str = "") -> str:
        """The build's own command wins over the scene."""
        own = self._environment.drivers[-1].subject.flags
        return own.get(name) or flags.value_of(name, self._scenario.flags, default)

    def _is_on(self, name: str, *, by_default: bool = False) -> bool:
        return self._flag(name, str(by_default)).lower() in ("true", "t", "1")

    def _pending_at(self, second: float) -> list[PodLife]:
        return [pod for pod in self._pods if pod.is_pending_at(second)]

    def _is_disturbed(self, start: float, end: float) -> bool:
        """Whether the load or someone else changes the cluster meanwhile."""
        moments = [second for each in self._scenario.workloads if each.load for second in each.load.replicas]
        moments += [event.second for event in self._scenario.events if not event.restart]
        return any(start <= second <= end for second in moments)


def _short(node: str) -> str:
    return node.partition(".")[0]
