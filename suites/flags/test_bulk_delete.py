import pytest

from scalecheck.scenario import SCALE_DOWN_AT_ONCE

from ..sources import pull, report

pytestmark = [pytest.mark.ca, pull(5890)]

E = "--max-empty-bulk-delete"
P = "--max-scale-down-parallelism"
# Marking 32 nodes could take longer than the 5 s for which old releases let a deletion be held.
NO_SOFT_TAINTS = "--max-bulk-soft-taint-count=0"


def deletion_waves(cluster, *flags):
    """With 32 empty nodes and a cloud that never finishes a deletion: "first batch/deletions in flight"."""
    group = cluster.node_group("a", size=32, faults={"delete_delay": "forever"})
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE, NO_SOFT_TAINTS, *flags)
    first_batch = autoscaler.next_batch()
    autoscaler.settle()
    return f"{len(first_batch)}/{group.deletions_in_flight}"


def test_neither_flag_gives_ten(cluster):
    """Without either flag, ten nodes go at once."""
    assert deletion_waves(cluster) == "10/10"


@pytest.mark.parametrize("limit", [3, 10, 25])
@pytest.mark.parametrize("flag", [E, P], ids=["E", "P"])
def test_one_flag_sets_both(cluster, flag, limit):
    """Either flag alone sets both limits, whether below, at or above the default."""
    assert deletion_waves(cluster, f"{flag}={limit}") == f"{limit}/{limit}"


@pytest.mark.parametrize(("bulk", "parallelism"), [(3, 11), (11, 3), (10, 3), (3, 10), (25, 25)])
def test_both_flags_give_the_larger(cluster, bulk, parallelism):
    """With both flags the larger wins, even if it is given as exactly the default."""
    larger = max(bulk, parallelism)

    assert deletion_waves(cluster, f"{E}={bulk}", f"{P}={parallelism}") == f"{larger}/{larger}"


def warnings_about(cluster, *flags):
    cluster.node_group("a", size=1)
    return [warning.lower() for warning in cluster.autoscaler(*flags).loop().warnings]


@pytest.mark.parametrize(("parallelism", "warns"), [(7, True), (3, False)], ids=["different", "equal"])
def test_a_conflict_is_logged(cluster, parallelism, warns):
    """A warning names both flags and both values if they differ, and only then."""
    warnings = warnings_about(cluster, f"{E}=3", f"{P}={parallelism}")

    assert any(all(part in warning for part in (E[2:], P[2:], "3", str(parallelism))) for warning in warnings) == warns


@pytest.mark.parametrize(("flag", "warns"), [(E, True), (P, False)], ids=["E", "P"])
def test_the_old_flag_is_deprecated(cluster, flag, warns):
    """Giving E logs a deprecation warning, and giving P does not."""
    warnings = warnings_about(cluster, f"{flag}=5")

    assert any(E[2:] in warning and "deprecat" in warning for warning in warnings) == warns


@report(5870)
def test_nodes_cut_from_a_batch_keep_their_timers(cluster):
    """Nodes that did not fit into one batch go in the next, without being unneeded all over again."""
    group = cluster.node_group("a", size=6, faults={"delete_delay": "forever"})
    autoscaler = cluster.autoscaler("--scale-down-unneeded-time=5m", NO_SOFT_TAINTS, f"{P}=3").settle()
    cluster.advance("6m")
    autoscaler.wait_until(lambda: group.deletions_in_flight == 3, "the first batch")

    group.recover()

    assert len(autoscaler.next_batch()) == 3
