"""Subjects that come as images but run as processes: each image's program, cached by the image's digest."""

import contextlib
import hashlib
import platform
import posixpath
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import filelock
import msgspec

from ..backends import crane
from ..model.errors import HarnessError, InputError
from ..model.folders import cache_folder
from . import image_files
from .images import command_of

LARGEST_IMAGE = 2 * 2**30
"""Bytes, of all its files together."""

_DIGEST = "sha256:[0-9a-f]{64}"
# A name without a registry would mean Docker Hub, where it may be a stranger's image.
_REFERENCE = re.compile(
    r"(?:localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:)|\[[\da-fA-F:]+\])(?::\d+)?(?:/[\w.-]+)+"
    rf"(?=[:@])(?::\w[\w.-]*)?(?:@(?P<digest>{_DIGEST}))?",
    re.ASCII,
)
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class _Process(msgspec.Struct, rename="pascal"):
    entrypoint: list[str] | None = None
    cmd: list[str] | None = None
    env: list[str] | None = None
    working_dir: str | None = None


class _Configuration(msgspec.Struct):
    os: str = ""
    architecture: str = ""
    config: _Process = msgspec.field(default_factory=_Process)


class _Record(msgspec.Struct):
    """It is written last, so an interrupted download has none."""

    command: list[str]
    sha256: str


@dataclass(frozen=True)
class Unpacked:
    """An image whose program is in the cache."""

    name: str
    digest: str
    command: tuple[str, ...]
    """As the image has it."""
    program: Path

    @property
    def checksums(self) -> dict[str, str]:
        return {self.name: self.digest.removeprefix("sha256:")}


def is_image(text: str) -> bool:
    """Whether something that may be a command or an image is the latter."""
    return bool(_REFERENCE.fullmatch(text.strip())) and not shutil.which(text.strip())


def unpack(name: str, option: str, patience: float) -> Unpacked:
    """Asks the registry what a tag stands for. A cached image that is named by its digest needs no network."""
    name = name.strip()
    if not (reference := _REFERENCE.fullmatch(name)):
        raise InputError(
            f"{option}: {name!r} is not of the form REGISTRY/NAME:TAG or REGISTRY/NAME@sha256:DIGEST, "
            "as in example.com/cluster-autoscaler:v1.36.1"
        )
    try:
        digest = reference["digest"] or _digest_of(name, patience)
        folder = cache_folder() / "images" / f"{digest.replace(':', '-')}-{_architecture()}"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder.with_suffix(".lock")):
            record = _cached(folder) or _fetch(f"{name.partition('@')[0]}@{digest}", folder, patience)
    except InputError as error:
        raise InputError(f"{option}: {name}: {error}") from None
    except OSError as error:
        raise HarnessError(
            f"cannot fill the cache in {cache_folder()}: {error}. SCALECHECK_CACHE can name another"
        ) from None
    return Unpacked(name, digest, tuple(record.command), folder / "program")


def _architecture() -> str:
    return _ARCHITECTURES.get(platform.machine(), platform.machine())


def _digest_of(name: str, patience: float) -> str:
    answer = crane.ask(["digest", "--", name], patience).decode(errors="replace").strip()
    if not re.fullmatch(_DIGEST, answer):
        raise InputError(f"the registry gives {answer[:100]!r} as its digest")
    return answer


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cached(folder: Path) -> _Record | None:
    with contextlib.suppress(FileNotFoundError, msgspec.DecodeError):
        record = msgspec.json.decode((folder / "record.json").read_bytes(), type=_Record)
        if _checksum(folder / "program") == record.sha256:
            return record
    return None


def _fetch(pinned: str, folder: Path, patience: float) -> _Record:
    print(f"Fetching {pinned} into {folder.parent}", file=sys.stderr)
    this_machine = f"linux/{_architecture()}"
    process = _process_in(crane.ask(["config", f"--platform={this_machine}", "--", pinned], patience))
    command, archive = command_of(process.entrypoint, process.cmd, "it"), folder / "files.tar"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(shutil.rmtree, folder, ignore_errors=True)
        crane.export(pinned, this_machine, archive, limit=LARGEST_IMAGE, patience=patience)
        image_files.copy_program(archive, _paths_of(command[0], process), folder / "program")
        archive.unlink()
        record = _Record(list(command), _checksum(folder / "program"))
        (folder / "record.json").write_bytes(msgspec.json.encode(record))
        on_failure.pop_all()
    return record


def _process_in(configuration: bytes) -> _Process:
    try:
        found = msgspec.json.decode(configuration, type=_Configuration)
    except msgspec.DecodeError as error:
        raise InputError(f"its configuration cannot be read: {error}") from None
    if (found.os or "linux", found.architecture or _architecture()) != ("linux", _architecture()):
        raise InputError(f"it is for {found.os}/{found.architecture}, and this machine is linux/{_architecture()}")
    return found.config


def _paths_of(program: str, process: _Process) -> list[str]:
    """Where a container runtime would look for it."""
    search = dict(each.partition("=")[::2] for each in process.env or ()).get("PATH", _DEFAULT_PATH)
    folders = [""] if "/" in program else search.split(":")
    return [posixpath.join("/", process.working_dir or "", folder, program) for folder in folders]
