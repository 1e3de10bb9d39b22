from types import SimpleNamespace

import pytest

from scalecheck.metrics.feed import Feed
from scalecheck.metrics.usage import steady

SAMPLES = steady(cpu=1, during="3m").samples
OPEN, SHUT = SimpleNamespace(arrive=lambda: True), SimpleNamespace(arrive=lambda: False)


@pytest.fixture
def pod():
    return {"metadata": {"name": "web-0", "namespace": "ns", "uid": "1"}, "status": {"phase": "Running"}}


@pytest.fixture
def feed(pod):
    return Feed(SimpleNamespace(get=lambda *_: pod))


def sizes(feed, reads, namespace=None):
    return [len(feed.read(namespace)) for _ in range(reads)]


def test_history_comes_once_and_then_the_last_reading_repeats(feed, pod):
    feed.add(pod, "main", SAMPLES)
    feed.add(pod, "proxy", SAMPLES)
    feed.serve(OPEN)

    history = feed.read("ns")

    assert [(each["timestamp"].minute, len(each["containers"])) for each in history] == [(0, 2), (1, 2), (2, 2)]
    assert feed.read(None) == history[-1:]
    assert feed.read("elsewhere") == []


def test_a_new_pod_waits_until_the_recommender_can_know_it(feed, pod):
    feed.serve(OPEN)
    feed.add(pod, "main", SAMPLES)

    assert sizes(feed, 5) == [0, 0, 0, 3, 1]


def test_neither_a_shut_gate_nor_an_outage_loses_samples(feed, pod):
    feed.add(pod, "main", SAMPLES)
    feed.serve(SHUT)
    assert feed.read(None) == []
    feed.serve(OPEN)
    feed.broken = True
    assert feed.read(None) is None
    feed.broken = False

    assert feed.has_unread
    assert sizes(feed, 1) == [3]


def test_a_successor_of_the_same_name_inherits_nothing(feed, pod):
    feed.add({**pod, "metadata": pod["metadata"] | {"uid": "0"}}, "main", SAMPLES)
    feed.serve(OPEN)

    assert sizes(feed, 1) == [0]
    assert not feed.has_unread
