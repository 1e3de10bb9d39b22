"""Takes from a case's environment what a report needs, in a form that can travel to another machine."""

import functools
import hashlib
import os
import shlex
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import yaml

from ..kube.objects import name_of, namespace_of
from ..model.folders import SUBJECTS, SUBJECTS_PACKAGE
from ..model.redaction import redact, redact_object, redact_text
from ..model.settings import Settings
from .folder import Evidence
from .format import Case, Subject

if TYPE_CHECKING:
    from ..environment.case import CaseEnvironment
    from ..subjects.program import Program

_LOG_BYTES_AT_EACH_END = 2**20
_OBJECTS_OF_EACH_KIND = 500


def gather(case: Case, settings: Settings, environment: "CaseEnvironment | None") -> Evidence:
    """Adds the timeline to the case and, if it went badly, the logs and the cluster's objects."""
    setup = {"scalecheck": _own_version(), "backend": settings.backend, "provider": settings.provider}
    if environment is None:
        return _redacted(Evidence(case, setup, []))
    subjects = [_describe(subject.program, subject.release, settings) for subject in environment.subjects]
    told = msgspec.structs.replace(case, timeline=environment.timeline.story())
    evidence = _redacted(Evidence(told, setup | {"kubernetes": environment.plane.version}, subjects))
    if case.is_bad:
        logs = sorted(environment.subjects.artefacts.glob("*.log"))
        evidence.files.update({log.name: redact_text(_ends(log)) for log in logs})
        evidence.files["objects.yaml"] = _dump(environment)
    return evidence


def _describe(program: "Program", release: str | None, settings: Settings) -> Subject:
    # The image of the Python subjects has another id on each machine that builds it, so shards would not merge.
    image = (program.image or program.unpacked) if program.component.name in settings.images else None
    checksums = image.checksums if image else _checksums(*program.command)
    command = list(image.command) if image else program.command
    return Subject(program.component.name, shlex.join(redact(command)), checksums, release)


def _redacted(evidence: Evidence) -> Evidence:
    """The id stays whole, because runs are compared by it."""
    plain = redact(msgspec.to_builtins(evidence))
    plain["case"]["id"] = evidence.case.id
    return msgspec.convert(plain, Evidence)


def _ends(log: Path) -> str:
    with log.open("rb") as file:
        head = file.read(_LOG_BYTES_AT_EACH_END)
        left_out = os.fstat(file.fileno()).st_size - 2 * _LOG_BYTES_AT_EACH_END
        if left_out > 0:
            # Whole lines only: half a token would not be recognised.
            file.seek(left_out, os.SEEK_CUR)
            file.readline()
            head = head.rpartition(b"\n")[0] + f"\n... about {left_out:,} bytes left out ...\n".encode()
        return (head + file.read()).decode(errors="replace")


def _dump(environment: "CaseEnvironment") -> str:
    by_kind: dict[str, list[object]] = {}
    for item in sorted(
        environment.plane.made_by_case(), key=lambda item: (item["kind"], namespace_of(item), name_of(item))
    ):
        if len(own := by_kind.setdefault(item["kind"], [])) < _OBJECTS_OF_EACH_KIND:
            own.append(redact_object(item))
    notes = [
        f"# Only the first {len(own)} of kind {kind} are here.\n"
        for kind, own in by_kind.items()
        if len(own) == _OBJECTS_OF_EACH_KIND
    ]
    objects = (item for own in by_kind.values() for item in own)
    return "".join(notes) + yaml.dump_all(objects, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)


@functools.cache
def _own_version() -> str:
    return version("scalecheck")


@functools.cache
def _checksums(*command: str) -> dict[str, str]:
    if command[-1].startswith(f"{SUBJECTS_PACKAGE}."):
        return {SUBJECTS_PACKAGE: digest(sorted(SUBJECTS.rglob("*.py")))}
    files = [shutil.which(word) or word for word in command]
    return {file: digest([Path(file)]) for file in files if os.path.isfile(file) and os.access(file, os.R_OK)}  # noqa: PTH113 - a word may be too long for a path


def digest(files: Sequence[Path]) -> str:
    whole = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: whole)
    return whole.hexdigest()
