"""The fixtures. They import the harness only when a case uses them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from ..scenario import Cluster
    from ..scenario.stage import Stage

STAGE = pytest.StashKey["Stage"]()


@pytest.fixture
def scalecheck_stage(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator["Stage"]:
    """The machinery behind scalecheck's other fixtures. Using it makes a test a conformance case."""
    from .run import Run

    with Run.of(request.config).stage(tmp_path_factory.mktemp("case")) as stage:
        request.node.stash[STAGE] = stage
        yield stage
    del request.node.stash[STAGE]


@pytest.fixture
def cluster(scalecheck_stage: "Stage") -> "Cluster":
    """A real, empty Kubernetes cluster with a fake cloud."""
    from ..scenario import Cluster

    return Cluster(scalecheck_stage)
