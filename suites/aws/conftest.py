import pytest

from scalecheck.providers.aws.provider import Aws


@pytest.fixture
def aws(cluster):
    """The controls of the fake AWS account."""
    return cluster.provider(Aws).account
