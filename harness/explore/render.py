"""Tells what a search found."""

import re
from collections import Counter
from collections.abc import Iterator

import msgspec
import yaml

from ..kube.objects import name_of
from ..model.redaction import printable
from ..model.units import duration_text
from ..repro.format import Scenario, Workload, plain_event, plain_group
from ..repro.saving import scenario_text
from .examiner import Finding
from .search import Result

JSON_FORMAT, JSON_VERSION = "scalecheck-exploration", 1
_FIRST_LINES = 4
_NO_LINE_BREAKS = 10**6


def as_text(result: Result, seed: int) -> str:
    parts = [_told(number, found) for number, found in result.findings.items()]
    counts = Counter(found.defect.reason for found in result.known.values() if found.defect)
    links = {found.defect.reason: found.defect.link for found in result.known.values() if found.defect}
    parts += [
        f"Known defect, in {_counted(count, 'scene')}: {reason}\n  {links[reason]}".rstrip()
        for reason, count in counts.items()
    ]
    skipped = f" The provider cannot stage {result.skipped:,} more." if result.skipped else ""
    found = (
        _counted(len(result.findings), "finding") if result.findings else "No new finding" if counts else "No finding"
    )
    summary = f"{found} in {_counted(result.scenes, 'scene')} and {result.seconds:.0f} s, with --seed {seed}.{skipped}"
    return printable("\n\n".join([*parts, summary]))


def as_json(result: Result, seed: int) -> str:
    def plain(number: int, found: Finding) -> dict[str, object]:
        return {
            "scene": number,
            "rule": found.rule,
            "details": found.details,
            "found_after_seconds": round(result.found_after[number], 1) if number in result.found_after else None,
            "known_defect": found.defect and {"reason": found.defect.reason, "link": found.defect.link},
            "scenario": yaml.load(scenario_text(found.scenario), yaml.CSafeLoader),
        }

    whole = {
        "format": JSON_FORMAT,
        "version": JSON_VERSION,
        "seed": seed,
        "scenes": result.scenes,
        "skipped": result.skipped,
        "seconds": round(result.seconds, 1),
        "findings": [plain(*each) for each in result.findings.items()],
        "known": [plain(*each) for each in result.known.items()],
    }
    return msgspec.json.format(msgspec.json.encode(whole), indent=2).decode()


def _told(number: int, found: Finding) -> str:
    details = [line for text in found.details for line in _shortened(text)]
    lines = [*details, "The scene:", *(f"  {line}" for line in _scene(found.scenario))]
    return "\n  ".join([f"Scene {number}: {found.rule}", *lines])


def _shortened(text: str) -> list[str]:
    """Go names the cause of a crash before its stack, and Python after it. `--json` has the whole text."""
    lines = text.splitlines()
    return lines if len(lines) <= _FIRST_LINES + 2 else [*lines[:_FIRST_LINES], "...", lines[-1]]


def _scene(scenario: Scenario) -> Iterator[str]:
    if scenario.flags:
        yield " ".join(scenario.flags)
    if scenario.attach_limit:
        yield f"attach limit: {scenario.attach_limit}"
    if scenario.expander_priorities:
        yield f"priorities: {_inline(scenario.expander_priorities)}"
    for group in scenario.node_groups:
        fields = {key: value for key, value in plain_group(group).items() if key not in ("name", "labels")}
        yield f"group {group.name}: {_inline(fields)}"
    for workload in scenario.workloads:
        yield f"{workload.kind} {workload.name}: {'; '.join(_workload(workload))}"
    for item in scenario.objects:
        content = item.get("spec") or item.get("template") or item.get("value")
        yield f"{item['kind']} {name_of(item)}" + ("" if content is None else f": {_inline(content)}")
    yield from (f"event: {_inline(plain_event(event))}" for event in scenario.events)


def _workload(workload: Workload) -> Iterator[str]:
    spec = dict(workload.template["spec"])
    container = spec.pop("containers")[0]
    asked = container["resources"].get("requests", {}) | container["resources"].get("limits", {})
    yield f"{'pods' if workload.kind == 'DaemonSet' else _counted(workload.replicas, 'pod')} of {_inline(asked)}"
    if workload.lingers:
        yield "they ignore SIGTERM"
    if workload.nodes:
        yield f"on {', '.join(workload.nodes)}"
    rest = spec, workload.template.get("metadata", {}).get("annotations"), container.get("ports")
    yield from map(_inline, filter(None, rest))
    for second, count in workload.load.replicas.items() if workload.load else ():
        yield f"{count} from {duration_text(second)}"


def _inline(value: object) -> str:
    text = yaml.dump([value], Dumper=yaml.CSafeDumper, default_flow_style=True, sort_keys=False, width=_NO_LINE_BREAKS)
    return re.sub(r"^\{(.*)\}$", r"\1", text.strip()[1:-1])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
