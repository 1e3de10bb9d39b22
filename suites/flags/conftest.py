import pytest

from scalecheck.model.component import AUTOSCALER


@pytest.fixture
def folder(scalecheck_environment):
    """A folder that the subject can read, even from a pod."""
    return scalecheck_environment.scope.private_folder()


@pytest.fixture
def writable_folder(scalecheck_environment, folder):
    if scalecheck_environment.subjects.programs[AUTOSCALER].image:
        pytest.skip("a subject in a pod cannot write to this machine's files")
    return folder
