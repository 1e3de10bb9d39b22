"""Many requests for one autoscaler, and several autoscalers for the requests of one cluster."""

import pytest

from scalecheck.scenario import ATOMIC_SCALE_UP, CHECK_CAPACITY

from ..sources import pull
from .flags import REQUESTS

pytestmark = pytest.mark.ca

BATCHES = "--check-capacity-batch-processing"


@pull(7283)
@pytest.mark.parametrize(
    ("flags", "at_once"),
    [
        ([], 1),
        ([BATCHES], 4),
        ([BATCHES, "--check-capacity-provisioning-request-max-batch-size=2"], 2),
        ([BATCHES, "--check-capacity-provisioning-request-batch-timebox=1ns"], 1),
    ],
    ids=["single", "batch", "size", "timebox"],
)
def test_checks_are_taken_in_batches(cluster, flags, at_once):
    """A loop takes as many checks as the flags allow, and no two of them are promised the same room."""
    cluster.node_group("a", cpu=4, size=3)
    cluster.capacity.template("worker", cpu=3)
    autoscaler = cluster.autoscaler(*REQUESTS, *flags).settle()
    requests = [cluster.capacity.request(f"job-{number}", CHECK_CAPACITY, {"worker": 1}) for number in range(4)]

    autoscaler.loop()
    assert sum("Accepted" in each.conditions for each in requests) == at_once

    autoscaler.wait_until(lambda: all(each.is_answered for each in requests), "four answers")
    assert sum(each.is_provisioned for each in requests) == 3


@pull(7611)
def test_a_check_in_a_batch_is_written_once(cluster):
    """In a batch, the acceptance and the answer take one write."""
    cluster.node_group("a", size=1)
    cluster.capacity.template("worker", cpu=1)
    request = cluster.capacity.request("job", CHECK_CAPACITY, {"worker": 1})

    cluster.autoscaler(*REQUESTS, BATCHES).wait_until(lambda: request.is_answered, "an answer").settle()

    assert (request.conditions, request.status_writes) == ({"Accepted": True, "Provisioned": True}, 1)


def test_a_batch_leaves_room_for_other_requests(cluster):
    """With batches on, a broken check fails alone and an atomic request still gets its nodes."""
    group = cluster.node_group("a", cpu=4, size=1)
    cluster.capacity.template("small", cpu="100m")
    cluster.capacity.template("large", cpu=3)
    requests = [
        cluster.capacity.request("sound", CHECK_CAPACITY, {"small": 1}),
        cluster.capacity.request("broken", CHECK_CAPACITY, {"misspelt": 1}),
        cluster.capacity.request("atomic", ATOMIC_SCALE_UP, {"large": 2}),
    ]

    cluster.autoscaler(*REQUESTS, BATCHES).wait_until(lambda: all(each.is_answered for each in requests), "answers")

    assert ([each.is_provisioned for each in requests], group.added) == ([True, False, True], 1)


@pull(7676)
@pytest.mark.parametrize(
    ("instance", "served"), [("", {"plain", "atomic"}), ("blue", {"blue", "prefixed"})], ids=["unnamed", "blue"]
)
def test_an_instance_takes_only_its_own_requests(cluster, instance, served):
    """A named instance takes the checks that name it and nothing else, and no instance touches a foreign class."""
    cluster.node_group("a", size=1)
    cluster.capacity.template("worker", cpu="100m")
    classes = {"plain": CHECK_CAPACITY, "atomic": ATOMIC_SCALE_UP, "prefixed": f"blue{CHECK_CAPACITY}"}
    requests = [
        *(cluster.capacity.request(name, class_name, {"worker": 1}) for name, class_name in classes.items()),
        *(
            cluster.capacity.request(name, CHECK_CAPACITY, {"worker": 1}, parameters={"processorInstance": name})
            for name in ("blue", "green")
        ),
        cluster.capacity.request("foreign", "queued.example.com", {"worker": 1}),
    ]

    autoscaler = cluster.autoscaler(*REQUESTS, f"--check-capacity-processor-instance={instance}")
    autoscaler.wait_until(lambda: served <= {each.name for each in requests if each.is_provisioned}, "answers").settle()

    assert {each.name for each in requests if each.conditions} == served
