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

    def get(self, path, query):
        return self.ask("list")

    def stream(self, path, query, timeout):
        while True:
            yield self.ask("watch")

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
def informer(api):
    informer = Informer(api, "/things", Object).start()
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


def test_an_outage_shows_and_passes(api, informer):
    api.answer(ApiError(0, "refused"))
    assert not informer.connected
    api.lists(9, thing("a", 8))
    assert informer.connected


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
