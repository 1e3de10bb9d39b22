"""Takes one static program out of an image's file system. No name in the image is ever used as a path here."""

import posixpath
import shutil
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from ..model.errors import InputError

MOST_FILES = 200_000
_MOST_LINKS = 40  # As on Linux.
_USE_KIND = "Use --backend kind, which runs the whole image"


def copy_program(archive: Path, paths: Sequence[str], target: Path) -> None:
    """Copies the first of these paths that leads to a file in the uncompressed archive."""
    try:
        with tarfile.open(archive, "r:") as files:
            members = _members(files)
            member = next((found for path in paths if (found := resolve(path, members))), None)
            if member is None:
                raise InputError(f"it has no file {' or '.join(paths)}")
            if member.size > archive.stat().st_size:
                raise InputError(f"{member.name} is larger than the image that holds it")
            source = files.extractfile(member)
            assert source
            with source, target.open("xb") as copy:
                shutil.copyfileobj(source, copy)
    except tarfile.TarError as error:
        raise InputError(f"its files cannot be read: {error}") from None
    _require_static(target, posixpath.join("/", member.name))
    target.chmod(0o755)


def resolve(path: str, members: Mapping[str, tarfile.TarInfo]) -> tarfile.TarInfo | None:
    """The regular file at this path, with links followed as in a container, where nothing lies above the root."""
    reached, ahead, links = "/", path.split("/")[::-1], 0
    while ahead:
        step = posixpath.normpath(posixpath.join(reached, ahead.pop()))
        member = members.get(step)
        if not (member and (member.issym() or member.islnk())):
            reached = step
            continue
        if (links := links + 1) > _MOST_LINKS:
            raise InputError(f"{path} leads through more than {_MOST_LINKS} links")
        # An archive gives the target of a hard link from its root.
        if member.islnk() or member.linkname.startswith("/"):
            reached = "/"
        ahead += member.linkname.split("/")[::-1]
    member = members.get(reached)
    return member if member and member.isreg() else None


def _members(files: tarfile.TarFile) -> dict[str, tarfile.TarInfo]:
    """By absolute path. crane lists the topmost layer first."""
    members: dict[str, tarfile.TarInfo] = {}
    for count, member in enumerate(files, 1):
        if count > MOST_FILES:
            raise InputError(f"it has more than {MOST_FILES:,} files")
        members.setdefault(posixpath.normpath("/" + member.name.lstrip("/")), member)
    return members


def _require_static(program: Path, name: str) -> None:
    """Anything else would run on this machine's interpreter or libraries, and so would not be the image's build."""
    with program.open("rb") as file:
        try:
            has_loader = bool(list(ELFFile(file).iter_segments("PT_INTERP")))
        except (ELFError, OSError, OverflowError, ValueError):  # An offset in a damaged header can be anything.
            raise InputError(f"{name} is a script, or no Linux program at all. {_USE_KIND}") from None
    if has_loader:
        raise InputError(f"{name} is linked dynamically, so it needs the image's libraries. {_USE_KIND}")
