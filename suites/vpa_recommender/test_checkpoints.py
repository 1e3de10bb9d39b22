import pytest

from scalecheck.scenario.vertical import MI, daily_cycle, steady, step

from ..sources import pull

pytestmark = pytest.mark.vpa

# A day of 1 core (bucket 36) with a peak of 1Gi (bucket 37).
SAVED = {
    "version": "v3",
    "firstSampleStart": "2026-03-01T00:00:00Z",
    "lastSampleStart": "2026-03-02T00:00:00Z",
    "totalSamplesCount": 1441,
    "cpuHistogram": {"referenceTimestamp": "2026-03-01T00:00:00Z", "totalWeight": 208, "bucketWeights": {"36": 10000}},
    "memoryHistogram": {"referenceTimestamp": "2026-03-01T00:00:00Z", "totalWeight": 2, "bucketWeights": {"37": 10000}},
}
EARLY_SWEEP = "--checkpoints-gc-interval=1m"


def test_a_checkpoint_holds_the_histograms(vpa):
    """Weights are saved by bucket with the heaviest as 10000, and without the peak of a window that is still open."""
    web = vpa.workload()
    web.use(step(steady(cpu=1, memory="1Gi", during="24h", every="1h"), steady(cpu=2, memory="4Gi", during="1m")))
    advice = web.autoscale()

    vpa.recommender().settle()

    saved = advice.checkpoint()
    assert saved
    assert (saved["version"], saved["totalSamplesCount"]) == ("v3", 25)
    assert saved["cpuHistogram"]["bucketWeights"] == {"36": 10000, "49": 586}
    assert saved["memoryHistogram"]["bucketWeights"] == {"37": 10000}


@pull(10045)
@pytest.mark.parametrize(
    ("version", "target", "upper_cpu"),
    [("v3", (1168, 1_238_659_775), 2336), ("v2", (25, 250 * MI), 25)],
    ids=["v3", "v2"],
)
def test_a_checkpoint_is_read_at_start_up(vpa, version, target, upper_cpu):
    """A checkpoint alone gives target and confidence, unless it is of another version."""
    advice = vpa.workload().autoscale()
    advice.plant_checkpoint(SAVED | {"version": version})

    vpa.recommender().settle()

    assert (advice.target(), advice.upper().cpu) == (target, upper_cpu)


@pytest.mark.parametrize(
    ("writer", "reader"),
    [(False, False), (True, False), (False, True)],
    ids=["restart", "from-the-reference", "to-the-reference"],
)
def test_a_successor_recommends_the_same(vpa, writer, reader):
    """Target and bounds survive a restart, and a change to or from scalecheck's own recommender."""
    web = vpa.workload()
    web.use(daily_cycle(cpu=("100m", "2"), memory=("1Gi", "4Gi"), days=3))
    advice = web.autoscale()
    first = vpa.recommender(reference=writer).settle()
    before = advice.estimates()
    first.kill()
    web.fall_silent()
    advice.recommend(before[0]._replace(cpu=1))

    vpa.recommender(reference=reader).settle()

    assert advice.estimates() == before


def test_new_samples_join_the_saved_ones(vpa):
    """After a restart the checkpoint grows, rather than start again."""
    web = vpa.workload()
    advice = web.autoscale()
    advice.plant_checkpoint(SAVED)
    web.use(steady(cpu=1, during="9m"))

    vpa.recommender().settle()

    saved = advice.checkpoint()
    assert (saved["totalSamplesCount"], saved["firstSampleStart"]) == (1450, SAVED["firstSampleStart"])


def test_a_checkpoint_goes_after_its_vpa(vpa):
    """The sweep removes the checkpoints of deleted VPAs, and no others."""
    doomed, kept = vpa.workload("old").autoscale(), vpa.workload("new").autoscale()
    recommender = vpa.recommender(EARLY_SWEEP).settle()
    assert doomed.checkpoint()

    doomed.delete()
    recommender.run_for("90s", every="90s").settle()

    assert not doomed.checkpoint()
    assert kept.checkpoint()


@pull(6767)
def test_another_recommenders_checkpoint_is_left_alone(vpa):
    """A VPA that this recommender does not serve still exists, so its checkpoint is no orphan."""
    advice = vpa.workload().autoscale(recommender="other")
    advice.plant_checkpoint(SAVED)
    orphan = vpa.workload("old").autoscale()
    recommender = vpa.recommender(EARLY_SWEEP).settle()
    assert orphan.checkpoint()

    orphan.delete()
    recommender.run_for("90s", every="90s").settle()

    assert advice.checkpoint() is not None
    assert not orphan.checkpoint()


@pull(7161)
def test_an_orphan_at_start_up_does_not_hide_the_other_checkpoints(vpa):
    """A checkpoint whose VPA was deleted while no recommender ran is passed over."""
    gone, kept = vpa.workload("old").autoscale(), vpa.workload("new").autoscale()
    for advice in (gone, kept):
        advice.plant_checkpoint(SAVED)
    gone.delete()

    vpa.recommender().settle()

    assert kept.target().cpu == 1168


@pull(7272)
def test_the_checkpoint_timeout_cuts_off_only_checkpoints(vpa):
    """With no time at all for checkpoints, a custom target is still looked up and a recommendation published."""
    web = vpa.workload(kind="Herd")
    web.use(steady(cpu=1))
    advice = web.autoscale()

    vpa.recommender("--checkpoints-timeout=1ns").settle()

    assert advice.target().cpu == 1168
