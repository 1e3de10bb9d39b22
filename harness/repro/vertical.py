"""The VPA's part of a replay."""

from collections.abc import Callable
from decimal import Decimal

from ..environment.case import CaseEnvironment
from ..kube.objects import Object, name_of, namespace_of
from ..metrics.usage import steady
from ..model.component import RECOMMENDER, UPDATER
from ..model.units import quantity_text
from ..scenario.vertical import Vpa
from ..scenario.vertical.advice import CHECKPOINT_KIND, KIND, recommendations
from ..scenario.vertical.controllers import Recommender, Updater
from ..scenario.vertical.resources import read_resources
from ..scenario.vertical.target import Target
from . import builds, flags
from .format import Workload
from .loader import ScenarioLoader
from .requests import RESOURCES, requested

_USAGE_SPAN, _USAGE_PACE = "24h", "10m"
_SAMPLE_PACE = 60  # Seconds.
_LIVE_UPDATER_INTERVAL = "--updater-interval=1s"


class Following:
    """The VPA's programs, and the workloads whose usage changes with the load."""

    def __init__(self) -> None:
        self.targets: list[tuple[Workload, Target]] = []
        self.recommender: Recommender | None = None
        self.updater: Updater | None = None
        self._played = 0

    @property
    def moments(self) -> set[int]:
        return {second for each, _ in self.targets if each.load for rows in each.load.usage.values() for second in rows}

    def play(self, now: int, age: Callable[[list[Object]], None]) -> None:
        """Gives the recommender a sample for each minute since the last call, and lets the updater act on that."""
        if not (self.targets and self.recommender) or now - self._played < _SAMPLE_PACE:
            return
        length = (now - self._played) // _SAMPLE_PACE * _SAMPLE_PACE
        for workload, target in self.targets:
            _use(target, workload, self._played, f"{length}s", f"{_SAMPLE_PACE}s")
            age(target.pods)
        self._played += length
        self.recommender.settle()
        if self.updater:
            self.updater.settle()


def start(environment: CaseEnvironment, loaded: ScenarioLoader, vpa: Vpa, *, is_live: bool = False) -> Following:
    """Has the recommender work out what the report does not say, and the other two act on what it does say.

    In a live cluster all three run in any case, because someone may apply a VPA later.
    """
    scenario = loaded.scenario
    workloads = {(each.kind, each.namespace, each.name): each for each in scenario.workloads}
    checkpoints = scenario.of_kind(CHECKPOINT_KIND)
    remembered = {(namespace_of(each), each.get("spec", {}).get("vpaObjectName")) for each in checkpoints}
    acts = recommends = False
    following = Following()
    for item in scenario.of_kind(KIND):
        reference = item.get("spec", {}).get("targetRef", {})
        workload = workloads.get((reference.get("kind"), namespace_of(item), reference.get("name")))
        has_history = (namespace_of(item), name_of(item)) in remembered
        is_observed = has_history or bool(workload and _has_usage(workload))
        is_told = bool(recommendations(item)) and not is_observed
        spec = dict(item.get("spec", {}))
        if is_told:
            spec["recommenders"] = [{"name": "reported"}]  # So that the recommender leaves it alone.
        elif not is_observed:
            spec["updatePolicy"] = {"updateMode": "Off"}
        (created,) = loaded.create([{key: value for key, value in item.items() if key != "status"} | {"spec": spec}])
        if is_told:
            environment.plane.api.patch(created, {"status": item["status"]}, "status")
        if workload and workload.title in loaded.controllers:
            target = vpa.adopt(loaded.controllers[workload.title], loaded.selector(workload))
            following.targets += [(workload, target)] if workload.load and workload.load.usage else []
            if _has_usage(workload) or not (is_told or has_history):
                _use(target, workload, 0, _USAGE_SPAN, _USAGE_PACE)
        recommends |= not is_told
        acts |= spec.get("updatePolicy", {}).get("updateMode") != "Off"
    loaded.create(checkpoints)
    programs = environment.subjects.programs
    if recommends or is_live:
        given = builds.not_set_by(programs[RECOMMENDER], flags.of(RECOMMENDER, scenario.flags))
        following.recommender = vpa.recommender(*given).settle()
    if acts or is_live:
        vpa.admission(everywhere=is_live)
        given = [*flags.of(UPDATER, scenario.flags), *([_LIVE_UPDATER_INTERVAL] if is_live else ())]
        updater = vpa.updater(*builds.not_set_by(programs[UPDATER], given))
        if acts:
            following.updater = updater.settle()
    return following


def _has_usage(workload: Workload) -> bool:
    return bool(workload.usage or (workload.load and workload.load.usage))


def _use(target: Target, workload: Workload, second: int, during: str, every: str) -> None:
    """The load's usage is shared evenly among the running pods, and among their containers as those request."""
    containers, running = workload.template["spec"]["containers"], target.running
    for container in containers if running else ():
        used: Object = {**(workload.usage.get(container["name"]) or container.get("resources", {}).get("requests", {}))}
        for resource, rows in workload.load.usage.items() if workload.load else ():
            total = rows[max((moment for moment in rows if moment <= second), default=min(rows))]
            whole, own = (requested([{"containers": each}], resource) for each in (containers, [container]))
            share = own / whole if whole else Decimal(1) / len(containers)
            used[resource] = quantity_text(total * RESOURCES[resource] * share / running)
        usage = steady(used.get("cpu", 0), used.get("memory", 0), during=during, every=every)
        target.use(usage, container=container["name"])


def targets(environment: CaseEnvironment) -> dict[str, dict[str, int]]:
    return {
        f"{namespace_of(item)}/{name_of(item)}/{container}": {
            resource: size
            for resource, size in read_resources(advice.get("target", {}))._asdict().items()
            if size is not None
        }
        for item in environment.plane.mirror.list(KIND)
        for container, advice in recommendations(item).items()
    }
