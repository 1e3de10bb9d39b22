"""Finds what killed runs left behind. A thing counts only if it is provably ours and its run is provably over."""

import contextlib
import functools
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from ..process import engine
from ..process.node import MOUNT_ROOT
from ..process.ownership import CHILD_MARK, FOLDER_PREFIX, is_abandoned, is_ours
from .kind import NAME_PREFIX

_CLUSTER_LABEL = "io.x-k8s.kind.cluster"


@dataclass(frozen=True)
class Leftover:
    """A process, folder or container that a killed run left behind."""

    title: str
    remove: Callable[[], object]


def clusters() -> Iterator[Leftover]:
    """Ours are known by the shared folder that they mount, for anyone may choose a name like ours."""
    engine.require()
    for container in engine.docker("ps", "--all", "--quiet", f"--filter=label={_CLUSTER_LABEL}").decode().split():
        if not (details := engine.inspect("container", container)):
            continue
        name = details["Config"]["Labels"][_CLUSTER_LABEL]
        mounts = (
            re.fullmatch(f"{MOUNT_ROOT}(/.*{FOLDER_PREFIX}[^/]+)/shared", mount["Destination"])
            for mount in details["Mounts"]
        )
        if name.startswith(NAME_PREFIX) and any(mount and is_abandoned(Path(mount[1])) for mount in mounts):
            remove = functools.partial(engine.docker, "rm", "--force", "--volumes", container)
            yield Leftover(f"kind cluster {name}", remove)


def processes() -> Iterator[Leftover]:
    """The processes that we started, and that use the scratch folder of a run that is over."""
    scratch = re.compile(re.escape(f"{_temporary_folder()}/{FOLDER_PREFIX}") + r"\w+")
    for process in psutil.process_iter(["environ", "cwd", "name"]):
        environment = process.info["environ"] or {}
        found = scratch.match(environment.get("KUBECONFIG", "")) or scratch.match(process.info["cwd"] or "")
        if CHILD_MARK in environment and found and is_abandoned(Path(found[0])) and _shares_our_files(process):
            yield Leftover(f"process {process.pid} ({process.info['name']})", functools.partial(_end, process))


def folders() -> Iterator[Leftover]:
    for folder in sorted(_temporary_folder().glob(f"{FOLDER_PREFIX}*")):
        if not folder.is_symlink() and is_ours(folder) and is_abandoned(folder):
            yield Leftover(f"folder {folder}", functools.partial(shutil.rmtree, folder))


def _temporary_folder() -> Path:
    return Path(tempfile.gettempdir()).resolve()


def _shares_our_files(process: psutil.Process) -> bool:
    """A run inside a container has a temporary folder of its own, whose locks we cannot see."""
    try:
        return not psutil.LINUX or os.path.samestat(Path(f"/proc/{process.pid}/root").stat(), Path("/").stat())
    except OSError:
        return False


def _end(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        process.kill()
