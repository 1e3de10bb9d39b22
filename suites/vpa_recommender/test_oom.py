import pytest

from scalecheck.scenario.vertical import MI, resources, steady

from ..sources import pull, report

pytestmark = pytest.mark.vpa

# The target for a memory peak of this size.
TARGET = {
    "floor": 250 * MI,
    "400Mi": 511_772_986,
    "1.2Gi": 1_555_165_137,
    "2Gi": 2_539_377_048,
    "2.4Gi": 2_975_900_105,
}


@pytest.fixture
def watched(vpa):
    def start(request, *flags, using="100Mi"):
        web = vpa.workload(kind="ReplicaSet", requests=resources(memory=request))
        web.use(steady(memory=using, during="5m"))
        advice = web.autoscale()
        return web, advice, vpa.recommender(*flags).settle()

    return start


@pytest.mark.parametrize(
    ("asked", "using", "flags", "peak"),
    [
        pytest.param("1Gi", "100Mi", [], "1.2Gi", id="a-fifth-over-the-request"),
        pytest.param("300Mi", "100Mi", [], "400Mi", id="at-least-100Mi"),
        pytest.param("1Gi", "2Gi", [], "2.4Gi", id="usage-above-the-request"),
        pytest.param("1Gi", "100Mi", ["--oom-bump-up-ratio=2"], "2Gi", id="ratio-flag"),
        pytest.param("1Gi", "100Mi", ["--oom-min-bump-up-bytes=1073741824"], "2Gi", id="minimum-flag"),
    ],
)
def test_an_oom_kill_counts_as_a_higher_peak(watched, asked, using, flags, peak):
    """The larger of request and usage is raised by 20%, and by at least 100Mi."""
    web, advice, recommender = watched(asked, *flags, using=using)

    web.oom_kill()
    recommender.settle()

    assert advice.target().memory == TARGET[peak]


def test_a_crash_loop_is_bumped_once(watched):
    """Kills at the same request do not build on one another, whether or not the container is seen dead."""
    web, advice, recommender = watched("1Gi")

    for seen_dead in (True, False, True):
        web.oom_kill(seen_dead=seen_dead)
        recommender.settle()
        assert advice.target().memory == TARGET["1.2Gi"]


def test_another_crash_is_no_oom(watched):
    """A restart for any other reason leaves memory alone."""
    web, advice, recommender = watched("1Gi")

    web.crash()
    recommender.settle()

    assert advice.target().memory == TARGET["floor"]


@pytest.mark.parametrize(("resource", "peak"), [("memory", "2.4Gi"), ("ephemeral-storage", "floor")])
def test_an_eviction_for_memory_pressure_counts_as_an_oom(watched, resource, peak):
    """The usage that the kubelet's event blames is bumped, if what ran short was memory."""
    web, advice, recommender = watched("1Gi")

    web.evict_under_pressure(resource, main="2Gi")
    recommender.settle()

    assert advice.target().memory == TARGET[peak]


@report(4589)
def test_the_bump_starts_from_the_request_and_not_from_the_limit(vpa):
    """A node that runs short kills containers far below their limits, so a kill does not show that one was reached."""
    web = vpa.workload(requests=resources(memory="1Gi"), limits=resources(memory="8Gi"))
    advice = web.autoscale()
    recommender = vpa.recommender().settle()

    web.oom_kill()
    recommender.settle()

    assert advice.target().memory == TARGET["1.2Gi"]


@pull(9725)
@report(8548, 4152)
@pytest.mark.parametrize(("ago", "peak"), [("2m", "1.2Gi"), ("25h", "floor")], ids=["fresh", "over-a-window-old"])
def test_a_kill_just_before_a_new_window_counts(vpa, ago, peak):
    """A kill is too old when a whole window has passed since, and not because a sample has just opened the next."""
    web = vpa.workload(requests=resources(memory="1Gi"))
    web.use(steady(memory="100Mi", during="24h", every="1h") + steady(memory="100Mi", during="1m"))
    advice = web.autoscale()
    recommender = vpa.recommender().settle()

    web.oom_kill(ago=ago)
    recommender.settle()

    assert advice.target().memory == TARGET[peak]


@pull(9920)
@report(6705)
def test_a_kill_counts_although_its_pod_has_gone_by_the_next_loop(vpa):
    """An updater evicts a pod for a quick kill, and its replacement would die in the same way without the bump."""
    web = vpa.workload(requests=resources(memory="1Gi"))
    advice = web.autoscale()
    recommender = vpa.recommender(default_interval=True)
    recommender.run_until(lambda: advice.containers, "a recommendation", within="2h", every="1m")

    web.oom_kill()
    web.recreate()
    goal = recommender.loops + 3
    recommender.run_until(lambda: recommender.loops >= goal, "three more loops", within="2h", every="1m")

    assert advice.target().memory == TARGET["1.2Gi"]


@pytest.mark.parametrize(
    ("policy", "gate", "peak"),
    [
        pytest.param({"oomBumpUpRatio": "2"}, "true", "2Gi", id="ratio"),
        pytest.param({"oomMinBumpUp": "1Gi"}, "true", "2Gi", id="minimum"),
        pytest.param({"oomBumpUpRatio": "2"}, "false", "1.2Gi", id="gate-off"),
    ],
)
def test_a_vpa_can_set_its_own_bump(vpa, policy, gate, peak):
    """Behind the gate PerVPAConfig, a container policy overrides the flags for its own VPA alone."""
    own, other = (vpa.workload(name, kind="ReplicaSet", requests=resources(memory="1Gi")) for name in ("own", "other"))
    advice = own.autoscale(policy=policy), other.autoscale()
    recommender = vpa.recommender(f"--feature-gates=PerVPAConfig={gate}").settle()

    own.oom_kill()
    other.oom_kill()
    recommender.settle()

    assert [each.target().memory for each in advice] == [TARGET[peak], TARGET["1.2Gi"]]
