import pytest


@pytest.fixture(autouse=True)
def _allow_buffers(cluster):
    cluster.capacity.allow_buffers()
