import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck_autoscaler.runtime.flags import FlagError
from scalecheck_autoscaler.vertical.amounts import format_amounts, parse_amounts
from scalecheck_autoscaler.vertical.recommender.estimate import Adviser, status_of
from scalecheck_autoscaler.vertical.recommender.history import History, Meter, Retention
from scalecheck_autoscaler.vertical.recommender.oom import kills_between
from scalecheck_autoscaler.vertical.recommender.options import Options

NOW = 1_800_000_000.0
readings = st.lists(st.tuples(st.integers(0, 64_000), st.integers(0, 2**37)), max_size=30)
KILLED = {"terminated": {"reason": "OOMKilled", "finishedAt": "2027-01-01T00:00:00Z"}}


def advice(vpa, usage, *flags):
    meter = Meter(History(Retention()))
    for minute, (cpu, memory) in enumerate(usage):
        meter.read(cpu, memory, NOW + 60 * minute)
    [found] = Adviser(Options(flags)).recommend(vpa, {"app": meter.history})
    return [parse_amounts(each) for each in (found.lower_bound, found.target, found.upper_bound, found.uncapped_target)]


@given(st.integers(0, 10**14), st.integers(0, 10**14), st.integers(0, 4))
def test_amounts_survive_formatting(cpu, memory, zeros):
    amounts = {"cpu": cpu * 1000**zeros, "memory": memory * 1024**zeros}
    assert parse_amounts(format_amounts(amounts)) == amounts


@pytest.mark.parametrize(("usage", "target"), [(0, 25), (500, 587), (1000, 1168), (1100, 1311)])
def test_steady_usage_has_a_known_target(make_vpa, usage, target):
    assert advice(make_vpa(), [(usage, 0)] * 70)[1] == {"cpu": target, "memory": 250 * 2**20}


@given(readings)
def test_the_target_lies_between_the_bounds(make_vpa, usage):
    lower, target, upper, _ = advice(make_vpa(), usage)
    assert all(lower[name] <= target[name] <= upper[name] for name in ("cpu", "memory"))


@given(readings, st.integers(1, 5000), st.integers(0, 5000))
def test_caps_bind_all_but_the_uncapped_target(make_vpa, usage, least, span):
    policy = {"containerName": "*", "minAllowed": {"cpu": f"{least}m"}, "maxAllowed": {"cpu": f"{least + span}m"}}
    *capped, uncapped = advice(make_vpa(policies=[policy]), usage)
    assert all(least <= each["cpu"] <= least + span for each in capped)
    assert uncapped == advice(make_vpa(), usage)[1]


@given(readings)
def test_whole_cores_are_the_next_ones_up(make_vpa, usage):
    vpa = make_vpa(metadata={"annotations": {"vpa-post-processor.kubernetes.io/app_integerCPU": "true"}})
    for plain, whole in zip(
        advice(vpa, usage), advice(vpa, usage, "--cpu-integer-post-processor-enabled"), strict=True
    ):
        assert whole["cpu"] % 1000 == 0
        assert 0 <= whole["cpu"] - plain["cpu"] < 1000
        assert whole["memory"] == plain["memory"]


def test_a_condition_keeps_its_time_until_it_flips_and_foreign_ones_stay(make_vpa):
    old = [
        {"type": "Custom", "status": "True"},
        {"type": "NoPodsMatched", "status": "True", "lastTransitionTime": "then"},
        {"type": "RecommendationProvided", "status": "True", "lastTransitionTime": "then"},
    ]
    status = status_of(make_vpa(status={"conditions": old}), (), has_pods=False, unsupported="", now=0)
    assert [each.last_transition_time for each in status.conditions] == [None, "then", "1970-01-01T00:00:00Z"]


@pytest.mark.parametrize(
    "story",
    [
        [{"state": KILLED}],
        [{"restartCount": 1, "lastState": KILLED}],
        [{"state": KILLED}, {"state": KILLED}, {"restartCount": 1, "lastState": KILLED}],
        [{"lastState": KILLED}, {"restartCount": 1, "lastState": KILLED}],
    ],
    ids=["never-restarted", "restarted-at-once", "seen-dead-first", "backing-off"],
)
def test_one_kill_is_seen_once(make_pod, story):
    app = {"requests": {"memory": "1Gi"}}
    pods = [make_pod(app=app, status={"containerStatuses": [{"name": "app", **step}]}) for step in [{}, *story]]
    assert [kill.memory for old, new in itertools.pairwise(pods) for kill in kills_between(old, new)] == [2**30]


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--min-checkpoints=1"], "--min-checkpoints is not implemented"),
        (["--storage=influx"], "--storage"),
        (["--feature-gates=InPlaceOrRecreate=false"], "cannot be turned off"),
        (["--feature-gates=InPlace=perhaps"], "true or false"),
        (["--use-external-metrics"], "--external-metrics-cpu-metric"),
        (["--history-length=1.5d"], "--history-length"),
        (["--history-resolution=0s"], "--history-resolution"),
        (["--history-resolution=1ms"], "at most 1,000,000 times"),
        (["--target-cpu-percentile=90"], "--target-cpu-percentile"),
        (["--vpa-object-namespace=a", "--ignored-vpa-object-namespaces=b"], "cannot be used together"),
    ],
)
def test_a_flag_that_cannot_be_honoured_is_refused_by_name(flags, named):
    with pytest.raises(FlagError, match=named):
        Options(flags)


def test_a_named_gate_overrides_all_alpha():
    assert Options(["--feature-gates=InPlace=false", "--feature-gates=AllAlpha=true"]).gates == {
        "CPUStartupBoost",
        "PerVPAConfig",
    }
