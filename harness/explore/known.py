"""Tells a finding that is one of a release's known defects from a new one."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import msgspec

from ..model.component import AUTOSCALER
from ..model.expectations import Defect, Expectations, shipped_files
from ..model.folders import SUITES
from ..providers.registry import PROVIDERS
from ..repro import flags
from ..repro.format import Scenario
from . import rules

DIFFERENCE = "the builds differ"


@dataclass(frozen=True)
class Symptom:
    """How the defect that a shipped case pins down shows in a scene."""

    case: str
    rules: Sequence[str]
    without_cause: Callable[[Scenario], Scenario]
    """The scene, less what brings the defect out. A finding that is still there then has another cause."""


def _without_interruptions(scenario: Scenario) -> Scenario:
    return msgspec.structs.replace(scenario, events=[e for e in scenario.events if not (e.restart or e.grow)])


def _without_flag(name: str) -> Callable[[Scenario], Scenario]:
    return lambda scenario: msgspec.structs.replace(
        scenario, flags=[flag for flag in scenario.flags if flags.split(flag)[0] != name]
    )


def _without_in_pods(key: str) -> Callable[[Scenario], Scenario]:
    def without(scenario: Scenario) -> Scenario:
        plain = msgspec.to_builtins(scenario)
        for workload in plain.get("workloads", ()):
            workload["template"]["spec"].pop(key, None)
        return msgspec.convert(plain, Scenario)

    return without


def _off_the_threshold(scenario: Scenario) -> Scenario:
    name = "scale-down-utilization-threshold"
    higher = f"--{name}={float(flags.value_of(name, scenario.flags, '0.5')) + 0.001:g}"
    return msgspec.structs.replace(scenario, flags=[*_without_flag(name)(scenario).flags, higher])


_REGRESSIONS = "regressions/test_cluster_autoscaler.py"
_WITHOUT_SPREAD = _without_in_pods("topologySpreadConstraints")
SYMPTOMS = (
    Symptom(
        "failures/test_interruptions.py::test_a_restart_in_mid_scale_up_adds_nothing",
        [rules.EMPTY],
        _without_interruptions,
    ),
    Symptom(
        "scale_down/test_candidates.py::test_the_core_minimum_holds_while_deletions_are_in_flight",
        [rules.LIMIT],
        _without_flag("cores-total"),
    ),
    Symptom(
        "regressions/test_scale_up_reports.py::test_5624_minimums_share_the_cluster_wide_limit[nodes]",
        [rules.LIMIT],
        _without_flag("enforce-node-group-min-size"),
    ),
    Symptom("flags/test_bulk_delete.py::test_one_flag_sets_both[E-3]", [], _without_flag("max-empty-bulk-delete")),
    Symptom(
        f"{_REGRESSIONS}::test_9287_hard_spread_causes_no_cycle", [rules.DISPLACED, rules.UNSETTLED], _WITHOUT_SPREAD
    ),
    Symptom(f"{_REGRESSIONS}::test_8162_hard_spread_allows_consolidation", [], _WITHOUT_SPREAD),
    Symptom(f"{_REGRESSIONS}::test_8707_a_node_exactly_at_the_threshold_is_unneeded", [], _off_the_threshold),
)


@functools.cache
def shipped() -> Expectations:
    return Expectations(shipped_files(), [SUITES], PROVIDERS)


def suspects(
    rule: str, scenario: Scenario, releases: Sequence[str | None], provider: str
) -> Iterator[tuple[Defect, Scenario]]:
    """Each defect that could be behind a finding, with the scene in which it could not.

    Two builds differ by a defect only if just one of them has it.
    """
    for symptom in SYMPTOMS:
        if rule in (DIFFERENCE, *symptom.rules) and (other := symptom.without_cause(scenario)) != scenario:
            file, _, name = symptom.case.partition("::")
            for entry in shipped().for_case(f"{(SUITES / file).resolve()}::{name}", provider):
                if sum(entry.applies_to({AUTOSCALER.name: release}) for release in releases) == 1:
                    yield entry.defect, other
