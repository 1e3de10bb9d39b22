"""How the control plane's flags differ in older releases of Kubernetes."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version

from ..model.errors import InputError
from ..model.settings import Settings
from ..process.variables import child_environment

OLDEST = Version("1.17")
FIRST_WITH_DRA = Version("1.26")
"""An older controller manager does not start if it is asked for the controller of claims."""


class _Difference(NamedTuple):
    before: str
    program: str
    flags: dict[str, object]
    """None takes a flag away."""


_DIFFERENCES = (
    # These would otherwise serve plain HTTP to anyone, on fixed ports.
    _Difference("1.24", "kube-apiserver", {"insecure-port": 0}),
    _Difference("1.24", "kube-controller-manager", {"port": 0}),
    _Difference("1.24", "kube-scheduler", {"port": 0}),
    _Difference("1.18", "kube-apiserver", {"enable-priority-and-fairness": None}),
)


def release_of(programs: Path, settings: Settings) -> Version:
    text = settings.kubernetes_version
    if settings.kubernetes_bin:
        command = [str(programs / "kube-apiserver"), "--version"]
        try:
            text = subprocess.run(command, capture_output=True, text=True, env=child_environment(), timeout=60).stdout
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(f"--kubernetes-bin: cannot ask {command[0]} for its version: {error}") from None
    minor = re.search(r"\d+\.\d+", text)
    if not minor or Version(minor[0]) < OLDEST:
        raise InputError(f"Kubernetes must be {OLDEST} or later, and this is {text.strip() or 'of no known release'}")
    return Version(minor[0])


def adjust(flags: dict[str, object], program: str, release: Version) -> dict[str, object]:
    for difference in _DIFFERENCES:
        if difference.program == program and release < Version(difference.before):
            flags = flags | difference.flags
    return {flag: value for flag, value in flags.items() if value is not None}
