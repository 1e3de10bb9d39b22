import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.decide import demand
from scalecheck_autoscaler.cluster.decide.proactive import BACKOFF_SECONDS, Forecast, parallel_pods
from scalecheck_autoscaler.cluster.model.capacity import Scalable
from scalecheck_autoscaler.cluster.model.pods import Controller, Verdict
from scalecheck_autoscaler.cluster.options import Options

from .worlds import make_pod

OWNER = Controller("ReplicaSet", "default", "owner")
states = st.lists(st.sampled_from(["running", "unschedulable", "unjudged", "gated", "terminating"]), max_size=8)


def pod_in(state):
    pod = make_pod(node="node" if state in ("running", "terminating") else "")
    pod.verdict = {"unschedulable": Verdict.UNSCHEDULABLE, "unjudged": Verdict.NONE_YET}.get(state, Verdict.OTHER)
    pod.deleted = float(state == "terminating")
    return pod


def forecast(states, wanted, *flags):
    options, pods = Options(flags), list(map(pod_in, states))
    pending, model = demand.sort_pods(pods, options).pending, Forecast(options)
    return model, pending, lambda now=0: model.stand_ins(pods, pending, {OWNER: wanted}, now)


@given(states, st.integers(0, 12), st.booleans())
def test_each_replica_is_provided_for_once(states, wanted, bypassed):
    _, pending, stand_ins = forecast(states, wanted, *["--bypassed-scheduler-names=default-scheduler"] * bypassed)

    made = len(stand_ins())

    settled = len(pending) + states.count("running") + states.count("gated")
    is_waiting = bool({"unschedulable", "unjudged"} & set(states))
    assert made == (max(0, wanted - settled) if is_waiting else 0)


@given(st.integers(1, 6), st.integers(0, 12), st.integers(0, 12))
def test_the_limit_drops_only_stand_ins_and_no_more_than_it_must(real, missing, limit):
    model, pending, stand_ins = forecast(["unschedulable"] * real, real + missing, f"--pod-injection-limit={limit}")

    capped = model.cap([*stand_ins(), *pending])

    assert set(pending) <= set(capped.pods)
    assert len(capped.pods) == real + capped.injected == max(real, min(limit, real + missing))
    assert capped.injected + capped.skipped == missing


def test_only_unhelped_stand_ins_start_a_backoff():
    model, pending, stand_ins = forecast(["unschedulable"], 3)
    model.back_off(pending, 0)
    made = stand_ins()
    assert len(made) == 2

    model.back_off(made, 0)

    assert [len(stand_ins(now)) for now in (BACKOFF_SECONDS - 1, BACKOFF_SECONDS)] == [0, 2]


@pytest.mark.parametrize(
    ("kind", "spec", "status", "pods"),
    [
        ("Job", {"parallelism": 4, "completions": 5}, {"succeeded": 3}, 2),
        ("Job", {"parallelism": 4}, {"succeeded": 1}, 0),
        ("Job", {"parallelism": 4, "suspend": True}, {}, 0),
        ("Job", {"parallelism": 4}, {"conditions": [{"type": "Failed", "status": "True"}]}, 0),
        ("ReplicaSet", {"replicas": 4}, {"conditions": [{"type": "ReplicaFailure", "status": "True"}]}, 0),
        ("ReplicaSet", {"replicas": 4}, {"conditions": [{"type": "ReplicaFailure", "status": "False"}]}, 4),
    ],
)
def test_a_controller_that_will_make_no_more_pods_gets_none(kind, spec, status, pods):
    assert parallel_pods(kind, msgspec.convert({"spec": spec, "status": status}, Scalable)) == pods
