"""The environment variables that child processes get. The user's may hold credentials for a real cloud."""

import os
import site
from collections.abc import Iterable
from pathlib import Path

from .ownership import CHILD_MARK

INHERITED = (
    *("PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "LD_LIBRARY_PATH"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
    *("GOCOVERDIR", "GODEBUG", "GOGC", "GOMAXPROCS", "GOMEMLIMIT", "GORACE", "GOTRACEBACK"),
)
_NO_HOME = Path("/nonexistent")


def child_environment(
    kubeconfig: Path = Path(os.devnull), *, home: Path = _NO_HOME, passed: Iterable[str] = ()
) -> dict[str, str]:
    """For a subject or a part of the control plane. `passed` names further variables to inherit.

    Clouds' libraries look for logins in the home folder, so the child gets another one.
    """
    # Python would look for the packages of `pip install --user` under that other home.
    made = {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase()}
    inherited = {name: os.environ[name] for name in (*INHERITED, *passed) if name in os.environ}
    if inherited.get("GOCOVERDIR"):
        # Go writes nothing to a folder that is missing, and the child may run in another folder.
        (counts := Path(inherited["GOCOVERDIR"]).absolute()).mkdir(parents=True, exist_ok=True)
        inherited["GOCOVERDIR"] = str(counts)
    return made | inherited | {"KUBECONFIG": str(kubeconfig), CHILD_MARK: "1"}


def docker_environment(kubeconfig: Path = Path(os.devnull)) -> dict[str, str]:
    """For Docker's client and for kind, which need the user's contexts, but no route to another cluster."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("KUBERNETES_") and not name.lower().endswith("_proxy")
    }
    return inherited | {"KUBECONFIG": str(kubeconfig), CHILD_MARK: "1"}
