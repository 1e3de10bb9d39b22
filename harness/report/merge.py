"""Joins the shards of a run, and refuses whatever would not add up to that run."""

import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..model.errors import InputError
from .folder import ReportFolder, writing
from .format import Report, distinct, locate, read


def merge_into(target: Path, paths: Sequence[Path]) -> Report:
    files = [locate(path) for path in paths]
    shards = {file: read(file) for file in files}
    merged = merge({str(file): report for file, report in shards.items()})
    if any(file.parent.resolve() == target.resolve() for file in files if file.name == "report.json"):
        raise InputError(f"--report-dir: {target} holds one of the shards, which would be lost")
    folder = ReportFolder(target)
    artefacts = [
        (file.parent, name) for file, shard in shards.items() for case in shard.cases for name in case.artefacts
    ]
    with writing(target):
        for home, name in artefacts:
            # A CI job may have handed on the JSON alone. A link could bring in any file of this machine.
            if (home / name).is_file() and (home / name).resolve() == home.resolve() / name:
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(home / name, target / name)
    folder.write(merged)
    return merged


def merge(shards: Mapping[str, Report]) -> Report:
    """`shards` is keyed by what to call each in a message."""
    _check_complete(shards)
    reports = list(shards.values())
    environment: dict[str, str] = {}
    for name, report in shards.items():
        for key, value in report.environment.items():
            if environment.setdefault(key, value) != value:
                raise InputError(f"{name} ran with {key} {value}, but another shard with {environment[key]}")
    subjects = distinct(subject for report in reports for subject in report.subjects)
    for component, builds in Counter(subject.component for subject in subjects).items():
        if builds > 1:
            raise InputError(f"the shards tested {builds} different builds of the {component}, by their checksums")
    return Report(
        started=min(report.started for report in reports),
        seconds=max(report.seconds for report in reports),
        command=reports[0].command.rpartition(" --shard=")[0],
        environment=environment,
        subjects=subjects,
        cases=sorted((case for report in reports for case in report.cases), key=lambda case: case.id),
    )


def _check_complete(shards: Mapping[str, Report]) -> None:
    names: dict[int, str] = {}
    deals: set[tuple[int, str]] = set()
    for name, report in shards.items():
        if (shard := report.shard) is None:
            raise InputError(f"{name} is no shard: it was not run with --shard")
        if report.stopped or len(report.cases) != shard.cases:
            reason = report.stopped or f"it has {len(report.cases)} of its {shard.cases} cases"
            raise InputError(f"{name} is incomplete: {reason}")
        if names.setdefault(shard.index, name) != name:
            raise InputError(f"{names[shard.index]} and {name} are both shard {shard.index}")
        deals.add((shard.count, shard.selection))
        if len(deals) > 1:
            raise InputError(f"{name} is of another run: it split other cases, or into another number of shards")
    ((count, _),) = deals
    if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in names]:
        raise InputError(f"cannot merge without shard {', '.join(missing)}")
