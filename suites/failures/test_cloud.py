import pytest

from scalecheck.scenario import DELETION_TAINT, SCALE_DOWN_AT_ONCE, GroupOptions

from ..sources import pull

pytestmark = pytest.mark.ca

LEAST_WASTE = "--expander=least-waste"
REFUSES = {"refuse_increase": True}
NEVER_BOOTS = {"boot_delay": "forever"}
DELIVERS_NOTHING = {"stock": 0, "shortage": "silent"}
SHORT_TIMEOUT, PAST_IT = "--max-node-provision-time=2m", "2m30s"


def backoff(initial, longest):
    return f"--initial-node-group-backoff-duration={initial}", f"--max-node-group-backoff-duration={longest}"


def test_a_refused_group_is_left_alone(cluster):
    """After a refusal the group is not asked again, and an event says what happened."""
    group = cluster.node_group("a", faults=REFUSES)
    cluster.deployment("web", cpu=3)

    autoscaler = cluster.autoscaler().settle()

    assert group.refusals == 1
    autoscaler.wait_until(lambda: cluster.events("FailedToScaleUpGroup"), "the event FailedToScaleUpGroup")


def test_a_backoff_ends(cluster):
    """Once the backoff is over, a mended group grows."""
    group = cluster.node_group("a", faults=REFUSES)
    web = cluster.deployment("web", cpu=3)
    autoscaler = cluster.autoscaler(*backoff("1m", "1m")).settle()
    group.recover()

    cluster.advance("90s")
    autoscaler.settle()

    assert (group.refusals, group.added) == (1, 1)
    web.wait_running()


def attempts_at(cluster, flags, *moves):
    """How often a group that always refuses has been asked, after each of these moves of the clock."""
    group = cluster.node_group("a", faults=REFUSES)
    cluster.deployment("web", cpu=3)
    autoscaler = cluster.autoscaler(*flags).settle()
    counts = []
    for move in moves:
        cluster.advance(move)
        autoscaler.settle()
        counts.append(group.refusals)
    return counts


def test_the_backoff_doubles(cluster):
    """Each further refusal keeps the group waiting twice as long."""
    assert attempts_at(cluster, backoff("2m", "1h"), "3m", "3m", "2m", "7m", "2m") == [2, 2, 3, 3, 4]


def test_the_backoff_has_a_ceiling(cluster):
    """With a ceiling, attempts keep coming where doubling would have stretched them."""
    assert attempts_at(cluster, backoff("1m", "2m"), "3m", "3m", "3m", "3m") == [2, 3, 4, 5]


@pytest.mark.parametrize("shortage", ["stockout", "quota", "other"])
def test_a_failed_instance_is_replaced_from_another_group(cluster, shortage):
    """An instance that the cloud fails to create is deleted, and the next group serves the pod."""
    snug = cluster.node_group("snug", cpu=4, faults={"stock": 0, "shortage": shortage})
    roomy = cluster.node_group("roomy", cpu=8)
    web = cluster.deployment("web", cpu=3)

    cluster.autoscaler(LEAST_WASTE).settle()

    assert (snug.increases, snug.size, roomy.increases) == ([1], 0, [1])
    web.wait_running()


def test_a_partial_delivery_is_kept(cluster):
    """The machines that came stay, and only the missing ones are sought elsewhere."""
    snug, roomy = cluster.node_group("snug", cpu=4, faults={"stock": 1}), cluster.node_group("roomy", cpu=5)
    web = cluster.deployment("web", replicas=3, cpu=3)

    # One step first, so that the machine has come: 1.36 does not wait for one of a group that is backed off.
    cluster.autoscaler(LEAST_WASTE).loop().settle()

    assert (snug.increases, snug.size, roomy.size) == ([3], 1, 2)
    web.wait_running()


def test_a_backed_off_group_gets_no_share(cluster):
    """Balancing leaves out a similar group that has just failed."""
    broken, sound = cluster.node_group("a", faults={"stock": 0}), cluster.node_group("b")
    web = cluster.deployment("web", replicas=4, cpu=3)

    cluster.autoscaler("--balance-similar-node-groups").settle()

    assert (broken.increases, broken.size, sound.size) == ([2], 0, 4)
    web.wait_running()


@pytest.mark.parametrize(
    ("flags", "options"),
    [([SHORT_TIMEOUT], None), ([], GroupOptions(max_node_provision_time="2m"))],
    ids=["flag", "group-option"],
)
def test_a_scale_up_times_out(cluster, flags, options):
    """If no machine comes in time, an event says so and the next group is tried."""
    snug = cluster.node_group("snug", cpu=4, size=1, faults=DELIVERS_NOTHING, options=options)
    roomy = cluster.node_group("roomy", cpu=8)
    web = cluster.deployment("web", replicas=2, cpu=3)

    autoscaler = cluster.autoscaler(LEAST_WASTE, *flags).settle()
    assert roomy.added == 0

    cluster.advance(PAST_IT)
    autoscaler.settle()

    assert (snug.increases, roomy.increases) == ([1], [1])
    autoscaler.wait_until(lambda: cluster.events("ScaleUpTimedOut"), "the event ScaleUpTimedOut")
    web.wait_running()


def test_an_overdue_instance_does_not_hide_the_timeout(cluster):
    """If the order and its instance become overdue between the same two loops, the next group is still tried."""
    snug = cluster.node_group("snug", cpu=4, faults=NEVER_BOOTS)
    roomy = cluster.node_group("roomy", cpu=8)
    cluster.deployment("web", cpu=3)

    autoscaler = cluster.autoscaler(LEAST_WASTE, SHORT_TIMEOUT).settle()
    cluster.advance(PAST_IT)
    autoscaler.wait_until(lambda: len(snug.increases + roomy.increases) > 1, "a second scale-up")

    assert (snug.increases, roomy.increases) == ([1], [1])


def test_an_instance_that_never_registers_is_deleted(cluster):
    """An instance without a node goes once the provisioning time is over, and the sound one stays."""
    group = cluster.node_group("a", size=1, faults=NEVER_BOOTS)
    (sound,) = group.nodes
    group.resize(2)

    cluster.autoscaler(SHORT_TIMEOUT).run_for(PAST_IT, every=PAST_IT).settle()

    assert (group.size, sound.exists) == (1, True)


@pytest.mark.parametrize(
    ("flags", "size"), [([], 1), (["--force-delete-unregistered-nodes"], 0)], ids=["kept", "forced"]
)
def test_an_unregistered_instance_at_the_minimum(cluster, flags, size):
    """Deleting unregistered instances stops at the group's minimum, unless it is forced."""
    group = cluster.node_group("a", min=1, faults=NEVER_BOOTS)
    group.resize(2)

    cluster.autoscaler(SHORT_TIMEOUT, *flags).run_for(PAST_IT, every=PAST_IT).settle()

    assert group.size == size


def test_a_target_that_is_never_met_is_lowered(cluster):
    """If the cloud accepts an increase and creates nothing, the target is taken back."""
    group = cluster.node_group("a", size=1, faults=DELIVERS_NOTHING)
    cluster.deployment("web", replicas=2, cpu=3)

    autoscaler = cluster.autoscaler(SHORT_TIMEOUT).settle()
    assert group.size == 2
    autoscaler.run_until(lambda: group.size == 1, "the target to be lowered", within="5m", every="1m")

    assert group.removed == []


def test_a_refused_deletion_gives_the_node_back(cluster):
    """The node loses its deletion taint, an event says why, and scale-down pauses."""
    group = cluster.node_group("a", size=1, faults={"refuse_delete": True})
    (node,) = group.nodes

    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).wait_until(lambda: group.refusals, "an attempt to delete")

    autoscaler.wait_until(lambda: not node.has_taint(DELETION_TAINT), "the taint to be taken off")
    autoscaler.wait_until(lambda: cluster.events("ScaleDownFailed", on=node.name), "the event ScaleDownFailed")
    assert group.size == 1


def test_a_slow_deletion_is_not_repeated_or_miscounted(cluster):
    """While the cloud takes its time, the node is not deleted twice, nor another in its place below the minimum."""
    group = cluster.node_group("a", size=2, min=1, faults={"delete_delay": "forever"})
    autoscaler = cluster.autoscaler(SCALE_DOWN_AT_ONCE).settle()
    assert group.deletions_in_flight == 1

    group.recover()
    autoscaler.settle()

    assert (group.size, len(group.calls)) == (1, 1)


def test_a_provider_outage_is_survived(cluster):
    """Nothing is done while the provider is down, and the pending pod gets its node afterwards."""
    group = cluster.node_group("a", size=1)
    autoscaler = cluster.autoscaler().settle()
    with cluster.provider_outage():
        web = cluster.deployment("web", replicas=2, cpu=3)
        autoscaler.settle()

    autoscaler.settle()

    assert (group.increases, group.removed) == ([1], [])
    web.wait_running()


@pull(9132)
@pytest.mark.needs("reverted-orders")
@pytest.mark.provider("externalgrpc", "clusterapi")  # The clouds list a stand-in for each machine that they lack.
def test_an_order_is_taken_back_as_it_times_out(cluster):
    """The target drops along with the time-out, so that the cloud stops trying to meet it."""
    group = cluster.node_group("a", size=1, faults=DELIVERS_NOTHING)
    cluster.deployment("web", replicas=2, cpu=3)
    autoscaler = cluster.autoscaler(SHORT_TIMEOUT)
    # A further loop would notice the missing node, and start the timer that lowers any target that is not met.
    assert autoscaler.next_scale_up() == {"a": 1}

    cluster.advance(PAST_IT)
    autoscaler.settle()

    assert (group.size, group.removed) == (1, [])


@pytest.mark.parametrize(("calm", "retries"), [("19m", 0), ("21m", 1)], ids=["within", "past"])
def test_the_backoff_is_forgotten_after_the_reset_timeout(cluster, calm, retries):
    """A second refusal doubles the backoff, unless --node-group-backoff-reset-timeout has passed since the first."""
    group = cluster.node_group("a", faults=REFUSES)
    web = cluster.deployment("web", cpu=3)
    autoscaler = cluster.autoscaler("--node-group-backoff-reset-timeout=20m").settle()
    web.scale(0)
    cluster.advance(calm)
    autoscaler.settle()
    web.scale(1)
    autoscaler.settle()

    cluster.advance("6m")
    autoscaler.settle()

    assert group.refusals == 2 + retries


@pull(7087)
def test_the_next_group_is_asked_in_the_loop_that_deletes_a_failed_instance(cluster):
    """The pod does not lose a further interval."""
    snug, roomy = cluster.node_group("snug", cpu=4, faults={"stock": 0}), cluster.node_group("roomy", cpu=8)
    cluster.deployment("web", cpu=3)
    autoscaler = cluster.autoscaler(LEAST_WASTE)
    assert autoscaler.next_scale_up() == {"snug": 1}

    autoscaler.next_batch()

    assert (snug.size, roomy.added) == (0, 1)
