"""The only module that reads a clock. There are three, each with its own use.

- `timer` runs a controller's own timers. It cannot be set back, and it goes on while the machine is suspended.
- `wall` is compared with the timestamps of objects, each time that they are used.
- `transport` times connections, retries and leader election, which must not expire when the timers jump ahead.
"""

import threading
import time
from collections.abc import Callable

from .moment import Moment

# The kernel times Python's waits on the monotonic clock, so a wait for a timer has to look at its own clock in between.
_SLICE_SECONDS = 0.025


def timer() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def wall() -> float:
    return time.time()


def wall_nanoseconds() -> int:
    return time.time_ns()


def transport() -> float:
    return time.monotonic()


def now() -> Moment:
    return Moment(timer(), wall())


def time_limit(seconds: float) -> Callable[[], bool]:
    """Tells whether so much time has been spent from now on."""
    deadline = transport() + seconds
    return lambda: transport() >= deadline


def sleep_until(deadline: float, unless: threading.Event | None = None) -> bool:
    """Sleep until `timer` reaches the deadline, or the event is set. Returns whether the event is set."""
    event = unless or threading.Event()
    while (left := deadline - timer()) > 0:
        if event.wait(min(left, _SLICE_SECONDS)):
            return True
    return event.is_set()


def pause(seconds: float) -> None:
    """Sleep on the `transport` clock."""
    time.sleep(seconds)
