"""The pytest plugin. It loads in every pytest run, so it imports nothing heavy until a case asks for a cluster."""

import os
import types
from collections.abc import Generator
from typing import Any

import pytest

from . import cases, fixtures, options, outcomes, real_kubelet, replaying, vpa_fixtures
from .verdict import Verdict

_MARKERS = (
    "ca: a case for the Cluster Autoscaler",
    "vpa: a case for the Vertical Pod Autoscaler",
    "scale: a large case, which runs only with `-m scale` or when named",
    "source(url): the report or change that a case comes from",
    "provider(name): a case that runs only with this --provider",
    "needs(name): a feature that only some releases have, or a flag that only a fork has",
)
_FIXTURES = (
    fixtures.scalecheck_environment,
    fixtures.cluster,
    vpa_fixtures.vpa,
    real_kubelet.twins,
    replaying.replay,
)


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """Offers our fixtures so that any other plugin's of the same name wins.

    pytest prefers the plugin that comes later, so ours come as early as they can, and yield to those before them.
    """
    members = (getattr(plugin, "__dict__", {}).values() for plugin in pluginmanager.get_plugins())
    taken = {each.name for values in members for each in values if type(each) is type(fixtures.cluster)}
    offered = types.ModuleType(f"{__name__}.offered")
    vars(offered).update({each.name: each for each in _FIXTURES if each.name not in taken})
    pluginmanager.register(offered)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None, None, None]:
    if (words := options.without_our_paths(args)) != args:
        early_config.known_args_namespace.file_or_dir = parser.parse_known_args(words).file_or_dir
    yield
    options.declare(early_config, parser, args)


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    config.pluginmanager.register(outcomes)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Verdict(config), "scalecheck-verdict")
    _register_on_demand(config)


def _register_on_demand(config: pytest.Config) -> None:
    register, is_worker = config.pluginmanager.register, hasattr(config, "workerinput")
    if options.value(config, "keep-on-failure"):
        from . import keep_on_failure

        register(keep_on_failure)
    if options.value(config, "source"):
        from . import sources

        register(sources)
    if options.value(config, "shard"):
        from . import sharding

        register(sharding)
    if options.value(config, "expectations"):
        from .unused_entries import UnusedEntries

        register(UnusedEntries(config))
    if options.value(config, "report-dir") and not config.option.collectonly:
        from .recording import EvidenceCollector, ReportWriter

        register(EvidenceCollector())
        if not is_worker:
            register(ReportWriter(config))
    if config.getoption("tx", None) and not is_worker and options.is_conformance_run(config):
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


def pytest_report_header(config: pytest.Config) -> list[str]:
    return options.left_to_the_project(config) if options.is_conformance_run(config) else []


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    real_kubelet.deselect_without_kind(config, items)
    _deselect_for_other_providers(config, items)
    _deselect_large(config, items)


def _deselect_for_other_providers(config: pytest.Config, items: list[pytest.Item]) -> None:
    """They are not skipped, because a skip says that the subject lacks something."""
    chosen = options.settings(config).provider
    marked = ((item, item.get_closest_marker("provider")) for item in items if cases.is_case(item))
    if others := {item: marker.args[0] for item, marker in marked if marker and chosen not in marker.args}:
        if len(others) == len(items):
            raise pytest.UsageError(f"these cases need --provider {next(iter(others.values()))}")
        config.hook.pytest_deselected(items=list(others))
        items[:] = [item for item in items if item not in others]


def _deselect_large(config: pytest.Config, items: list[pytest.Item]) -> None:
    large = [item for item in items if cases.is_case(item) and item.get_closest_marker("scale")]
    if not large or "scale" in config.option.markexpr:
        return
    if any(cases.selector(each).removeprefix(cases.SHIPPED_PREFIX).split("/")[0] == "scale" for each in config.args):
        return
    named = {argument.partition("::")[2] for argument in config.args}
    if unasked := [item for item in large if named.isdisjoint({item.name, item.name.partition("[")[0]})]:
        config.hook.pytest_deselected(items=unasked)
        items[:] = [item for item in items if item not in unasked]
