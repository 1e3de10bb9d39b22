import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck_autoscaler.runtime.objects import LabelSelector
from scalecheck_autoscaler.vertical.recommender.checkpoint import Saved, SavedHistogram, restore, save
from scalecheck_autoscaler.vertical.recommender.histogram import BYTES, CORES, Histogram
from scalecheck_autoscaler.vertical.recommender.history import DAY, History, Meter, Retention
from scalecheck_autoscaler.vertical.recommender.ledger import Ledger, combined

NOW = 1_800_000_000.0
GI = 2**30
WEB = LabelSelector(match_labels={"app": "web"})
samples = st.lists(st.tuples(st.floats(0, 900), st.integers(0, 5 * 86400)), min_size=1, max_size=40)


def histogram_of(values):
    histogram = Histogram(CORES, DAY)
    for cores, offset in values:
        histogram.add(cores, 0.1, NOW + offset)
    return histogram


def peak(history):
    return history.memory.percentiles([1.0])[0]


def edge(memory):
    return BYTES.ceilings[BYTES.bucket(memory)]


def new_meter():
    return Meter(History(Retention()))


def test_both_scales_have_176_buckets():
    assert len(CORES.ceilings) == len(BYTES.ceilings) == 176


@given(st.floats(0, 900))
def test_a_value_is_overstated_by_at_most_one_bucket(cores):
    [ceiling] = histogram_of([(cores, 0)]).percentiles([0.5])
    assert cores - 1e-9 <= ceiling <= cores * 1.05 + 0.01 + 1e-9


@given(samples, st.lists(st.floats(0, 1), min_size=2, max_size=5))
def test_percentiles_never_fall_as_the_fraction_rises(values, fractions):
    found = histogram_of(values).percentiles(sorted(fractions))
    assert found == sorted(found)


@given(samples, samples)
def test_absorbing_is_like_adding_the_samples(first, second):
    merged, direct = histogram_of(first), histogram_of(first + second)
    merged.absorb(histogram_of(second))
    shares = [{bucket: weight / h.total for bucket, weight in h.weights.items()} for h in (merged, direct)]
    assert shares[0] == pytest.approx(shares[1])


def test_years_of_samples_do_not_overflow():
    histogram = histogram_of([(8.0, 0), *((1.0, day * DAY) for day in range(1, 3000))])
    assert histogram.percentiles([1.0]) == histogram_of([(1.0, 0)]).percentiles([1.0])


@given(st.lists(st.integers(0, 100 * GI), min_size=1, max_size=20))
def test_a_window_yields_only_its_peak(readings):
    meter = new_meter()
    for minute, memory in enumerate(readings):
        meter.read(0, memory, NOW + 60 * minute)
    assert meter.history.memory.percentiles([0.0, 1.0]) == [edge(max(readings))] * 2


@given(st.lists(st.integers(0, 50), max_size=30))
def test_only_readings_newer_than_all_before_count(offsets):
    meter = new_meter()
    for offset in offsets:
        meter.read(100, GI, NOW + offset)
    assert meter.history.samples == sum(offset > max(offsets[:n], default=-1) for n, offset in enumerate(offsets))


def test_a_crash_loop_does_not_compound_its_bumps():
    meter = new_meter()
    for second in range(5):
        meter.killed(GI, NOW + second)
    assert peak(meter.history) == edge(1.2 * GI)


@given(st.integers(0, 3 * int(DAY)), st.integers(-60, 2 * int(DAY)))
def test_a_kill_is_dropped_only_once_it_is_a_window_old(watched_for, age):
    meter = new_meter()
    meter.read(0, GI, NOW - watched_for)
    meter.read(0, GI, NOW)
    meter.killed(8 * GI, NOW - age)
    assert peak(meter.history) == edge(GI if age > DAY else 1.2 * 8 * GI)


@pytest.mark.parametrize(("later", "kept"), [(DAY - 1, 0), (DAY, edge(GI))])
def test_a_peak_is_saved_only_once_its_window_has_closed(later, kept):
    meter = new_meter()
    meter.read(0, GI, NOW)
    meter.withdraw_open_peak(meter.history, NOW + later)
    assert peak(meter.history) == kept


@given(samples)
def test_a_checkpoint_survives_the_wire(values):
    history = History(Retention())
    for cores, offset in values:
        history.add_cpu(int(cores * 1000), NOW + offset)
    saved = save(history)
    assert save(restore(msgspec.json.decode(msgspec.json.encode(saved), type=Saved), Retention())) == saved


@pytest.mark.parametrize(
    ("saved", "complaint"),
    [
        (Saved(version="v2"), "version"),
        (Saved(version="v3", cpu_histogram=SavedHistogram(bucket_weights={176: 1})), "bucket 176"),
        (Saved(version="v3", cpu_histogram=SavedHistogram(total_weight=-1)), "negative"),
    ],
)
def test_a_broken_checkpoint_is_refused(saved, complaint):
    with pytest.raises(ValueError, match=complaint):
        restore(saved, Retention())


def fed_ledger(pod):
    ledger = Ledger(Retention())
    ledger.track([pod])
    ledger.meters(pod.metadata.key)["app"].read(500, GI, NOW)
    return ledger


@pytest.mark.parametrize(("days", "pools"), [(7.9, 1), (8.1, 0)])
def test_history_outlives_its_pods_by_eight_windows(make_pod, days, pools):
    ledger = fed_ledger(make_pod())
    ledger.track([])
    ledger.expire(NOW + days * DAY)
    assert len(ledger.select("ns", WEB)) == len(ledger.select("ns", LabelSelector())) == pools


def test_a_vpas_own_rules_last_only_while_it_has_them(make_pod, make_vpa):
    ledger = fed_ledger(make_pod())
    history = ledger.meters("ns/web-0")["app"].history
    policy = {"containerName": "*", "oomBumpUpRatio": "1500m", "oomMinBumpUp": 0, "memoryAggregationIntervalCount": 2}

    ledger.tune([(make_vpa(policies=[policy]), WEB)])
    assert history.retention == Retention(oom_ratio=1.5, oom_min_bytes=0, windows=2)
    ledger.tune([])
    assert history.retention == Retention()


def test_a_namesake_starts_its_own_window(make_pod):
    ledger = fed_ledger(make_pod())
    ledger.track([make_pod(metadata={"uid": "successor"})])
    ledger.meters("ns/web-0")["app"].read(500, GI // 2, NOW + 60)
    [pool] = ledger.select("ns", WEB)
    assert len(pool.histories["app"].memory.weights) == 2


def test_a_relabelled_pod_leaves_its_past_behind(make_pod):
    ledger = fed_ledger(make_pod())
    ledger.track([make_pod(metadata={"labels": {"app": "debug"}})])
    for at in (NOW, NOW + 60):
        ledger.meters("ns/web-0")["app"].read(500, GI, at)
    pools = ledger.select("ns", LabelSelector())
    assert [(len(pool.pods), pool.histories["app"].samples) for pool in pools] == [(0, 1), (1, 1)]
    assert combined([pool.histories for pool in pools], Retention())["app"].samples == 2
