import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck_autoscaler.runtime.objects import LabelSelector
from scalecheck_autoscaler.vertical.admission.options import Options
from scalecheck_autoscaler.vertical.admission.review import Namespace, Review, answer, pod_patch
from scalecheck_autoscaler.vertical.pods import Size
from scalecheck_autoscaler.vertical.sizing import Allowance, Bounds, LimitRange, allowances, resized
from scalecheck_autoscaler.vertical.targets import (
    Controller,
    Reference,
    Rulers,
    format_selector,
    parse_selector,
    topmost,
)

millicores = st.integers(100, 50_000)
ratios = st.integers(1, 4)
names = st.text("abc1", min_size=1, max_size=3)
WEB = Controller(LabelSelector(match_labels={"app": "web"}), 2, None)


def wants(container, cpu):
    return {"containerName": container, "target": {"cpu": f"{cpu}m"}}


def sized(request, ratio):
    return Size({"cpu": request}, {"cpu": request * ratio})


@given(millicores, ratios, millicores)
def test_a_limit_keeps_its_ratio(make_vpa, request_, ratio, target):
    assert resized(make_vpa(wants("app", target)), {"app": sized(request_, ratio)}, Allowance()) == {
        "app": sized(target, ratio)
    }


@given(millicores, ratios, millicores, st.integers(100, 500), st.integers(2000, 9000))
def test_a_container_stays_admissible(make_vpa, request_, ratio, target, least, most):
    allowance = Allowance(container=Bounds({"cpu": least}, {"cpu": most}))
    [size] = resized(make_vpa(wants("app", target)), {"app": sized(request_, ratio)}, allowance).values()
    assert least <= size.requests["cpu"] <= size.limits["cpu"] <= most


@given(st.lists(st.tuples(millicores, ratios, millicores), min_size=1, max_size=4), st.integers(100, 2000))
def test_a_pod_stays_admissible(make_vpa, containers, least):
    vpa = make_vpa(*(wants(str(n), target) for n, (_, _, target) in enumerate(containers)))
    sizes = {str(n): sized(request, ratio) for n, (request, ratio, _) in enumerate(containers)}
    changed = resized(vpa, sizes, Allowance(pod=Bounds({"cpu": least}, {"cpu": 20_000}))).values()
    assert sum(size.requests["cpu"] for size in changed) >= least
    assert sum(size.limits["cpu"] for size in changed) <= 20_000


def test_several_limit_ranges_all_bind():
    items = [{"min": {"cpu": 1}, "max": {"cpu": 4}}, {"min": {"cpu": 2}, "max": {"cpu": 8, "memory": "1Ki"}}]
    wires = [{"metadata": {"namespace": "ns"}, "spec": {"limits": [{"type": "Pod", **item}]}} for item in items]
    found = allowances(msgspec.convert(wires, list[LimitRange]))
    assert found["ns"] == Allowance(pod=Bounds({"cpu": 2000}, {"cpu": 4000, "memory": 1024}))


def test_a_patch_keeps_other_resources_and_annotations(make_vpa, make_pod):
    pod = make_pod(app={"requests": {"cpu": "1", "example.com/dongle": "1"}}, metadata={"annotations": {"a/b": "c"}})
    requests, annotations = pod_patch(
        pod, Namespace([make_vpa(wants("app", 250))], Allowance(), lambda _: WEB), Options()
    )
    assert requests["value"] == {"cpu": "250m", "example.com/dongle": "1"}
    assert annotations["value"].keys() == {"a/b", "vpaObservedContainers", "vpaUpdates"}


def judge(spec, old=None):
    request = {
        "uid": "1",
        "resource": {"resource": "verticalpodautoscalers"},
        "object": {"spec": spec},
        "oldObject": old,
    }
    review = msgspec.json.decode(msgspec.json.encode({"request": request}), type=Review)
    return answer(review.request, pytest.fail, Options())


def test_a_stored_alpha_field_stays_editable():
    spec = {"targetRef": {"kind": "Job", "name": "x"}, "startupBoost": {}}
    assert "spec.startupBoost" in judge(spec)["status"]["message"]
    assert judge(spec, old={"spec": spec})["allowed"]


@given(st.one_of(st.text(max_size=8), st.integers(), st.floats(allow_nan=False), st.none(), st.lists(st.none())))
def test_any_quantity_gets_a_verdict(quantity):
    policy = {"containerName": "*", "minAllowed": {"cpu": quantity}}
    response = judge({"targetRef": {"kind": "Job", "name": "x"}, "resourcePolicy": {"containerPolicies": [policy]}})
    assert response["allowed"] or "minAllowed" in response["status"]["message"]


@given(st.dictionaries(names, names, max_size=3), st.dictionaries(names, names, max_size=4))
def test_a_parsed_selector_matches_like_its_labels(wanted, labels):
    selector = parse_selector(",".join(f"{key}={value}" for key, value in wanted.items()))
    assert selector.matches(labels | wanted)
    assert selector.matches(labels) == (wanted.items() <= labels.items())


@pytest.mark.parametrize(
    ("text", "matches"),
    [("a in (x, y),b", True), ("a notin (x)", False), ("!b", False), ("a!=y,!c", True), ("a==x", True)],
)
def test_every_selector_operator_is_read(text, matches):
    assert parse_selector(text).matches({"a": "x", "b": ""}) == matches


def test_a_malformed_selector_is_refused():
    with pytest.raises(ValueError, match="not a label selector"):
        parse_selector("a in x")


def test_a_cycle_of_owners_has_no_top():
    one, other = (Reference("apps/v1", "ReplicaSet", "ns", name) for name in "ab")
    assert topmost(one, {one: WEB._replace(owner=other), other: WEB._replace(owner=one)}.get) is None


def test_an_unreadable_owner_is_asked_for_once_and_hides_no_other(make_vpa, make_pod):
    def lookup(reference):
        if reference.kind == "Secretive":
            raise PermissionError
        return WEB

    vpa, pod = make_vpa(), make_pod()
    rulers, secretive = Rulers([vpa], lookup), pod.owner._replace(kind="Secretive")
    with pytest.raises(PermissionError):
        rulers.of(secretive, {})

    assert rulers.of(secretive, {}) is None
    assert rulers.of(pod.owner, pod.metadata.labels) is vpa


@given(st.lists(st.sampled_from(["a=x", "a!=y", "b in (x,y)", "c notin (z)", "d", "!e"]), max_size=4))
def test_a_selector_survives_its_text_form(terms):
    selector = parse_selector(",".join(terms))
    assert parse_selector(format_selector(selector)) == selector


@given(st.integers(1, 8000), st.integers(1, 8000), st.integers(1000, 20_000))
def test_under_requests_only_a_request_keeps_within_the_allowed_ratio(make_vpa, target, limit, ratio):
    vpa = make_vpa(wants("app", target), policies=[{"containerName": "*", "controlledValues": "RequestsOnly"}])
    allowance = Allowance(container=Bounds(ratio={"cpu": ratio}))

    request = resized(vpa, {"app": Size({"cpu": limit}, {"cpu": limit})}, allowance)["app"].requests["cpu"]

    assert request <= limit <= request * ratio / 1000
    assert request == min(target, limit) or limit > (request - 1) * ratio / 1000
