"""A target is the upper edge of a histogram bucket plus 15%, so each level of usage has one exact answer."""

import pytest

from scalecheck.scenario.vertical import GI, MI, Resources, daily_cycle, resources, spike, steady, step

from ..sources import report

pytestmark = pytest.mark.vpa

CPU_TARGET = {"500m": 587, "1": 1168, "2": 2406}
MEMORY_TARGET = {"1Gi": 1_238_659_775, "4Gi": 4_992_073_454}
A_DAY = "24h1m"  # 1441 samples, the last a day after the first.


@pytest.fixture
def advise(vpa):
    def advice_for(usage, *flags):
        web = vpa.workload(kind="ReplicaSet")
        web.use(usage)
        advice = web.autoscale()
        vpa.recommender(*flags).settle()
        return advice

    return advice_for


def test_steady_usage_gets_its_bucket_plus_the_margin(advise):
    """500m and 1Gi, held steady, give targets of 587m and 1,238,659,775 bytes."""
    assert advise(steady(cpu="500m", memory="1Gi")).target() == (587, MEMORY_TARGET["1Gi"])


def test_the_margin_is_a_flag(advise):
    """With no margin the target is the bucket's upper edge."""
    assert advise(steady(cpu="500m", memory="1Gi"), "--recommendation-margin-fraction=0").target() == (
        511,
        1_077_095_457,
    )


@pytest.mark.parametrize(("cpu", "target"), [("511m", 587), ("512m", 627)], ids=["last-inside", "first-outside"])
def test_a_bucket_ends_at_an_exact_millicore(advise, cpu, target):
    """Usage one millicore past a bucket's edge gets the next bucket's target."""
    assert advise(steady(cpu=cpu)).target().cpu == target


def test_an_idle_container_gets_the_floor(advise):
    """Nothing is recommended below 25m and 250Mi a pod."""
    assert advise(steady(cpu="1m", memory="1Mi")).target() == (25, 250 * MI)


def test_the_floors_are_flags(advise):
    """The floors can be raised, and bind the lower bound too."""
    flags = "--pod-recommendation-min-cpu-millicores=700", "--pod-recommendation-min-memory-mb=2048"

    advice = advise(steady(cpu="500m", memory="1Gi"), *flags)

    assert advice.target() == advice.lower() == (700, 2 * GI)


def test_containers_share_the_floor(vpa):
    """The floor is for the pod, so each of two idle containers gets half."""
    web = vpa.workload(sidecars={"proxy": resources()})
    web.use(steady())
    web.use(steady(), container="proxy")
    advice = web.autoscale()

    vpa.recommender().settle()

    assert advice.target() == advice.target("proxy") == (12, 125 * MI)


@pytest.mark.parametrize(
    ("during", "every", "bounds"),
    [
        pytest.param("1m", "1m", (25, 10**14), id="one-sample"),
        pytest.param(A_DAY, "1m", (1165, 2336), id="a-day"),
        pytest.param(A_DAY, "10m", (1145, 12767), id="a-day-with-few-samples"),
        pytest.param("1h10s", "10s", (1113, 29200), id="an-hour-with-many-samples"),
    ],
)
def test_the_bounds_close_in_as_history_grows(advise, during, every, bounds):
    """Confidence is the lesser of the days covered and the samples over 1440, and it leaves the target alone."""
    lower, target, upper = advise(steady(cpu=1, during=during, every=every)).estimates()

    assert (lower.cpu, upper.cpu) == bounds
    assert target.cpu == CPU_TARGET["1"]


def test_each_resource_has_its_own_confidence_interval(advise):
    """An hour of history doubles the upper CPU bound if that interval is an hour, while memory's is still 25-fold."""
    advice = advise(steady(cpu=1, memory="1Gi", during="61m"), "--confidence-interval-cpu=1h")

    assert advice.upper() == (2 * CPU_TARGET["1"], 25 * MEMORY_TARGET["1Gi"])


def test_the_confidence_interval_of_memory_is_a_flag(advise):
    """An hour of history doubles the upper memory bound if that interval is an hour, while CPU's is still 25-fold."""
    advice = advise(steady(cpu=1, memory="1Gi", during="61m"), "--confidence-interval-memory=1h")

    assert advice.upper() == (25 * CPU_TARGET["1"], 2 * MEMORY_TARGET["1Gi"])


@pytest.mark.parametrize(
    ("flags", "lower", "upper"),
    [
        pytest.param([], "1Gi", "4Gi", id="default"),
        pytest.param(["--recommendation-lower-bound-memory-percentile=0.9"], "4Gi", "4Gi", id="lower"),
        pytest.param(["--recommendation-upper-bound-memory-percentile=0.8"], "1Gi", "1Gi", id="upper"),
    ],
)
def test_the_memory_bounds_are_percentiles_of_the_peaks(advise, flags, lower, upper):
    """A high peak with a seventh of the weight sets a bound only if its percentile is above six sevenths."""
    usage = step(steady(memory="4Gi", during="24h", every="1h"), steady(memory="1Gi", during="48h", every="1h"))

    advice = advise(usage, *flags)

    # 72 samples give a confidence of 0.05.
    expected = MEMORY_TARGET[lower] / 1.02**2, MEMORY_TARGET[upper] * 21
    assert (advice.lower().memory, advice.upper().memory) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("busy", "flags", "level"),
    [
        pytest.param("9m", [], "500m", id="9-percent"),
        pytest.param("11m", [], "2", id="11-percent"),
        pytest.param("45m", ["--target-cpu-percentile=0.5"], "500m", id="median"),
    ],
)
def test_the_cpu_target_is_a_percentile(advise, busy, flags, level):
    """The target covers 90% of the samples, unless the flag says otherwise."""
    usage = spike(steady(cpu="500m", during="100m"), cpu=2, during=busy)

    assert advise(usage, *flags).target().cpu == CPU_TARGET[level]


@pytest.mark.parametrize(
    ("flags", "bounds"),
    [
        pytest.param([], (585, 4812), id="default"),
        pytest.param(
            ["--recommendation-lower-bound-cpu-percentile=0.8", "--recommendation-upper-bound-cpu-percentile=0.9"],
            (1165, 2336),
            id="flags",
        ),
    ],
)
def test_the_bounds_are_other_percentiles(advise, flags, bounds):
    """The lower bound starts from the median and the upper from the 95th percentile."""
    hour = steady(cpu="500m", during="36m") + steady(cpu=1, during="20m") + steady(cpu=2, during="4m")
    day = sum([hour] * 23, hour) + steady(cpu="500m", during="1m")

    lower, _, upper = advise(day, *flags).estimates()

    assert (lower.cpu, upper.cpu) == bounds


@pytest.mark.parametrize(
    ("calm", "flags", "level"),
    [
        pytest.param("48h", [], "2", id="two-days-later"),
        pytest.param("72h", [], "500m", id="three-days-later"),
        pytest.param("48h", ["--cpu-histogram-decay-half-life=12h"], "500m", id="shorter-half-life"),
    ],
)
def test_old_cpu_usage_fades(advise, calm, flags, level):
    """A busy day is 1/7 of the weight after two calm ones and 1/15 after three, and so drops out of the target."""
    usage = step(steady(cpu=2, during="24h", every="1h"), steady(cpu="500m", during=calm, every="1h"))

    assert advise(usage, *flags).target().cpu == CPU_TARGET[level]


def test_one_spike_sets_memory_but_not_cpu(advise):
    """Memory is judged by each day's peak, because a minute without enough of it is fatal."""
    usage = spike(steady(cpu="500m", memory="1Gi"), cpu=2, memory="4Gi", during="1m")

    assert advise(usage).target() == (CPU_TARGET["500m"], MEMORY_TARGET["4Gi"])


@pytest.mark.parametrize(
    ("calm", "flags", "level"),
    [
        pytest.param("48h", [], "4Gi", id="two-days-later"),
        pytest.param("72h", [], "1Gi", id="three-days-later"),
        pytest.param("48h", ["--memory-histogram-decay-half-life=12h"], "1Gi", id="shorter-half-life"),
        pytest.param("48h", ["--target-memory-percentile=0.8"], "1Gi", id="lower-percentile"),
        pytest.param("72h", ["--memory-aggregation-interval=96h"], "4Gi", id="longer-window"),
    ],
)
def test_an_old_memory_peak_fades(advise, calm, flags, level):
    """Each window's peak is one sample, and the target covers 90% of their decayed weight."""
    usage = step(steady(memory="4Gi", during="24h", every="1h"), steady(memory="1Gi", during=calm, every="1h"))

    assert advise(usage, *flags).target().memory == MEMORY_TARGET[level]


def test_a_daily_cycle_is_sized_for_noon(advise):
    """Over a week of days and nights the target covers the busiest hours."""
    usage = daily_cycle(cpu=("100m", "2"), memory=("1Gi", "4Gi"), days=7)

    assert advise(usage).target() == (2281, MEMORY_TARGET["4Gi"])


def test_estimates_can_be_rounded_up_to_a_step(advise):
    """The rounding flags raise CPU and memory to their next multiples."""
    flags = "--round-cpu-millicores=250", f"--round-memory-bytes={128 * MI}"

    assert advise(steady(cpu="500m", memory="1Gi"), *flags).target() == Resources(750, 1280 * MI)


def test_humanized_memory_is_rounded_only_slightly(advise):
    """`--humanize-memory` moves the target by less than half a percent, and leaves CPU alone."""
    cpu, memory = advise(steady(cpu="500m", memory="1Gi"), "--humanize-memory").target()

    assert (cpu, memory) == (CPU_TARGET["500m"], pytest.approx(MEMORY_TARGET["1Gi"], rel=0.005))
    assert memory != MEMORY_TARGET["1Gi"]


@report(7770)
def test_humanized_memory_is_written_in_a_binary_unit(advise):
    """The status shows MiB or GiB, and not a dozen digits of thousandths of a byte."""
    advice = advise(steady(memory="1Gi"), "--humanize-memory")

    (only,) = advice.object["status"]["recommendation"]["containerRecommendations"]
    assert only["target"]["memory"].endswith(("Mi", "Gi")), f"it is written as {only['target']['memory']}"
