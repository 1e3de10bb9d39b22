import pytest


@pytest.fixture(autouse=True)
def _gpu_class(cluster):
    cluster.device_class()
