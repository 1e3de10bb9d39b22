"""What each class of request is told, and what is bought for it."""

import pytest

from scalecheck.scenario import ATOMIC_SCALE_UP, CHECK_CAPACITY

from ..sources import pull
from .flags import ENABLE, REQUESTS

pytestmark = pytest.mark.ca


@pull(6777)
def test_a_request_is_accepted(cluster):
    """A request that the autoscaler takes up is told so."""
    cluster.node_group("a", size=1)
    cluster.capacity.template("worker", cpu=1)
    request = cluster.capacity.request("job", CHECK_CAPACITY, {"worker": 1})

    cluster.autoscaler(*REQUESTS).wait_until(lambda: request.conditions.get("Accepted"), "the request to be accepted")


@pull(6826)
@pytest.mark.parametrize(("small", "fits"), [(2, True), (3, False)])
def test_a_check_says_whether_all_pods_fit(cluster, small, fits):
    """A check-capacity request is provisioned if all of its pod sets fit together, and never adds a node."""
    group = cluster.node_group("a", cpu=4, size=2)
    cluster.capacity.template("large", cpu=3)
    cluster.capacity.template("small", cpu=1)
    request = cluster.capacity.request("job", CHECK_CAPACITY, {"large": 2, "small": small})

    cluster.autoscaler(*REQUESTS).wait_until(lambda: request.is_answered, "an answer").settle()

    assert request.conditions == {"Accepted": True, "Provisioned": fits}
    assert request.reason("Provisioned") == ("CapacityIsFound" if fits else "CapacityIsNotFound")
    assert group.added == 0


@pull(9546)
def test_the_default_content_type_will_do(cluster):
    """A request is answered with no other flag, although a custom resource cannot be written as protobuf."""
    cluster.node_group("a", size=1)
    cluster.capacity.template("worker", cpu=1)
    request = cluster.capacity.request("job", CHECK_CAPACITY, {"worker": 1})

    cluster.autoscaler(ENABLE).settle().wait_until(lambda: request.is_provisioned, "the request to be provisioned")


@pull(6755)
def test_the_flag_is_offered_only_if_it_works(cluster):
    """A build either answers requests or has no flag for them, and it serves plain pods in both cases."""
    group = cluster.node_group("a", cpu=4, size=1)
    cluster.deployment("web", replicas=2, cpu=3)
    cluster.capacity.template("worker", cpu="100m")
    request = cluster.capacity.request("job", CHECK_CAPACITY, {"worker": 1})
    is_offered = cluster.autoscaler_offers(ENABLE)

    autoscaler = cluster.autoscaler(*(REQUESTS if is_offered else ())).settle()
    autoscaler.wait_until(lambda: request.is_answered == is_offered, "an answer")

    assert group.added == 1


@pull(7688)
def test_a_check_is_answered_in_a_cluster_at_its_limit(cluster):
    """A check needs no new node, so --max-nodes-total does not hold it up."""
    cluster.node_group("a", size=1)
    cluster.capacity.template("worker", cpu=1)
    request = cluster.capacity.request("job", CHECK_CAPACITY, {"worker": 1})

    autoscaler = cluster.autoscaler(*REQUESTS, "--max-nodes-total=1")

    autoscaler.wait_until(lambda: request.is_provisioned, "the request to be provisioned")


@pull(7496)
@pytest.mark.needs("request-lifecycle")
def test_a_check_can_ask_not_to_be_retried(cluster):
    """With noRetry=true a check that does not fit fails for good, and any other value leaves it waiting."""
    cluster.node_group("a", cpu=4, size=1)
    cluster.capacity.template("worker", cpu=3)
    once, *others = requests = [
        cluster.capacity.request(value, CHECK_CAPACITY, {"worker": 2}, parameters={"noRetry": value})
        for value in ("true", "false", "perhaps")
    ]

    cluster.autoscaler(*REQUESTS).wait_until(lambda: all(each.is_answered for each in requests), "three answers")

    assert (once.conditions, once.reason("Failed")) == ({"Accepted": True, "Failed": True}, "CapacityIsNotFound")
    assert [each.conditions for each in others] == [{"Accepted": True, "Provisioned": False}] * 2


@pull(6824, 6854)
@pytest.mark.parametrize(
    ("count", "increases", "reason"), [(1, [], "CapacityIsFound"), (4, [3], "CapacityIsProvisioned")], ids=["1", "4"]
)
def test_an_atomic_request_buys_what_is_missing(cluster, count, increases, reason):
    """The nodes for the pods that have no room yet are asked for in one call."""
    group = cluster.node_group("a", cpu=4, size=1)
    cluster.capacity.template("worker", cpu=3)
    request = cluster.capacity.request("job", ATOMIC_SCALE_UP, {"worker": count})

    cluster.autoscaler(*REQUESTS).wait_until(lambda: request.is_answered, "an answer").settle()

    assert group.increases == increases
    assert (request.is_provisioned, request.reason("Provisioned")) == (True, reason)


@pull(6821)
@pytest.mark.parametrize(
    ("most", "flags"),
    [(3, []), (9, ["--max-nodes-total=3"]), (9, ["--cores-total=0:12"])],
    ids=["group", "nodes", "cores"],
)
def test_an_atomic_request_gets_all_or_nothing(cluster, most, flags):
    """A request that is one node over a limit buys nothing, and one that just reaches the limit is served."""
    group = cluster.node_group("a", cpu=4, size=1, max=most)
    cluster.capacity.template("worker", cpu=3)
    over = cluster.capacity.request("over", ATOMIC_SCALE_UP, {"worker": 4})
    autoscaler = cluster.autoscaler(*REQUESTS, *flags).wait_until(lambda: over.is_answered, "an answer").settle()
    assert (group.added, over.is_provisioned, over.reason("Provisioned")) == (0, False, "CapacityIsNotFound")

    within = cluster.capacity.request("within", ATOMIC_SCALE_UP, {"worker": 3})
    autoscaler.wait_until(lambda: within.is_answered, "an answer").settle()

    assert (group.increases, within.is_provisioned) == ([2], True)


@pull(6821)
def test_an_atomic_request_takes_the_group_that_holds_every_pod(cluster):
    """A group that suits only some of the pods is no option, however little it would waste."""
    small = cluster.node_group("small", **cluster.room(cpu=1))
    large = cluster.node_group("large", cpu=16)
    cluster.capacity.template("leader", cpu=3)
    cluster.capacity.template("worker", cpu=1)
    request = cluster.capacity.request("job", ATOMIC_SCALE_UP, {"leader": 1, "worker": 2})

    cluster.autoscaler(*REQUESTS, "--expander=least-waste").wait_until(lambda: request.is_answered, "an answer")

    assert (small.added, large.added, request.is_provisioned) == (0, 1, True)


def test_a_refusal_by_the_cloud_is_passed_on(cluster):
    """A request whose nodes the cloud refuses is not provisioned."""
    group = cluster.node_group("a", cpu=4, size=1, faults={"refuse_increase": True})
    cluster.capacity.template("worker", cpu=3)
    request = cluster.capacity.request("job", ATOMIC_SCALE_UP, {"worker": 3})

    cluster.autoscaler(*REQUESTS).wait_until(lambda: request.is_answered, "an answer")

    assert (group.refusals, request.conditions) == (1, {"Accepted": True, "Provisioned": False})


@pull(9842)
def test_an_edit_does_not_lose_the_answer(cluster):
    """A request that another client edits during its scale-up is still told that nodes were bought for it."""
    group = cluster.node_group("a", cpu=4, size=1)
    cluster.capacity.template("worker", cpu=3)
    request = cluster.capacity.request("job", ATOMIC_SCALE_UP, {"worker": 3})
    request.edit_while_answered()

    cluster.autoscaler(*REQUESTS).wait_until(lambda: request.is_answered, "an answer")

    assert request.object["metadata"]["annotations"]
    assert (group.increases, request.reason("Provisioned")) == ([2], "CapacityIsProvisioned")


@pytest.mark.parametrize(
    ("class_name", "condition", "count", "bought"),
    [
        (ATOMIC_SCALE_UP, "Accepted", 3, 0),
        (ATOMIC_SCALE_UP, "Provisioned", 3, 2),
        (CHECK_CAPACITY, "Provisioned", 1, 0),
    ],
    ids=["acceptance", "scale-up", "check"],
)
def test_a_status_that_cannot_be_written_is_tried_again(cluster, class_name, condition, count, bought):
    """Nothing is bought before a request is accepted, and nothing twice because its answer was refused."""
    group = cluster.node_group("a", cpu=4, size=1, min=1)
    cluster.capacity.template("worker", cpu=3)
    request = cluster.capacity.request("job", class_name, {"worker": count})
    with request.refusing(condition) as refused:
        autoscaler = cluster.autoscaler(*REQUESTS).wait_until(lambda: refused, "a write").settle()
        assert (group.added, request.is_answered) == (bought, False)

    autoscaler.settle().settle()

    assert request.is_provisioned, "the answer was not written again"
    assert group.size == count


def test_a_request_without_its_template_fails(cluster):
    """A request that names a missing PodTemplate fails and says which, and the others are served."""
    cluster.node_group("a", size=1)
    cluster.capacity.template("worker", cpu=1)
    broken = cluster.capacity.request("broken", CHECK_CAPACITY, {"worker": 1, "misspelt": 1})
    sound = cluster.capacity.request("sound", CHECK_CAPACITY, {"worker": 1})

    cluster.autoscaler(*REQUESTS).wait_until(lambda: broken.is_answered and sound.is_answered, "two answers")

    assert (broken.reason("Failed"), broken.is_provisioned, sound.is_provisioned) == ("FailedToCreatePods", False, True)
    assert "misspelt" in broken.message("Failed")
