"""Writes a scenario file, and a case that asserts what the replay came to."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import yaml

from ..model.errors import InputError
from . import flags
from .anonymity import Mask, anonymous
from .format import Scenario, plain_event, plain_group
from .outcome import Outcome

SCENARIO_FILE = "scenario.yaml"
_SPARE_WAIT = 120  # Seconds; one more round of booting machines.


class Destination:
    """Checked before the replay, so that none is run for nothing. An edited case is never overwritten."""

    def __init__(self, folder: Path) -> None:
        self.name = re.sub(r"\W+", "_", folder.resolve().name.lower(), flags=re.ASCII).strip("_") or "report"
        self.scenario_file, self.case_file = folder / SCENARIO_FILE, folder / f"test_{self.name}.py"
        with _writing():
            for file in (self.scenario_file, self.case_file):
                if file.exists():
                    raise InputError(f"--save: {file} is there already; remove it, or name another folder")
            if folder.exists() and not folder.is_dir():
                raise InputError(f"--save: {folder} is not a folder")

    def save(self, scenario: Scenario, outcome: Outcome | None, mask: Mask, lacking: Sequence[str] = ()) -> None:
        """There is no outcome if a subject crashed, hung or was `lacking` flags. The case then fails as it is."""
        self.write(scenario_text(scenario, mask), _case_text(self.name, scenario, outcome, mask, lacking))

    def write(self, scenario: str, case: str) -> None:
        with _writing():
            self.scenario_file.parent.mkdir(parents=True, exist_ok=True)
            self.scenario_file.write_text(scenario, encoding="utf-8")
            self.case_file.write_text(case, encoding="utf-8")


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"--save: cannot write {error.filename}: {error.strerror}") from None


def scenario_text(scenario: Scenario, mask: Mask | None = None) -> str:
    plain = msgspec.to_builtins(scenario) | {"nodeGroups": [*map(plain_group, scenario.node_groups)]}
    if scenario.events:
        plain["events"] = [*map(plain_event, scenario.events)]
    if cni := scenario.networking and scenario.networking.cni:
        plain["networking"] = {name: {"cpuRequest": cni.cpu_request} for name in plain["networking"]}
    masked = anonymous(plain, mask or Mask())
    return yaml.dump(masked, Dumper=yaml.CSafeDumper, sort_keys=False, default_flow_style=None, width=120)


def _case_text(name: str, scenario: Scenario, outcome: Outcome | None, mask: Mask, lacking: Sequence[str]) -> str:
    must_have = f", must_have={msgspec.json.encode(lacking).decode()}" if lacking else ""
    markers = "[pytest.mark.ca, pytest.mark.vpa]" if scenario.of_kind("VerticalPodAutoscaler") else "pytest.mark.ca"
    assertions = "\n".join(
        f"    {line}" for line in (_assertions(scenario, outcome, mask) if outcome else ["assert outcome.settled"])
    )
    return f'''"""The assertions state what happened when this was saved. Change them to what should happen."""

import pytest

pytestmark = {markers}


def test_{name}(replay):
    outcome = replay("{SCENARIO_FILE}"{must_have})

{assertions}
'''


def _assertions(scenario: Scenario, outcome: Outcome, mask: Mask) -> Iterator[str]:
    if figures := outcome.figures:
        yield "# The scheduler breaks ties at random, so the figures vary a little."
        yield f"assert outcome.figures.node_hours == pytest.approx({figures.node_hours:g}, rel=0.1)"
        worst = figures.waits.worst
        yield f"assert outcome.figures.waits.worst <= {worst + _SPARE_WAIT}  # It was {worst}."
        return
    if outcome.oscillates:
        yield "assert outcome.oscillates"
        return
    yield f"assert {'' if outcome.settled else 'not '}outcome.settled"
    if not outcome.settled:
        return
    for names in _interchangeable(scenario):
        quoted = [f'"{mask(name)}"' for name in names]
        if len(names) > 1 and len(set(changes := outcome.changes(*names))) > 1:
            yield "# The autoscaler may choose among these groups."
            yield f"assert outcome.changes({', '.join(quoted)}) == {changes}"
            continue
        for name, key in zip(names, quoted, strict=True):
            group = outcome.node_groups[name]
            yield f"assert outcome.sizes[{key}] == {group.after}  # It starts with {group.before}."
    yield f"assert outcome.pending_pods == {outcome.pending_pods}"
    for name, target in outcome.recommendations.items():
        sizes = ", ".join(f'"{resource}": {size:_}' for resource, size in target.items())
        key = msgspec.json.encode(mask(name)).decode()
        yield f"assert outcome.recommendations[{key}] == pytest.approx({{{sizes}}}, rel=0.06)"


def _interchangeable(scenario: Scenario) -> list[list[str]]:
    """Expanders break ties at random, so a case must not say which of two alike groups grows."""
    expander = flags.value_of("expander", scenario.flags)
    ranks = {pattern: rank for rank, patterns in sorted(scenario.expander_priorities.items()) for pattern in patterns}
    selecting = msgspec.json.encode([each.template["spec"] for each in scenario.workloads]).decode()
    alike: defaultdict[object, list[str]] = defaultdict(list)
    for group in scenario.node_groups:
        size = (group.cpu, group.gpus) if expander in ("", "least-waste") else None
        rank = "priority" in expander and ranks.get(f"(^|/){group.name}$")
        selected = sorted((key, value) for key, value in group.labels.items() if f'"{key}"' in selecting)
        alike[repr((size, rank, selected, sorted(group.taints), group.managed))].append(group.name)
    return list(alike.values())
