import threading
import time

import pytest

from scalecheck_autoscaler.runtime import clock

DAY = 86400


@pytest.fixture
def jump(monkeypatch):
    """Moves CLOCK_BOOTTIME alone, as a suspended machine does."""
    real, offset = time.clock_gettime, [0]
    monkeypatch.setattr(time, "clock_gettime", lambda which: real(which) + sum(offset) * (which == time.CLOCK_BOOTTIME))
    return offset.append


def test_only_the_timers_follow_a_jump(jump):
    readers = clock.timer, clock.wall, clock.transport
    before = [read() for read in readers]

    jump(DAY)

    assert [read() - then >= DAY for read, then in zip(readers, before, strict=True)] == [True, False, False]


def test_a_sleep_ends_when_the_clock_jumps_past_its_deadline(jump):
    class JumpsWhileAwaited(threading.Event):
        def wait(self, timeout):
            waits.append(timeout)
            jump(DAY / 2)
            return False

    waits = []

    assert not clock.sleep_until(clock.timer() + DAY, JumpsWhileAwaited())
    assert len(waits) == 2
    assert max(waits) <= 0.05


@pytest.mark.parametrize("ahead", [-1, DAY])
def test_a_sleep_tells_that_it_was_called_off(ahead):
    stop = threading.Event()
    stop.set()

    assert clock.sleep_until(clock.timer() + ahead, stop)
