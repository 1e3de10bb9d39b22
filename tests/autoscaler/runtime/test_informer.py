import json
import queue

import pytest

from scalecheck_autoscaler.runtime.client import ApiError, RateLimiter
from scalecheck_autoscaler.runtime.informer import Informer
from scalecheck_autoscaler.runtime.objects import Object

PATIENCE = 30


def thing(name, version):
    return {"metadata": {"name": name, "resourceVersion": str(version)}}


class ScriptedApi:
    """Answers an informer one step at a time. Each step returns once the informer has asked for the next."""

    def __init__(self):
        self.requests, self.answers = queue.Queue(), queue.Queue()
        self.watches, self.refusals = [], []

    def get(self, path, query):
        return self.ask("list")

    def stream(self, path, query, timeout):
        self.watches.append((query, timeout))
        if self.refusals:
            raise self.refusals.pop()
        return iter(lambda: self.ask("watch"), b"null")

    def ask(self, kind):
        self.requests.put(kind)
        answer = self.answers.get()
        if isinstance(answer, Exception):
            raise answer
        return json.dumps(answer).encode()

    def answer(self, answer):
        self.answers.put(answer)
        return self.requests.get(timeout=PATIENCE)

    def lists(self, version, *items, more=""):
        return self.answer({"metadata": {"resourceVersion": str(version), "continue": more}, "items": items})

    def sends(self, kind, item):
        return self.answer({"type": kind, "object": item})


@pytest.fixture
def api():
    return ScriptedApi()


@pytest.fixture
def informer(api, transport):
    informer = Informer(api, "/things", Object, stand_in=lambda found: found).start()
    api.requests.get(timeout=PATIENCE)
    api.lists(5, thing("a", 1), more="token")
    api.lists(5, thing("b", 2))
    return informer


def versions(informer):
    return {item.metadata.name: int(item.metadata.resource_version) for item in informer.items()}


def test_pages_and_events_add_up(api, informer):
    api.sends("ADDED", thing("c", 6))
    api.sends("DELETED", thing("a", 7))
    assert versions(informer) == {"b": 2, "c": 6}


def test_an_expired_version_leads_to_a_new_list(api, informer):
    assert api.sends("ERROR", {"code": 410}) == "list"
    api.lists(9, thing("c", 8))
    assert versions(informer) == {"c": 8}


def test_an_outage_shows_until_the_resumed_watch_has_caught_up(api, informer, transport):
    api.sends("ADDED", thing("c", 6))

    assert api.answer(ApiError(0, "reset")) == "watch"
    assert (informer.connected, api.watches[-1][0]["resourceVersion"]) == (False, "6")

    transport.now += 1
    assert informer.connected


def test_a_throttled_watch_backs_off_and_resumes_without_a_list(api, informer, transport):
    api.refusals = [ApiError(429, "slow down")] * 7

    assert api.answer(ApiError(429, "slow down")) == "watch"

    steps = [0.8, 1.6, 3.2, 6.4, 12.8, 25.6, 30, 30]
    assert all(step <= pause <= 2 * step for step, pause in zip(steps, transport.pauses, strict=True))


@pytest.mark.parametrize(("waits", "connected"), [([1], True), ([3], False), ([1, 1], False)])
def test_only_one_short_throttling_leaves_the_copy_in_use(api, informer, waits, connected):
    for wait in waits:
        api.answer(ApiError(429, "slow down", retry_after=wait))

    assert informer.connected == connected


def test_backoff_starts_afresh_after_two_quiet_minutes(api, informer, transport):
    api.answer(ApiError(0, "reset"))
    transport.now += 121
    api.answer(ApiError(0, "reset"))

    assert [0.8 <= pause <= 1.6 for pause in transport.pauses] == [True, True]


def test_a_watch_waits_as_long_as_the_server_asks(api, informer, transport):
    api.sends("ERROR", {"code": 429, "details": {"retryAfterSeconds": 9}})

    assert transport.pauses == [9]


def test_only_the_first_of_several_expiries_is_listed_for_at_once(api, informer, transport):
    for _ in range(2):
        api.sends("ERROR", {"code": 410})
        assert not informer.connected
        api.lists(9)

    assert [pause > 0 for pause in transport.pauses] == [False, True]


@pytest.mark.parametrize(("lasted", "pauses"), [(0, 1), (30, 0)])
def test_only_a_watch_that_ends_at_once_is_a_failure(api, informer, transport, lasted, pauses):
    transport.now += lasted

    assert api.answer(None) == "watch"
    assert (len(transport.pauses), informer.connected) == (pauses, not pauses)


def test_a_silent_watch_is_given_up_within_45_seconds(api, informer):
    query, timeout = api.watches[-1]

    assert int(query["timeoutSeconds"]) < timeout <= 45


def test_a_forbidden_optional_resource_is_empty_and_says_so(api, transport):
    informer = Informer(api, "/things", Object, stand_in=None, optional=True).start()
    api.requests.get(timeout=PATIENCE)

    api.answer(ApiError(403, "forbidden"))
    assert (informer.synced.is_set(), informer.available) == (True, False)

    api.lists(5, thing("a", 1))
    assert informer.available


def test_an_object_that_cannot_be_read_is_stood_in_for(api, informer):
    odd = thing("a", 6)
    odd["metadata"]["deletionTimestamp"] = "0000-01-01T00:00:00Z"

    api.sends("MODIFIED", odd)

    assert versions(informer) == {"a": 6, "b": 2}
    assert "deletionTimestamp" in informer.get("a").reason


def test_our_own_write_outlives_older_news(api, informer):
    informer.record(json.dumps(thing("a", 10)).encode())
    api.sends("MODIFIED", thing("a", 6))
    assert versions(informer)["a"] == 10
    api.sends("ERROR", {"code": 410})
    api.lists(9, thing("a", 6))
    assert versions(informer)["a"] == 10
    api.sends("MODIFIED", thing("a", 11))
    assert versions(informer)["a"] == 11


def test_a_late_answer_does_not_bring_a_deleted_object_back(api, informer):
    api.sends("DELETED", thing("a", 8))
    informer.record(json.dumps(thing("a", 7)).encode())
    assert "a" not in versions(informer)


def test_requests_past_the_burst_are_spaced_out():
    limiter = RateLimiter(qps=2, burst=3)
    assert [limiter.reserve(now=1e12) for _ in range(5)] == [0, 0, 0, 0.5, 1]
