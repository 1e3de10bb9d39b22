"""Requests that cannot be met yet: their retries, and their end."""

import pytest

from scalecheck.scenario import ATOMIC_SCALE_UP, CHECK_CAPACITY

from ..sources import pull
from .flags import REQUESTS

pytestmark = pytest.mark.ca

INITIAL = "--provisioning-request-initial-backoff-time"


def refused_requests(cluster, class_name, names, *flags):
    """Requests that the only node has no room for, until the returned workload is deleted."""
    cluster.node_group("a", cpu=4, size=1, min=1, max=1)
    blocker = cluster.deployment("blocker", cpu=4)
    cluster.capacity.template("worker", cpu=1)
    requests = [cluster.capacity.request(name, class_name, {"worker": 1}) for name in names]
    autoscaler = cluster.autoscaler(*REQUESTS, *flags)
    autoscaler.wait_until(lambda: all(each.is_answered for each in requests), "the first answers").settle()
    return autoscaler, blocker, requests


@pull(7182)
@pytest.mark.needs("request-lifecycle")
@pytest.mark.parametrize(
    ("flags", "minutes"),
    [
        ([], [1]),
        ([], [1, 2, 4, 8, 10]),
        ([f"{INITIAL}=3m", "--provisioning-request-max-backoff-time=5m"], [3, 5]),
    ],
    ids=["first", "ceiling", "flags"],
)
def test_the_wait_for_a_retry_doubles(cluster, flags, minutes):
    """A refused request is looked at again after a minute, then after twice as long each time, up to ten minutes."""
    autoscaler, blocker, (request,) = refused_requests(cluster, ATOMIC_SCALE_UP, ["job"], *flags)
    for wait in minutes[:-1]:
        cluster.advance(f"{wait}m5s")
        autoscaler.settle()
    blocker.delete()

    cluster.advance(f"{minutes[-1] - 1}m30s")
    autoscaler.settle()
    assert not request.is_provisioned

    cluster.advance("35s")
    autoscaler.wait_until(lambda: request.is_provisioned, "the retry")


def test_a_check_in_a_batch_is_retried_as_soon(cluster):
    """Batch processing does not lengthen the first wait."""
    autoscaler, blocker, (request,) = refused_requests(
        cluster, CHECK_CAPACITY, ["job"], "--check-capacity-batch-processing"
    )
    blocker.delete()

    cluster.advance("1m5s")
    autoscaler.settle()

    assert request.is_provisioned, "it was not retried after a minute"


@pull(7182)
@pytest.mark.parametrize(("size", "is_early"), [(1, True), (2, False)])
def test_a_forgotten_backoff_starts_afresh(cluster, size, is_early):
    """With more waiting requests than the cache holds, one is retried after the first wait again."""
    flags = f"{INITIAL}=2m", f"--provisioning-request-max-backoff-cache-size={size}"
    autoscaler, blocker, requests = refused_requests(cluster, ATOMIC_SCALE_UP, ["one", "two"], *flags)
    cluster.advance("2m5s")
    autoscaler.settle()
    blocker.delete()

    cluster.advance("2m5s")
    autoscaler.settle()
    assert any(each.is_provisioned for each in requests) == is_early

    cluster.advance("2m")
    autoscaler.wait_until(lambda: all(each.is_provisioned for each in requests), "both retries")


@pull(7018)
@pytest.mark.needs("request-lifecycle")
def test_a_request_fails_after_a_week_and_goes_after_another(cluster):
    """A request that is never met expires after seven days, and is deleted seven days after its last answer."""
    autoscaler, _, (request,) = refused_requests(cluster, ATOMIC_SCALE_UP, ["job"])

    cluster.advance("167h")
    autoscaler.settle()
    assert "Failed" not in request.conditions

    cluster.advance("2h")
    autoscaler.wait_until(lambda: request.reason("Failed") == "Expired", "the request to expire")
    cluster.advance("165h")
    autoscaler.settle()
    assert request.exists

    cluster.advance("4h")
    autoscaler.wait_until(lambda: not request.exists, "the request to be deleted")
