import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck_autoscaler.runtime.objects import timestamp
from scalecheck_autoscaler.vertical import boost
from scalecheck_autoscaler.vertical.amounts import format_amounts
from scalecheck_autoscaler.vertical.pods import Size
from scalecheck_autoscaler.vertical.sizing import Allowance, Bounds

NOW = 1_800_000_000
TRIPLE = {"type": "Factor", "factor": 3}

millicores = st.integers(1, 4000)
boosts = st.one_of(
    st.integers(-1, 5).map(lambda factor: {"type": "Factor", "factor": factor}),
    st.integers(-500, 4000).map(lambda more: {"type": "Quantity", "quantity": f"{more}m"}),
)
sizes = st.builds(
    lambda request, more: Size({"cpu": request}, {"cpu": request + more}), millicores, st.integers(0, 999)
)


@given(sizes, boosts, st.booleans(), st.integers(0, 9000), st.integers(0, 9000), st.sampled_from(["container", "pod"]))
def test_a_boost_only_raises_and_keeps_every_bound(make_vpa, size, cpu, requests_only, ceiling, room, scope):
    policy = {"containerName": "*", "controlledValues": "RequestsOnly" if requests_only else "RequestsAndLimits"}
    vpa, maximum = make_vpa(startupBoost={"cpu": cpu}, policies=[policy]), size.limits["cpu"] + room
    allowance = Allowance(**{scope: Bounds(maximum={"cpu": maximum})})

    for raised in boost.boosts(vpa, {"app": size}, {}, allowance, ceiling).values():
        request, limit = (each["cpu"] for each in size.overlaid(raised))
        assert size.requests["cpu"] < request <= limit <= maximum
        assert request <= (ceiling or request)
        assert (request == limit) == (size.requests == size.limits)
        assert not (requests_only and raised.limits)


@given(sizes, st.integers(0, 600), st.integers(0, 600), st.booleans())
def test_a_container_gets_its_own_size_back_once_ready_for_long_enough(make_vpa, make_pod, size, lasts, age, ready):
    vpa = make_vpa(startupBoost={"cpu": TRIPLE | {"durationSeconds": lasts}})
    raised = boost.boosts(vpa, {"app": size}, {}, Allowance(), 0)["app"]
    pod = make_pod(
        app={"requests": format_amounts(raised.requests), "limits": format_amounts(raised.limits)},
        metadata={"annotations": dict([boost.annotation("app", size)])},
        status={"conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": timestamp(NOW - age)}]},
    )

    assert raised.requests["cpu"] == 3 * size.requests["cpu"]
    assert boost.after_boost(vpa, pod, Allowance(), NOW) == ({"app": size} if ready and age >= lasts else {})


def test_a_container_without_a_request_is_not_boosted(make_vpa):
    vpa = make_vpa(startupBoost={"cpu": {"type": "Quantity", "quantity": 1}})
    sizes = {"bare": Size({}, {}), "sized": Size({"cpu": 1}, {})}

    assert boost.boosts(vpa, sizes, {}, Allowance(), 0) == {"sized": Size({"cpu": 1001}, {})}


@pytest.mark.parametrize("saved", ["{", "[]", '{"requests": {"cpu": "much"}}'])
def test_a_spoilt_annotation_is_a_value_error(make_vpa, make_pod, saved):
    ready = {"conditions": [{"type": "Ready", "status": "True"}]}
    pod = make_pod(metadata={"annotations": {f"{boost.ANNOTATION_PREFIX}app": saved}}, status=ready)

    with pytest.raises(ValueError, match=r"JSON|truncated|Expected|quantity"):
        boost.after_boost(make_vpa(), pod, Allowance(), NOW)
