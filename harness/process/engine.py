"""The Docker engine, through its own client, which knows the user's contexts and credentials."""

import shlex
import subprocess
import sys
from typing import Any

import msgspec

from ..model.errors import HarnessError, InputError

DOCKER = "docker"
_ANSWER_TIMEOUT = 30


class NoEngineError(InputError):
    """No engine answers."""


def require() -> None:
    try:
        docker("version", timeout=_ANSWER_TIMEOUT)
    except HarnessError as error:
        cause = str(error).partition(": ")[2].splitlines()[0]
        raise NoEngineError(f"--backend kind needs a running Docker engine: {cause}") from None


def docker(*arguments: str, timeout: float | None = None) -> bytes:
    try:
        done = subprocess.run([DOCKER, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)
    except FileNotFoundError:
        cause = f"there is no `{DOCKER}` on PATH"
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    else:
        if done.returncode == 0:
            return done.stdout
        cause = done.stderr.decode(errors="replace").strip() or f"status {done.returncode}"
    raise HarnessError(f"`{DOCKER} {arguments[0]}` failed: {cause}")


def removal(container: str) -> str:
    """A shell script that removes the container, for the guardian to run if we are killed."""
    return shlex.join([DOCKER, "rm", "--force", "--volumes", container])


def inspect(kind: str, name: str) -> dict[str, Any] | None:
    """What the engine knows about an image, a container or a network, if it has it."""
    try:
        return msgspec.json.decode(docker(kind, "inspect", "--", name), type=list[dict[str, Any]])[0]
    except HarnessError:
        require()
        return None


def fetch_image(image: str, option: str) -> dict[str, Any]:
    """Pulls an image unless the engine has it, and describes it. Errors blame `option`."""
    if found := inspect("image", image):
        return found
    print(f"Pulling {image}", file=sys.stderr)
    try:
        docker("pull", "--quiet", "--", image)
    except HarnessError as error:
        raise InputError(f"{option}: the engine has no image {image!r}, and {error}") from None
    return inspect("image", image) or {}
