"""Puts the fake metrics API behind a control plane's aggregation layer."""

from ..kube.api import ApiError
from ..kube.tls import Authority
from ..metrics.server import GROUP, SERVICE_HOST, VERSION, MetricsServer
from ..model.errors import HarnessError
from .case import CaseEnvironment


def start_metrics_api(environment: CaseEnvironment) -> MetricsServer:
    """It outlasts the case. The caller closes it along with the control plane."""
    identity = Authority(environment.scope.private_folder(), "metrics-ca").issue("metrics-server", SERVICE_HOST)
    server = MetricsServer(environment.plane.access.bridge, identity, environment.plane.api)
    for item in server.registration():
        environment.plane.keep(environment.plane.api.create(item))

    def is_routed() -> bool:
        try:
            return bool(environment.plane.api.request("GET", f"/apis/{GROUP}/{VERSION}/pods"))
        except ApiError:
            return False

    if not environment.waits.poll(is_routed):
        server.close()
        raise HarnessError(f"the API server does not forward {GROUP} to the fake metrics server")
    return server
