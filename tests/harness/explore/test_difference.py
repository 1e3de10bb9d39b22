"""Telling a difference from chance, with made-up courses in place of replays."""

import math
import random

import pytest

from scalecheck.compare.difference import compare, runs_needed
from scalecheck.compare.trial import Trial
from scalecheck.repro.outcome import Outcome
from scalecheck.timeline.course import Course

EMPTY = {"node_groups": {}, "pending_pods": 0, "oscillates": False, "settled": True, "recommendations": {}}
EMPTY |= {key: [] for key in ("steps", "pending", "kept_nodes", "broken_rules")}


def trial(changes, until):
    """`changes` has the sizes of the groups a and b, by second."""
    course = Course()
    for second, (a, b) in ({0: (0, 0)} | changes).items():
        if second <= until:
            course.record(second, {"size of a": a, "size of b": b, "nodes": a + b})
    return Trial(Outcome(**EMPTY, course=course), known_until=until)


def compared(before, after):
    return compare(lambda side, until: trial((before, after)[side](), until))


def test_equal_builds_are_played_once():
    comparison = compared(lambda: {60: (1, 0)}, lambda: {60: (1, 0)})

    assert (comparison.is_same, [*map(len, comparison.trials)]) == (True, [1, 1])


@pytest.mark.parametrize(("second", "is_same"), [(630, True), (640, False)])
def test_half_a_minute_is_no_difference(second, is_same):
    assert compared(lambda: {600: (1, 0)}, lambda: {second: (1, 0)}).is_same == is_same


def test_the_first_difference_is_told_and_later_runs_stop_there():
    comparison = compared(lambda: {60: (2, 0), 9000: (0, 0)}, lambda: {60: (3, 0), 9000: (1, 0)})

    found = comparison.difference
    assert (found.level, found.second, found.before, found.after) == ("size of a", 60, (2, 2), (3, 3))
    assert comparison.trials[0][-1].known_until == 120


def test_a_random_build_never_differs_from_itself():
    chance = random.Random(1)

    def wander():
        return {second: (chance.randrange(3), chance.randrange(3)) for second in range(60, 600, 60)}

    comparisons = [compared(wander, wander) for _ in range(100)]

    assert all(each.is_same for each in comparisons)
    assert all(each.ties for each in comparisons)


def test_a_difference_is_found_behind_a_tie():
    chance = random.Random(1)

    def tie_then(more):
        return lambda: {60: (grown := chance.choice([(1, 0), (0, 1)])), 600: (grown[0] + more, grown[1])}

    found = [compared(tie_then(0), tie_then(1)).difference for _ in range(50)]

    assert {each.second for each in found} == {600}


@pytest.mark.parametrize(("failures", "is_same"), [(1, True), (3, False)])
def test_a_crash_counts_if_it_repeats(failures, is_same):
    crashes = iter([Trial(failure="it exited")] * failures)

    comparison = compare(lambda side, until: (side and next(crashes, None)) or trial({}, until))

    assert (comparison.is_same, comparison.failures) == (is_same, ("", "" if is_same else "it exited"))


def test_more_moments_need_more_runs():
    assert [runs_needed(moments) for moments in (1, 100)] == [7, 11]
    assert 100 * 2 / math.comb(22, 11) < 0.001
