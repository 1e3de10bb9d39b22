import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE


@pytest.fixture
def node(cluster):
    """The only node so far, of 4 cores and 16 GiB, so that every pod lands on it."""
    return cluster.node_group("a", size=1, cpu=4, memory="16Gi").nodes[0]


@pytest.fixture
def scale_down(cluster):
    """Adds a roomy node that cannot go, and starts an autoscaler that removes unneeded nodes at once."""

    def start(*flags):
        cluster.node_group("spare", size=1, min=1, cpu=16, memory="64Gi")
        return cluster.autoscaler(SCALE_DOWN_AT_ONCE, *flags)

    return start
