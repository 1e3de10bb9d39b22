import pytest

from scalecheck.providers.azure.provider import Azure


@pytest.fixture
def azure(cluster):
    """The controls of the fake Azure, with every setting of the provider at its default."""
    controls = cluster.provider(Azure)
    controls.configure(enableFastDeleteOnFailedProvisioning=None)
    return controls
