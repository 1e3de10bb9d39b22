import pytest

from scalecheck.scenario.vertical import resources

pytestmark = pytest.mark.vpa


@pytest.mark.parametrize("program", ["recommender", "updater"])
def test_loops_are_a_minute_apart(vpa, three_loops, program):
    """Three loops span two intervals, less a little for a tick that was due just before and came late."""
    web = vpa.workload(replicas=2)
    advice = web.autoscale().recommend(resources(cpu=1))
    subject = getattr(vpa, program)(default_interval=True)
    subject.run_until(lambda: subject.loops, "a first loop", within="2h", every="1m")

    assert three_loops(subject, interval=60) > 100
    assert web.evicted if program == "updater" else advice.conditions, "its loops did no work"


def test_checkpoints_are_swept_every_ten_minutes(vpa, around):
    """The checkpoint of a deleted VPA stays until the next sweep."""
    advice = vpa.workload().autoscale()
    recommender = vpa.recommender().settle()
    advice.delete()

    assert around(recommender, 10, lambda: bool(advice.checkpoint())) == (True, False)
