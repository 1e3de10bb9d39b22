"""xdist's remote workers (`--tx`), which have scalecheck installed wherever their machine keeps it."""

import dataclasses
import shlex
from importlib.metadata import version
from typing import Any

import pytest

from ..model.folders import SUITES
from . import cases

SELECTORS = "scalecheck_selectors"
"""In a remote worker's input."""

_ASK = """
try:
    from importlib.metadata import version
    from scalecheck.cli.run import shipped_configuration
    channel.send((version("scalecheck"), shipped_configuration()))
except ImportError:
    channel.send((None, None))
"""


class RemoteWorkers:
    """Points each at its own copy of the shipped suites."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._invocation = config.invocation_params

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_newgateway(self, gateway: Any) -> None:
        """xdist reads the worker's arguments from `invocation_params` next."""
        if not self._needs_help(gateway):
            return
        theirs, fixed = gateway.remote_exec(_ASK).receive()
        if theirs != (ours := version("scalecheck")):
            found = f"scalecheck {theirs}" if theirs else "no scalecheck"
            raise pytest.UsageError(f"--tx: the Python of worker {gateway.id} has {found}, but this is {ours}")
        # As one word, because xdist refuses any word that names a path here. The worker's own come later, and win.
        given = shlex.join([*self._config.getini("addopts"), *self._invocation.args])
        arguments = (f"--override-ini=addopts={given}", *fixed)
        self._config.invocation_params = dataclasses.replace(self._invocation, args=arguments)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._config.invocation_params = self._invocation
        if self._needs_help(node.gateway):
            node.workerinput[SELECTORS] = [name for name in map(cases.selector, self._config.args) if name]

    def _needs_help(self, gateway: Any) -> bool:
        is_remote = not gateway.spec.popen or gateway.spec.chdir or gateway.spec.python
        return bool(is_remote) and self._config.inipath == SUITES / "pytest.ini"
