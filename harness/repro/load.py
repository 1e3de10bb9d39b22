"""Gives a scenario's workloads the load that files describe, and its groups their prices."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import msgspec

from ..model.errors import InputError
from ..model.names import suggestion
from . import horizontal, load_files
from .format import Scenario, Workload
from .load_files import Row
from .notes import Notes, listing
from .readers.findings import blaming
from .timed import MAX_SECONDS, Load

WAIVER = "unknown-workloads"
"""What `--leave-out` takes to pass over the load of workloads that were not given."""

_KINDS = {"deploy": "deployment", "sts": "statefulset", "rs": "replicaset"}


def with_load(scenario: Scenario, files: Sequence[str], notes: Notes, waived: Collection[str] = ()) -> Scenario:
    """A file's load of a workload replaces the one that a saved scenario has."""
    rows = [row for file in files for row in load_files.read(file, notes)]
    loads = _loads(rows, scenario.workloads, notes, is_lenient=WAIVER in waived) if rows else {}
    if not (loads or any(each.load for each in scenario.workloads)):
        return scenario
    with blaming("the load"):
        workloads = [_loaded(each, loads.get(each.title, each.load), scenario, notes) for each in scenario.workloads]
        return msgspec.structs.replace(scenario, timers="real", workloads=workloads)


def with_prices(scenario: Scenario, given: Sequence[str]) -> Scenario:
    groups = {group.name: group for group in scenario.node_groups}
    for each in given:
        name, _, price = each.partition("=")
        if name not in groups:
            raise InputError(f"--price: there is no node group {name!r}.{suggestion(name, groups)}")
        try:
            groups[name] = msgspec.structs.replace(groups[name], price=float(price))
        except ValueError:
            raise InputError(
                f"--price: {each!r} is not a group and its price for an hour, such as {name}=0.19"
            ) from None
    return msgspec.structs.replace(scenario, node_groups=list(groups.values())) if given else scenario


def _loads(rows: list[Row], workloads: list[Workload], notes: Notes, *, is_lenient: bool) -> dict[str, Load]:
    if stray := next((row for row in rows if row.clock != rows[0].clock), None):
        raise InputError(f"{stray.place}: this has {stray.clock}, but {rows[0].place} has {rows[0].clock}")
    start = 0 if rows[0].clock == "seconds" else min(row.time for row in rows)
    if (last := max(rows, key=lambda row: row.time)).time - start > MAX_SECONDS:
        raise InputError(f"{last.place}: it is beyond the limit of {MAX_SECONDS // 86400} days. Is it in ms?")
    titles = _titles({row.workload: row.place for row in reversed(rows)}, workloads, notes, is_lenient=is_lenient)
    series: defaultdict[str, defaultdict[str, dict[float, int]]] = defaultdict(lambda: defaultdict(dict))
    for row in sorted((row for row in rows if row.workload in titles), key=lambda row: row.time):
        if (earlier := series[titles[row.workload]][row.measure].setdefault(row.time, row.value)) != row.value:
            raise InputError(
                f"{row.place}: {row.workload} has two values of {row.measure} for one time, {earlier} and {row.value}. "
                "Give one for the whole workload"
            )
    with blaming("the load"):
        return {
            title: Load(
                **{
                    field: {math.ceil(time - start): value for time, value in own[measure].items()}
                    for field, measure in zip(Load.__struct_fields__, load_files.MEASURES, strict=True)
                }
            )
            for title, own in series.items()
        }


def _titles(places: dict[str, str], workloads: list[Workload], notes: Notes, *, is_lenient: bool) -> dict[str, str]:
    """The workload that each name in the files stands for."""
    known: defaultdict[str, list[str]] = defaultdict(list)
    for each in workloads:
        # A dump's Deployments and StatefulSets are replayed as ReplicaSets.
        kinds = {each.kind.lower(), *(_KINDS.values() if each.kind == "ReplicaSet" else ())}
        for name in (each.name, f"{each.namespace}/{each.name}"):
            for spelling in {name, *(f"{kind}/{name}" for kind in kinds)}:
                known[spelling].append(each.title)
    titles: dict[str, str] = {}
    unknown = []
    for name, place in places.items():
        spelling = "/".join(name.lower().replace("/", " ").split())
        kind, slash, rest = spelling.partition("/")
        found = known.get(spelling) or known.get(_KINDS.get(kind, kind) + slash + rest, [])
        if len(found) > 1:
            raise InputError(f"{place}: {name[:80]!r} could be {listing(found, 3)}. Write it as one of those")
        if found:
            titles[name] = found[0]
        else:
            unknown.append(name)
    if unknown and not (is_lenient and titles):
        hint = suggestion(unknown[-1][:80], {each.name for each in workloads})
        names = listing([repr(each[:80]) for each in reversed(unknown)], 5)
        raise InputError(
            f"{places[unknown[-1]]}: the input has no workload {names}."
            f"{hint} Add the manifests" + (f", or say --leave-out {WAIVER}" if titles else "")
        )
    if unknown:
        notes.guess("Left out as you asked, although the outcome may depend on it", *unknown)
    return titles


def _loaded(workload: Workload, load: Load | None, scenario: Scenario, notes: Notes) -> Workload:
    if load is None:
        return workload
    with blaming(f"the load of {workload.title}"):
        if load.usage:
            load = _with_usage_honoured(workload, load, _vpa_modes(workload, scenario), notes)
        # Pods that start on a node are part of a dump, so there the first row is a change like any other.
        first = workload.replicas if workload.nodes or workload.pending else load.replicas.get(0, workload.replicas)
        return msgspec.structs.replace(workload, load=load, replicas=first)


def _with_usage_honoured(workload: Workload, load: Load, vpa_modes: list[str], notes: Notes) -> Load:
    if workload.hpa and not load.replicas:
        if set(vpa_modes) - {"Off"} and any(target.endswith("%") for target in workload.hpa.targets.values()):
            raise ValueError("its HPA goes by requests that its VPA changes, which is not replayed. Give its replicas")
        notes.guess("Replicas are worked out from the usage by the HPA's rules, as if pods were ready", workload.title)
        return msgspec.structs.replace(load, replicas=horizontal.replicas_for(workload, workload.hpa, load))
    if not (vpa_modes or load.replicas):
        raise ValueError("nothing would act on its usage, because the input has no HPA or VPA for it")
    if not (vpa_modes or workload.hpa):
        notes.ignore("The usage of workloads that have no HPA or VPA", workload.title)
    return load


def _vpa_modes(workload: Workload, scenario: Scenario) -> list[str]:
    return [vpa["spec"].get("updatePolicy", {}).get("updateMode", "Auto") for vpa in scenario.vpas_of(workload)]
