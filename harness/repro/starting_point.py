"""Holds a cluster that has just been built against what its report says, before any autoscaler has seen it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from ..kube.mirror import Mirror
from ..kube.objects import Object, is_live
from ..model.errors import InputError
from .format import MARKED_POD, Scenario, Workload
from .notes import listing

WAIVER = "starting-point"
"""What `--leave-out` takes to replay without this check."""
_MOST_TOLD = 12


def check(scenario: Scenario, mirror: Mirror, workload_of: Callable[[Object], Workload | None]) -> None:
    differences = [*_of_pods(scenario, mirror, workload_of), *_of_budgets(scenario, mirror)]
    if differences:
        more = [f"and {len(differences) - _MOST_TOLD:,} more"] if differences[_MOST_TOLD:] else []
        raise InputError(
            "the replay does not start where the dump is:"
            + "".join(f"\n  {line}" for line in differences[:_MOST_TOLD] + more)
            + "\nThe dump may lack pods, volumes or controllers, or may have caught the cluster in motion. Add "
            f"`kubectl get nodes,pods,deploy,sts,ds,pdb,pvc,pv,sc,ns -A -o yaml`, or say --leave-out {WAIVER}"
        )


def _of_pods(scenario: Scenario, mirror: Mirror, workload_of: Callable[[Object], Workload | None]) -> Iterator[str]:
    """Pods that were running start on their nodes, so only a pending one can differ."""
    claimed = [each for each in scenario.workloads if each.pending]
    waiting = Counter[str]()
    taken: defaultdict[str, set[str]] = defaultdict(set)
    for pod in mirror.list("Pod") if claimed else ():
        if (workload := workload_of(pod)) and workload.pending and is_live(pod):
            marked = MARKED_POD.fullmatch(pod["metadata"]["name"])
            if not (node := pod["spec"].get("nodeName")):
                waiting[workload.title] += 1
            elif not marked or int(marked["mark"].partition("p")[2]) >= len(workload.nodes):
                taken[workload.title].add(node.partition(".")[0])
    for each in claimed:
        if (count := waiting[each.title]) < each.pending:
            where = f", because the scheduler finds room on {listing(sorted(taken[each.title]), 3)}"
            yield f"{each.title}: {each.pending} pending in the dump, {count} here{where if taken[each.title] else ''}"


def _of_budgets(scenario: Scenario, mirror: Mirror) -> Iterator[str]:
    for title, allowed in scenario.allowed_disruptions.items():
        namespace, _, name = title.partition("/")
        status = (mirror.get("PodDisruptionBudget", name, namespace) or {}).get("status", {})
        if (found := status.get("disruptionsAllowed", 0)) != allowed:
            yield (
                f"PodDisruptionBudget {title}: allows {allowed} in the dump, {found} here, where "
                f"{status.get('currentHealthy', 0)} of {status.get('expectedPods', 0)} pods are ready"
            )
