"""The `twins` fixture. Its cases are about the harness's fake kubelet, and only kind has a real one to compare."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

from . import options

if TYPE_CHECKING:
    from ..environment.case import CaseEnvironment
    from ..scenario import Cluster
    from ..scenario.kubelet_comparison import KubeletComparison


@pytest.fixture
def twins(scalecheck_environment: "CaseEnvironment", cluster: "Cluster") -> Callable[..., "KubeletComparison"]:
    """Starts the same pod on the real kubelet and on the fake one. Cases that use it run only on kind."""
    from ..scenario.kubelet_comparison import KubeletComparison

    return functools.partial(KubeletComparison, scalecheck_environment, cluster)


def deselect_without_kind(config: pytest.Config, items: list[pytest.Item]) -> None:
    """They are deselected, not skipped: a skip says that the subject lacks something."""
    if options.value(config, "backend") == "kind":
        return
    # Other projects may have a fixture of this name.
    ours = {"twins", "scalecheck_environment"}
    if unrunnable := [item for item in items if ours <= set(getattr(item, "fixturenames", ()))]:
        if len(unrunnable) == len(items):
            raise pytest.UsageError("these cases compare the fake kubelet with a real one, so they need --backend kind")
        config.hook.pytest_deselected(items=unrunnable)
        items[:] = [item for item in items if item not in unrunnable]
