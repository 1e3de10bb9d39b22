import pytest

from scalecheck.scenario.vertical import MI, resources, steady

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
