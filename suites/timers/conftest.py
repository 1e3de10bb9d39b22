import pytest

MARGIN = 30  # Seconds. Real time passes too, so a tighter margin would depend on the machine's speed.


@pytest.fixture
def around(cluster):
    """Lets the subject settle half a minute before and after so many minutes, and returns what is seen each time."""

    def observe(subject, minutes, look):
        seen = []
        for seconds in (60 * minutes - MARGIN, 2 * MARGIN):
            cluster.advance(f"{seconds}s")
            subject.settle()
            seen.append(look())
        return tuple(seen)

    return observe


@pytest.fixture
def three_loops(cluster):
    """Moves the clock half an interval at a time until three more loops have come, and returns the time taken."""

    def measure(subject, interval):
        start, goal = cluster.now, subject.loops + 3
        subject.run_until(
            lambda: subject.loops >= goal, "three loops", within=f"{4.5 * interval}s", every=f"{interval / 2}s"
        )
        return cluster.now - start

    return measure
