import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from scalecheck.model.change_signal import ChangeSignal
from scalecheck.pacing.gate import Gate, HeldAt
from scalecheck.pacing.metric import MetricWatch

PATIENCE = 30


@pytest.fixture
def changes():
    return ChangeSignal()


def test_a_held_call_can_be_turned_away_and_the_next_ones_admitted(changes):
    gate = Gate(HeldAt.CALL, changes)
    with ThreadPoolExecutor() as subject:
        held = subject.submit(gate.arrive)
        assert changes.wait(lambda: gate.arrived, PATIENCE)
        gate.turn_away()
        first = held.result()
    gate.allow(2)

    assert [first, gate.arrive(), gate.arrive()] == [False, True, True]
    assert (gate.arrived, gate.started, gate.finished) == (3, 2, 1)


def test_a_subject_that_writes_its_status_is_stepped_exactly(changes):
    gate, done = Gate(HeldAt.WRITE, changes), []
    watch = MetricWatch(gate, lambda: 0)

    def subject():
        for loops in range(9):
            done.append(loops)
            # An API server may ask a webhook twice about one write.
            watch.note_write(loops)
            watch.note_write(loops)

    threading.Thread(target=subject, daemon=True).start()
    gate.allow(3)
    assert changes.wait(lambda: gate.finished >= 3 and gate.is_holding, PATIENCE)

    assert (gate.started, gate.finished, done[-1]) == (3, 3, 3)
    watch.close()
    gate.end()


def test_a_subject_that_writes_no_status_is_counted_by_its_metric(changes):
    gate = Gate(HeldAt.WRITE, changes)
    watch = MetricWatch(gate, lambda: 7)

    assert changes.wait(lambda: gate.finished, PATIENCE)

    watch.close()
    assert (gate.held_at, gate.started, gate.finished) == (HeldAt.METRIC, 2, 1)
