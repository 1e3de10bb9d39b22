"""The pytest plugin. It loads in every pytest run, so it imports nothing heavy until a case asks for a cluster."""

import os
from typing import Any

import pytest

from . import fixtures, judge, options, real_kubelet, replaying, vpa_fixtures
from .verdict import Verdict

_MARKERS = (
    "ca: a case for the Cluster Autoscaler",
    "vpa: a case for the Vertical Pod Autoscaler",
    "scale: a large case, which runs only with `-m scale` or when named",
    "source(url): the report or change that a case comes from",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.declare(parser)


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    for part in (fixtures, vpa_fixtures, real_kubelet, replaying, judge):
        config.pluginmanager.register(part)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Verdict(config), "scalecheck-verdict")
    _register_on_demand(config)


def _register_on_demand(config: pytest.Config) -> None:
    register, is_worker = config.pluginmanager.register, hasattr(config, "workerinput")
    if config.option.keep_on_failure:
        from . import keeping

        register(keeping)
    if config.option.shard:
        from . import sharding

        register(sharding)
    if config.option.report_dir and not config.option.collectonly:
        from .recording import Recorder, Witness

        register(Witness())
        if not is_worker:
            register(Recorder(config))
    if config.getoption("tx", None) and not is_worker:
        from .remote import RemoteWorkers

        register(RemoteWorkers(config))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput[options.CONTROLLER_PID] = os.getpid()


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """Finds usage errors and downloads programs once, before any xdist worker starts."""
    config = session.config
    if options.is_conformance_run(config) and not hasattr(config, "workerinput") and not config.option.collectonly:
        from .run import Run

        Run.of(config).prepare()


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if "scale" in config.option.markexpr or any(
        options.selector(each).split("/")[0] == "scale" for each in config.args
    ):
        return
    named = {argument.partition("::")[2] for argument in config.args}
    unasked = [
        item
        for item in items
        if options.is_case(item)
        and item.get_closest_marker("scale")
        and named.isdisjoint({item.name, item.name.partition("[")[0]})
    ]
    if unasked:
        config.hook.pytest_deselected(items=unasked)
        items[:] = [item for item in items if item not in unasked]
