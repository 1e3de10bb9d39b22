"""The VPA's part of a replay."""

from ..environment.case import CaseEnvironment
from ..kube.objects import Object, name_of, namespace_of
from ..metrics.usage import steady
from ..model.component import RECOMMENDER, UPDATER
from ..scenario.vertical import Vpa
from ..scenario.vertical.advice import CHECKPOINT_KIND, KIND, recommendations
from ..scenario.vertical.resources import read_resources
from . import builds, flags
from .format import Workload
from .loader import ScenarioLoader

_USAGE_SPAN, _USAGE_PACE = "24h", "10m"
_LIVE_UPDATER_INTERVAL = "--updater-interval=1s"


def start(environment: CaseEnvironment, loaded: ScenarioLoader, vpa: Vpa, *, is_live: bool = False) -> None:
    """Has the recommender work out what the report does not say, and the other two act on what it does say.

    In a live cluster all three run in any case, because someone may apply a VPA later.
    """
    scenario = loaded.scenario
    workloads = {(each.kind, each.namespace, each.name): each for each in scenario.workloads}
    checkpoints = scenario.of_kind(CHECKPOINT_KIND)
    remembered = {(namespace_of(each), each.get("spec", {}).get("vpaObjectName")) for each in checkpoints}
    acts = recommends = False
    for item in scenario.of_kind(KIND):
        target = item.get("spec", {}).get("targetRef", {})
        workload = workloads.get((target.get("kind"), namespace_of(item), target.get("name")))
        has_history = (namespace_of(item), name_of(item)) in remembered
        is_observed = has_history or bool(workload and workload.usage)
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
            _follow(loaded, vpa, workload, plays=bool(workload.usage) or not (is_told or has_history))
        recommends |= not is_told
        acts |= spec.get("updatePolicy", {}).get("updateMode") != "Off"
    loaded.create(checkpoints)
    programs = environment.subjects.programs
    if recommends or is_live:
        vpa.recommender(*builds.not_set_by(programs[RECOMMENDER], flags.of(RECOMMENDER, scenario.flags))).settle()
    if acts or is_live:
        vpa.admission(everywhere=is_live)
        given = [*flags.of(UPDATER, scenario.flags), *([_LIVE_UPDATER_INTERVAL] if is_live else ())]
        updater = vpa.updater(*builds.not_set_by(programs[UPDATER], given))
        if acts:
            updater.settle()


def _follow(loaded: ScenarioLoader, vpa: Vpa, workload: Workload, *, plays: bool) -> None:
    target = vpa.adopt(loaded.controllers[workload.title], loaded.selector(workload))
    for container in workload.template["spec"]["containers"] if plays and target.running else ():
        used: Object = workload.usage.get(container["name"]) or container.get("resources", {}).get("requests", {})
        usage = steady(used.get("cpu", 0), used.get("memory", 0), during=_USAGE_SPAN, every=_USAGE_PACE)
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
