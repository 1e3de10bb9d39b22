"""Subjects as container images: the user's own, or one built from the Python subjects as they are now."""

import contextlib
import functools
import hashlib
import importlib.metadata
import importlib.resources
import os
import secrets
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement

from ..model.component import Component
from ..model.errors import InputError
from ..model.folders import CLUSTERS
from ..model.settings import Settings
from ..process import engine
from ..process.supervisor import guardian, scratch_folder

_PYTHON_IMAGE = "python:3.11-slim"
_PACKAGE = "scalecheck_autoscaler"
_LIBRARIES = {
    "botocore",
    "cel-expr-python",
    "durationpy",
    "grpcio",
    "kubernetes",
    "msgspec",
    "prometheus-client",
    "protobuf",
    "pyyaml",
    "semver",
    "urllib3",
}
"""Those of the project's dependencies and extras that the subjects import."""


@dataclass(frozen=True)
class Image:
    name: str
    """A tag, which is all that survives `kind load`."""
    id: str
    command: tuple[str, ...]

    @property
    def checksums(self) -> dict[str, str]:
        return {self.name: self.id.removeprefix("sha256:")}


def image_of(component: Component, settings: Settings) -> Image | None:
    """None for a subject that runs as a process on this machine."""
    if settings.backend != "kind":
        return None
    if given := settings.images.get(component.name):
        return _fetch(given, f"--{component.name}-image")
    if settings.deploy and component.name not in settings.commands:
        built = python_subjects()
        return Image(built.name, built.id, ("python3", "-m", f"{_PACKAGE}.{component.module}"))
    return None


def command_of(entrypoint: Sequence[str] | None, cmd: Sequence[str] | None, image: str) -> tuple[str, ...]:
    """Upstream's Cluster Autoscaler names its program in CMD. Beside an ENTRYPOINT, CMD holds only default flags."""
    if not (command := entrypoint or cmd):
        raise InputError(f"{image} has neither an ENTRYPOINT nor a CMD")
    return tuple(command)


@contextlib.contextmanager
def run_alone(image: Image) -> Iterator[list[str]]:
    """A command that runs the image's program outside any cluster. Killing it would not end the container."""
    name, (program, *arguments) = f"scalecheck-probe-{secrets.token_hex(4)}", image.command
    with guardian(engine.removal(name)):
        options = "--rm", f"--name={name}", "--network=none", f"--entrypoint={program}"
        yield [engine.DOCKER, "run", *options, image.name, *arguments]


def requirements() -> str:
    declared = map(Requirement, importlib.metadata.requires("scalecheck") or ())
    return "\n".join(sorted(f"{each.name}{each.specifier}" for each in declared if each.name in _LIBRARIES))


@functools.cache
def python_subjects() -> Image:
    """Tagged by content, so an edit is never missed and an unchanged tree is never built twice."""
    base = os.environ.get("SCALECHECK_PYTHON_IMAGE") or _PYTHON_IMAGE
    digest = hashlib.sha256(engine.fetch_image(base, "SCALECHECK_PYTHON_IMAGE")["Id"].encode())
    with scratch_folder() as folder:
        context = folder / "context"
        source = str(importlib.resources.files(_PACKAGE))
        shutil.copytree(source, context / _PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(CLUSTERS / "kind" / "Dockerfile", context)
        (context / "requirements.txt").write_text(requirements())
        for file in sorted(context.rglob("*")):
            file.chmod(0o755 if file.is_dir() else 0o644)  # The pod's user is not the files' owner.
            digest.update(bytes(file.relative_to(context)) + (b"" if file.is_dir() else file.read_bytes()))
        name = f"scalecheck-subjects:{digest.hexdigest()[:12]}"
        if not engine.inspect("image", name):
            print(f"Building {name}", file=sys.stderr)
            engine.docker(
                "build", "--quiet", "--force-rm", f"--build-arg=PYTHON_IMAGE={base}", "-t", name, str(context)
            )
    return _fetch(name, "--deploy")


def _fetch(name: str, option: str) -> Image:
    details = engine.fetch_image(name, option)
    command = command_of(details["Config"].get("Entrypoint"), details["Config"].get("Cmd"), f"{option}: {name}")
    if name not in (details.get("RepoTags") or ()):
        name = f"scalecheck-subject:{details['Id'].partition(':')[2][:12]}"
        engine.docker("tag", details["Id"], name)
    return Image(name, details["Id"], command)
