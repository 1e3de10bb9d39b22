import pytest

from ..sources import pull

pytestmark = pytest.mark.ca


@pull(8836)
def test_the_log_can_go_to_a_file(cluster, writable_folder):
    """With --log-file and --alsologtostderr, what a loop logs is in both places."""
    cluster.node_group("workers")
    cluster.deployment("web", cpu=3)
    path = writable_folder / "autoscaler.log"

    autoscaler = cluster.autoscaler(f"--log-file={path}", "--logtostderr=false", "--alsologtostderr").settle()

    in_file = path.read_text() if path.exists() else ""
    assert ("workers" in in_file, "workers" in autoscaler.log) == (True, True)


@pull(9056)
@pytest.mark.needs("scale-down-enabled-warning")
@pytest.mark.parametrize(("flags", "warns"), [([], False), (["--scale-down-enabled=false"], True)], ids=["on", "off"])
def test_switching_scale_down_off_is_deprecated(cluster, flags, warns):
    """A warning says so."""
    cluster.node_group("a", size=1)

    warnings = cluster.autoscaler(*flags).loop().warnings

    assert any("scale-down-enabled" in each and "deprecated" in each.lower() for each in warnings) == warns
