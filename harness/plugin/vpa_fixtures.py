"""The `vpa` fixture. Like the others, it imports the harness only when a case uses it."""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..backends.plane import ControlPlane
    from ..metrics.server import MetricsServer
    from ..scenario import Cluster
    from ..scenario.stage import Stage
    from ..scenario.vertical import Vpa

_METRICS_SERVERS = pytest.StashKey[dict["ControlPlane", "MetricsServer"]]()


@pytest.fixture
def vpa(request: pytest.FixtureRequest, scalecheck_stage: "Stage", cluster: "Cluster") -> "Vpa":
    """Workloads with scripted usage, VPA objects and the three VPA programs, in the same cluster as `cluster`."""
    from ..scenario.vertical import Vpa
    from ..scenario.vertical.metrics_api import start_metrics_api

    servers, plane = request.config.stash.setdefault(_METRICS_SERVERS, {}), scalecheck_stage.plane

    def metrics_server() -> "MetricsServer":
        if plane not in servers:
            servers[plane] = start_metrics_api(scalecheck_stage)
            request.config.add_cleanup(servers[plane].close)
        return servers[plane]

    return Vpa(scalecheck_stage, cluster, metrics_server)
