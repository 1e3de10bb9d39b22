import pytest

from scalecheck.scenario.expander import Expander


@pytest.fixture
def expander(scalecheck_environment):
    return Expander(scalecheck_environment)
