"""`--keep-on-failure`: holds the cluster of the first case that fails, until Ctrl-C."""

import contextlib

import pytest

from ..model.errors import HarnessError
from .fixtures import ENVIRONMENT


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("tx", None):
        raise pytest.UsageError("--keep-on-failure needs the terminal, so it cannot be used with -n or --tx")


def pytest_exception_interact(node: pytest.Item | pytest.Collector, report: pytest.TestReport) -> None:
    """pytest calls this for a true failure, and before the teardown."""
    if not (report.failed and report.when == "call" and ENVIRONMENT in node.stash):
        return
    from ..session import live

    capture = node.config.pluginmanager.getplugin("capturemanager")
    with capture.global_and_fixture_disabled() if capture else contextlib.nullcontext():
        writer = node.config.get_terminal_writer()
        writer.line()
        writer.sep("_", f"{node.name} failed, and its cluster is kept", red=True, bold=True)
        report.toterminal(writer)
        writer.line()
        writer.flush()
        environment = node.stash[ENVIRONMENT]
        try:
            live.hold(
                environment, paced=environment.drivers, advice=[f"The case's namespace is {environment.namespace}."]
            )
        except HarnessError as error:
            writer.line(f"The cluster cannot be kept: {error}", red=True)
    node.session.shouldfail = "stopping after the case whose cluster was kept"
