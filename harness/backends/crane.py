"""Reads images from a registry with conda-forge's crane, which needs no container engine."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ..model.errors import InputError
from ..process.ownership import CHILD_MARK
from ..process.patience import TICK, Patience
from ..process.supervisor import Process, scratch_folder
from ..process.variables import child_environment
from . import conda

LOGINS_VARIABLE = "SCALECHECK_DOCKER_CONFIG"
"""Names a folder with Docker's `config.json`, for a private registry."""

_PACKAGE = "crane=0.21"
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_NETWORK_VARIABLES = (*_PROXY_VARIABLES, *map(str.lower, _PROXY_VARIABLES), "SSL_CERT_FILE", "SSL_CERT_DIR")
# The kernel enforces the limit, which `ulimit` counts in blocks.
_LIMITED = 'ulimit -f "$1"; exec <"$2" >"$3"; shift 3; exec "$@"'
_BLOCK = 512
_LONGEST_ANSWER = 4 * 2**20  # Bytes.


def program() -> Path:
    if sys.platform != "linux":
        raise InputError("the program in an image runs only on Linux. Use --backend kind")
    return conda.fetch([_PACKAGE], ["crane"]) / "crane"


def ask(arguments: Sequence[str], patience: float) -> bytes:
    """What crane prints."""
    with scratch_folder() as folder:
        _run(arguments, folder / "answer", limit=_LONGEST_ANSWER, patience=patience)
        return (folder / "answer").read_bytes()


def export(image: str, platform: str, archive: Path, *, limit: int, patience: float) -> None:
    """Writes the image's files as one tar archive. Its work files lie beside that, and each is held to the limit."""
    layers = archive.with_suffix(".layers")
    # To export straight from the registry would not check the layers against their digests.
    _run(["pull", f"--platform={platform}", "--", image, str(layers)], layers, limit=limit, patience=patience)
    _run(["export", "-", "-"], archive, source=layers, limit=limit, patience=patience)
    layers.unlink()


def _run(
    arguments: Sequence[str], output: Path, *, source: Path = Path(os.devnull), limit: int, patience: float
) -> None:
    """Writes what crane prints to a file. Raises InputError if it fails, stalls or prints more than `limit` bytes."""
    crane = program()
    output.touch()
    command = ["/bin/sh", "-c", _LIMITED, "crane", str(limit // _BLOCK + 1), *map(str, (source, output, crane))]
    with scratch_folder() as home:
        environment = _environment(home) | {"TMPDIR": str(output.parent)}
        process = Process("crane", [*command, *arguments], home / "log", environment=environment, folder=home)
        try:
            _follow(process, output, patience)
        finally:
            process.kill()
        if output.stat().st_size > limit:
            raise InputError(f"it is larger than the limit of {limit // 2**20} MiB")
        if process.status:
            conda.discard_if_damaged(crane.parent)
            raise InputError(_explain(process))


def _follow(process: Process, output: Path, seconds: float) -> None:
    patience, size = Patience(seconds), 0
    while process.wait(TICK) is None:
        if size < (size := output.stat().st_size):
            patience.renew()
        if patience.is_spent:
            raise InputError(f"the registry has sent nothing for {seconds:g} s. A longer --patience may help")


def _explain(process: Process) -> str:
    _, found, cause = process.log_tail().rpartition("Error: ")
    if not found:
        return process.describe_exit()
    needs_login = any(sign in cause for sign in ("UNAUTHORIZED", "DENIED", "401 Unauthorized", "403 Forbidden"))
    if needs_login and not os.environ.get(LOGINS_VARIABLE):
        return f"{cause}\nNo login is used unless {LOGINS_VARIABLE} names a folder with Docker's config.json"
    return cause


def _environment(home: Path) -> dict[str, str]:
    """By default crane finds no login and no credential helper. A helper that the user names needs their variables."""
    if not (logins := os.environ.get(LOGINS_VARIABLE)):
        return child_environment(home=home, passed=_NETWORK_VARIABLES) | {"DOCKER_CONFIG": str(home)}
    folder = Path(logins).expanduser().absolute()
    if not (folder / "config.json").is_file():
        raise InputError(f"{LOGINS_VARIABLE}: there is no config.json in {folder}")
    return {**os.environ, "DOCKER_CONFIG": str(folder), CHILD_MARK: "1"}
