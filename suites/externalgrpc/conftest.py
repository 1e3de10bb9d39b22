import pytest

from scalecheck.providers.externalgrpc.provider import ExternalGrpc


@pytest.fixture
def grpc_provider(cluster):
    return cluster.provider(ExternalGrpc)
