import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck_autoscaler.runtime.objects import timestamp
from scalecheck_autoscaler.vertical.pods import Size
from scalecheck_autoscaler.vertical.sizing import Allowance
from scalecheck_autoscaler.vertical.updater.disruption import Action, Budget, worth_asking
from scalecheck_autoscaler.vertical.updater.need import in_need
from scalecheck_autoscaler.vertical.updater.options import Options

NOW = 1_800_000_000
ADVICE = {"containerName": "app", "target": {"cpu": "1100m"}, "lowerBound": {"cpu": "500m"}, "upperBound": {"cpu": 2}}


def asking(cpu):
    return {"requests": {"cpu": f"{cpu}m"}}


@given(st.lists(st.integers(1, 4000), max_size=8))
def test_young_pods_are_taken_only_outside_the_bounds_and_starved_ones_first(make_vpa, make_pod, requests):
    pods = [make_pod(f"web-{n}", app=asking(cpu)) for n, cpu in enumerate(requests)]
    taken = [pod.sizes["app"].requests["cpu"] for pod in in_need(make_vpa(ADVICE), pods, Allowance(), Options(), NOW)]
    assert taken == sorted(cpu for cpu in requests if cpu < 500) + sorted(cpu for cpu in requests if cpu > 2000)[::-1]


@pytest.mark.parametrize(("cpu", "age", "taken"), [(1000, 43200, True), (1000, 43199, False), (1001, 43200, False)])
def test_within_the_bounds_it_takes_twelve_hours_and_a_tenth(make_vpa, make_pod, cpu, age, taken):
    pod = make_pod(app=asking(cpu), status={"startTime": timestamp(NOW - age)})
    assert bool(in_need(make_vpa(ADVICE), [pod], Allowance(), Options(), NOW)) == taken


@given(st.integers(1, 12), st.integers(0, 12), st.floats(0, 1))
def test_no_more_go_than_the_controller_tolerates(make_vpa, make_pod, replicas, missing, tolerance):
    pods = [make_pod(f"web-{n}") for n in range(replicas - missing)]
    budget = Budget(make_vpa(), pods, replicas, Options([f"--eviction-tolerance={tolerance}", "--min-replicas=1"]))
    evicted = 0
    for pod in pods:
        if budget.action_for(pod, NOW) is Action.EVICT:
            budget.spend(pod)
            evicted += 1
    assert evicted == max(int(replicas * tolerance) - missing, 0 if missing else 1)


@pytest.mark.parametrize(
    ("kind", "reason", "age", "action"),
    [
        ("PodResizePending", "Infeasible", 0, Action.EVICT),
        ("PodResizePending", "Deferred", 300, Action.WAIT),
        ("PodResizePending", "Deferred", 301, Action.EVICT),
        ("PodResizeInProgress", "", 3600, Action.WAIT),
        ("PodResizeInProgress", "", 3601, Action.EVICT),
        ("PodResizeInProgress", "Error", 0, Action.EVICT),
        ("Ready", "", 9999, Action.RESIZE),
    ],
)
def test_a_resize_is_given_up_only_when_stuck(make_vpa, make_pod, kind, reason, age, action):
    condition = {"type": kind, "status": "True", "reason": reason, "lastTransitionTime": timestamp(NOW - age)}
    pods = [make_pod(status={"conditions": [condition]}), make_pod("web-1")]
    vpa = make_vpa(updatePolicy={"updateMode": "InPlaceOrRecreate"})
    assert Budget(vpa, pods, 2, Options()).action_for(pods[0], NOW) is action


resize_conditions = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["PodResizePending", "PodResizeInProgress", "Ready"]),
        "status": st.just("True"),
        "reason": st.sampled_from(["", "Deferred", "Infeasible", "Error"]),
        "lastTransitionTime": st.integers(0, 9999).map(lambda age: timestamp(NOW - age)),
    }
)


@given(resize_conditions, st.sampled_from(["Running", "Pending"]), st.integers(1, 4))
def test_mode_in_place_never_evicts(make_vpa, make_pod, condition, phase, replicas):
    pods = [make_pod(f"web-{n}", status={"conditions": [condition], "phase": phase}) for n in range(replicas)]
    budget = Budget(make_vpa(updatePolicy={"updateMode": "InPlace"}), pods, replicas, Options())
    assert budget.action_for(pods[0], NOW) is not Action.EVICT
    assert not budget.may_evict(pods[0])


@given(st.sampled_from(["Infeasible", "Deferred"]), st.integers(499, 501))
def test_only_an_infeasible_resize_rules_out_a_larger_one(make_pod, reason, cpu):
    condition = {"type": "PodResizePending", "status": "True", "reason": reason}
    pod = make_pod(app=asking(500), status={"conditions": [condition]})
    is_asked = bool(worth_asking(pod, {"app": Size({"cpu": cpu}, {})}))
    assert is_asked == (cpu < 500 if reason == "Infeasible" else cpu != 500)
