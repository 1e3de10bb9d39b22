"""The `vpa` fixture. Like the others, it imports the harness only when a case uses it."""

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..backends.plane import ControlPlane
    from ..environment.case import CaseEnvironment
    from ..metrics.server import MetricsServer
    from ..scenario import Cluster
    from ..scenario.vertical import Vpa

_METRICS_SERVERS = pytest.StashKey[dict["ControlPlane", "MetricsServer"]]()


@pytest.fixture
def vpa(request: pytest.FixtureRequest, scalecheck_environment: "CaseEnvironment", cluster: "Cluster") -> "Vpa":
    """Workloads with scripted usage, VPA objects and the three VPA programs, in the same cluster as `cluster`."""
    from ..environment.metrics_api import start_metrics_api
    from ..scenario.vertical import Vpa

    servers, plane = request.config.stash.setdefault(_METRICS_SERVERS, {}), scalecheck_environment.plane

    def metrics_server() -> "MetricsServer":
        if plane not in servers:
            servers[plane] = start_metrics_api(scalecheck_environment)
            request.config.add_cleanup(servers[plane].close)
        return servers[plane]

    return Vpa(scalecheck_environment, cluster, metrics_server)
