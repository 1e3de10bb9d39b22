"""The room that a provisioned request holds, and the pods that come to use it."""

import pytest

from scalecheck.scenario import ATOMIC_SCALE_UP, CHECK_CAPACITY

from ..sources import pull, report
from .flags import REQUESTS

pytestmark = pytest.mark.ca

CONSUMES = "autoscaling.x-k8s.io/consume-provisioning-request"
both_classes = pytest.mark.parametrize("class_name", [CHECK_CAPACITY, ATOMIC_SCALE_UP], ids=["check", "atomic"])


@pull(6873)
@both_classes
def test_room_is_booked_for_ten_minutes(cluster, class_name):
    """Another request finds no room until the booking expires, ten minutes after the first was provisioned."""
    cluster.node_group("a", cpu=4, size=1, min=1)
    cluster.capacity.template("worker", cpu=3)
    first = cluster.capacity.request("first", class_name, {"worker": 1})
    autoscaler = cluster.autoscaler(*REQUESTS).wait_until(lambda: first.is_provisioned, "the first to be provisioned")

    cluster.advance("9m30s")
    early = cluster.capacity.request("early", CHECK_CAPACITY, {"worker": 1})
    autoscaler.wait_until(lambda: early.is_answered, "an answer")
    assert (early.is_provisioned, first.reason("BookingExpired")) == (False, None)

    early.delete()
    cluster.advance("1m")
    autoscaler.wait_until(lambda: first.conditions.get("BookingExpired"), "the booking to expire")
    late = cluster.capacity.request("late", CHECK_CAPACITY, {"worker": 1})
    autoscaler.wait_until(lambda: late.is_answered, "an answer")

    assert (late.is_provisioned, first.reason("BookingExpired")) == (True, "CapacityReservationTimeExpired")


@pull(6880)
def test_booked_nodes_are_not_removed(cluster):
    """Empty nodes stay while a request has booked them, and go once that has expired."""
    group = cluster.node_group("a", cpu=4, size=3)
    cluster.capacity.template("worker", cpu=3)
    request = cluster.capacity.request("job", CHECK_CAPACITY, {"worker": 2})
    autoscaler = cluster.autoscaler(*REQUESTS, "--scale-down-unneeded-time=1m", "--scale-down-delay-after-add=0s")
    autoscaler.wait_until(lambda: request.is_provisioned, "the request to be provisioned").settle()

    cluster.advance("2m")
    autoscaler.settle()
    assert group.size == 2

    cluster.advance("9m")
    autoscaler.wait_until(lambda: request.conditions.get("BookingExpired"), "the booking to expire").settle()
    cluster.advance("2m")
    autoscaler.settle()
    assert group.size == 0


@pull(9806)
@report(9805)
def test_a_booking_ends_when_its_pods_run(cluster):
    """Pods that have taken their booked room do not hold as much again."""
    cluster.node_group("a", cpu=4, size=2, max=2)
    cluster.capacity.template("worker", cpu=3)
    first = cluster.capacity.request("first", ATOMIC_SCALE_UP, {"worker": 1})
    autoscaler = cluster.autoscaler(*REQUESTS).wait_until(lambda: first.is_provisioned, "the first to be provisioned")

    cluster.deployment("worker", cpu=3, annotations={CONSUMES: "first"}).wait_running()
    autoscaler.settle()
    second = cluster.capacity.request("second", ATOMIC_SCALE_UP, {"worker": 1})
    autoscaler.wait_until(lambda: second.is_answered, "an answer")

    assert second.is_provisioned, "the free node is still booked"
    assert first.reason("BookingExpired") == "CapacityBookingConsumed"


def test_a_booking_fails_when_its_template_goes(cluster):
    """A provisioned request whose PodTemplate is missing is marked as failed, and holds no room."""
    cluster.node_group("a", cpu=4, size=1)
    cluster.capacity.template("worker", cpu=3)
    orphan = cluster.capacity.request("orphan", CHECK_CAPACITY, {"worker": 1, "deleted": 1})
    orphan.report("Accepted", "Provisioned")
    other = cluster.capacity.request("other", CHECK_CAPACITY, {"worker": 1})

    cluster.autoscaler(*REQUESTS).wait_until(lambda: other.is_answered and orphan.reason("Failed"), "two answers")

    assert (orphan.reason("Failed"), other.is_provisioned) == ("FailedToBookCapacity", True)


@pull(6874)
@pytest.mark.parametrize("prefix", ["autoscaling.x-k8s.io", "cluster-autoscaler.kubernetes.io"], ids=["new", "old"])
def test_a_consuming_pod_causes_no_scale_up(cluster, prefix):
    """A pending pod that names a request is left to that request, and a plain one beside it gets its node."""
    group = cluster.node_group("a", cpu=4)
    cluster.deployment("job", replicas=2, cpu=3, annotations={f"{prefix}/consume-provisioning-request": "job"})
    autoscaler = cluster.autoscaler(*REQUESTS).settle()
    assert group.added == 0

    other = cluster.node_group("b", cpu=4, labels={"pool": "b"}, taints=["pool=b:NoSchedule"])
    cluster.deployment("web", cpu=3, node_selector={"pool": "b"}, tolerates=["pool=b:NoSchedule"])
    autoscaler.settle()

    assert (group.added, other.added) == (0, 1)


def test_requests_and_plain_pods_do_not_starve_each_other(cluster):
    """A request is served beside a pod that fits nowhere, and a pod beside a request that cannot be met."""
    group = cluster.node_group("a", cpu=4, max=5)
    cluster.deployment("giant", cpu=64)
    # It has a group of its own, or it would take a node of the request's if that were served first.
    cluster.node_group("b", labels={"pool": "b"}, taints=["pool=b:NoSchedule"])
    web = cluster.deployment("web", cpu=3, node_selector={"pool": "b"}, tolerates=["pool=b:NoSchedule"])
    cluster.capacity.template("worker", cpu=3)
    hopeless = cluster.capacity.request("hopeless", ATOMIC_SCALE_UP, {"worker": 50})
    modest = cluster.capacity.request("modest", ATOMIC_SCALE_UP, {"worker": 2})

    cluster.autoscaler(*REQUESTS).wait_until(lambda: hopeless.is_answered and modest.is_answered, "answers").settle()

    assert (hopeless.is_provisioned, modest.is_provisioned, web.running, group.added) == (False, True, 1, 2)
