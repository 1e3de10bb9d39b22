"""The fixtures. They import the harness only when a case uses them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..environment.case import CaseEnvironment
    from ..scenario import Cluster

ENVIRONMENT = pytest.StashKey["CaseEnvironment"]()


@pytest.fixture
def scalecheck_environment(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["CaseEnvironment"]:
    """The machinery behind scalecheck's other fixtures. Using it makes a test a conformance case."""
    from .run import Run

    run = Run.of(request.config)
    needed = [str(name) for marker in request.node.iter_markers("needs") for name in marker.args]
    with run.environment(tmp_path_factory.mktemp("case")) as environment:
        own_flags = [name.lstrip("-") for name in needed if name.startswith("-")]
        environment.subjects.flags_of_forks = [*own_flags, *run.flags_of_other_builds]
        request.node.stash[ENVIRONMENT] = environment
        yield environment
    del request.node.stash[ENVIRONMENT]


@pytest.fixture
def cluster(scalecheck_environment: "CaseEnvironment") -> "Cluster":
    """A real, empty Kubernetes cluster with a fake cloud."""
    from ..scenario import Cluster

    return Cluster(scalecheck_environment)
