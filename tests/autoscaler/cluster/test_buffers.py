import json
from fractions import Fraction

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scalecheck_autoscaler.cluster.capacity.buffer_templates import template_name
from scalecheck_autoscaler.cluster.decide.buffers import QuotaShares, size
from scalecheck_autoscaler.cluster.model.capacity import BufferSpec, ResourceQuota, read_template
from scalecheck_autoscaler.cluster.model.pods import Verdict
from scalecheck_autoscaler.cluster.model.stand_ins import MOST_STAND_INS, stand_ins

from .worlds import Ask, World

counts, millicores = st.integers(0, 300), st.integers(1, 4000)


def pattern(cpu, namespace="team", **spec):
    template = {"spec": {"containers": [{"resources": {"requests": {"cpu": f"{cpu}m"} if cpu else {}}}], **spec}}
    return read_template(json.dumps(template).encode(), namespace)


def quota(name, hard, used, **spec):
    whole = {"metadata": {"name": name, "namespace": "team"}, "spec": spec, "status": {"hard": hard, "used": used}}
    return msgspec.convert(whole, ResourceQuota)


@given(counts, counts, counts, millicores, st.integers(0, 400))
def test_the_size_is_the_least_that_covers_the_wish_within_the_limits(replicas, percentage, workload, cpu, cores):
    spec = BufferSpec(replicas=replicas, percentage=percentage, limits={"cpu": cores, "memory": "1"})
    wish = max(replicas, Fraction(percentage * workload, 100))

    found = size(spec, pattern(cpu), workload)

    assert found * cpu <= cores * 1000
    assert found < wish + 1
    assert found >= wish or (found + 1) * cpu > cores * 1000


@pytest.mark.parametrize("spec", [{}, {"percentage": 10}, {"limits": {"memory": "1Gi"}}, {"limits": {"cpu": "many"}}])
def test_a_buffer_without_a_size_is_refused(spec):
    with pytest.raises(ValueError, match=r"no replicas|none of the resources|not a quantity"):
        size(BufferSpec(**spec), pattern(1000), None)


def test_an_absurd_size_is_cut_to_what_a_cluster_can_hold():
    assert size(BufferSpec(limits={"cpu": "1E"}), pattern(1), None) == MOST_STAND_INS


@given(
    st.lists(st.tuples(st.sampled_from(["cpu", "requests.cpu"]), st.integers(0, 20), st.integers(0, 22)), min_size=1),
    st.lists(st.tuples(millicores, st.integers(0, 9)), max_size=5),
)
def test_buffers_fill_the_quotas_in_turn_and_never_overfill_them(limits, buffers):
    shares = QuotaShares(
        quota(f"q{n}", {key: str(hard)}, {key: str(used)}) for n, (key, hard, used) in enumerate(limits)
    )
    left = max(0, min(hard - used for _, hard, used in limits)) * 1000
    for cpu, wanted in buffers:
        assert shares.take(pattern(cpu, "other"), wanted) == (wanted, [])

        allowed, tight = shares.take(pattern(cpu), wanted)

        left -= allowed * cpu
        assert left >= 0
        assert allowed == wanted or left < cpu
        assert bool(tight) == (allowed < wanted)


def test_stand_ins_that_have_room_leave_a_booting_node_to_the_pod_that_needs_it():
    world = World()
    world.group(size=2, max_size=2, zone="a")
    group = world.group(zone="b")
    world.pod(Ask(cpu=2000, zone="b"))
    for pod in stand_ins("spare", pattern(3000).shape, 3):
        pod.verdict = Verdict.UNSCHEDULABLE
        world.pods.append(pod)

    assert world.scale_up().increases == {group: 2}
    assert world.scale_up().increases == {}


def test_a_deadline_puts_a_pod_in_the_terminating_scope():
    shares = QuotaShares([quota("jobs", {"cpu": "1"}, {}, scopes=["Terminating"])])

    assert shares.take(pattern(1000), 3) == (3, [])
    assert shares.take(pattern(1000, activeDeadlineSeconds=60), 3) == (1, ["jobs"])


@pytest.mark.parametrize(("container", "cpu"), [(0, 2000), (500, 500)])
def test_a_pod_level_limit_is_the_request_only_if_no_container_has_one(container, cpu):
    assert pattern(container, resources={"limits": {"cpu": "2"}}).shape.needs.cpu == cpu


@given(st.integers(0, 252))
def test_each_buffer_has_a_template_name_of_its_own(length):
    one, other = (template_name("a" * length + last) for last in "bc")

    assert one != other
    assert len(one) <= 253
